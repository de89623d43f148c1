package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
)

func statusCommand() *cobra.Command {
	var l listing
	command := &cobra.Command{
		Use:   "status [SYSTEM [ALIAS]]",
		Short: "Compare what should have run with what did",
		Example: `  ame status
  ame status Shop --from 2d --state missed`,
		Args: cobra.MaximumNArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) (err error) {
			var status api.Status
			exports, err := newest(command, l.limit, func(paging ...client.Option) (api.Page[api.ExportStatus], error) {
				status, err = ame.Status(command.Context(), append(l.query(args), paging...)...)
				return api.Page[api.ExportStatus]{Items: status.Exports, Next: status.Next}, err
			})
			if err == nil && len(exports) == 0 {
				err = unlessItExists(command.Context(), ame, args)
			}
			if status.Exports = exports; err != nil {
				return err
			}
			return show(command, status, func() { printStatus(command, status) })
		}),
	}
	l.addFlags(command, map[string]string{"state": "only exports in this state, such as missed, failed or gap", "from": fromHelp, "to": toHelp})
	return command
}

// unlessItExists refuses a misspelt system or alias, whose empty status would look like good health.
func unlessItExists(ctx context.Context, ame *client.Client, names []string) (err error) {
	switch len(names) {
	case 1:
		_, err = ame.Connection(ctx, names[0])
	case 2:
		_, err = ame.Definition(ctx, names[0], names[1])
	}
	return err
}

const (
	fromHelp = "the period's start: a date, a time, or a span ago such as 2d"
	toHelp   = "the period's end"
)

func printStatus(command *cobra.Command, status api.Status) {
	table(command, status.Exports, "SYSTEM ALIAS STATE EXPECTED ON-TIME LATE MISSED FAILED NEXT NOTE", func(e api.ExportStatus) []string {
		if len(e.WaitingFor) > 0 {
			e.Reason = strings.TrimSpace(e.Reason + " It needs an agent that supports " + strings.Join(e.WaitingFor, ", ") + ".")
		}
		return append(strings.Split(fmt.Sprintf("%s/%s/%s/%d/%d/%d/%d/%d", e.System, e.Alias, e.State, e.Expected, e.OnTime, e.Late, e.Missed, e.Failed), "/"), when(e.NextSlot), e.Reason)
	})
	var totals []string
	for _, state := range slices.Sorted(maps.Keys(status.Totals)) {
		totals = append(totals, fmt.Sprintf("%d %s", status.Totals[state], state))
	}
	if len(totals) > 0 {
		say(command, "Exports: %s.", strings.Join(totals, ", "))
	}
	if i := slices.IndexFunc(status.Exports, func(e api.ExportStatus) bool { return len(e.Gaps) > 0 }); i >= 0 {
		tell(command, "To see an export's gaps: ame coverage %s %s", status.Exports[i].System, status.Exports[i].Alias)
	}
	if len(status.Agents) > 0 {
		say(command, "")
		table(command, status.Agents, "SYSTEM AGENT LAST-SEEN", func(a api.Agent) []string { return []string{a.System, a.Name, when(a.LastSeen)} })
	}
}

func auditCommand() *cobra.Command {
	var l listing
	command := &cobra.Command{
		Use:     "audit [SYSTEM [ALIAS]]",
		Short:   "List who did what",
		Example: `  ame audit Shop --action connection.decrypted --from 7d`,
		Args:    cobra.MaximumNArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			entries, err := newest(command, l.limit, func(paging ...client.Option) (api.Page[api.AuditEntry], error) {
				return ame.Audit(command.Context(), append(l.query(args), paging...)...)
			})
			if err != nil {
				return err
			}
			return showRows(command, entries, "WHEN WHO ACTION SYSTEM ALIAS TIMES", func(e api.AuditEntry) []string {
				return []string{when(e.At), e.Actor, e.Action, e.System, e.Alias, strconv.FormatInt(max(e.Count, 1), 10)}
			})
		}),
	}
	l.addFlags(command, map[string]string{"actor": "only this token's name", "action": "only this action", "from": fromHelp, "to": toHelp})
	return command
}
