package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/syntax/document"
)

// whyEnded gives a run's note, or else its last error.
func whyEnded(run api.Run) string {
	if len(run.Attempts) == 0 {
		return run.Note
	}
	return cmp.Or(run.Note, run.Attempts[len(run.Attempts)-1].Error)
}

func runCells(run api.Run) []string {
	const shown = 120
	subject, rows := run.Alias, "-"
	if run.Kind != api.KindExport {
		subject = strings.TrimSpace(subject + " (" + string(run.Kind) + ")")
	}
	if run.Rows != nil {
		rows = fmt.Sprint(*run.Rows)
	}
	return []string{run.ID, run.System, subject, when(run.ScheduledTime), string(run.Trigger), string(run.Status), rows, document.Shorten(whyEnded(run), shown)}
}

const runColumns = "ID SYSTEM ALIAS SCHEDULED TRIGGER STATUS ROWS NOTE"

func runCommand() *cobra.Command {
	var request api.RunRequest
	var dryRun, wait, discover bool
	command := &cobra.Command{
		Use:   "run SYSTEM [ALIAS]",
		Short: "Run an export now, backfill it or load it in full; or test a connection",
		Example: `  ame run Shop Shop.Orders
  ame run Helpdesk Helpdesk.Tickets --from 2026-08-01 --to 2026-08-02 --dry-run
  ame run Shop Shop.Orders --from-value 4000 --to-value 4711
  ame run Shop --wait`,
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) (err error) {
			var queued api.Runs
			switch {
			case len(args) == 2 && !discover:
				queued, err = ame.Trigger(command.Context(), args[0], args[1], request, client.Query("dryRun", fmt.Sprint(dryRun)))
			case len(args) == 2 || request != api.RunRequest{} || dryRun:
				return usageErrorf("--full, --from, --to, --from-value, --to-value and --dry-run go with an alias, and --discover without")
			case discover:
				queued, err = ame.TriggerSystem(command.Context(), args[0], api.KindDiscover)
			default:
				queued, err = ame.TriggerSystem(command.Context(), args[0], api.KindProbe)
			}
			if warn(command, queued.Warnings); err == nil && wait {
				err = awaitRuns(command, ame, queued.Runs)
			}
			if err != nil {
				return err
			}
			if len(queued.Runs) > 1 && !dryRun {
				tell(command, "To stop the backfill: ame cancel %s", queued.ID)
			}
			err = show(command, queued, func() {
				table(command, queued.Runs, runColumns, func(run api.Run) []string {
					if dryRun {
						run.ID, run.Status = "-", "not queued"
					}
					return runCells(run)
				})
			})
			if wait && err == nil {
				return unlessAllSucceeded(queued.Runs)
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&request.From, "from", "", "backfill the slots from this date or time")
	flags.StringVar(&request.To, "to", "", "up to, but not with, this one")
	flags.StringVar(&request.FromFilterValue, "from-value", "", "read the rows above this filter value again")
	flags.StringVar(&request.ToFilterValue, "to-value", "", "up to and with this one")
	flags.BoolVar(&request.Full, "full", false, "read everything, as a first run does")
	flags.BoolVar(&discover, "discover", false, "have an agent list the system's tables")
	flags.BoolVar(&dryRun, "dry-run", false, "show the runs and queue none")
	flags.BoolVar(&wait, "wait", false, "wait until the runs have ended, and fail if one does")
	command.MarkFlagsRequiredTogether("from", "to")
	command.MarkFlagsRequiredTogether("from-value", "to-value")
	command.MarkFlagsMutuallyExclusive("dry-run", "wait")
	return command
}

func runsCommand() *cobra.Command {
	var l listing
	command := &cobra.Command{
		Use:     "runs [SYSTEM [ALIAS]]",
		Short:   "List runs, the latest first",
		Example: `  ame runs Shop --status failed --since 24h`,
		Args:    cobra.MaximumNArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			runs, err := newest(command, l.limit, func(paging ...client.Option) (api.Page[api.Run], error) {
				return ame.Runs(command.Context(), append(l.query(args), paging...)...)
			})
			if err != nil {
				return err
			}
			return showRows(command, runs, runColumns, runCells)
		}),
	}
	l.addFlags(command, map[string]string{
		"status": "only queued, running, succeeded, failed or cancelled runs", "backfill": "only this backfill's runs",
		"since": "only runs that ended since a date, a time, or a span ago", "from": fromHelp, "to": toHelp,
	})
	return command
}

func retryCommand() *cobra.Command {
	var since, system string
	command := &cobra.Command{
		Use:   "retry [ID...]",
		Short: "Give runs fresh attempts: some, or all that failed since a time",
		Example: `  ame retry 0198a2c4-6f10-7a3e-9d52-3b1e8c7f4a60
  ame retry --since 12h --system Shop`,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, ids []string) (err error) {
			if (len(ids) == 0) == (since == "") {
				return usageErrorf("give either ids or --since")
			}
			if since != "" {
				if ids, err = failedSince(command, ame, timeOrAgo(since), system); err != nil {
					return err
				}
			}
			var retried []api.Run
			var failures []error
			for _, id := range ids {
				switch run, err := ame.Retry(command.Context(), id); {
				case err == nil:
					retried = append(retried, run)
				case since != "" && client.StatusOf(err) == http.StatusConflict:
					tell(command, "Passed over %s: %s", id, err)
				default:
					failures = append(failures, fmt.Errorf("%s: %w", id, err))
				}
			}
			err = show(command, retried, func() {
				if len(retried) > 0 || len(failures) == 0 {
					table(command, retried, runColumns, runCells)
				}
			})
			return errors.Join(append(failures, err)...)
		}),
	}
	command.Flags().StringVar(&since, "since", "", "retry every export's run that failed since a date, a time, or a span ago")
	command.Flags().StringVar(&system, "system", "", "with --since, only in this system")
	return command
}

func failedSince(command *cobra.Command, ame *client.Client, since, system string) (ids []string, err error) {
	failed, err := client.All(func(paging ...client.Option) (api.Page[api.Run], error) {
		return ame.Runs(command.Context(), append(paging, client.Query("status", string(api.Failed)), client.Query("since", since), client.Query("system", system))...)
	})
	for _, run := range slices.Backward(failed) {
		if run.Kind == api.KindExport {
			ids = append(ids, run.ID)
		}
	}
	return ids, err
}

func cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "Cancel a run, or what is left of a backfill",
		Example: `  ame cancel 0198a2c4-6f10-7a3e-9d52-3b1e8c7f4a60`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			cancelled, err := ame.Cancel(command.Context(), args[0])
			if err != nil {
				return err
			}
			return show(command, cancelled, func() { say(command, "Cancelled %s.", counted(len(cancelled.Runs), "run")) })
		}),
	}
}

func showPause(command *cobra.Command, pause api.Pause, err error) error {
	if err != nil {
		return err
	}
	warn(command, pause.Warnings)
	return show(command, pause, func() { say(command, "%s", map[bool]string{true: "paused", false: "resumed"}[pause.Paused]) })
}

func pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "pause SYSTEM [ALIAS]",
		Short:   "Stop a system or an export from running, whatever is applied later",
		Example: `  ame pause Shop Shop.Orders`,
		Args:    cobra.RangeArgs(1, 2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			pause, err := ame.Pause(command.Context(), args[0], optional(args, 1))
			return showPause(command, pause, err)
		}),
	}
}

func resumeCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "resume SYSTEM [ALIAS]",
		Short: "Undo a pause",
		Example: `  ame resume Shop Shop.Orders
  ame resume Shop --all`,
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			var options []client.Option
			if all && len(args) == 1 {
				options = append(options, client.Query("all", "true"))
			}
			pause, err := ame.Resume(command.Context(), args[0], optional(args, 1), options...)
			return showPause(command, pause, err)
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "also resume the exports that were paused one by one, or applied with --paused")
	return command
}
