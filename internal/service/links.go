package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// linkReview is what a write has done that the exports' after must be checked for.
type linkReview struct {
	// changed has the exports whose after is new, and vacated the aliases that have lost their export.
	changed, vacated map[dispatch.Key]bool
}

func mark(keys *map[dispatch.Key]bool, key dispatch.Key) {
	if *keys == nil {
		*keys = map[dispatch.Key]bool{}
	}
	(*keys)[key] = true
}

// putLinks stores an export's after and groups if they differ from those that digest stands for. It gives the digest of the present ones.
func (w *writer) putLinks(q *dispatch.Queue, digest string) string {
	links := store.Links{Key: q.Key}
	var present string
	if plan := q.Export.Plan; plan != nil && len(plan.After)+len(plan.Groups) > 0 {
		links.Upstreams = plan.Upstreams()
		links.Scheduled = plan.Schedule.HasSlots()
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %v", plan.After, plan.Groups, links.Scheduled))
		present = fmt.Sprintf("%x", sum[:8])
	}
	if present == digest {
		return digest
	}
	if present != "" {
		links.Groups = distinctGroups(q.Export.Plan.Groups)
	}
	w.tx.PutLinks(links)
	if len(links.Upstreams) > 0 {
		mark(&w.links.changed, q.Key)
	}
	return present
}

func distinctGroups(texts []string) (groups []model.Name) {
	for _, text := range texts {
		name, _ := model.GroupName(text) // checked when it was saved
		if !slices.ContainsFunc(groups, func(other model.Name) bool { return other.Key == name.Key }) {
			groups = append(groups, name)
		}
	}
	return groups
}

func keyOf(name model.ExportName) dispatch.Key {
	return dispatch.ExportKey(name.System.Key, name.Alias.Key)
}

// refuser is told of a fault in an export's after, and says whether to stop.
type refuser func(export model.ExportName, refusal error) error

// settleLinks checks, at the end of a write, that each name in an after is an export's and that they make no cycle.
// So the documents of one write may come in any order.
func (w *writer) settleLinks(refused refuser) error {
	review := w.links
	w.links = linkReview{}
	// An agent's catalog is never refused. Status tells of what that leaves waiting for ever.
	if len(review.changed)+len(review.vacated) == 0 || w.caller.Role == api.RoleAgent {
		return nil
	}
	if !w.tx.IsOwn() {
		return errNeedsOwnTransaction
	}
	onward, incoming, err := w.tx.Dependencies(slices.Collect(maps.Keys(review.changed)), slices.Collect(maps.Keys(review.vacated)))
	if err != nil {
		return err
	}
	slices.SortFunc(onward, func(a, b store.Dependency) int {
		return cmp.Or(strings.Compare(a.Export.Key(), b.Export.Key()), a.Place-b.Place)
	})
	check := linkCheck{writer: w, aliases: map[string][]string{}}
	for _, dependency := range onward {
		if !review.changed[keyOf(dependency.Export)] {
			continue
		}
		if refusal := check.upstream(dependency); refusal != nil {
			if err := refused(dependency.Export, refusal); err != nil {
				return err
			}
		}
	}
	if export, refusal := cycleIn(onward, review.changed); refusal != nil {
		if err := refused(export, refusal); err != nil {
			return err
		}
	}
	return w.checkVacated(incoming)
}

type linkCheck struct {
	*writer
	// aliases has those of each system in which a name was not found.
	aliases   map[string][]string
	suggested int
}

// mostAliasSuggestions bounds the searches for a nearest alias, each of which reads all of a system's.
const mostAliasSuggestions = 20

func (c *linkCheck) upstream(d store.Dependency) error {
	pointer := document.Index("/after", d.Place)
	if err := c.mayName(d.Upstream, pointer); err != nil {
		return err
	}
	if d.UpstreamExists {
		if !d.UpstreamScheduled {
			c.notices.Warn("", api.CodeIgnored, "%s has no schedule, and so no slots for others to wait for.", d.Upstream)
		}
		return nil
	}
	var question string
	if c.suggested++; c.suggested <= mostAliasSuggestions {
		aliases, known := c.aliases[d.Upstream.System.Key]
		if !known {
			aliases, _ = c.tx.Aliases(d.Upstream.System.Key) // a failure ends the transaction
			c.aliases[d.Upstream.System.Key] = aliases
		}
		question = field.DidYouMean(d.Upstream.Alias.Text, aliases)
	}
	return model.ErrorAt(model.Invalid, pointer, api.CodeNotFound,
		"%s has no export %s. %sSave that first, or apply both together. One of another system is written System/alias.", d.Upstream.System.Text, d.Upstream.Alias.Text, question)
}

func (w *writer) mayName(upstream model.ExportName, pointer string) error {
	if w.caller.MayIn(upstream.System, access.View) == nil {
		return nil
	}
	return model.ErrorAt(model.Forbidden, pointer, api.CodeSystem, "This token cannot see the system %s, so it cannot name its exports. Use one that is for both systems.", upstream.System.Text)
}

// checkSelectedLinks checks what can be of a selection's after, before any export has it.
func (w *writer) checkSelectedLinks(selection *catalog.Selection, system model.Name) error {
	hasLinks := false
	for _, entry := range selection.Entries {
		for _, text := range entry.Template.After {
			upstream, _ := model.ReadExportName(text, system)
			if err := w.mayName(upstream, entry.Pointer); err != nil {
				return err
			}
			hasLinks = true
		}
	}
	if hasLinks && w.tx.System(system.Key).CatalogRevision == 0 {
		w.notices.Warn("", api.CodeCheck, "There is no catalog yet to check the names in after against. Look at the status after the first discovery.")
	}
	return nil
}

// impasses says, by the key of its name, why any of some exports waits for ever.
func (s *Service) impasses(ctx context.Context, rows []store.ExportHealth) (map[string]string, error) {
	var waiting []dispatch.Key
	for _, row := range rows {
		if row.Awaits != "" {
			waiting = append(waiting, row.Key)
		}
	}
	if len(waiting) == 0 {
		return nil, nil
	}
	dependencies, err := s.store.DependenciesFrom(ctx, waiting)
	var links dispatch.Links
	missing := map[string]bool{}
	for _, d := range dependencies {
		links.Add(d.Export, d.Upstream)
		missing[d.Upstream.Key()] = !d.UpstreamExists
	}
	return links.Impasses(func(name model.ExportName) bool { return missing[name.Key()] }), err
}

// cycleIn blames a cycle on the first of its exports that has changed. It gives no refusal if there is none.
func cycleIn(dependencies []store.Dependency, changed map[dispatch.Key]bool) (model.ExportName, error) {
	var links dispatch.Links
	for _, d := range dependencies {
		links.Add(d.Export, d.Upstream)
	}
	cycle := links.Cycle()
	if cycle == nil {
		return model.ExportName{}, nil
	}
	cycle = cycle.From(max(0, slices.IndexFunc(cycle, func(export model.ExportName) bool { return changed[keyOf(export)] })))
	i := slices.IndexFunc(dependencies, func(d store.Dependency) bool {
		return d.Export.Key() == cycle[0].Key() && d.Upstream.Key() == cycle[1%len(cycle)].Key()
	})
	return dependencies[i].Export, model.ErrorAt(model.Invalid, document.Index("/after", dependencies[i].Place), api.CodeCycle, "%s", cycle.Sentence())
}

// checkVacated refuses to take away an alias that another export runs after.
func (w *writer) checkVacated(incoming []store.Dependency) error {
	var report model.Report
	for _, d := range incoming {
		waiting := d.Export.String()
		if w.caller.MayIn(d.Export.System, access.View) != nil {
			waiting = "An export of a system that this token cannot see"
		}
		if !d.UpstreamExists {
			report.Fail("", api.CodeHasDependents, "%s runs after %s, and would wait for ever. Take that out of its after first, or apply both changes together.", waiting, d.Upstream)
		}
	}
	return report.ErrOf(model.Conflict)
}

// refuseLink stops at the first fault. One in a definition that a selection has made has no pointer into the request.
func (w *writer) refuseLink(export model.ExportName, refusal error) error {
	if w.generated[keyOf(export)] {
		return model.Errorf(model.KindOf(refusal), api.CodeTable, "For %s, in after: %s", export.Alias.Text, model.Detail(refusal))
	}
	return refusal
}
