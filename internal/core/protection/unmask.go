package protection

import (
	"slices"
	"strings"
)

// Unmask is the columns that an editor has named in one request. The zero value names none.
type Unmask struct {
	// names are as they were typed, and keys without quotes and in lower case.
	names []string
	keys  map[string]bool
	// whole is all keys with a comma around each, to find a name that has commas itself.
	whole string
	// patterns have the text before and after a *.
	patterns [][2]string
}

var withoutQuotes = strings.NewReplacer(`"`, "", "`", "", "[", "", "]", "")

func unmaskKey(name string) string {
	return strings.ToLower(withoutQuotes.Replace(strings.TrimSpace(name)))
}

// ReadUnmask reads full names, with commas between. One * may stand for a part of the table's name, as in crm.*.email.
func ReadUnmask(list string) Unmask {
	var u Unmask
	if list == "" {
		return u
	}
	for name := range strings.SplitSeq(list, ",") {
		key := unmaskKey(name)
		if key == "" {
			continue
		}
		if u.keys == nil {
			u.keys = map[string]bool{}
		}
		u.names = append(u.names, strings.TrimSpace(name))
		u.keys[key] = true
		// The column itself must be named.
		if before, after, wild := strings.Cut(key, "*"); wild && strings.Contains(after, ".") {
			u.patterns = append(u.patterns, [2]string{before, after})
		}
	}
	u.whole = "," + unmaskKey(list) + ","
	return u
}

// IsEmpty reports whether no column is named.
func (u Unmask) IsEmpty() bool { return len(u.names) == 0 }

// Names reports whether a column is named, or for a suspect the only one that it may be.
func (u Unmask) Names(column Column) bool {
	return !u.IsEmpty() && (u.has(column.FullName()) || column.IsSuspect() && !column.Several && u.has(column.MayBe))
}

func (u Unmask) has(fullName string) bool {
	key := unmaskKey(fullName)
	fits := func(pattern [2]string) bool {
		rest, found := strings.CutPrefix(key, pattern[0])
		return found && strings.HasSuffix(rest, pattern[1])
	}
	return u.keys[key] || slices.ContainsFunc(u.patterns, fits) || strings.Contains(key, ",") && strings.Contains(u.whole, ","+key+",")
}

// Unknown gives the names that stand for none of some columns.
func (u Unmask) Unknown(columns []Column) (names []string) {
	found := map[string]bool{}
	for _, column := range columns {
		for part := range strings.SplitSeq(column.FullName()+","+column.MayBe, ",") {
			found[unmaskKey(part)] = true
		}
	}
	for _, name := range u.names {
		isFittingPattern := strings.Contains(name, "*") && slices.ContainsFunc(columns, ReadUnmask(name).Names)
		if !found[unmaskKey(name)] && !isFittingPattern {
			names = append(names, name)
		}
	}
	return names
}
