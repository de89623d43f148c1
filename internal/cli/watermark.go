package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/cli/repo"
)

func watermarkCommand() *cobra.Command {
	var override api.WatermarkOverride
	onExport := func(use, short, example string, do func(*cobra.Command, *client.Client, []string) (api.Watermark, error)) *cobra.Command {
		return &cobra.Command{
			Use: use + " SYSTEM ALIAS", Short: short, Example: "  ame watermark " + use + " Shop Shop.Orders" + example,
			Args: cobra.ExactArgs(2), ValidArgsFunction: completeNames,
			RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
				mark, err := do(command, ame, args)
				if err != nil {
					return err
				}
				return show(command, mark, func() { table(command, []api.Watermark{mark}, "VALUE LAST-EXECUTION VERSION", watermarkCells) })
			}),
		}
	}
	get := onExport("get", "Show how far an export has read", "", func(c *cobra.Command, ame *client.Client, args []string) (api.Watermark, error) {
		return ame.Watermark(c.Context(), args[0], args[1])
	})
	set := onExport("set", "Move a watermark in either direction, and cancel a live run", ` --value 4000 --reason "read the corrected orders"`,
		func(c *cobra.Command, ame *client.Client, args []string) (api.Watermark, error) {
			return ame.SetWatermark(c.Context(), args[0], args[1], override)
		})
	set.Flags().StringVar(&override.LastFilterValue, "value", "", "the filter value to go on from")
	set.Flags().StringVar(&override.LastExecution, "last-execution", "", "the time that LASTEXECUTION gives next")
	set.MarkFlagsOneRequired("value", "last-execution")
	reset := onExport("reset", "Make the next run a first run", ` --reason "reload"`, func(c *cobra.Command, ame *client.Client, args []string) (api.Watermark, error) {
		return ame.ResetWatermark(c.Context(), args[0], args[1], override.Reason)
	})
	for _, command := range []*cobra.Command{set, reset} {
		command.Flags().StringVar(&override.Reason, "reason", "", "why, for the history")
		requireFlags(command, "reason")
	}
	return group("watermark", "Read, move and load watermarks", get, set, reset, watermarkHistoryCommand(), watermarkLoadCommand())
}

func watermarkCells(mark api.Watermark) []string {
	return []string{cmp.Or(mark.LastFilterValue, "-"), when(mark.LastExecution), fmt.Sprint(mark.StateVersion)}
}

func watermarkHistoryCommand() *cobra.Command {
	var l listing
	command := &cobra.Command{
		Use: "history SYSTEM ALIAS", Short: "List a watermark's moves", Example: "  ame watermark history Shop Shop.Orders",
		Args: cobra.ExactArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			moves, err := newest(command, l.limit, func(paging ...client.Option) (api.Page[api.WatermarkMove], error) {
				return ame.WatermarkHistory(command.Context(), args[0], args[1], paging...)
			})
			if err != nil {
				return err
			}
			return showRows(command, moves, "VALUE LAST-EXECUTION VERSION WHEN WHO WHY", func(move api.WatermarkMove) []string {
				return append(watermarkCells(move.Watermark), when(move.At), move.Actor, cmp.Or(move.Reason, move.Action))
			})
		}),
	}
	l.addFlags(command, nil)
	return command
}

func watermarkLoadCommand() *cobra.Command {
	var load api.WatermarkLoad
	command := &cobra.Command{
		Use:   "load FILE",
		Short: "Set many watermarks, all or nothing",
		Long: `Set many watermarks, all or nothing. FILE is a JSON or YAML list of objects with
sourceSystem, alias, and lastFilterValue or lastExecution. Other fields are passed
over, so a list of whole definitions from another server works too. An entry with
no state, or with the 0 that stands for none, leaves its export as it is: to start
one over, use ame watermark reset.`,
		Example: `  ame watermark load config/watermarks.json --reason cut-over`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			file, err := repo.ReadWatermarks(args[0])
			if err != nil {
				return err
			}
			load.Watermarks = file.States
			loaded, err := ame.LoadWatermarks(command.Context(), load)
			if problem, ok := errors.AsType[*api.Problem](err); ok {
				for i, fault := range problem.Errors {
					var entry int
					if _, err := fmt.Sscanf(fault.Pointer, "/watermarks/%d", &entry); err == nil && entry < len(file.Lines) {
						problem.Errors[i].Pointer = fmt.Sprintf("%s:%d", args[0], file.Lines[entry])
					}
				}
			}
			if err != nil {
				return err
			}
			for _, line := range file.Stateless {
				tell(command, "%s:%d: Passed over, since it has no state.", args[0], line)
			}
			return show(command, loaded, func() { say(command, "Set %s.", counted(loaded.Count, "watermark")) })
		}),
	}
	command.Flags().StringVar(&load.Reason, "reason", "", "why, for the history")
	requireFlags(command, "reason")
	return command
}
