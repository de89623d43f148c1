package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/ame/internal/conform"
	"example.com/ame/internal/syntax/field"
)

func conformCommand() *cobra.Command {
	var options conform.Options
	var junit string
	var verbose bool
	command := &cobra.Command{
		Use:                   "conform --source postgresql|rest|files [flags] -- COMMAND...",
		DisableFlagsInUseLine: true,
		Short:                 "Grade an agent by what it lands",
		Long: `Grade an agent by what it lands.

It starts an AME and a source of its own on loopback, and runs the command with AME_URL,
AME_TOKEN and AME_SYSTEM set. The agent must put its files below the directory in AME_LANDING.
It exits with 0 if all checks pass, and 1 if any fails. docs/agents.md explains each.`,
		Example: `  ame conform --source postgresql -- go run ./examples/postgres-agent
  ame conform --source rest --junit conform.xml -- python3 examples/rest-agent/agent.py
  ame conform --source files --only cancel,masks --verbose -- ./my-agent`,
		RunE: func(command *cobra.Command, args []string) error {
			options.Command = args
			options.PostgresBin = os.Getenv("AME_POSTGRES_BIN")
			if verbose {
				options.AgentOutput = command.ErrOrStderr()
			}
			if err := checkConformOptions(&options); err != nil {
				return err
			}
			return grade(command, options, junit)
		},
	}
	flags := command.Flags()
	flags.SetInterspersed(false) // what follows the command's name is the command's
	flags.StringVar(&options.Source, "source", "", "what the agent reads: "+strings.Join(conform.Sources, ", "))
	flags.StringSliceVar(&options.Only, "only", nil, "run only these checks, with commas between")
	flags.StringVar(&junit, "junit", "", "also write the results to this file, as JUnit XML")
	flags.BoolVar(&verbose, "verbose", false, "show what the agent prints")
	completeFlag(command, "source", conform.Sources...)
	return command
}

func checkConformOptions(options *conform.Options) error {
	if options.Source = strings.ToLower(options.Source); !slices.Contains(conform.Sources, options.Source) {
		return usageErrorf("--source must say what the agent reads. %s", field.SuggestChoice(options.Source, conform.Sources))
	}
	for _, name := range options.Only {
		if !conform.HasCheck(options.Source, name) {
			return usageErrorf("the source %s has no check %s. %s", options.Source, name, field.SuggestChoice(name, conform.CheckNames(options.Source)))
		}
	}
	if len(options.Command) == 0 {
		return usageErrorf("give the agent's command after --")
	}
	if _, err := exec.LookPath(options.Command[0]); err != nil {
		return usageErrorf("%w; give the agent's program and each of its arguments as a word of its own", err)
	}
	return nil
}

// grade prints each result as it comes. junit may be "".
func grade(command *cobra.Command, options conform.Options, junit string) error {
	// The file is made first, so that a wrong path is known before the wait, and no earlier result stays there.
	if junit != "" {
		if err := os.WriteFile(junit, nil, 0o644); err != nil {
			return usageErrorf("--junit: %w", err)
		}
	}
	began := time.Now()
	var results []conform.Result
	counts := map[conform.Outcome]int{}
	// A terminal or a pipe that closes must not leave the agent running. SIGPIPE
	// also comes for sockets, so it is only kept from killing, and the write fails.
	ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := conform.Grade(ctx, options, func(result conform.Result) {
		results = append(results, result)
		counts[result.Outcome]++
		if formatOf(command) != asJSON && printResult(command, result) != nil {
			stop()
		}
	})
	if ctx.Err() != nil {
		err = errors.New("it was interrupted, so the agent is not graded")
	}
	if err != nil {
		removeIfEmpty(junit)
		return err
	}
	err = show(command, results, func() {
		say(command, "%d passed, %d failed and %d skipped, in %s.", counts[conform.Passed], counts[conform.Failed], counts[conform.Skipped], time.Since(began).Round(time.Second))
	})
	if err == nil && junit != "" {
		var report []byte
		if report, err = conform.JUnit(options.Source, results); err == nil {
			err = os.WriteFile(junit, report, 0o644)
		}
	}
	if err == nil && counts[conform.Failed] > 0 {
		return errReported
	}
	return err
}

// removeIfEmpty leaves no report that a CI server cannot read. It leaves a device, such as /dev/stdout.
func removeIfEmpty(path string) {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		os.Remove(path)
	}
}

func printResult(command *cobra.Command, result conform.Result) error {
	out := command.OutOrStdout()
	colour := map[conform.Outcome]string{conform.Passed: green, conform.Failed: red, conform.Skipped: yellow}[result.Outcome]
	_, err := fmt.Fprintf(out, "%s  %-20s %s\n", paint(out, colour, strings.ToUpper(string(result.Outcome))), plain(result.Name), result.Summary)
	for _, line := range result.Details() {
		say(command, "      %s", line)
	}
	return err
}
