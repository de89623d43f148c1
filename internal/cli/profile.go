package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
)

func profileCommand() *cobra.Command {
	var dryRun bool
	var timeout string
	command := &cobra.Command{
		Use:   "profile SYSTEM ALIAS",
		Short: "Have an agent count an export's rows, and check its key and its watermark",
		Long: `Have an agent count an export's rows, and check its key and its watermark.

It exits with 1 if the key is not unique or the watermark lies above the source, and with 7 at --timeout.`,
		Example: `  ame profile Shop Shop.Orders
  ame profile Shop Shop.Orders --dry-run`,
		Args: cobra.ExactArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			cancel, err := limitTime(command, timeout)
			if err != nil {
				return err
			}
			defer cancel()
			queued, err := ame.Trigger(command.Context(), args[0], args[1], api.RunRequest{Kind: api.KindProfile}, client.Query("dryRun", fmt.Sprint(dryRun)))
			if err != nil {
				return err
			}
			if dryRun {
				instruction := queued.Runs[0].Instruction
				return show(command, instruction, func() { say(command, "%s", instruction.SQL) })
			}
			warn(command, queued.Warnings)
			warnUnlessProfiled(command, ame, args[0])
			err = awaitRuns(command, ame, queued.Runs)
			if errors.Is(command.Context().Err(), context.DeadlineExceeded) {
				return exitError{exitTimedOut, fmt.Errorf("the profile has not ended after %s: `ame cancel %s` takes it back", timeout, queued.ID)}
			}
			if err != nil {
				return err
			}
			return showProfile(command, queued.Runs[0])
		}),
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "print the SQL and queue nothing")
	command.Flags().StringVar(&timeout, "timeout", "", "give up after a span such as 30m (default: never)")
	return command
}

// warnUnlessProfiled says why the wait may be long.
func warnUnlessProfiled(command *cobra.Command, ame *client.Client, system string) {
	status, err := ame.Status(command.Context(), client.Query("system", system), client.Limit(1))
	canProfile := func(agent api.Agent) bool { return slices.Contains(agent.Supports, string(api.KindProfile)) }
	if err == nil && !slices.ContainsFunc(status.Agents, canProfile) {
		tell(command, "No agent of %s has said that it supports profile, so this waits until one does.", system)
	}
}

func showProfile(command *cobra.Command, run api.Run) error {
	profile := run.Profile
	if profile == nil {
		return fmt.Errorf("the profile %s: %s", run.Status, whyEnded(run))
	}
	figures := [][]string{{"rows", fmt.Sprint(profile.Rows)}}
	if len(profile.Key) > 0 {
		figures = append(figures, [][]string{
			{"key", strings.Join(profile.Key, ", ")},
			{"distinct keys", fmt.Sprint(*profile.DistinctKeys)},
			{"null keys", fmt.Sprint(*profile.NullKeys)},
		}...)
	}
	if profile.Filter != "" {
		figures = append(figures, [][]string{
			{"filter", profile.Filter},
			{"null filters", fmt.Sprint(*profile.NullFilters)},
			{"lowest", cmp.Or(profile.Lowest, "-")},
			{"highest", cmp.Or(profile.Highest, "-")},
			{"watermark", cmp.Or(profile.Watermark, "-")},
		}...)
	}
	err := show(command, profile, func() {
		table(command, figures, "FIGURE VALUE", slices.Clone)
		for _, finding := range profile.Findings {
			say(command, "%s", finding.Message)
		}
		if len(profile.Key) == 0 {
			tell(command, "No key lands whole. Name one in primaryKey that is selected and has no mask but a whole hash, or have an agent report the catalog.")
		}
	})
	if err == nil && len(profile.Findings) > 0 {
		return errReported
	}
	return err
}
