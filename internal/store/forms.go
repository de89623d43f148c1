package store

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/model"
)

// The instructions of an export's runs differ only in their times, their watermark
// and their envelopes. So each is stored as a form that they share, and its own blanks:
//
//	form:   {"suffix":"¦0¦","outputFileName":"Orders_¦0¦.csv","sql":"SELECT * FROM orders WHERE id > ¦1¦"}
//	blanks: 20260812¦41
//
// Any cut gives the same text back. A poor one only costs space. The events of deliveries are stored in the same way.

// mark is the ¦ above. JSON cannot hold it unescaped.
const mark = "\x01"

const (
	// shortestValue keeps a value such as "a" from being cut out of every word.
	shortestValue = 8
	// numberJoiners may stand between the digits of one time or number.
	numberJoiners = "-+/:._ T"
	quotedPrefix  = `"` + model.EnvelopePrefix
)

// cutForm cuts out of JSON the given values, each envelope, and each number that definition lacks.
func cutForm(text, definition string, values ...string) (form, blanks string) {
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < shortestValue })
	fixedNumbers := numbersIn(definition)
	var kept strings.Builder
	var cut []string
	places := map[string]int{}
	for text != "" {
		piece, varies := nextPiece(text, values, fixedNumbers)
		text = text[len(piece):]
		if !varies {
			kept.WriteString(piece)
			continue
		}
		if _, seen := places[piece]; !seen {
			places[piece] = len(cut)
			cut = append(cut, piece)
		}
		kept.WriteString(mark + strconv.Itoa(places[piece]) + mark)
	}
	return kept.String(), strings.Join(cut, mark)
}

// nextPiece gives the start of a text that is to be cut out or kept as one.
func nextPiece(text string, values []string, fixedNumbers map[string]bool) (piece string, varies bool) {
	for _, value := range values {
		if strings.HasPrefix(text, value) {
			return value, true
		}
	}
	if rest, sealed := strings.CutPrefix(text, quotedPrefix); sealed {
		content, _, _ := strings.Cut(rest, `"`)
		return text[:len(quotedPrefix)+len(content)], true
	}
	number := leadingNumber(text)
	if number == "" {
		return text[:1], false
	}
	// An alias that ends in a digit would otherwise be joined to the suffix.
	for _, value := range values {
		if i := strings.Index(text[:min(len(text), len(number)+len(value))], value); i > 0 {
			number = leadingNumber(text[:i])
		}
	}
	return number, !fixedNumbers[number]
}

// leadingNumber gives the number or time that a text starts with, such as 2026-08-12 14:30, or "".
func leadingNumber(text string) string {
	end := 0
	for i := range len(text) {
		switch {
		case '0' <= text[i] && text[i] <= '9':
			end = i + 1
		case i == 0 || i > end || strings.IndexByte(numberJoiners, text[i]) < 0:
			return text[:end]
		}
	}
	return text[:end]
}

func numbersIn(text string) map[string]bool {
	numbers := map[string]bool{}
	for text != "" {
		number := leadingNumber(text)
		if number != "" {
			numbers[number] = true
		}
		text = text[max(1, len(number)):]
	}
	return numbers
}

// fillForm undoes cutForm.
func fillForm(form, blanks string) string {
	values := strings.Split(blanks, mark)
	pieces := strings.Split(form, mark)
	for i := 1; i < len(pieces); i += 2 {
		if place, err := strconv.Atoi(pieces[i]); err == nil && place >= 0 && place < len(values) {
			pieces[i] = values[place]
		}
	}
	return strings.Join(pieces, "")
}

// digestOf gives a key for some texts that fits a uuid column.
func digestOf(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "/")))
	return hex.EncodeToString(sum[:16])
}

// formPrecision is how far last_used may lag, so that most runs do not write it.
const formPrecision = time.Hour

// formRow has its system in its digest, so that the system's lock covers it.
type formRow struct {
	digest, form string
	used         time.Time
}

// formsTable is a table of forms.
type formsTable struct {
	table[formRow]
	upsert string
}

var (
	instructionForms = newFormsTable("instruction_forms")
	eventForms       = newFormsTable("event_forms")
)

func newFormsTable(name string) formsTable {
	forms := newTable(name, 1,
		identifier("digest", func(r *formRow) string { return r.digest }),
		instant("last_used", func(r *formRow) time.Time { return r.used }),
		text("form", func(r *formRow) string { return r.form }),
	)
	upsert := forms.insert + ` ON CONFLICT (digest) DO UPDATE SET last_used = EXCLUDED.last_used
		WHERE ` + name + `.last_used < EXCLUDED.last_used - interval '` + formPrecision.String() + `'`
	return formsTable{forms, upsert}
}

func (t formsTable) flush(batch *pgx.Batch, forms map[string]formRow) {
	t.queue(batch, t.upsert, slices.Collect(maps.Values(forms)))
}
