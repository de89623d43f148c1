package field

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"example.com/ame/internal/syntax/document"
)

// maxTypoBytes keeps the edit distance, which is quadratic, off long input.
const maxTypoBytes = 64

// mostListed is how many names a message lists. Of more it gives the nearestFew.
const (
	mostListed = 8
	nearestFew = 4
)

// Suggest says which of the known names a mistyped one probably means, or else lists some.
func Suggest(typed string, known []string) string {
	if question := DidYouMean(typed, known); question != "" {
		return strings.TrimSpace(question)
	}
	if len(known) == 0 {
		return "Remove it."
	}
	if len(known) <= mostListed {
		return "Use one of: " + strings.Join(known, ", ") + "."
	}
	return "The nearest are " + strings.Join(byLikeness(typed, known)[:nearestFew], ", ") + "."
}

// byLikeness orders names by the runs of three letters that they share with a typed one, so that table
// finds inclTables, and then by their edit distance.
func byLikeness(typed string, known []string) []string {
	typed = fold(typed)
	typed = typed[:min(len(typed), maxTypoBytes)]
	unlikeness := make(map[string]int, len(known))
	for _, name := range known {
		folded := fold(name)
		unlikeness[name] = levenshtein.ComputeDistance(typed, folded[:min(len(folded), maxTypoBytes)])
		for i := 0; i+3 <= len(typed); i++ {
			if strings.Contains(folded, typed[i:i+3]) {
				unlikeness[name] -= maxTypoBytes
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(known), func(a, b string) int { return unlikeness[a] - unlikeness[b] })
}

// MeantBy gives the field that has a key among its Mistaken, or "".
func (l List) MeantBy(key string) string {
	for _, f := range l {
		if slices.ContainsFunc(f.Mistaken, func(name string) bool { return document.SameKey(key, name) }) {
			return f.Name
		}
	}
	return ""
}

// suggest gives the fix for a key that is none of the list's.
func (l List) suggest(key string) string {
	if meant := l.MeantBy(key); meant != "" {
		return "Did you mean " + meant + "?"
	}
	for _, f := range l {
		if f.Kind == Object && f.Fields.Find(key) >= 0 {
			return "Did you mean to put it in " + f.Name + "?"
		}
	}
	return Suggest(key, l.Names())
}

// describe names the fields of a small object, in a sentence to follow another.
func (l List) describe() string {
	const mostNamed = 6
	if len(l) == 0 || len(l) > mostNamed {
		return ""
	}
	return " Its fields are " + strings.Join(l.Names(), ", ") + "."
}

// SuggestChoice lists all choices, after a question about the nearest.
func SuggestChoice(typed string, choices []string) string {
	return DidYouMean(typed, choices) + "Use one of: " + strings.Join(choices, ", ") + "."
}

// DidYouMean asks about the nearest name, ready for another sentence to follow, or gives "".
func DidYouMean(typed string, known []string) string {
	if nearest := Nearest(typed, known); nearest != "" {
		return "Did you mean " + nearest + "? "
	}
	return ""
}

// Nearest gives the known name closest to a typed one, or "" if none is close.
func Nearest(typed string, known []string) string {
	typed = fold(typed)
	if len(typed) > maxTypoBytes {
		return ""
	}
	nearest, least := "", len(typed)/2+1
	for _, name := range known {
		if distance := levenshtein.ComputeDistance(typed, fold(name)); distance < least {
			nearest, least = name, distance
		}
	}
	return nearest
}
