package catalog

import (
	"fmt"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/syntax/sqltext"
)

// A catalog has names and no identities, so a rename looks like one name going and another coming.
// What may be a protected column under a new name is protected too, as a suspect, until a person decides.

// followLosses notes which of a table's protected columns the source has again, and
// which the decisions account for. One that was renamed hands its mask on.
func (p *Planner) followLosses(t *Table) {
	if t.Gone() {
		return
	}
	if t.Former != "" && Pick(t.Former, p.named(t.Former)) == nil {
		for _, column := range p.Protected.Own(protection.NameOf(t.Former)) {
			p.carry(column, t, column.Name)
		}
	}
	for _, column := range p.Protected.Own(t.name()) {
		present, isDecided := t.Renamed[Folded(column.Name)]
		switch {
		case t.Has(column.Name):
			column, _ = p.Protected.Find(t.name(), column.Name) // as an earlier round of this loop has left it
			column.Gone = false
			p.Protected.Put(column)
		case !isDecided || t.had(column.Name) && (present == "" || t.had(present)):
			// A decision on an earlier loss says nothing of this one.
		case t.Has(present):
			p.carry(column, t, present)
		default:
			p.giveUp(column)
		}
	}
}

// had reports whether a column was there before this catalog changed the table.
func (t *Table) had(column string) bool {
	_, found := find(t.before, column)
	return found
}

// carry protects the column that a protected one has become, unless that was done before.
func (p *Planner) carry(origin protection.Column, t *Table, name string) {
	if origin.Gone {
		return
	}
	p.giveUp(origin)
	if present, protected := p.Protected.Find(t.name(), name); protected && !present.IsSuspect() {
		return
	}
	origin.Table = t.name()
	origin.Name = name
	origin.BySelection = false
	p.Protected.Put(origin)
}

// giveUp notes that some protected columns are no longer looked for under other names.
func (p *Planner) giveUp(columns ...protection.Column) {
	for _, column := range columns {
		column.Gone = true
		p.Protected.Put(column)
	}
}

// isLookedFor reports whether a table has a protected column that nobody has accounted for.
func (p *Planner) isLookedFor(t *Table) bool {
	return slices.ContainsFunc(p.Protected.Own(t.name()), func(c protection.Column) bool { return !c.Gone })
}

// findSuspects looks at what this catalog has changed.
func (p *Planner) findSuspects() {
	var arrivals []*Table
	for _, t := range p.Tables {
		if t.arrived {
			arrivals = append(arrivals, t)
		}
		if t.before != nil {
			p.suspectColumns(t)
		}
	}
	if len(arrivals) == 0 || len(arrivals) == len(p.Tables) {
		return
	}
	traces := p.traces()
	for _, t := range arrivals {
		p.suspectTable(t, traces)
	}
}

// suspect protects a column that may be another, unless it has a mask of its own.
func (p *Planner) suspect(t *Table, name string, origin protection.Column, withTable bool) {
	column, protected := p.Protected.Find(t.name(), name)
	switch {
	case !protected:
		column = protection.ColumnOf(t.name(), origin.Mask())
		column.Name = name
		column.MayBe = origin.FullName()
		column.WithTable = withTable
	case column.IsSuspect() && column.MayBe != origin.FullName():
		column.Several = true
	case !column.IsSuspect():
		p.Protected.WithdrawUnmask(column) // that was given for the column which had this name before
	}
	p.Protected.Put(column)
}

// suspectColumns finds the columns of a changed table that may be its protected ones.
func (p *Planner) suspectColumns(t *Table) {
	for _, origin := range p.Protected.Of(t.name()) {
		isOwn := origin.Table.String() == t.FullName()
		switch {
		case origin.InView, origin.Gone && isOwn && !t.Has(origin.Name), !t.had(origin.Name) && !isOwn:
		case !t.Has(origin.Name):
			for _, column := range t.Columns {
				if !t.had(column.Name) {
					p.suspect(t, column.Name, origin.Column, false)
				}
			}
		case t.had(origin.Name):
			for _, name := range t.mayHaveReplaced(p.Dialect, origin.Name) {
				p.suspect(t, name, origin.Column, false)
			}
		}
	}
}

// mayHaveReplaced gives the columns that may be what a column was, though its name is still there.
// A renamed column keeps its place and a new one comes last, so those are the new ones before it, and
// any that has moved up to its place. Where the order proves nothing, or a name is much like its own, the type decides.
func (t *Table) mayHaveReplaced(dialect *sqltext.Dialect, name string) (names []string) {
	place := func(columns []api.Column, name string) int {
		return slices.IndexFunc(columns, func(c api.Column) bool { return strings.EqualFold(c.Name, name) })
	}
	was, is := place(t.before, name), place(t.Columns, name)
	isSorted := slices.IsSortedFunc(t.Columns, func(a, b api.Column) int { return strings.Compare(Folded(a.Name), Folded(b.Name)) })
	provesNothing := isSorted || dialect == sqltext.MySQL // there a column can be added anywhere
	for i, column := range t.Columns {
		earlier := place(t.before, column.Name)
		hasOvertaken := i < is && (earlier < 0 || earlier > was && i <= was)
		isAlike := provesNothing || strings.Contains(Folded(column.Name), Folded(name))
		if hasOvertaken || earlier < 0 && isAlike && Widens(dialect, t.before[was].Type, column.Type) {
			names = append(names, column.Name)
		}
	}
	return names
}

// traces are the signs by which a protected column is known in a table with a new name.
type traces struct {
	// missing has the columns of the tables that have gone, by their name and by their place.
	missing map[string][]protection.Column
	// twins has those of the tables that are still there, by the names of all their columns. It has one for each name.
	twins map[string][]protection.Column
}

func (p *Planner) traces() traces {
	found := traces{missing: map[string][]protection.Column{}, twins: map[string][]protection.Column{}}
	for _, t := range p.Tables {
		if !p.isLookedFor(t) || t.arrived {
			continue
		}
		if !t.Gone() {
			found.addTwin(shapeOf(t.columnsBefore()), p.Protected.Own(t.name()))
			continue
		}
		for i, column := range t.Columns {
			if origin, protected := p.Protected.Find(t.name(), column.Name); protected && !origin.Gone {
				for _, sign := range []string{t.signOfMove(i), Folded(column.Name), t.signOfPlace(i)} {
					found.missing[sign] = append(found.missing[sign], origin)
				}
			}
		}
	}
	return found
}

func (found traces) addTwin(shape string, columns []protection.Column) {
	for _, column := range columns {
		if !slices.ContainsFunc(found.twins[shape], func(other protection.Column) bool { return strings.EqualFold(other.Name, column.Name) }) {
			found.twins[shape] = append(found.twins[shape], column)
		}
	}
}

// signOfMove is the same for a column whose table has moved to another schema.
func (t *Table) signOfMove(i int) string { return Folded(t.Name + "\n" + t.Columns[i].Name) }

func (t *Table) columnsBefore() []api.Column {
	if t.before == nil {
		return t.Columns
	}
	return t.before
}

func shapeOf(columns []api.Column) string {
	var names strings.Builder
	for _, column := range columns {
		names.WriteString(Folded(column.Name) + "\n")
	}
	return digest(names.String())
}

// signOfPlace is the same for a column that was renamed along with its table.
func (t *Table) signOfPlace(i int) string {
	return fmt.Sprintf("\n%d of %d %s", i, len(t.Columns), Folded(t.Columns[i].Type))
}

// suspectTable finds the columns of a new table that may be those of a protected one: of one that has
// gone, or of one that has the same columns, since that may have been made anew in its place.
func (p *Planner) suspectTable(t *Table, found traces) {
	if len(t.DependsOn) > 0 || len(found.missing)+len(found.twins) == 0 {
		return
	}
	inherited := p.Protected.Of(t.name())
	suspect := func(name string, origin protection.Column) {
		isMasked := func(g protection.Guarded) bool { return !g.IsSuspect() && strings.EqualFold(g.Name, name) }
		if !slices.ContainsFunc(inherited, isMasked) {
			p.suspect(t, name, origin, true)
		}
	}
	for i, column := range t.Columns {
		moved, named := found.missing[t.signOfMove(i)], found.missing[Folded(column.Name)]
		origins := slices.Concat(moved[:min(len(moved), 1)], named[:min(len(named), 2)]) // the likeliest first
		if len(origins) == 0 {
			origins = found.missing[t.signOfPlace(i)]
		}
		// A few are enough to know that there are several.
		for _, origin := range origins[:min(len(origins), 3)] {
			if t.Has(origin.Name) == strings.EqualFold(origin.Name, column.Name) {
				suspect(column.Name, origin)
			}
		}
	}
	twins := found.twins[shapeOf(t.Columns)]
	for _, origin := range twins {
		if column, has := t.Column(origin.Name); has {
			suspect(column.Name, origin)
		}
	}
}

// mayBe reports whether a suspect may be a protected column.
func mayBe(suspect, origin protection.Column) bool {
	if !suspect.IsSuspect() || origin.Gone || suspect.Key() == origin.Key() {
		return false
	}
	return suspect.Several && suspect.WithTable == (suspect.Table != origin.Table) || strings.EqualFold(suspect.MayBe, origin.FullName())
}

// suspectsOf gives the suspects that a drift is about.
func (p *Planner) suspectsOf(t *Table, kind api.DriftKind, column string) []protection.Column {
	own := p.Protected.Own(t.name())
	keep := func(wanted func(protection.Column) bool) []protection.Column {
		return slices.DeleteFunc(slices.Clone(own), func(c protection.Column) bool { return !c.IsSuspect() || !wanted(c) })
	}
	switch {
	case kind == api.TableAdded:
		return keep(func(c protection.Column) bool { return c.WithTable })
	case kind == api.ColumnAdded:
		return keep(func(c protection.Column) bool { return strings.EqualFold(c.Name, column) })
	case kind == api.ColumnRemoved && !t.Has(column):
		origin, _ := p.Protected.Find(t.name(), column)
		return keep(func(c protection.Column) bool { return origin.Name != "" && mayBe(c, origin) })
	case kind == api.TableRemoved && t.Gone() && p.isLookedFor(t):
		return p.Protected.Where(func(c protection.Column) bool {
			return c.WithTable && slices.ContainsFunc(own, func(origin protection.Column) bool { return mayBe(c, origin) })
		})
	default:
		return nil
	}
}

// clearSuspects frees those that could only be one column, now that it is known which that is.
func (p *Planner) clearSuspects(origin protection.Column, suspects []protection.Column) {
	for _, suspect := range suspects {
		if present, _ := p.Protected.Find(suspect.Table, suspect.Name); !present.Several && strings.EqualFold(present.MayBe, origin.FullName()) {
			p.Protected.Remove(present)
		}
	}
}

// isSuspect reports whether a table may be a masked one renamed.
func (p *Planner) isSuspect(t *Table) bool {
	return t.Suspect && t.Selected || len(p.suspectsOf(t, api.TableAdded, "")) > 0
}

// reviewSuspicion holds a table that may be a masked one renamed. Only a person
// ends the suspicion, since the old name may come back as another table.
func (p *Planner) reviewSuspicion(t *Table) {
	if p.Cause != Routine && !p.maskedTableMissing {
		t.Suspect = false
	}
	switch suspects := p.suspectsOf(t, api.TableAdded, ""); {
	case len(suspects) > 0:
		t.flag(p.System.Key, api.TableAdded, "", nil,
			"%s is new, and its column %s may be the protected %s. If a missing table was renamed, map that to this one. Otherwise keep the column masked, or accept with unmask.",
			t.FullName(), suspects[0].Name, suspects[0].MayBe)
	case t.Suspect:
		t.flag(p.System.Key, api.TableAdded, "", nil,
			"%s came while a table with masks was missing, and may be that table. Resolve that one, or accept this one.", t.FullName())
	}
}

// reviewSuspectColumns tells each drift of a table which suspects it is about, and flags those that none is about.
func (p *Planner) reviewSuspectColumns(t *Table) {
	var covered []protection.Column
	for i, drift := range t.Drift {
		for _, suspect := range p.suspectsOf(t, drift.Kind, drift.Column) {
			covered = append(covered, suspect)
			t.Drift[i].Suspects = append(t.Drift[i].Suspects, suspect.Name)
		}
	}
	for _, column := range p.Protected.Own(t.name()) {
		if column.IsSuspect() && t.Has(column.Name) && !slices.Contains(covered, column) {
			t.flag(p.System.Key, api.ColumnAdded, column.Name, nil,
				"The column %s may be the protected %s under a new name. Keep it masked, or accept with unmask.", column.Name, column.MayBe)
			t.Drift[len(t.Drift)-1].Suspects = []string{column.Name}
		}
	}
}
