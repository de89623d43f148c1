package cli

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/repo"
	"example.com/ame/internal/schedule"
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
				_, err = command.OutOrStdout().Write(repo.Format(served))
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

func historyCommand() *cobra.Command {
	var l listing
	command := &cobra.Command{
		Use:   "history SYSTEM [ALIAS]",
		Short: "List the revisions of a connection or an export",
		Example: `  ame history Shop
  ame history Shop Shop.Orders`,
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			revisions, err := newest(command, l.limit, func(paging ...client.Option) (api.Page[api.Revision], error) {
				if len(args) == 1 {
					return ame.ConnectionHistory(command.Context(), args[0], paging...)
				}
				return ame.DefinitionHistory(command.Context(), args[0], args[1], paging...)
			})
			if err != nil {
				return err
			}
			return showRows(command, revisions, "REVISION WHEN WHO WHAT", func(r api.Revision) []string {
				var changes []string
				for _, change := range r.Changes {
					changes = append(changes, describeChange(change))
				}
				return []string{fmt.Sprint(r.Revision), when(r.At), r.Actor, cmp.Or(strings.Join(changes, "; "), string(r.Action))}
			})
		}),
	}
	l.addFlags(command, nil)
	return command
}

func rollbackCommand() *cobra.Command {
	var request api.Rollback
	var watermark string
	var secrets []string
	command := &cobra.Command{
		Use:   "rollback SYSTEM [ALIAS] --revision N",
		Short: "Restore a revision of a connection or an export, also a deleted one",
		Long:  "Restore a revision as a new one. The present secrets and the watermark stay.",
		Example: `  ame rollback Shop Shop.Orders --revision 1
  ame rollback Shop --revision 3 --secret /DB/DBUsrPwd`,
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			request.Secrets = map[string]string{}
			for _, pointer := range secrets {
				if len(secrets) > 1 && !isTerminal(os.Stdin) {
					return usageErrorf("stdin holds one secret: for more, run this on a terminal, which asks for each in turn")
				}
				value, err := readSecret(command)
				if request.Secrets[pointer] = value; err != nil {
					return err
				}
			}
			result, err := ame.RollBack(command.Context(), args[0], optional(args, 1), request, client.Query("watermark", watermark))
			return showSave(command, result, err)
		}),
	}
	command.Flags().Int64Var(&request.Revision, "revision", 0, "the revision to restore")
	command.Flags().StringArrayVar(&secrets, "secret", nil, "read the secret at this JSON pointer from stdin or a prompt; repeat for more")
	addWatermarkFlag(command, &watermark)
	requireFlags(command, "revision")
	return command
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
