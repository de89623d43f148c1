package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/internal/cli/repo"
	"example.com/ame/internal/syntax/document"
)

// The output formats. Only commands that print findings take github.
const (
	asTable  = "table"
	asJSON   = "json"
	asGitHub = "github"
)

// format is the value of --output.
type format string

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(value string) error {
	if *f = format(strings.ToLower(value)); !slices.Contains([]format{asTable, asJSON, asGitHub}, *f) {
		return errors.New("use table, json or github")
	}
	return nil
}

func formatOf(command *cobra.Command) string { return command.Flag("output").Value.String() }

// show prints a result: as JSON, or for people through human.
func show[T any](command *cobra.Command, result T, human func()) error {
	if formatOf(command) != asJSON {
		human()
		return nil
	}
	return printJSON(command, result)
}

func printJSON[T any](command *cobra.Command, result T) error {
	encoded, err := json.Marshal(result, json.Deterministic(true))
	if err == nil {
		_, err = command.OutOrStdout().Write(document.Indent(encoded))
	}
	return err
}

// showRows prints a list: as JSON, or as a table with a row for each item.
func showRows[T any](command *cobra.Command, items []T, columns string, cells func(T) []string) error {
	return show(command, items, func() { table(command, items, columns, cells) })
}

func table[T any](command *cobra.Command, items []T, columns string, cells func(T) []string) {
	if len(items) == 0 {
		tell(command, "There are none.")
		return
	}
	var text strings.Builder
	out := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, strings.ReplaceAll(columns, " ", "\t"))
	for _, item := range items {
		row := cells(item)
		for i, cell := range row {
			row[i] = plain(cell)
		}
		fmt.Fprintln(out, strings.Join(row, "\t"))
	}
	out.Flush()
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(command.OutOrStdout(), strings.TrimRight(line, " \n"))
	}
}

// plain keeps users' text from moving the cursor or starting a line of its own.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

func when(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// The colours, as terminal codes.
const (
	red    = "31"
	green  = "32"
	yellow = "33"
)

func paint(stream io.Writer, colour, text string) string {
	if !wantsColour(stream) {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// say writes a line of a result.
func say(command *cobra.Command, format string, args ...any) {
	fmt.Fprintln(command.OutOrStdout(), plain(fmt.Sprintf(format, args...)))
}

// tell writes a line that is not a result.
func tell(command *cobra.Command, format string, args ...any) {
	fmt.Fprintln(command.ErrOrStderr(), plain(fmt.Sprintf(format, args...)))
}

func warn(command *cobra.Command, warnings []api.Fault) {
	for _, warning := range warnings {
		tell(command, "warning: %s", strings.TrimPrefix(warning.Pointer+": "+warning.Message, ": "))
	}
}

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// printFindings writes one line for each finding, as compilers do or as GitHub's annotations.
func printFindings(command *cobra.Command, out io.Writer, findings []repo.Finding) {
	for _, f := range findings {
		message := strings.TrimPrefix(f.Pointer+": "+f.Message, ": ")
		if formatOf(command) == asGitHub {
			fmt.Fprintf(command.OutOrStdout(), "::%s file=%s,line=%d,title=%s::%s\n",
				f.Severity, githubProperty.Replace(f.File), max(f.Line, 1), githubProperty.Replace(f.Code), plain(githubMessage.Replace(message)))
			continue
		}
		place := strings.TrimPrefix(strings.TrimSuffix(fmt.Sprintf("%s:%d", f.File, f.Line), ":0")+": ", ": ")
		colour := map[repo.Severity]string{repo.Error: red, repo.Warning: yellow}[f.Severity]
		fmt.Fprintf(out, "%s%s: %s\n", plain(place), paint(out, colour, string(f.Severity)), plain(message))
	}
}

// progress shows, once work has gone on for a while, that it still does. On a
// terminal it keeps to one line. Call the result when the work ends.
func progress(command *cobra.Command, doing func() string) (done func()) {
	out, interval, line := command.ErrOrStderr(), 10*time.Second, "%s (%s)\n"
	if isTerminal(out) {
		interval, line = 500*time.Millisecond, "\r\x1b[K%s (%s)"
	}
	began, ticks, stop, stopped := time.Now(), time.NewTicker(interval), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ticks.C:
				fmt.Fprintf(out, line, doing(), time.Since(began).Round(time.Second))
			case <-stop:
				if isTerminal(out) && time.Since(began) >= interval {
					fmt.Fprint(out, "\r\x1b[K")
				}
				return
			}
		}
	}()
	return func() {
		ticks.Stop()
		close(stop)
		<-stopped
	}
}

func working(command *cobra.Command, doing string) (done func()) {
	return progress(command, func() string { return doing })
}
