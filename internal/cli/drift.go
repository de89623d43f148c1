package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/core/catalog"
)

// driftFilter picks some of a system's open drifts.
type driftFilter struct{ kind, table string }

var driftKinds = []string{
	string(api.TableAdded), string(api.TableRemoved), string(api.ColumnAdded), string(api.ColumnRemoved), string(api.TypeChanged), string(api.ViewOverMasks),
}

func (f *driftFilter) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&f.kind, "kind", "", "only drifts of this kind: "+strings.Join(driftKinds, ", "))
	command.Flags().StringVar(&f.table, "table", "", "only those of this schema.table, which may end in *")
	completeFlag(command, "kind", driftKinds...)
}

func (f *driftFilter) list(ctx context.Context, ame *client.Client, system string) ([]api.Drift, error) {
	isKind := func(kind string) bool { return strings.EqualFold(kind, f.kind) }
	if f.kind != "" && !slices.ContainsFunc(driftKinds, isKind) {
		return nil, usageErrorf("--kind is one of %s", strings.Join(driftKinds, ", "))
	}
	var tables catalog.Pattern
	tables.Text, tables.Wild = strings.CutSuffix(f.table, "*")
	drifts, err := client.All(func(paging ...client.Option) (api.Page[api.Drift], error) { return ame.Drift(ctx, system, paging...) })
	return slices.DeleteFunc(drifts, func(d api.Drift) bool {
		return f.kind != "" && !isKind(string(d.Kind)) || f.table != "" && !tables.Covers(d.Table)
	}), err
}

func driftCommand() *cobra.Command {
	var filter driftFilter
	command := &cobra.Command{
		Use:   "drift SYSTEM",
		Short: "List the changes at the source that wait for a review, and resolve them",
		Long:  "List the changes at the source that wait for a review. Each decision is kept in the selection: `ame export` brings it to your files.",
		Example: `  ame drift Shop
  ame drift map Shop c2hvcA.0f3a9c07d2b4e865 --to email_address
  ame drift accept Shop --kind columnAdded --table 'sales.*'`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			drifts, err := filter.list(command.Context(), ame, args[0])
			if err != nil {
				return err
			}
			return showRows(command, drifts, "ID KIND TABLE CHANGE", func(d api.Drift) []string {
				change := d.Message
				if len(d.Candidates) > 0 {
					change += " New: " + strings.Join(d.Candidates, ", ")
				}
				return []string{d.ID, string(d.Kind), d.Table, change}
			})
		}),
	}
	filter.addFlags(command)
	command.AddCommand(
		decideCommand(api.ActionAccept, "Accept changes as they are", "--kind columnAdded"),
		decideCommand(api.ActionMask, "Keep masked what may be a protected column under a new name", "--table public.customers"),
		mapCommand(),
	)
	return command
}

func decideCommand(action, short, example string) *cobra.Command {
	var filter driftFilter
	var all bool
	var unmask []string
	command := &cobra.Command{
		Use:     action + " SYSTEM [ID...]",
		Short:   short,
		Long:    short + ": those with the ids, or all that the flags pick. All are resolved, or none.",
		Example: "  ame drift " + action + " Shop c2hvcA.0f3a9c07d2b4e865\n  ame drift " + action + " Shop " + example,
		Args:    cobra.MinimumNArgs(1), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			ids := args[1:]
			if picks := all || filter != (driftFilter{}); picks == (len(ids) > 0) {
				return usageErrorf("give the ids of drifts, or else --kind, --table or --all")
			}
			if len(ids) == 0 {
				drifts, err := filter.list(command.Context(), ame, args[0])
				if err != nil {
					return err
				}
				if ids, err = pickedIDs(drifts, filter, action); err != nil {
					return err
				}
			}
			decisions := make([]api.DriftDecision, len(ids))
			for i, id := range ids {
				decisions[i] = api.DriftDecision{ID: id, Action: action}
			}
			return resolve(command, ame, args[0], decisions, unmask)
		}),
	}
	filter.addFlags(command)
	command.Flags().BoolVar(&all, "all", false, "every open drift")
	addUnmaskFlag(command, &unmask)
	return command
}

// pickedIDs takes a missing table only if it was asked for by its kind, since accepting that deletes a watermark.
func pickedIDs(drifts []api.Drift, filter driftFilter, action string) (ids []string, err error) {
	for _, drift := range drifts {
		if drift.Kind == api.TableRemoved && filter.kind == "" && action == api.ActionAccept {
			return nil, usageErrorf("%s is missing, and accepting that deletes its export and its watermark: give its id or --kind tableRemoved, or leave it out with another --kind", drift.Table)
		}
		ids = append(ids, drift.ID)
	}
	return ids, nil
}

func mapCommand() *cobra.Command {
	var to string
	command := &cobra.Command{
		Use:     "map SYSTEM ID --to NAME",
		Short:   "Give a missing table or column its new name, with its alias, watermark and masks",
		Example: "  ame drift map Shop c2hvcA.0f3a9c07d2b4e865 --to email_address",
		Args:    cobra.ExactArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			return resolve(command, ame, args[0], []api.DriftDecision{{ID: args[1], Action: api.ActionMap, To: to}}, nil)
		}),
	}
	command.Flags().StringVar(&to, "to", "", "the new name")
	requireFlags(command, "to")
	return command
}

func resolve(command *cobra.Command, ame *client.Client, system string, decisions []api.DriftDecision, unmask []string) error {
	if len(decisions) == 0 {
		return show(command, api.Resolved{}, func() { say(command, "No such drift is open.") })
	}
	resolved, err := ame.ResolveDrifts(command.Context(), system, decisions, client.Unmask(unmask...))
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		// The user has given ids, and knows nothing of the list that they were sent in.
		for i, fault := range problem.Errors {
			place, _, _ := strings.Cut(strings.TrimPrefix(fault.Pointer, "/decisions/"), "/")
			if at, err := strconv.Atoi(place); err == nil && at < len(decisions) {
				problem.Errors[i].Pointer = decisions[at].ID
			}
		}
	}
	if err != nil {
		return err
	}
	warn(command, resolved.Warnings)
	return show(command, resolved, func() {
		say(command, "Resolved %s. Exports: %d created, %d updated, %d deleted, %d still held.", counted(len(decisions), "drift"), resolved.Created, resolved.Updated, resolved.Deleted, resolved.Held)
		tell(command, "The selection has the decisions. To have them in your files too, run: ame export DIR --system %s", system)
	})
}
