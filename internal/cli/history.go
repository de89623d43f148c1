package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
)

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
				if r.Purged {
					changes = []string{"purged"}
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
	var secrets, unmask []string
	command := &cobra.Command{
		Use:   "rollback SYSTEM [ALIAS] --revision N",
		Short: "Restore a revision of a connection or an export, also a deleted one",
		Long:  "Restore a revision as a new one. The present secrets and the watermark stay, and a deleted export gets its watermark back.",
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
			result, err := ame.RollBack(command.Context(), args[0], optional(args, 1), request, client.Query("watermark", watermark), client.Unmask(unmask...))
			return showSave(command, result, err)
		}),
	}
	command.Flags().Int64Var(&request.Revision, "revision", 0, "the revision to restore")
	command.Flags().StringArrayVar(&secrets, "secret", nil, "read the secret at this JSON pointer from stdin or a prompt; repeat for more")
	addWatermarkFlag(command, &watermark)
	addUnmaskFlag(command, &unmask)
	requireFlags(command, "revision")
	return command
}

func purgeCommand() *cobra.Command {
	var revision int64
	command := &cobra.Command{
		Use:     "purge SYSTEM [ALIAS] --revision N",
		Short:   "Blank a revision of a connection or an export that holds a credential",
		Long:    "Blank an earlier revision for good, and what the runs of its time have of it. This is for admins. Change the credential at its source too.",
		Example: "  ame purge Shop Shop.Orders --revision 2",
		Args:    cobra.RangeArgs(1, 2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			purged, err := ame.Purge(command.Context(), args[0], optional(args, 1), revision)
			if err != nil {
				return err
			}
			return show(command, purged, func() { say(command, "Revision %d is blank.", purged.Revision) })
		}),
	}
	command.Flags().Int64Var(&revision, "revision", 0, "the revision to blank")
	requireFlags(command, "revision")
	return command
}

func renameCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rename SYSTEM ALIAS NEW-ALIAS",
		Short:   "Give an export another alias, with its watermark, runs and history",
		Long:    "Give an export another alias. In a directory, rename its file and give it a formerAlias instead.",
		Example: "  ame rename Shop Shop.Orders Shop.Sales",
		Args:    cobra.ExactArgs(3), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			result, err := ame.Rename(command.Context(), args[0], args[1], args[2])
			return showSave(command, result, err)
		}),
	}
}
