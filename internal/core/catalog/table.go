// Package catalog decides what a source's tables mean for its exports: which
// are selected, how they sync, and which changes need a review. A Planner gives
// that as steps for its caller to carry out. It does no I/O.
package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/sqltext"
)

// Table is a source's table with what AME remembers of it. It is stored as
// JSON, so the names of its fields are a stored format.
type Table struct {
	api.Table
	Presence Presence `json:"presence,omitzero"`
	// Came and Went are the revisions of the catalogs that last brought the table and took it away.
	// Each is 0 if that was before AME kept track.
	Came int64 `json:"came,omitzero"`
	Went int64 `json:"went,omitzero"`
	// Suspect is set for a table that came while one with masks was missing.
	Suspect bool `json:"suspect,omitzero"`
	// Selected is set while the selection keeps an export for it.
	Selected bool `json:"selected,omitzero"`
	// Alias is given once, when the table is first selected.
	Alias string `json:"alias,omitzero"`
	// Reviewed are the columns that its export last ran with, while they differ from Columns.
	Reviewed []api.Column `json:"reviewed,omitempty"`
	// Former is the name by which the selection knows a renamed table. It and Renamed follow from the selection's decisions.
	Former string `json:"former,omitzero"`
	// Renamed gives a column's present name by a folded earlier one. It gives
	// "" for one whose absence was accepted.
	Renamed map[string]string `json:"renamed,omitempty"`
	Drift   []api.Drift       `json:"drift,omitempty"`

	// arrived is set for a table that this catalog has brought, and before has
	// the columns of one in which it has changed their names or their order.
	arrived bool
	before  []api.Column
	// changes say how this catalog has changed its columns.
	changes []string
	// firstName is the name that a renamed table had at first.
	firstName string
	// decisions are those about the table, under any of its names.
	decisions []api.Decision
}

// Presence is whether the source still has a table. Its values are stored.
//
//	Present ── a catalog lacks it ──▶ Missing ── accepted or renamed ──▶ Dismissed
//
// A catalog that has the table makes it Present again, from either.
type Presence string

// The states of presence.
const (
	Present   Presence = ""
	Missing   Presence = "missing"
	Dismissed Presence = "dismissed"
)

// Gone reports whether the last catalog lacked the table.
func (t *Table) Gone() bool { return t.Presence != Present }

func (t *Table) markReported(report api.Table) {
	t.arrived = t.arrived || t.Gone()
	if !sameNames(t.Columns, report.Columns) {
		t.before = t.Columns
	}
	if t.Columns != nil && !slices.Equal(t.Columns, report.Columns) {
		t.changes = describeChanges(t.Columns, report.Columns)
	}
	t.Reviewed = t.reviewed()
	if slices.Equal(t.Reviewed, report.Columns) {
		t.Reviewed = report.Columns // one copy in memory will do
	}
	t.Table = report
	t.Presence = Present
}

func sameNames(a, b []api.Column) bool {
	return slices.EqualFunc(a, b, func(x, y api.Column) bool { return x.Name == y.Name })
}

// wentAfter reports whether a table that has gone is known to have been there when other came.
func (t *Table) wentAfter(other *Table) bool { return other.Came < t.Went }

func (t *Table) dismiss() { t.Presence = Dismissed }

// Shed frees the memory of a table that a Step has handed over, once it is stored.
func (t *Table) Shed() {
	t.Columns = nil
	t.Reviewed = nil
	t.before = nil
	t.changes = nil
	t.Drift = nil
}

// Key tells tables apart, also where their names have dots.
func Key(t api.Table) string { return t.Schema + "\n" + t.Name }

// FullName is the table's name as a selection has it.
func (t *Table) FullName() string { return t.Schema + "." + t.Name }

func (t *Table) name() protection.Name { return protection.Name{Schema: t.Schema, Table: t.Name} }

// Folded is the same for every letter case of a name.
func Folded(name string) string { return strings.ToLower(name) }

func (t *Table) reviewed() []api.Column {
	if t.Reviewed == nil {
		return t.Columns
	}
	return t.Reviewed
}

// Column finds a column by its exact name, or else in any letter case.
func (t *Table) Column(name string) (api.Column, bool) { return find(t.Columns, name) }

func find(columns []api.Column, name string) (api.Column, bool) {
	i := sqltext.FindName(columns, func(c api.Column) string { return c.Name }, name)
	if i < 0 {
		return api.Column{}, false
	}
	return columns[i], true
}

// ColumnNames lists the columns in their order.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}

// giveAlias names the table's export, and adds that name's key to taken. A name
// that an alias cannot spell, or that is taken, gets a digest of the exact one.
func (t *Table) giveAlias(system string, taken map[string]bool) {
	const room = 180
	plain := system + "." + cmp.Or(t.firstName, t.FullName()) // as on the server where it was renamed
	name, err := model.AliasName(plain)
	t.Alias = name.Text
	spellable := err == nil && name.Text == plain && strings.Count(plain, ".") == 2
	if !spellable || taken[name.Key] {
		t.Alias = strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(". -", r) {
				return r
			}
			return '_'
		}, document.Shorten(plain, room)) + "~" + digest(Key(t.Table))[:8]
		for taken[model.NameKey(t.Alias)] {
			t.Alias += "~"
		}
	}
	taken[model.NameKey(t.Alias)] = true
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
