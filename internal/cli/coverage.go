package cli

import (
	"time"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
)

func coverageCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "coverage SYSTEM ALIAS",
		Short:   "Show the periods that an export has read, and its gaps",
		Example: "  ame coverage Helpdesk Helpdesk.Tickets",
		Args:    cobra.ExactArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			coverage, err := ame.Coverage(command.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			return show(command, coverage, func() { printCoverage(command, coverage, args[0], args[1]) })
		}),
	}
}

func printCoverage(command *cobra.Command, coverage api.Coverage, system, alias string) {
	var rows [][]string
	for _, read := range coverage.Ranges {
		rows = append(rows, []string{"read", when(read.From), when(read.To), "", ""})
	}
	for _, filling := range coverage.Filling {
		rows = append(rows, []string{"filling", when(filling.From), when(filling.To), "", ""})
	}
	for _, gap := range coverage.Gaps {
		rows = append(rows, []string{"gap", when(gap.From), when(gap.To), gap.ID, gap.Cause})
	}
	if len(rows) == 0 {
		tell(command, "No period is recorded: the export has not run yet, or it does not read by time. For one with a filterColumn, see: ame watermark history %s %s", system, alias)
		return
	}
	table(command, rows, "WHAT FROM TO ID CAUSE", func(row []string) []string { return row })
	if len(coverage.Gaps) > 0 {
		first := coverage.Gaps[0]
		tell(command, "To read the first gap: ame run %s %s --from %s --to %s", system, alias, first.From.Format(time.RFC3339), first.To.Format(time.RFC3339))
		tell(command, "To let it stay unread: ame dismiss %s --reason TEXT", first.ID)
	}
}

func dismissCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:     "dismiss GAP --reason TEXT",
		Short:   "Let a gap stay unread",
		Example: `  ame dismiss 1y2p0ij32e8e7-1 --reason "the source was empty then"`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			gap, err := ame.DismissGap(command.Context(), args[0], reason)
			if err != nil {
				return err
			}
			return show(command, gap, func() { say(command, "Dismissed the gap from %s to %s.", when(gap.From), when(gap.To)) })
		}),
	}
	command.Flags().StringVar(&reason, "reason", "", "why, for the audit log")
	requireFlags(command, "reason")
	return command
}
