package protection

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/timetoken"
)

// An API, a directory and a queue have no tables. There a mask protects a field of the
// records at a place, under the alias of the export that first masked it.

type placedTable struct {
	api.Place
	name Name
}

// placeOf gives where an export finds its records, whatever the time.
func placeOf(plan *instruction.Export) api.Place {
	timeless := func(text string) string {
		return strings.ToLower(timetoken.Replace(text, timetoken.Find(text), func(timetoken.Token) string { return "*" }))
	}
	switch {
	case plan.Operator.Type == api.TypeAPI:
		route, _, _ := strings.Cut(plan.APIPath, "?")
		return api.Place{Path: path.Join("/", timeless(route))}
	case plan.Operator.Type == api.TypeFile:
		return api.Place{Path: path.Join("/", timeless(plan.FilePath)), Files: timeless(cmp.Or(plan.FilePattern, plan.FileName))}
	case plan.Operator.Queue:
		return api.Place{Path: "/"} // its connection names the one queue
	default:
		return ownPlace(model.NameKey(plan.Alias)) // only its agent knows what it reads
	}
}

// overlap reports whether two places can have the same records.
func overlap(a, b api.Place) bool {
	return (a.Path == b.Path || reaches(a, b.Path) || reaches(b, a.Path)) && sameFiles(a.Files, b.Files)
}

// reaches reports whether a place takes in another path, by a time value or by a pattern for directories.
func reaches(place api.Place, other string) bool {
	if strings.Contains(place.Files, "/") || strings.Contains(place.Files, "**") {
		return strings.HasPrefix(other, strings.TrimSuffix(place.Path, "/")+"/")
	}
	start, _, timed := strings.Cut(place.Path, "*")
	return timed && strings.HasPrefix(other, start) && strings.HasSuffix(other, place.Path[strings.LastIndexByte(place.Path, '*')+1:])
}

var (
	globPart = regexp.MustCompile(`\[[^\]]*\]|\{[^}]*\}|[*?]+`)
	// startsWithWord matches a name that says what its files are, as users does and _2.csv does not.
	startsWithWord = regexp.MustCompile(`^\pL`)
	extension      = regexp.MustCompile(`\.[a-z]\w{0,7}$`)
)

// sameFiles reports whether two names or patterns are likely to pick some of the same files: they have no different
// extensions, and one leaves the start of the name open, or what it has besides is found in the other.
func sameFiles(a, b string) bool {
	if a == b {
		return true
	}
	endA, endB := extension.FindString(a), extension.FindString(b)
	if endA != "" && endB != "" && !strings.HasPrefix(endA, endB) && !strings.HasPrefix(endB, endA) {
		return false
	}
	if !startsWithWord.MatchString(path.Base(a)) || !startsWithWord.MatchString(path.Base(b)) {
		return true
	}
	stem := func(name, end string) string {
		name = strings.TrimSuffix(name[strings.LastIndexByte(name, '/')+1:], end)
		parts := globPart.Split(name, -1)
		return strings.Trim(slices.MaxFunc(parts, func(x, y string) int { return len(x) - len(y) }), "_-. ")
	}
	stemA, stemB := stem(a, endA), stem(b, endB)
	return strings.Contains(stemA, stemB) || strings.Contains(stemB, stemA)
}

// ownPlace stands for whatever an export reads, so that it cannot drop a mask by moving elsewhere.
func ownPlace(aliasKey string) api.Place { return api.Place{Path: "@" + aliasKey} }

// fieldsOf gives the protected fields of the records that an export reads.
func (r *Registry) fieldsOf(plan *instruction.Export) []Column {
	place, own := placeOf(plan), ownPlace(model.NameKey(plan.Alias))
	var names []Name
	for _, placed := range r.placed {
		if placed.Place == own || overlap(place, placed.Place) {
			names = append(names, placed.name)
		}
	}
	var fields []Column
	seen := map[string]bool{}
	for _, name := range names {
		if !seen[name.key()] {
			seen[name.key()] = true
			fields = append(fields, r.Own(name)...)
		}
	}
	return fields
}

func (r *Registry) place(name Name, place api.Place) {
	t := r.tableNamed(name)
	if slices.Contains(t.Places, place) {
		return
	}
	t.Places = append(slices.Clip(t.Places), place)
	r.putTable(t)
	r.placed = append(r.placed, placedTable{place, t.Name})
	r.rejudge(name)
}

// maskedFields gives the fields that an export masks, each under the name that it is protected by, if it is.
func (r *Registry) maskedFields(plan *instruction.Export) []Column {
	known, fields := r.fieldsOf(plan), ownFields(plan)
	for i, field := range fields {
		if place := indexOf(known, field.Name); place >= 0 {
			fields[i].Table = known[place].Table
		}
	}
	return fields
}

// ownFields names those by their path in the whole answer, so that all exports of a route agree wherever their records start.
func ownFields(plan *instruction.Export) (fields []Column) {
	for _, m := range plan.RecordMasks() {
		if plan.RecordsPath != "" {
			m.Column = plan.RecordsPath + "." + m.Column
		}
		fields = append(fields, ColumnOf(Name{Table: plan.Alias}, m))
	}
	return fields
}

// fieldUses finds what becomes of some protected fields in an export that reads no database.
func fieldUses(plan *instruction.Export, fields []Column) (uses []Use) {
	converts, masks := plan.WrittenFormat() != "binary", plan.RecordMasks()
	for _, field := range fields {
		add := func(way Way, pointer string) {
			uses = append(uses, Use{Column: field, Way: way, Pointer: pointer, Through: field.Table})
		}
		inRecord := pathInRecord(plan, field.Name)
		holdsField := func(name string) bool { return leadsTo(name, inRecord) }
		isKept := func(name string) bool { return name == "*" || holdsField(name) }
		// An agent drops a field only by its exact name.
		isDropped := func(name string) bool { return name == inRecord || strings.HasPrefix(inRecord, name+".") }
		switch {
		case !converts:
			add(InRow, "/outputFormat")
		case leadsTo(field.Name, plan.RecordsPath):
			add(InRow, "/recordsPath")
		case slices.ContainsFunc(masks, func(m api.Mask) bool { return holdsField(m.Column) }):
			add(Masked, "/masks")
		case slices.ContainsFunc(plan.InclColumns, isKept) && !slices.ContainsFunc(plan.ExclColumns, isDropped):
			add(Plainly, "/masks")
		}
		if strings.EqualFold(plan.FilterColumn, inRecord) || strings.EqualFold(plan.FilterColumn, field.Name) {
			add(InFilter, "/filterColumn")
		}
		if pointer := substitutionOf(plan, inRecord); pointer != "" {
			add(InSubstitution, pointer)
		}
	}
	return uses
}

// leadsTo reports whether a field is another or holds it, as customer holds customer.email.
func leadsTo(outer, inner string) bool {
	return strings.HasPrefix(strings.ToLower(inner)+".", strings.ToLower(outer)+".")
}

// pathInRecord gives the name that an export's records may have for a protected field of the answer.
func pathInRecord(plan *instruction.Export, field string) string {
	if plan.RecordsPath == "" {
		return field
	}
	if strings.EqualFold(field, plan.RecordsPath) || !leadsTo(plan.RecordsPath, field) {
		// It was protected below another recordsPath, which may have been a slip. A mask of its ending sees to it.
		for _, m := range plan.Masks {
			if strings.HasSuffix(strings.ToLower(field), "."+strings.ToLower(m.Column)) {
				return m.Column
			}
		}
		return field
	}
	parts := strings.SplitN(field, ".", strings.Count(plan.RecordsPath, ".")+2)
	return parts[len(parts)-1]
}
