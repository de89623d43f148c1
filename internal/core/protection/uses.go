package protection

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/sqltext"
)

// Way is how an export has a protected column.
type Way uint8

// The ways. Each but Masked exposes the column.
const (
	Masked Way = iota
	// Plainly is under its own name, Renamed under another or in an expression, and Starred among all columns.
	Plainly
	Renamed
	Starred
	InRow
	InFilter
	InSubstitution
	// InUnreviewedView and BeforeCatalog may expose it. Nobody knows yet.
	InUnreviewedView
	BeforeCatalog
)

// Use is one way in which an export has a protected column.
type Use struct {
	Column
	Way Way
	// Pointer is the definition's field, and Through the table that it reads.
	Pointer string
	Through Name
}

// IsDoubtful reports whether it takes a review or a catalog to tell if the use exposes its column.
func (u Use) IsDoubtful() bool { return u.Way >= InUnreviewedView }

// Uses finds each protected column that an export has, or may have.
// hasCatalog is set if the export's names have been checked against one.
func (r *Registry) Uses(plan *instruction.Export, hasCatalog bool) []Use {
	switch {
	case len(r.tables)+len(r.awaited) == 0:
		return nil
	case plan.Operator.Type != api.TypeDB:
		return fieldUses(plan, r.fieldsOf(plan))
	}
	q := queryCheck{plan: plan, reading: plan.Read(), namesAreColumns: hasCatalog && !plan.Joins()}
	for _, ref := range q.reading.Tables {
		for _, name := range r.resolve(Name{ref.Schema, ref.Name}) {
			q.guard(ref, name, r.Of(name))
		}
		q.await(ref, r)
	}
	return q.uses()
}

// OwnUses finds what becomes of the columns that an export itself masks.
func OwnUses(plan *instruction.Export) []Use {
	if plan.Operator.Type != api.TypeDB {
		return fieldUses(plan, ownFields(plan))
	}
	q := ownCheck(plan)
	own := declaredIn(plan, q.reading)
	for _, ref := range q.reading.Tables {
		name := fullNameOf(ref, q.reading)
		for _, column := range own {
			if column.Table.key() == name.key() {
				q.guard(ref, name, []Guarded{{Column: column}})
			}
		}
	}
	return q.uses()
}

// UsesOf finds what becomes of the columns by some names, in any table of a database export.
func UsesOf(plan *instruction.Export, names []string) []Use {
	q := ownCheck(plan)
	for _, ref := range q.reading.Tables {
		for _, name := range names {
			q.guard(ref, Name{}, []Guarded{{Column: Column{Name: name}}})
		}
	}
	return q.uses()
}

// ownCheck is for a definition alone. Only a catalog can tell whether the name of
// its table is a column too, so that is left to Registry.Uses.
func ownCheck(plan *instruction.Export) queryCheck {
	return queryCheck{plan: plan, reading: plan.Read(), namesAreColumns: !plan.Joins()}
}

// fullNameOf takes a table that is named with no schema to be in that of fromClause.
func fullNameOf(ref sqltext.TableRef, reading instruction.Reading) Name {
	return Name{Schema: cmp.Or(ref.Schema, reading.Main().Schema), Table: ref.Name}
}

// queryCheck finds the uses in the query of one database export.
type queryCheck struct {
	plan    *instruction.Export
	reading instruction.Reading
	// namesAreColumns is set if an item that is the bare name of its table is known to be a column, and not the row.
	namesAreColumns bool

	guards []guard
	found  []Use
	// ways has a bit for each way in which a column has been found.
	ways map[Column]uint16
}

// guard is a protected column in one of the query's tables.
type guard struct {
	Guarded
	ref     sqltext.TableRef
	through Name
	awaited bool
}

func (q *queryCheck) guard(ref sqltext.TableRef, through Name, columns []Guarded) {
	for _, column := range columns {
		q.guards = append(q.guards, guard{Guarded: column, ref: ref, through: through})
	}
}

// await guards the columns that a wildcard masks if the table turns out to have them.
func (q *queryCheck) await(ref sqltext.TableRef, r *Registry) {
	for _, wildcard := range r.awaited {
		name := fullNameOf(ref, q.reading)
		if schema, _, isWhole := strings.Cut(wildcard.Prefix, "."); ref.Schema == "" && (isWhole || name.Schema == "") {
			name.Schema = schema // with none, it can be in any
		}
		_, protected := r.Find(name, wildcard.Column)
		if ref.Name != "" && !protected && strings.HasPrefix(name.key(), wildcard.Prefix) {
			q.guards = append(q.guards, guard{Guarded: Guarded{Column: Column{Table: name, Name: wildcard.Column}}, ref: ref, through: name, awaited: true})
		}
	}
}

func (q *queryCheck) uses() []Use {
	if len(q.guards) == 0 {
		return nil
	}
	q.ways = make(map[Column]uint16, len(q.guards))
	byColumn := make(map[string][]guard, len(q.guards))
	for _, g := range q.guards {
		byColumn[strings.ToLower(g.Name)] = append(byColumn[strings.ToLower(g.Name)], g)
		if g.Unreviewed {
			q.add(g, InUnreviewedView, "/fromClause")
		}
	}
	for _, flow := range q.reading.Flows {
		guards := q.guards
		if flow.Kind == sqltext.OneColumn {
			guards = byColumn[strings.ToLower(flow.Column)]
		}
		for _, g := range guards {
			if q.reading.Draws(flow, g.ref) {
				q.follow(flow, g)
			}
		}
	}
	for _, g := range q.guards {
		if pointer := substitutionOf(q.plan, g.Name); pointer != "" {
			q.add(g, InSubstitution, pointer)
		}
	}
	return q.found
}

// follow notes what becomes of a protected column that a flow has.
func (q *queryCheck) follow(flow sqltext.Flow, g guard) {
	item, pointer := q.reading.ItemOf(flow), q.reading.PointerOf(flow)
	switch {
	case flow.Kind == sqltext.WholeRow && q.namesAreColumns && g.ref.Alias == "" && (item.Source.Name != "" || pointer == "/filterColumn"):
	case flow.Kind == sqltext.AllColumns && (item.Star || item.SQL == ""):
		q.add(g, Starred, pointer)
	case flow.Kind != sqltext.OneColumn:
		q.add(g, InRow, pointer)
	case pointer == "/filterColumn":
		q.add(g, InFilter, pointer)
	case item.Masked:
		q.add(g, Masked, pointer)
	case strings.EqualFold(item.Output, g.Name), item.SQL == "":
		q.add(g, Plainly, pointer)
	default:
		q.add(g, Renamed, pointer)
	}
}

// add notes a use, unless the column already has one in that way.
func (q *queryCheck) add(g guard, way Way, pointer string) {
	if g.awaited {
		if way == Masked {
			return
		}
		way = BeforeCatalog
	}
	if q.ways[g.Column]&(1<<way) == 0 {
		q.ways[g.Column] |= 1 << way
		q.found = append(q.found, Use{Column: g.Column, Way: way, Pointer: pointer, Through: g.through})
	}
}

// substitutionOf points to a substitution that reads a column, or gives "". An agent may apply it before the masks.
func substitutionOf(plan *instruction.Export, column string) string {
	for i, substitution := range plan.Substitutions {
		inCode := substitution.Type == api.SubstitutionTransform && hasWord(substitution.Replace, column)
		if inCode || strings.EqualFold(substitution.Column, column) {
			return document.Index("/substitutions", i)
		}
	}
	return ""
}

func hasWord(text, word string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(words, func(other string) bool { return strings.EqualFold(other, word) })
}

// Declared gives the columns of the source that a database export's masks stand for.
// Where a name can be a column of several tables, each is given.
func Declared(plan *instruction.Export) []Column {
	if len(plan.Masks) == 0 {
		return nil
	}
	return declaredIn(plan, plan.Read())
}

func declaredIn(plan *instruction.Export, reading instruction.Reading) (columns []Column) {
	declare := func(ref sqltext.TableRef, name string, m api.Mask) {
		m.Column = name
		if ref.Name != "" {
			columns = append(columns, ColumnOf(fullNameOf(ref, reading), m))
		}
	}
	selected := map[string]bool{}
	for _, flow := range reading.Flows {
		item := reading.ItemOf(flow)
		// An expression with a name of its own is not its columns: a masked full name leaves the first name free.
		if !item.Masked || flow.Kind != sqltext.OneColumn || !strings.EqualFold(flow.Column, cmp.Or(item.Source.Name, item.Output)) {
			continue
		}
		m, _ := plan.MaskOf(item.Output)
		for _, ref := range reading.Tables {
			if reading.Draws(flow, ref) {
				declare(ref, flow.Column, m)
			}
		}
	}
	for _, item := range reading.Items {
		if item.Masked {
			selected[strings.ToLower(item.Output)] = true
		}
	}
	for _, m := range plan.Masks {
		if !selected[strings.ToLower(m.Column)] {
			declare(reading.Main(), m.Column, m)
		}
	}
	return columns
}
