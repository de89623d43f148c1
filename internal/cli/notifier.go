package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/cli/repo"
)

func notifierCommand() *cobra.Command {
	return group("notifier", "Send events to a webhook, Slack or Teams",
		&cobra.Command{Use: "list", Short: "List the notifiers, with their last errors", Example: "  ame notifier list", Args: cobra.NoArgs, RunE: withClient(listNotifiers)},
		&cobra.Command{Use: "get NAME", Short: "Print a notifier, with its secrets in envelopes", Example: "  ame notifier get on-call", Args: cobra.ExactArgs(1), RunE: withClient(getNotifier)},
		saveNotifierCommand(),
		&cobra.Command{Use: "test NAME", Short: "Send a test message, and fail if it is not taken", Example: "  ame notifier test on-call", Args: cobra.ExactArgs(1), RunE: withClient(testNotifier)},
		&cobra.Command{Use: "delete NAME", Short: "Delete a notifier, and what it has not sent", Example: "  ame notifier delete on-call", Args: cobra.ExactArgs(1), RunE: withClient(deleteNotifier)},
	)
}

func saveNotifierCommand() *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use:   "save NAME FILE",
		Short: "Create or replace a notifier from a JSON or YAML file",
		Long: `Create or replace a notifier from a JSON or YAML file.

Any value in it may be {"fromEnv": "NAME"} or {"fromFile": "path"}, which keeps the URL out of the file:

  {"type": "slack", "url": {"fromEnv": "SLACK_URL"}}`,
		Example: `  ame notifier save on-call on-call.json`,
		Args:    cobra.ExactArgs(2),
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			file, findings := repo.LoadAlone(args[1], repo.Options{Getenv: os.Getenv})
			var saved api.SavedNotifier
			if len(findings) == 0 {
				var err error
				saved, err = ame.SaveNotifier(command.Context(), args[0], file.Tree.JSON(), client.Query("dryRun", fmt.Sprint(dryRun)))
				problem, isProblem := errors.AsType[*api.Problem](err)
				if err != nil && (!isProblem || exitCode(err) != exitFailed) {
					return err
				}
				if findings = file.Place(repo.Warning, saved.Warnings); isProblem {
					findings = file.Place(repo.Error, problem.Errors)
				}
			}
			if printFindings(command, command.ErrOrStderr(), findings); repo.Errors(findings) > 0 {
				return errReported
			}
			return show(command, saved, func() { printSavedNotifier(command, args[0], saved) })
		}),
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "check it and store nothing")
	return command
}

func printSavedNotifier(command *cobra.Command, name string, saved api.SavedNotifier) {
	if saved.DryRun {
		say(command, "%s would be %s.", name, saved.Result)
		return
	}
	say(command, "%s is %s.", name, saved.Result)
	if saved.Secret != "" {
		say(command, "Its signing secret, which cannot be shown again: %s", saved.Secret)
	}
}

func listNotifiers(command *cobra.Command, ame *client.Client, _ []string) error {
	notifiers, err := ame.Notifiers(command.Context())
	if err != nil {
		return err
	}
	return showRows(command, notifiers, "NAME TYPE EVENTS DELIVERED FAILURES LAST-ERROR", func(n api.Notifier) []string {
		var types []string
		for _, kind := range n.Events {
			types = append(types, string(kind))
		}
		return []string{n.Name, string(n.Type), cmp.Or(strings.Join(types, ","), "default"), when(n.State.LastDeliveredAt), fmt.Sprint(n.State.Failures), n.State.LastError}
	})
}

func getNotifier(command *cobra.Command, ame *client.Client, args []string) error {
	notifier, err := ame.Notifier(command.Context(), args[0])
	if err != nil {
		return err
	}
	return printJSON(command, notifier)
}

func testNotifier(command *cobra.Command, ame *client.Client, args []string) error {
	trial, err := ame.TestNotifier(command.Context(), args[0])
	if err != nil {
		return err
	}
	err = show(command, trial, func() { say(command, "%s", cmp.Or(trial.Error, "The receiver has taken the test message.")) })
	if !trial.Delivered {
		return errReported
	}
	return err
}

func deleteNotifier(command *cobra.Command, ame *client.Client, args []string) error {
	err := ame.DeleteNotifier(command.Context(), args[0])
	if err == nil {
		tell(command, "Deleted %s.", args[0])
	}
	return err
}
