package protection

import (
	"fmt"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
)

// Review judges one system's exports during one write. It is the only place that
// decides whether an export may run, given the protected columns.
type Review struct {
	*Registry
	Unmask Unmask
	// HasCatalog is set once an agent has reported the system's tables.
	HasCatalog bool
	// Named are the protected columns that Unmask names.
	Named []Column
	// Unmasked tells of all that Unmask has brought about, for the audit log.
	Unmasked []Unmasking
	// NeedsPlan is set if the selection's exports, or the open drifts, may no longer be what they should.
	NeedsPlan bool

	// declared has the keys of the columns that a posted definition or the system's own document was seen to mask.
	declared map[string]bool
}

// Unmasking lets one export land a column in clear. With no alias, it ends the column's protection.
type Unmasking struct {
	Column, Alias string
	// Origin is the column that this one may have been.
	Origin string
}

// NewReview starts on a draft of a registry. A suspect that unmask names is free at once, since no document masks it.
func NewReview(registry *Registry, unmask Unmask, hasCatalog bool) *Review {
	r := &Review{Registry: registry.Draft(), Unmask: unmask, HasCatalog: hasCatalog}
	if unmask.IsEmpty() {
		return r
	}
	r.Named = r.Where(unmask.Names)
	for _, column := range r.Named {
		if column.IsSuspect() {
			r.lift(column)
		}
	}
	return r
}

func (r *Review) lift(column Column) {
	r.Remove(column)
	r.Unmasked = append(r.Unmasked, Unmasking{Column: column.FullName(), Origin: column.MayBe})
	r.NeedsPlan = true
}

// NoteDeclared records that a document other than the selection masks some columns.
func (r *Review) NoteDeclared(columns []Column) {
	if r.declared == nil && len(columns) > 0 {
		r.declared = map[string]bool{}
	}
	for _, column := range columns {
		r.declared[column.Key()] = true
	}
}

// IsDeclared reports whether the selection masks a column, or a document that the review has seen.
func (r *Review) IsDeclared(column Column) bool {
	return column.BySelection || r.declared[column.Key()]
}

// DeclareMasks protects the columns that a definition masks. In a join a bare name can be any
// table's, so there exists is asked about each new column, since it may take a look into the catalog.
func (r *Review) DeclareMasks(plan *instruction.Export, exists func(Column) (bool, error)) error {
	columns := r.declaredBy(plan)
	r.NoteDeclared(columns)
	for _, column := range columns {
		column.By = model.NameKey(plan.Alias)
		present, known := r.Find(column.Table, column.Name)
		switch {
		case plan.Operator.Type != api.TypeDB:
			r.place(column.Table, placeOf(plan))
			r.place(column.Table, ownPlace(column.By))
		case !known && r.HasCatalog && plan.Joins():
			found, err := exists(column)
			if err != nil {
				return err
			}
			if !found {
				continue
			}
		}
		r.NeedsPlan = r.NeedsPlan || present.IsSuspect()
		r.Declare(column)
	}
	return nil
}

// CheckTablesKnown refuses SQL that reads a table which the catalog lacks, in a schema with
// protected columns: it may be a new partition or view of theirs. fromClause is checked elsewhere.
func (r *Review) CheckTablesKnown(plan *instruction.Export, isKnown func(Name) (bool, error)) error {
	if !r.HasCatalog || plan.Operator.Type != api.TypeDB || plan.SQLOverride+plan.WhereClause == "" {
		return nil
	}
	reading, pointer := plan.Read(), "/whereClause"
	if plan.SQLOverride != "" {
		pointer = "/sqlOverride"
	}
	for _, ref := range reading.Tables {
		name := Name{ref.Schema, ref.Name}
		if ref == reading.Main() || ref.IsElsewhere || ref.Schema == "" || !r.guardsSchema(ref.Schema) {
			continue
		}
		switch known, err := isKnown(name); {
		case err != nil:
			return err
		case !known:
			return model.ErrorAt(model.Invalid, pointer, api.CodeNotInCatalog,
				"The catalog has no %s, so AME cannot tell whether it has a protected column. Check the name. If it is new, discover again first.", name)
		}
	}
	return nil
}

// Judge gives the hold that an export needs, which is zero if it exposes nothing. If an editor
// is saving it, what it exposes is refused instead, unless the editor has named the column.
func (r *Review) Judge(plan *instruction.Export, isSaved bool) (hold export.Hold, refusal error) {
	aliasKey := model.NameKey(plan.Alias)
	var report model.Report
	var inClear []string
	told := map[string]bool{}
	for _, use := range r.Uses(plan, r.HasCatalog) {
		switch {
		case use.Way == Masked:
		case r.MayLandClear(aliasKey, use.Column):
			inClear = append(inClear, use.Key())
		case isSaved && r.Unmask.Names(use.Column):
			if !slices.Contains(inClear, use.Key()) {
				r.Unmasked = append(r.Unmasked, Unmasking{Column: use.FullName(), Alias: plan.Alias})
			}
			inClear = append(inClear, use.Key())
		case isSaved && !use.IsDoubtful():
			if !told[use.Key()] {
				report.Fail(use.Pointer, api.CodeProtected, "%s", use.explain(plan, true))
			}
			told[use.Key()] = true
		case !hold.Active():
			hold = export.Hold{Reason: export.Exposing, Detail: use.explain(plan, false)}
		}
	}
	if err := report.ErrOf(model.Conflict); err != nil {
		return hold, err
	}
	slices.Sort(inClear)
	r.setClear(aliasKey, slices.Compact(inClear))
	return hold, nil
}

// UnreviewedViews gives the views whose review an export waits for.
func (r *Review) UnreviewedViews(plan *instruction.Export) (views []Name) {
	for _, use := range r.Uses(plan, r.HasCatalog) {
		if use.Way == InUnreviewedView && !r.MayLandClear(model.NameKey(plan.Alias), use.Column) {
			views = append(views, use.Through)
		}
	}
	return slices.Compact(views)
}

// LiftUndeclared ends the protection of each named column that no document masks any more.
// The review must have seen every posted definition that reads one.
func (r *Review) LiftUndeclared() {
	for _, named := range r.Named {
		if column, found := r.Find(named.Table, named.Name); found && !named.IsSuspect() && !r.IsDeclared(column) {
			r.lift(column)
		}
	}
}

// StillMasked gives the named columns for which unmask has changed nothing.
func (r *Review) StillMasked() []Column {
	changed := map[string]bool{}
	for _, unmasked := range r.Unmasked {
		changed[strings.ToLower(unmasked.Column)] = true
		changed[strings.ToLower(unmasked.Origin)] = true
	}
	for _, keys := range r.clear {
		for _, key := range keys {
			changed[key] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Named), func(c Column) bool { return changed[c.Key()] })
}

// CheckAllLifted refuses a request that was only to end protections, if one of them stands.
func (r *Review) CheckAllLifted() error {
	var report model.Report
	for _, name := range r.Unmask.Unknown(r.Named) {
		report.Fail("/unmask", api.CodeUnknown, "%s is no protected column. %s", name, field.DidYouMean(name, fullNames(r.Columns())))
	}
	if err := report.Err(); err != nil {
		return err
	}
	for _, named := range r.Named {
		if _, stands := r.Find(named.Table, named.Name); stands {
			report.Fail("/unmask", api.CodeProtected, "A definition or the selection still masks %s. Save that without the mask, and with ?unmask=%[1]s.", named.FullName())
		}
	}
	return report.ErrOf(model.Conflict)
}

func fullNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.FullName()
	}
	return names
}

// subject says why a column is protected.
func (c Column) subject() string {
	if c.IsSuspect() {
		return fmt.Sprintf("%s may be the protected column %s under a new name", c.FullName(), c.MayBe)
	}
	return c.FullName() + " is protected by a mask"
}

// explain names the column, how the export exposes it, and both ways out.
func (u Use) explain(plan *instruction.Export, isSaved bool) string {
	orUnmask := "save it with ?unmask=" + u.FullName()
	switch {
	case u.Way == InUnreviewedView:
		return fmt.Sprintf("%s, and the view %s may have it under another name. Review the view among the system's drifts, which a discovery brings up to date, or %s.", u.subject(), u.Through, orUnmask)
	case u.Way == BeforeCatalog:
		return fmt.Sprintf("The selection masks %s if there is such a column, and no catalog says yet. Have an agent report one, mask or leave out the column, or %s.", u.FullName(), orUnmask)
	case plan.Resolution.Selected && isSaved:
		return fmt.Sprintf("%s, and %s would land it in clear. Have the selection mask it, or %s.", u.subject(), plan.Alias, orUnmask)
	case plan.Resolution.Selected:
		return fmt.Sprintf("%s, and %s would land it in clear. Save the selection again to have it masked, or list it under unmasked in the table's entry and %s.", u.subject(), plan.Alias, orUnmask)
	default:
		fault, fix := u.FaultAndFix()
		if u.Through.key() != u.Table.key() {
			fault += ", from " + u.Through.String()
		}
		return fmt.Sprintf("%s, and %s would land it %s. %s, or %s.", u.subject(), plan.Alias, fault, fix, orUnmask)
	}
}

// FaultAndFix says in a few words how a use lands its column, and how to end that.
func (u Use) FaultAndFix() (fault, fix string) {
	switch {
	case u.Pointer == "/outputFormat":
		return "in clear, since binary copies records unread", "Set outputFormat to json or csv and mask it"
	case u.Pointer == "/recordsPath":
		return "in clear, since its records are that field's content", "Take other records"
	case u.Pointer == "/sqlOverride":
		return "in clear, as far as AME can tell", "Select it nowhere in sqlOverride, not in a subquery or with * either, or use inclColumns and mask it"
	case u.Way == InFilter:
		return "in clear as its watermark", "Filter on another column"
	case u.Way == InSubstitution:
		return "in clear through a substitution", "Remove the substitution"
	case u.Way == InRow:
		return "in clear as part of a whole row", "Select the columns one by one"
	case u.Pointer == "/whereClause":
		return "through a subquery or a function, where no mask applies", "Select it in inclColumns and mask it"
	case u.Way == Renamed:
		return "in clear under another name", "Mask that name too"
	case u.Way == Starred:
		return "in clear through *", "Mask it or list the other columns"
	default:
		return "in clear", "Mask it or leave it out"
	}
}
