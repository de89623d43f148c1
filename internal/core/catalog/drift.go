package catalog

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/sqltext"
)

// What a schemaPolicy lets flow without a review.
const (
	PolicyLock   = "lock"
	PolicyAdd    = "add"
	PolicyRemove = "remove"
	PolicyUpcast = "upcast"
	// PolicyExtend widens the target's column, and PolicyClone gives the target another for a type that does not fit.
	PolicyExtend = "extend"
	PolicyClone  = "clone"
)

// Policies lists them.
var Policies = []string{PolicyLock, PolicyAdd, PolicyRemove, PolicyUpcast, PolicyExtend, PolicyClone}

// mostCandidates bounds the names that one drift offers.
const mostCandidates = 20

func (e *Entry) allows(change string) bool {
	return len(e.SchemaPolicy) == 0 || slices.Contains(e.SchemaPolicy, change)
}

// targetPolicy gives those of the entry's policies that shape the target. No entry has them by default.
func (e *Entry) targetPolicy() []string {
	return slices.DeleteFunc([]string{PolicyExtend, PolicyClone}, func(policy string) bool { return !slices.Contains(e.SchemaPolicy, policy) })
}

// flag adds a drift to the table. Its id has the system, and holds only for this very change.
func (t *Table) flag(systemKey string, kind api.DriftKind, column string, candidates []string, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	t.Drift = append(t.Drift, api.Drift{
		ID:   base64.RawURLEncoding.EncodeToString([]byte(systemKey)) + "." + digest(Key(t.Table)+"\n"+message),
		Kind: kind, Alias: t.Alias, Table: t.FullName(), Column: column, Message: message, Candidates: candidates,
	})
}

// SystemOf gives the system that a drift's id names.
func SystemOf(id string) (model.Name, bool) {
	encoded, _, _ := strings.Cut(id, ".")
	decoded, decodeErr := base64.RawURLEncoding.DecodeString(encoded)
	name, err := model.SystemName(string(decoded))
	return name, decodeErr == nil && err == nil
}

// reviewColumns flags the changes to the columns that need a review, and gives
// those that may flow. key is the one that the export last ran with.
func (p *Planner) reviewColumns(t *Table, entry *Entry, g Generated, key []string) (flowed []string) {
	systemKey, dialect := p.System.Key, p.Dialect
	isSuspect := func(name string) bool {
		column, _ := p.Protected.Find(t.name(), name)
		return column.IsSuspect() // it gets a drift of its own
	}
	// A key, a filter or a masked column needs a review where another would be cloned or dropped.
	isReliedOn := func(name string) bool { return g.relied[Folded(name)] || slices.Contains(key, name) }
	clones := slices.Contains(entry.SchemaPolicy, PolicyClone)
	const orAccept = " Map it to its new name, or accept that it is gone."
	const thenAccept = " Accept it once the target is ready for it."
	// What is left here after the present columns are taken out has been removed.
	formerTypes := map[string]string{}
	for _, column := range t.Reviewed {
		formerTypes[column.Name] = column.Type
	}
	var added []string
	for _, column := range t.Columns {
		was, known := formerTypes[column.Name]
		delete(formerTypes, column.Name)
		switch {
		case t.Reviewed == nil, known && strings.EqualFold(was, column.Type):
		case !known:
			added = append(added, column.Name)
			flowed = append(flowed, column.Name+" added")
			if !entry.allows(PolicyAdd) && !isSuspect(column.Name) {
				t.flag(systemKey, api.ColumnAdded, column.Name, nil, "The column %s is new, and schemaPolicy lacks add."+thenAccept, column.Name)
			}
		case (entry.allows(PolicyUpcast) || entry.allows(PolicyExtend)) && Widens(dialect, was, column.Type):
			flowed = append(flowed, column.Name+" widened to "+column.Type)
		case clones && !isReliedOn(column.Name):
			flowed = append(flowed, column.Name+" changed to "+column.Type)
		default:
			t.flag(systemKey, api.TypeChanged, column.Name, nil, "The column %s changed from %s to %s, which schemaPolicy does not let through."+thenAccept, column.Name, was, column.Type)
		}
	}
	candidates := added[:min(len(added), mostCandidates)]
	missing := slices.Clone(g.Missing)
	for _, column := range t.Reviewed {
		if _, removed := formerTypes[column.Name]; !removed {
			continue
		}
		missing = slices.DeleteFunc(missing, func(name string) bool { return strings.EqualFold(name, column.Name) })
		flowed = append(flowed, column.Name+" removed")
		if isReliedOn(column.Name) || !entry.allows(PolicyRemove) {
			t.flag(systemKey, api.ColumnRemoved, column.Name, candidates, "The column %s is missing."+orAccept, column.Name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(missing))) {
		t.flag(systemKey, api.ColumnRemoved, name, candidates, "The selection names the column %s, which is missing."+orAccept, name)
	}
	return flowed
}

func (t *Table) without(name string) []api.Column {
	return slices.DeleteFunc(slices.Clone(t.reviewed()), func(c api.Column) bool { return c.Name == name })
}

// rename notes a column's present name, or with "" that it is gone.
func (t *Table) rename(old, present string) {
	if t.Renamed == nil {
		t.Renamed = map[string]string{}
	}
	for earlier, name := range t.Renamed {
		if strings.EqualFold(name, old) {
			t.Renamed[earlier] = present
		}
	}
	t.Renamed[Folded(old)] = present
}

// succeed makes t the table that old was renamed to: it takes its alias and its reviews.
func (t *Table) succeed(old *Table) {
	t.Alias = old.Alias
	t.Reviewed = old.reviewed()
	t.before = old.Columns
	t.Former = old.FullName()
	t.Suspect = false
	old.Alias = ""
	old.dismiss()
}

// continues reports whether a watermark still means the same: its table and
// its column are those of before, under the names that a review has given them.
func (t *Table) continues(before *Summary, g Generated, dialect *sqltext.Dialect) bool {
	old, _ := dialect.ReadColumn(before.FilterColumn)
	next, _ := dialect.ReadColumn(g.FilterColumn)
	sameColumn := old.Source.Name == next.Source.Name || t.Renamed[Folded(old.Source.Name)] == next.Source.Name
	sameHashes := export.Rehashed(before.Masks, g.Masks) == ""
	return sameColumn && sameHashes && before.Mode == g.Resolution.SyncMode && before.FilterType == g.FilterType
}
