package protection

import (
	"slices"
	"strings"
)

// Relation says whose rows a table has. Its fields are a stored format.
type Relation struct {
	// Parent is the table that gives this one's rows too.
	Parent Name `json:"parent,omitzero"`
	// DependsOn are the tables and views that a view reads.
	DependsOn []Name `json:"dependsOn,omitempty"`
	// Reviewed are the full names of the protected columns for which a person has reviewed the view.
	Reviewed []string `json:"reviewed,omitempty"`
}

func (r Relation) isUnrelated() bool { return r.Parent == Name{} && len(r.DependsOn) == 0 }

func (r Relation) sameRelation(other Relation) bool {
	return r.Parent == other.Parent && slices.Equal(r.DependsOn, other.DependsOn) && slices.Equal(r.Reviewed, other.Reviewed)
}

// Relate replaces the relations of all tables.
func (r *Registry) Relate(relations map[Name]Relation) {
	wanted := make(map[string]table, len(relations))
	for name, relation := range relations {
		t := r.tableNamed(name)
		t.Relation = relation
		wanted[name.key()] = t
	}
	for key, t := range r.tables {
		if _, listed := wanted[key]; !listed && !t.isUnrelated() {
			t.Relation = Relation{}
			wanted[key] = t
		}
	}
	version := r.Version()
	for key, t := range wanted {
		if !r.tables[key].sameRelation(t.Relation) {
			r.putTable(t)
			r.rejudge(t.Name)
		}
	}
	if r.Version() == version {
		return
	}
	r.changes.all = true
	clear(r.children)
	for _, t := range r.tables {
		r.indexChild(t)
	}
}

// Parent gives the parent that a table is known to have, if any.
func (r *Registry) Parent(name Name) Name { return r.tables[name.key()].Parent }

// Detach makes a child's own the columns that it has from its parent, since it takes their values along.
func (r *Registry) Detach(child Name) {
	for _, guarded := range r.Of(r.Parent(child)) {
		if _, isOwn := r.Find(child, guarded.Name); isOwn || !r.isAncestor(guarded.Table, child) {
			continue
		}
		column := guarded.Column
		column.Table = child
		column.BySelection = false
		column.By = ""
		r.Put(column)
	}
}

func (r *Registry) isAncestor(ancestor, child Name) bool {
	// A catalog may have parents in a circle.
	for range len(r.tables) {
		if child = r.Parent(child); child.key() == ancestor.key() || child == (Name{}) {
			break
		}
	}
	return child.key() == ancestor.key()
}

// DoubtReader has a table or view count as an unreviewed view over another, until a catalog tells what it is.
func (r *Registry) DoubtReader(reader, base Name) {
	t := r.tableNamed(reader)
	if slices.Contains(t.DependsOn, base) {
		return
	}
	t.DependsOn = append(slices.Clip(t.DependsOn), base)
	r.putTable(t)
	r.rejudge(reader)
}

func (r *Registry) indexChild(t table) {
	if t.Parent == (Name{}) {
		return
	}
	r.children[t.Parent.key()] = append(r.children[t.Parent.key()], t.Name)
	r.putTable(r.tableNamed(t.Parent)) // so that a query finds it by its bare name
}

// Guarded is a protected column whose values a table may have.
type Guarded struct {
	Column
	// InView is set if the table is a view that reads the column's table, and
	// Unreviewed until a person has checked that it has the column under no other name.
	InView, Unreviewed bool
}

// Of gives the protected columns whose values a table may have: its own, those
// of its parents and its children, and for a view those of all that it reads.
func (r *Registry) Of(name Name) []Guarded {
	key := name.key()
	t := r.tables[key]
	walk := relativeWalk{Registry: r}
	if t.isUnrelated() && len(r.children[key]) == 0 {
		walk.collect(t, false)
		return walk.found
	}
	walk.collected = map[string]bool{}
	walk.entered = map[string]bool{}
	walk.enter(key, false)
	for i, guarded := range walk.found {
		walk.found[i].Unreviewed = guarded.InView && !slices.ContainsFunc(t.Reviewed, func(name string) bool { return strings.EqualFold(name, guarded.FullName()) })
	}
	return walk.found
}

// relativeWalk gathers columns along relations, which a catalog may have in a circle.
type relativeWalk struct {
	*Registry
	found              []Guarded
	collected, entered map[string]bool
}

func (w *relativeWalk) collect(t table, inView bool) {
	for _, column := range t.Columns {
		w.found = append(w.found, Guarded{Column: column, InView: inView})
	}
}

func (w *relativeWalk) collectOnce(key string, inView bool) {
	if !w.collected[key] {
		w.collected[key] = true
		w.collect(w.tables[key], inView)
	}
}

// enter takes a table whose rows are read, which are also those of its children.
func (w *relativeWalk) enter(key string, inView bool) {
	if w.entered[key] {
		return
	}
	w.entered[key] = true
	w.collectOnce(key, inView)
	t := w.tables[key]
	for parent := t.Parent; parent != (Name{}) && !w.collected[parent.key()]; parent = w.tables[parent.key()].Parent {
		w.collectOnce(parent.key(), inView)
	}
	for _, child := range w.children[key] {
		w.enter(child.key(), inView)
	}
	for _, base := range t.DependsOn {
		w.enter(base.key(), true)
	}
}

// resolve gives the tables that a name in a query can mean. With no schema, that is each by this name.
func (r *Registry) resolve(name Name) []Name {
	if name.Schema != "" {
		return []Name{name}
	}
	var names []Name
	for _, key := range r.keysByBareName[strings.ToLower(name.Table)] {
		names = append(names, r.tables[key].Name)
	}
	return names
}

// mostAffected is how many tables are still worth looking for by name.
const mostAffected = 50

// Affected gives the bare names of the tables whose readers a draft may judge otherwise,
// and of those that have some columns. all is set if any export may be among them.
func (r *Registry) Affected(columns []Column) (names []string, all bool) {
	changed := map[string]bool{}
	for _, column := range columns {
		changed[column.Table.key()] = true
	}
	if r.changes != nil {
		all = r.changes.all
		for key := range r.changes.tables {
			changed[key] = true
		}
	}
	if all || len(changed) > mostAffected || len(changed) > 0 && len(r.placed) > 0 {
		return nil, true
	}
	if len(changed) == 0 {
		return nil, false
	}
	for key, t := range r.tables {
		if changed[key] || r.isRelatedTo(t, changed) {
			names = append(names, t.Table)
		}
	}
	return names, len(names) > mostAffected
}

// isRelatedTo reports whether a table may have the values of one with any of some keys.
func (r *Registry) isRelatedTo(t table, keys map[string]bool) bool {
	if t.isUnrelated() && len(r.children[t.key()]) == 0 {
		return false
	}
	walk := relativeWalk{Registry: r, collected: map[string]bool{}, entered: map[string]bool{}}
	walk.enter(t.key(), false)
	for key := range keys {
		if walk.collected[key] {
			return true
		}
	}
	return false
}
