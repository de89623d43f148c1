package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"example.com/ame/internal/cli/repo"
)

const directoryHelp = `
DIR has one folder for each system, with connection.json and one file for each
export, in JSON or YAML. Any value may be {"fromEnv":"NAME"} or {"fromFile":"path"}.`

var errReported = exitError{code: exitFailed}

func addEnvironmentFlag(command *cobra.Command, options *repo.Options) {
	options.Getenv = os.Getenv
	command.Flags().StringVar(&options.Environment, "env", "", "merge each overlay, such as connection.ENV.json, over its document")
	command.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
}

func newChecker() repo.Checker {
	return repo.Checker{DefaultZone: os.Getenv("AME_TIMEZONE"), Now: time.Now()}
}

type validation struct {
	Documents int            `json:"documents"`
	Errors    int            `json:"errors"`
	Warnings  int            `json:"warnings"`
	Unchecked int            `json:"unchecked"`
	Findings  []repo.Finding `json:"findings"`
}

func validateCommand() *cobra.Command {
	options := repo.Options{Lenient: true}
	command := &cobra.Command{
		Use:   "validate DIR",
		Short: "Check a directory, with no server, database or secret",
		Long:  "Check a directory, and print every fault with its file, line and fix.\n" + directoryHelp,
		Example: `  ame validate examples/config
  ame validate config --env prod -o github`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			done := working(command, "Checking "+args[0])
			loaded, err := repo.Load(args[0], options)
			var result validation
			if err == nil {
				result.Documents = loaded.Count()
				result.Findings, result.Unchecked = newChecker().Check(loaded)
			}
			if done(); err != nil {
				return err
			}
			result.Errors = repo.Errors(result.Findings)
			result.Warnings = len(result.Findings) - result.Errors
			err = show(command, result, func() { printFindings(command, command.OutOrStdout(), result.Findings) })
			tell(command, "Checked %s: %s, %s.", counted(result.Documents, "document"), counted(result.Errors, "error"), counted(result.Warnings, "warning"))
			if result.Unchecked > 0 {
				tell(command, "Not checked: %s to what is not set here.", counted(result.Unchecked, "reference"))
			}
			if err == nil && result.Errors > 0 {
				return errReported
			}
			return err
		},
	}
	addEnvironmentFlag(command, &options)
	return command
}
