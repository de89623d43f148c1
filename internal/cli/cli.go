// Package cli is the ame command. Results go to stdout, and all else to stderr.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/ame/client"
	"example.com/ame/internal/model"
)

// Exit codes. docs/cli.md lists them for users.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitDenied      = 3
	exitConflict    = 4
	exitUnreachable = 5
	exitDifferent   = 6
	exitTimedOut    = 7
)

// exitError ends the command with a code of its own choosing.
type exitError struct {
	code int
	// error is nil if the command has already said what is wrong.
	error
}

func (e exitError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// Main runs the command that the process was given, and gives its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)

	root := rootCommand()
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		started = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !started {
		err = usageErrorf("%w\nRun '%s --help' for usage", err, command.CommandPath())
	}
	if exit, ok := errors.AsType[exitError](err); !ok || exit.error != nil {
		for line := range strings.Lines("ame: " + asFlags.Replace(err.Error())) {
			fmt.Fprintln(os.Stderr, plain(strings.TrimSuffix(line, "\n")))
		}
	}
	return exitCode(err)
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "ame",
		Short: "AME, the Active Metadata Engine: a control plane for data ingestion",
		Long: `AME checks, stores and serves source connections, exports and watermarks.

Client commands use AME_URL and AME_TOKEN. With neither set, they use the
server that 'ame serve' runs on this machine.`,
		Example: `  ame serve
  ame apply examples/config
  ame token create --name erp-agent --role agent --system Erp`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().VarP(new(format(asTable)), "output", "o", "table, json, or for faults in files github")
	completeFlag(root, "output", asTable, asJSON, asGitHub)
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	section("Configuration as code", initCommand(), validateCommand(), diffCommand(), applyCommand(), exportCommand(), importCommand(), encryptCommand())
	section("Configuration on the server", getCommand(), previewCommand(), historyCommand(), rollbackCommand(), purgeCommand(), renameCommand(), secretCommand())
	section("Masks and drift", masksCommand(), unmaskCommand(), driftCommand())
	section("Runs", statusCommand(), coverageCommand(), dismissCommand(), runsCommand(), runCommand(), profileCommand(), retryCommand(), cancelCommand(), pauseCommand(), resumeCommand(), watermarkCommand())
	section("Events", eventsCommand(), groupCommand(), waitCommand(), notifierCommand())
	section("Agents", conformCommand())
	section("The server", serveCommand(), readyCommand(), tokenCommand(), auditCommand(), keygenCommand(), keyCommand(), backupCommand(), restoreCommand())
	root.AddCommand(versionCommand())
	return root
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	_, unreachable := errors.AsType[*url.Error](err)
	switch status := client.StatusOf(err); {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return exitDenied
	case status == http.StatusConflict, status == http.StatusPreconditionFailed, model.KindOf(err) == model.Conflict:
		return exitConflict
	case unreachable, status == http.StatusTooManyRequests, status > http.StatusInternalServerError, model.KindOf(err) == model.Unavailable:
		return exitUnreachable
	default:
		return exitFailed
	}
}

// group makes a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	parent.AddCommand(commands...)
	return parent
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func wantsColour(stream io.Writer) bool { return isTerminal(stream) && os.Getenv("NO_COLOR") == "" }
