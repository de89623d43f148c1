package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/model"
)

const runPoll = 250 * time.Millisecond

func waitCommand() *cobra.Command {
	var group, since, timeout string
	command := &cobra.Command{
		Use:   "wait [RUN...]",
		Short: "Wait until runs have ended, or a group has completed or failed",
		Long: `Wait until runs have ended, or a group has completed or failed.

It exits with 0 if all succeeded, 1 if not, and 7 at --timeout. A run's id may be a backfill's.
For a group it waits for the next outcome. With --since, the latest since then counts too.`,
		Example: `  ame wait 0198a2c4-6f10-7a3e-9d52-3b1e8c7f4a60
  ame wait --group nightly --since 6h --timeout 2h`,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, ids []string) (err error) {
			if (len(ids) == 0) == (group == "") || since != "" && group == "" {
				return usageErrorf("give either the ids of runs, or --group with or without --since")
			}
			cancel, err := limitTime(command, timeout)
			if err != nil {
				return err
			}
			defer cancel()
			if group != "" {
				err = waitForGroup(command, ame, group, timeOrAgo(since))
			} else {
				err = waitForRuns(command, ame, ids)
			}
			if err != nil && errors.Is(command.Context().Err(), context.DeadlineExceeded) {
				if group != "" {
					return exitError{exitTimedOut, fmt.Errorf("the group %s has not completed after %s: `ame group` says whom it waits for", group, timeout)}
				}
				return exitError{exitTimedOut, fmt.Errorf("it has not ended after %s: `ame status` says why it waits", timeout)}
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&group, "group", "", "wait for this group")
	flags.StringVar(&since, "since", "", "also take an outcome since a date, a time, or a span ago such as 6h")
	flags.StringVar(&timeout, "timeout", "", "give up after a span such as 30m (default: never)")
	return command
}

// limitTime ends a command's context after the span of its --timeout, if it has one.
func limitTime(command *cobra.Command, timeout string) (context.CancelFunc, error) {
	if timeout == "" {
		return func() {}, nil
	}
	span, ok := model.ParseSpan(timeout)
	if !ok {
		return nil, usageErrorf("--timeout must be a span such as 90s, 30m or 2h")
	}
	ctx, cancel := context.WithTimeout(command.Context(), span)
	command.SetContext(ctx)
	return cancel, nil
}

func waitForRuns(command *cobra.Command, ame *client.Client, ids []string) error {
	var runs []api.Run
	for _, id := range ids {
		found, err := runsWithID(command.Context(), ame, id)
		if err != nil {
			return err
		}
		runs = append(runs, found...)
	}
	if err := awaitRuns(command, ame, runs); err != nil {
		return err
	}
	return errors.Join(showRows(command, runs, runColumns, runCells), unlessAllSucceeded(runs))
}

// runsWithID gives the run with an id, or all of the backfill with it.
func runsWithID(ctx context.Context, ame *client.Client, id string) ([]api.Run, error) {
	run, err := ame.Run(ctx, id)
	if client.StatusOf(err) != http.StatusNotFound {
		return []api.Run{run}, err
	}
	runs, listErr := client.All(func(paging ...client.Option) (api.Page[api.Run], error) {
		return ame.Runs(ctx, append(paging, client.Query("backfill", id))...)
	})
	if listErr == nil && len(runs) == 0 {
		return nil, err
	}
	slices.Reverse(runs)
	return runs, listErr
}

func unlessAllSucceeded(runs []api.Run) error {
	if slices.ContainsFunc(runs, func(run api.Run) bool { return run.Status != api.Succeeded }) {
		return errReported
	}
	return nil
}

// awaitRuns brings runs up to date until all have ended. It outlasts AME being away.
func awaitRuns(command *cobra.Command, ame *client.Client, runs []api.Run) error {
	defer working(command, "Waiting for an agent")()
	ctx := command.Context()
	for i := range runs {
		for pause := time.Duration(0); runs[i].FinishedAt.IsZero(); pause = min(pause+runPoll/25, runPoll) { // so that a short run is seen to end soon
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(pause):
			}
			if run, err := ame.Run(ctx, runs[i].ID); err == nil {
				runs[i] = run
			} else if exitCode(err) != exitUnreachable {
				return err
			}
		}
	}
	return nil
}

var errOutcomeFound = errors.New("the group's outcome is known")

func waitForGroup(command *cobra.Command, ame *client.Client, name, since string) error {
	ctx := command.Context()
	var outcome api.Event
	note := func(event api.Event) {
		if model.NameKey(event.Data.Group) == model.NameKey(name) {
			outcome = event
		}
	}
	after := api.CursorNow
	if since != "" {
		after = ""
	}
	options := []client.Option{client.Query("type", string(api.GroupCompleted)+","+string(api.GroupFailed)), client.Limit(1000)}
	page, err := listEvents(command, ame, after, since, options, func(event api.Event) error {
		note(event)
		return nil
	})
	if err != nil {
		return err
	}
	// This refuses a misspelt name, for which no event would ever come.
	group, err := ame.Group(ctx, name)
	if err != nil {
		return err
	}
	if outcome.Type == api.GroupFailed && !group.Failed {
		outcome = api.Event{} // its failed members have delivered since
	}
	if outcome.Type == "" {
		done := working(command, "Waiting for "+describeAwaited(group))
		err = ame.Follow(ctx, page.Next, func(page api.Events) error {
			for _, event := range page.Items {
				note(event)
			}
			if outcome.Type != "" {
				return errOutcomeFound
			}
			return nil
		}, options...)
		if done(); !errors.Is(err, errOutcomeFound) {
			return err
		}
	}
	if err := printEvent(command, outcome); err != nil || outcome.Type == api.GroupCompleted {
		return err
	}
	return errReported
}

func describeAwaited(group api.Group) string {
	const mostNamed = 3
	if len(group.WaitingFor) > mostNamed {
		return counted(len(group.WaitingFor), "export")
	}
	return plain(strings.Join(group.WaitingFor, ", "))
}
