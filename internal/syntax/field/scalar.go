package field

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

func (r reader) scalar(f *Field, typed *document.Node, pointer string) *document.Node {
	if typed.Get("fromEnv") != nil || typed.Get("fromFile") != nil {
		r.report.Fail(pointer, api.CodeType, "Only the command line resolves a reference. Send the value itself, or use ame apply.")
		return nil
	}
	if typed.Kind >= document.Array {
		r.report.Fail(pointer, api.CodeType, "%s takes a single value here, not a list or an object.", f.Name)
		return nil
	}
	text := typed.Text
	if f.Kind != Verbatim && f.Kind != Message && !model.HoldsEnvelope(text) {
		if text = strings.TrimSpace(text); text == "" {
			return nil
		}
	}
	text, fix := spell(f, text)
	if fix == "" && f.Tidy != nil {
		text, fix = f.Tidy(text)
	}
	if fix != "" {
		r.report.Fail(pointer, api.CodeInvalid, "%s %s", f.Name, fix)
		return nil
	}
	return &document.Node{Kind: storedKind(f.Kind), Text: text}
}

func storedKind(kind Kind) document.Kind {
	switch kind {
	case Integer, Flag:
		return document.Number
	case Bool:
		return document.Bool
	default:
		return document.String
	}
}

func spell(f *Field, text string) (stored, fix string) {
	switch f.Kind {
	case Keyword:
		if choice, ok := f.Choose(text); ok {
			return choice, ""
		}
		return "", "does not take this value. " + SuggestChoice(text, f.Choices)
	case Integer, IntegerText:
		// Spreadsheets and data frames write 5 as 5.0.
		whole, fraction, _ := strings.Cut(text, ".")
		number, err := strconv.ParseInt(whole, 10, 64)
		if err != nil || fraction != "" && fraction != "0" || number < f.Min || number > f.Max {
			return "", fmt.Sprintf("must be a whole number from %d to %d.", f.Min, f.Max)
		}
		return strconv.FormatInt(number, 10), ""
	case YesNo:
		return spellTruth(text, "yes", "no")
	case Flag:
		return spellTruth(text, "1", "0")
	case Bool, BoolText:
		return spellTruth(text, "true", "false")
	default:
		return text, ""
	}
}

// Choose gives the choice that a typed keyword means.
func (f *Field) Choose(text string) (choice string, ok bool) {
	for _, choice := range f.Choices {
		if document.SameKey(text, choice) {
			return choice, true
		}
	}
	choice, ok = f.Synonyms[fold(text)]
	return choice, ok
}

func spellTruth(text, yes, no string) (stored, fix string) {
	switch fold(text) {
	case "yes", "true", "1", "1.0":
		return yes, ""
	case "no", "false", "0", "0.0":
		return no, ""
	default:
		return "", fmt.Sprintf("must be %s or %s.", yes, no)
	}
}

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
