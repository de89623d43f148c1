package conform

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
)

// landedRow has the text of a row's fields by their names. Null is "".
type landedRow map[string]string

// readDelivery gives the rows of a run.succeeded, as a loader would find them.
func readDelivery(landing string, delivery api.EventData) (rows []landedRow, err error) {
	root, err := os.OpenRoot(landing)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, output := range delivery.Outputs {
		content, err := root.ReadFile(output.Name)
		if err != nil {
			return nil, failf("each output as a file below AME_LANDING", "%s is an output of the run, and cannot be read there: %v", output.Name, errors.Unwrap(err))
		}
		more, err := readRows(delivery.Format, content)
		if err != nil {
			return nil, failf("files in the format "+delivery.Format, "%s cannot be read so: %v", output.Name, err)
		}
		if err := checkFigures(output, content, len(more)); err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	if delivery.Rows != nil && *delivery.Rows != int64(len(rows)) {
		return nil, failf("a count that agrees with what has landed", "it reported %d rows, and its outputs have %d", *delivery.Rows, len(rows))
	}
	return rows, nil
}

func checkFigures(output api.Output, content []byte, rows int) error {
	const expected = "figures that agree with each output"
	digest := sha256.Sum256(content)
	switch {
	case output.Rows != nil && *output.Rows != int64(rows):
		return failf(expected, "it reported %d rows for %s, which has %d", *output.Rows, output.Name, rows)
	case output.Bytes != nil && *output.Bytes != int64(len(content)):
		return failf(expected, "it reported %d bytes for %s, which has %d", *output.Bytes, output.Name, len(content))
	case output.SHA256 != "" && output.SHA256 != hex.EncodeToString(digest[:]):
		return failf(expected, "the sha256 that it reported for %s is not that file's", output.Name)
	default:
		return nil
	}
}

// canonical writes a number in one way, so that 1.50 is 1.5. Other text stays as it is.
func canonical(text string) string {
	const longestNumber = 100
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) > longestNumber || len(exponent) > len("-308") || strings.Trim(text, "0123456789+-.eE") != "" {
		return text
	}
	value, isNumber := new(big.Rat).SetString(text)
	if !isNumber {
		return text
	}
	decimals, _ := value.FloatPrec()
	return value.FloatString(decimals)
}

// compareRows wants each of some rows to have landed with its values, and besides them only those that may.
func compareRows(landed []landedRow, wanted, mayLand []row) error {
	expected := "the rows " + describeIDs(idsOf(wanted))
	if len(wanted) == 0 {
		expected = "no row"
	}
	known, missing := map[string]row{}, map[string]bool{}
	for _, r := range slices.Concat(wanted, mayLand) {
		known[r.id] = r
	}
	for _, r := range wanted {
		missing[r.id] = true
	}
	var strays []string
	for _, fields := range landed {
		if _, hasID := fields["id"]; !hasID {
			return failf(expected+", each as one record with its fields", "a record landed that has no field id, but %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		r, isKnown := known[canonical(fields["id"])]
		if !isKnown {
			strays = append(strays, fields["id"])
			continue
		}
		if err := compareFields(fields, r); err != nil {
			return err
		}
		delete(missing, r.id)
	}
	return describeDifference(expected, slices.DeleteFunc(idsOf(wanted), func(id string) bool { return !missing[id] }), strays)
}

func describeDifference(expected string, missing, strays []string) error {
	switch {
	case len(missing) > 0 && len(strays) > 0:
		return failf(expected, "%s landed, and %s did not", describeIDs(strays), describeIDs(missing))
	case len(missing) > 0:
		return failf(expected, "%s did not land", describeIDs(missing))
	case len(strays) > 0:
		return failf(expected+", and no other", "%s landed too", describeIDs(strays))
	default:
		return nil
	}
}

func compareFields(fields landedRow, want row) error {
	const shown = 80
	differs := func(name, wanted string) error {
		return failf(fmt.Sprintf("%s as the %s of row %s", quoted(wanted), name, want.id), "it landed as %s", quoted(document.Shorten(fields[name], shown)))
	}
	for _, field := range [][2]string{{"name", want.name}, {"amount", want.amount}, {"email", want.email}, {"code", want.code}} {
		name, wanted, got := field[0], field[1], fields[field[0]]
		if got != wanted && (name != "amount" || canonical(got) != canonical(wanted)) {
			return differs(name, wanted)
		}
	}
	if !isTime(fields["changed"], want.changed) {
		return differs("changed", want.changed.UTC().Format(time.RFC3339Nano))
	}
	return nil
}

// isTime reports whether a text is a time to its last decimal, as RFC 3339 or a database writes it.
func isTime(text string, want time.Time) bool {
	return slices.ContainsFunc([]string{time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05Z0700"}, func(layout string) bool {
		got, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
		return err == nil && got.Equal(want)
	})
}

func quoted(text string) string {
	switch text {
	case "":
		return "null"
	case emptyText:
		return `""`
	default:
		return fmt.Sprintf("%q", text)
	}
}

func idsOf(rows []row) []string {
	ids := make([]string, len(rows))
	for i, r := range rows {
		ids[i] = r.id
	}
	return ids
}

func describeIDs(ids []string) string {
	const mostNamed = 8
	if len(ids) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:mostNamed], ", "), len(ids)-mostNamed)
	}
	return strings.Join(ids, ", ")
}

// filesWith gives the names of the files below a directory that hold a text.
func filesWith(directory, text string) (names []string, err error) {
	files := os.DirFS(directory)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			if content, err = fs.ReadFile(files, name); bytes.Contains(content, []byte(text)) {
				names = append(names, name)
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // the agent has just moved it
			return nil
		}
		return err
	})
	return names, err
}

// isHidden reports whether readers pass over a file, as they do one that is unfinished.
func isHidden(name string) bool { return strings.Contains("/"+filepath.ToSlash(name), "/.") }
