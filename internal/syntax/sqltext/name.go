package sqltext

import (
	"slices"
	"strings"
	"unicode"
)

// Quote writes one name, in quotes only if it cannot stand bare.
func (d *Dialect) Quote(name string) string {
	if d.bare(name) {
		return name
	}
	return d.quote(name)
}

// QuoteExact writes a name whose letter case is the catalog's own, so that a
// database that folds bare names still finds it.
func (d *Dialect) QuoteExact(name string) string {
	if valueWords[strings.ToLower(name)] || d == PostgreSQL && name != strings.ToLower(name) || d == Oracle && name != strings.ToUpper(name) {
		return d.quote(name)
	}
	return d.Quote(name)
}

// Finds reports whether a database takes a part for a name that it spells in some letter case.
// Only PostgreSQL and Oracle are known to be strict: the others go by their settings.
func (d *Dialect) Finds(part Part, name string) bool {
	bare := part.SQL == part.Name
	switch {
	case d != PostgreSQL && d != Oracle:
		return strings.EqualFold(part.Name, name)
	case !bare:
		return part.Name == name
	case d == PostgreSQL:
		return strings.ToLower(part.Name) == name || part.Name == name && !strings.ContainsAny(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	default:
		return strings.ToUpper(part.Name) == name
	}
}

// Folded gives a name as the database keeps it, where that folds the letter case of a bare one.
func (d *Dialect) Folded(part Part) string {
	switch bare := part.SQL == part.Name; {
	case bare && d == PostgreSQL:
		return strings.ToLower(part.Name)
	case bare && d == Oracle:
		return strings.ToUpper(part.Name)
	default:
		return part.Name
	}
}

func (d *Dialect) quote(name string) string {
	closer := string(closerOf(d.nameQuotes[0]))
	return d.nameQuotes[:1] + strings.ReplaceAll(name, closer, closer+closer) + closer
}

func (d *Dialect) bare(name string) bool {
	for i, r := range name {
		starts := unicode.IsLetter(r) || r == '_' && d != Oracle
		if !starts && (i == 0 || r != '_' && !unicode.IsDigit(r) && !strings.ContainsRune(d.nameSymbols, r)) {
			return false
		}
	}
	return name != "" && !d.reserved[strings.ToLower(name)]
}

// Part is one step of a dotted name.
type Part struct {
	// Name is without its quotes.
	Name   string
	Quoted bool
	// SQL is how to write it.
	SQL string
}

// Path is a dotted name such as dbo.Orders.
type Path struct {
	Parts []Part
	// Rest is SQL that follows the name and passes as it is: a call's
	// arguments, a hint, or an alias after a quoted name.
	Rest string
}

// SQL writes the path, quoting the parts that need it.
func (p Path) SQL() string {
	parts := make([]string, len(p.Parts))
	for i, part := range p.Parts {
		parts[i] = part.SQL
	}
	return strings.Join(parts, ".") + p.Rest
}

// Name writes the path without its quotes.
func (p Path) Name() string {
	names := make([]string, len(p.Parts))
	for i, part := range p.Parts {
		names[i] = part.Name
	}
	return strings.Join(names, ".")
}

// Last is the part that names the table or column itself.
func (p Path) Last() Part { return p.Parts[len(p.Parts)-1] }

// ReadPath reads a name as people type it: with or without quotes, spaces
// and all. fix is set if it cannot be one.
func (d *Dialect) ReadPath(text string) (path Path, fix string) {
	rest := strings.TrimSpace(text)
	for {
		var part Part
		if part, rest, fix = d.readPart(strings.TrimSpace(rest)); fix != "" {
			return path, fix
		}
		path.Parts = append(path.Parts, part)
		after, more := strings.CutPrefix(strings.TrimSpace(rest), ".")
		// SQL Server writes db..table for the default schema.
		if part.Name == "" && (d != SQLServer || !more || len(path.Parts) == 1) {
			return path, "has an empty name beside a dot. Write it as schema.table."
		}
		if !more {
			path.Rest = rest
			return path, ""
		}
		rest = after
	}
}

func (d *Dialect) readPart(text string) (part Part, rest, fix string) {
	if text != "" && strings.IndexByte("\"[`", text[0]) >= 0 {
		if strings.IndexByte(d.nameQuotes, text[0]) < 0 {
			return part, "", d.wrongQuotes()
		}
		end := quoted(text, 0, false)
		if end < 0 {
			return part, "", unclosed(QuotedName)
		}
		closer := text[end-1 : end]
		return Part{strings.ReplaceAll(text[1:end-1], closer+closer, closer), true, text[:end]}, text[end:], ""
	}
	name := strings.TrimSpace(text[:d.bareEnd(text)])
	rest = text[len(name):]
	if name == "" || strings.HasPrefix(strings.TrimSpace(rest), "(") {
		return Part{Name: name, SQL: name}, rest, ""
	}
	return Part{Name: name, SQL: d.Quote(name)}, rest, ""
}

// bareEnd finds where an unquoted part ends: at a dot, a call, a table hint or
// a database link. In "Sales Total (EUR)" the parenthesis belongs to the name.
func (d *Dialect) bareEnd(text string) int {
	end := strings.IndexByte(text+".", '.')
	if link := strings.IndexByte(text[:end], '@'); link > 0 && d == Oracle {
		return link
	}
	open := strings.IndexByte(text[:end], '(')
	if open < 0 {
		return end
	}
	switch words := strings.Fields(text[:open]); {
	case len(words) <= 1:
		return open
	case strings.EqualFold(words[len(words)-1], "with"):
		return strings.LastIndex(text[:open], words[len(words)-1])
	default:
		return end
	}
}

func (d *Dialect) wrongQuotes() string {
	return "quotes a name in a way that " + d.Title + " does not read. Write it like " + d.quote("Order Details") + ", or leave the quotes out."
}

// FindName gives the index of the item with a name, or else of the first that has it in another letter case, or else -1.
func FindName[T any](items []T, nameOf func(T) string, name string) int {
	if i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(nameOf(item), name) })
}

// FindAmong is FindName for a list of names.
func FindAmong(names []string, name string) int {
	return FindName(names, func(own string) string { return own }, name)
}
