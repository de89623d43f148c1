package catalog

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
)

// ErrNoDrift answers an id that names no open drift.
var ErrNoDrift = model.Errorf(model.NotFound, api.CodeNotFound,
	"No such drift is open. It may have been resolved, or the source has changed again: list them anew.")

// Decide takes a person's decision on an open drift. It gives that drift, and what
// the selection is to keep of the decision. Call it before Steps.
func (p *Planner) Decide(wanted api.DriftDecision) (drift api.Drift, decisions []api.Decision, err error) {
	t, drift, found := p.findDrift(wanted.ID)
	switch {
	case !found:
		return drift, nil, ErrNoDrift
	case wanted.To != "":
		decisions, err = p.mapping(t, drift, wanted.To)
	case wanted.Action == api.ActionMask:
		decisions, err = p.masking(t, drift)
	default:
		decisions = p.acceptance(t, drift)
	}
	for _, decision := range decisions {
		err = cmp.Or(err, p.Take(decision))
	}
	return drift, decisions, err
}

func (p *Planner) findDrift(id string) (_ *Table, _ api.Drift, found bool) {
	if p.byDrift == nil {
		p.byDrift = map[string]*Table{}
		for _, t := range p.Tables {
			for _, drift := range t.Drift {
				p.byDrift[drift.ID] = t
			}
		}
	}
	t := p.byDrift[id]
	if t == nil {
		return nil, api.Drift{}, false
	}
	return t, t.Drift[slices.IndexFunc(t.Drift, func(d api.Drift) bool { return d.ID == id })], true
}

func (p *Planner) mapping(t *Table, drift api.Drift, to string) ([]api.Decision, error) {
	switch drift.Kind {
	case api.TableRemoved:
		successor, err := p.findSuccessor(t, to)
		if err != nil {
			return nil, err
		}
		return []api.Decision{{Table: t.FullName(), To: successor.FullName()}}, nil
	case api.ColumnRemoved:
		if column, found := t.Column(to); found {
			return []api.Decision{{Table: t.FullName(), Column: drift.Column, To: column.Name}}, nil
		}
		known := drift.Candidates
		if len(known) == 0 {
			known = t.ColumnNames()
		}
		return nil, model.ErrorAt(model.Invalid, "/to", api.CodeUnknown, "%s has no such column. %s", t.FullName(), field.Suggest(to, known))
	default:
		return nil, model.ErrorAt(model.Invalid, "/to", api.CodeConflict,
			"Only a missing table or column can be mapped. Map the drift that has the old name, or accept this one.")
	}
}

// masking gives each column that a drift has under suspicion the mask of the one that it may be, and accepts the rest.
func (p *Planner) masking(t *Table, drift api.Drift) (decisions []api.Decision, err error) {
	for _, suspect := range p.suspectsOf(t, drift.Kind, drift.Column) {
		decisions = append(decisions, api.Decision{Table: suspect.Table.String(), Mask: new(suspect.Mask())})
	}
	if drift.Kind == api.ViewOverMasks {
		return nil, model.ErrorAt(model.Invalid, "/action", api.CodeConflict,
			"AME cannot tell which of a view's columns are made from a protected one. Mask those in its entry or its definition, and then accept.")
	}
	if len(decisions) == 0 {
		return nil, model.ErrorAt(model.Invalid, "/action", api.CodeConflict,
			"This drift is about nothing that may be a protected column. Accept it, and add any mask in the selection.")
	}
	return append(decisions, p.acceptance(t, drift)...), nil
}

func (p *Planner) acceptance(t *Table, drift api.Drift) []api.Decision {
	decision := api.Decision{Table: t.FullName(), Column: drift.Column, Accept: drift.Kind}
	switch drift.Kind {
	case api.MaskLost:
		return nil // the plan gives the mask back
	case api.ViewOverMasks:
		decision.Columns = t.ColumnNames()
		for _, guarded := range p.Protected.Of(t.name()) {
			if guarded.InView {
				decision.Protected = append(decision.Protected, guarded.FullName())
			}
		}
	}
	return []api.Decision{decision}
}

// Take applies a new decision to the drift that it is about, if that is open. Call it before Steps.
func (p *Planner) Take(decision api.Decision) error {
	t := p.find(decision.Table)
	switch {
	case t == nil:
		return nil
	case decision.Mask != nil:
		p.declare(t, *decision.Mask)
		if column, exists := t.Column(decision.Mask.Column); exists && t.Reviewed != nil {
			t.Reviewed = append(t.without(column.Name), column)
		}
		return nil
	case decision.To == "":
		return p.accept(t, decision)
	case decision.Column != "":
		return p.mapColumn(t, decision.Column, decision.To)
	}
	if successor := Pick(decision.To, p.named(decision.To)); successor != nil && t.Presence == Missing {
		return p.mapTable(t, successor)
	}
	return nil
}

// find gives the table with a full name, the exact spelling first, also if it has gone.
func (p *Planner) find(name string) (found *Table) {
	for _, t := range p.named(name) {
		if found == nil || t.FullName() == name {
			found = t
		}
	}
	return found
}

// accept takes a change as it is, unless that would let out what may be a protected column.
func (p *Planner) accept(t *Table, decision api.Decision) error {
	if err := p.checkAcceptable(t, decision); err != nil {
		return err
	}
	column, exists := t.Column(decision.Column)
	switch kind := decision.Accept; {
	case kind == api.TableRemoved && t.Gone():
		t.dismiss()
		p.giveUp(p.Protected.Own(t.name())...)
	case kind == api.TableAdded:
		t.Suspect = false
	case kind == api.ColumnRemoved && !exists:
		t.Reviewed = t.without(decision.Column)
	case (kind == api.ColumnAdded || kind == api.TypeChanged) && exists:
		t.Reviewed = append(t.without(column.Name), column)
	}
	return nil
}

func (p *Planner) checkAcceptable(t *Table, decision api.Decision) error {
	for _, suspect := range p.suspectsOf(t, decision.Accept, decision.Column) {
		// The loss of a column that the editor names can be accepted, though a suspect that may be others too stays one.
		lost := p.originIn(t, decision, suspect)
		if lost.Name != "" && p.Protected.Unmask.Names(lost) {
			continue
		}
		origin := suspect.MayBe
		named := suspect.FullName()
		if lost.Name != "" {
			origin = lost.FullName()
			named = origin
		}
		return model.ErrorAt(model.Conflict, "/action", api.CodeProtected,
			`%s may be the protected column %s under a new name, and would land in clear. Keep it masked with the action "mask", map a missing name to it if that is what it is, or accept with ?unmask=%s.`,
			suspect.FullName(), origin, named)
	}
	return nil
}

// originIn gives the protected column whose loss a decision accepts, and that a suspect may be. It is zero if there is none.
func (p *Planner) originIn(t *Table, decision api.Decision, suspect protection.Column) protection.Column {
	own := p.Protected.Own(t.name())
	i := slices.IndexFunc(own, func(lost protection.Column) bool {
		isLost := decision.Accept == api.TableRemoved || decision.Accept == api.ColumnRemoved && strings.EqualFold(lost.Name, decision.Column)
		return isLost && mayBe(suspect, lost)
	})
	if i < 0 {
		return protection.Column{}
	}
	return own[i]
}

// mapColumn gives a missing column's mask and roles to the column that it was renamed to.
func (p *Planner) mapColumn(t *Table, old, to string) error {
	column, found := t.Column(to)
	if !found || t.Has(old) {
		return nil
	}
	// A column may be replaced by one that came earlier. But if others came as it went, one of those may be it.
	suspects := p.suspectsOf(t, api.ColumnRemoved, old)
	if _, protected := p.Protected.Find(t.name(), column.Name); !protected && len(suspects) > 0 {
		return model.ErrorAt(model.Conflict, "/to", api.CodeConflict,
			"%s was there beside %s, and the new columns would leave unmasked: %s. Map to one of those. If %[1]s did replace it, move the mask in the selection.",
			column.Name, old, namesOf(suspects))
	}
	if origin, protected := p.Protected.Find(t.name(), old); protected {
		p.carry(origin, t, column.Name)
		p.clearSuspects(origin, suspects)
	}
	if was, known := find(t.reviewed(), old); known {
		column.Type = was.Type // so that a new type is still reviewed
		t.Reviewed = t.without(was.Name)
	}
	t.Reviewed = append(t.without(column.Name), column)
	return nil
}

func namesOf(columns []protection.Column) string {
	var names []string
	for _, column := range columns[:min(len(columns), mostCandidates)] {
		names = append(names, column.Name)
	}
	return strings.Join(names, ", ")
}

// mapTable hands a missing table's export, with its history and its masks, to the table that it was renamed to.
func (p *Planner) mapTable(missing, successor *Table) error {
	if err := cmp.Or(p.checkSuspects(missing, successor), p.checkOtherMasks(missing, successor)); err != nil {
		return err
	}
	if newer := p.exportOf(successor); newer.isSelected() {
		coexisted := missing.wentAfter(successor) || p.exportOf(missing).stoodBeside(newer)
		if coexisted && newer.HasRead {
			return model.ErrorAt(model.Conflict, "/to", api.CodeConflict,
				"%s was there beside the missing table, and has a watermark of its own. Check the name. If it is right, reset that watermark first.", successor.FullName())
		}
		p.superseded = append(p.superseded, p.deleteExport(newer))
	}
	// What may have been this table may still be another that is missing, so it is looked at again.
	for _, suspect := range p.suspectsOf(missing, api.TableRemoved, "") {
		if other := p.find(suspect.Table.String()); other != nil {
			other.arrived = other != successor
		}
		p.Protected.Remove(suspect)
	}
	for _, column := range p.Protected.Own(missing.name()) {
		p.carry(column, successor, column.Name)
	}
	successor.succeed(missing)
	return nil
}

// checkSuspects refuses to map a masked table past the tables that came while it was missing.
// One of those may be it, and they would be released unmasked.
func (p *Planner) checkSuspects(missing, successor *Table) error {
	if !p.isLookedFor(missing) || p.isSuspect(successor) {
		return nil
	}
	var suspects []string
	for _, t := range p.Tables {
		if !t.Gone() && p.isSuspect(t) && len(suspects) < mostCandidates {
			suspects = append(suspects, t.FullName())
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	return model.ErrorAt(model.Conflict, "/to", api.CodeConflict,
		"These came as the masked table went, and would leave unmasked: %s. Map to one of them, or first accept each as another table.", strings.Join(suspects, ", "))
}

// checkOtherMasks refuses to release, for an export with no masks, a table that may be a masked one renamed.
func (p *Planner) checkOtherMasks(missing, successor *Table) error {
	if p.isLookedFor(missing) || !successor.Suspect {
		return nil
	}
	i := slices.IndexFunc(p.Tables, func(t *Table) bool { return t.Presence == Missing && t.Selected && p.isLookedFor(t) })
	if i < 0 {
		return nil
	}
	return model.ErrorAt(model.Conflict, "/to", api.CodeConflict,
		"%s may be %s, which is missing and has masks, and would leave unmasked. Resolve that table first.", successor.FullName(), p.Tables[i].FullName())
}

// findSuccessor finds a table by its full name, or else by its name within the schema.
func (p *Planner) findSuccessor(missing *Table, name string) (*Table, error) {
	for _, full := range []string{name, missing.Schema + "." + name} {
		if t := Pick(full, p.named(full)); t != nil {
			return t, nil
		}
	}
	var names []string
	for _, t := range p.Tables {
		if !t.Gone() {
			names = append(names, t.FullName())
		}
	}
	return nil, model.ErrorAt(model.Invalid, "/to", api.CodeUnknown, "The catalog has no such table. %sWrite it as schema.table.", field.DidYouMean(name, names))
}
