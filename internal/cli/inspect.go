package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/schedule"
)

// optional gives an argument that may be left out.
func optional(args []string, i int) string { return append(args, "", "")[i] }

func getCommand() *cobra.Command {
	var connection bool
	command := &cobra.Command{
		Use:   "get [SYSTEM [ALIAS]]",
		Short: "List the systems or a system's exports, or print one document",
		Example: `  ame get
  ame get Shop
  ame get Shop Shop.Orders
  ame get Shop --connection`,
		Args: cobra.MaximumNArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) (err error) {
			var served []byte
			switch ctx := command.Context(); {
			case connection && len(args) != 1:
				return usageErrorf("--connection goes with a system alone")
			case len(args) == 0:
				return listSystems(command, ame)
			case connection:
				served, _, err = ame.ConnectionJSON(ctx, args[0])
			case len(args) == 1 && formatOf(command) != asJSON:
				return listExports(command, ame, args[0])
			default:
				served, err = ame.DefinitionJSON(ctx, args[0], optional(args, 1))
			}
			if err == nil {
				_, err = command.OutOrStdout().Write(document.Indent(served))
			}
			return err
		}),
	}
	command.Flags().BoolVar(&connection, "connection", false, "print the system's connection")
	return command
}

func listSystems(command *cobra.Command, ame *client.Client) error {
	systems, err := allSystems(command.Context(), ame)
	if err != nil {
		return err
	}
	return showRows(command, systems, "SYSTEM OPERATOR EXPORTS DESCRIPTION", func(s api.System) []string {
		return []string{s.System, cmp.Or(s.Operator, "-"), fmt.Sprint(s.Exports), s.Description}
	})
}

func listExports(command *cobra.Command, ame *client.Client, system string) error {
	definitions, err := ame.Definitions(command.Context(), system)
	if err != nil {
		return err
	}
	return showRows(command, definitions, "ALIAS READS SCHEDULE WATERMARK", func(d api.Definition) []string {
		return []string{d.Alias, cmp.Or(d.FromClause, d.APIPath, d.FilePath, d.FileName, "-"), d.DescribeSchedule(), cmp.Or(d.LastFilterValue, "-")}
	})
}

func previewCommand() *cobra.Command {
	var from string
	var count int
	command := &cobra.Command{
		Use:     "preview SYSTEM ALIAS",
		Short:   "Show an export's next runs, with their SQL, URL or path",
		Example: `  ame preview Shop Shop.Orders --from 2026-10-24 --count 3`,
		Args:    cobra.ExactArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			preview, err := ame.Preview(command.Context(), args[0], args[1], client.Query("from", from), client.Query("count", strconv.Itoa(count)))
			if err != nil {
				return err
			}
			zone, known := schedule.Zone(preview.Timezone)
			if !known {
				zone = time.UTC
			}
			return show(command, preview, func() {
				table(command, preview.Slots, "SLOT FILE READS", func(slot api.Slot) []string {
					return []string{slot.ScheduledTime.In(zone).Format(time.RFC3339), slot.Instruction.OutputFileName, slot.Instruction.Reads()}
				})
			})
		}),
	}
	command.Flags().StringVar(&from, "from", "", "start at this date or time, past or future (default: now)")
	command.Flags().IntVar(&count, "count", 5, "how many slots to show")
	return command
}
