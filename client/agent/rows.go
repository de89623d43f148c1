package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/mask"
)

// Type says how a column's text is to be read. Values are text, so that no number passes through a float.
type Type int

// The types.
const (
	Text Type = iota
	// PaddedText has a fixed width.
	PaddedText
	// Integer fits in 64 bits with a sign. Decimal is any other exact number.
	Integer
	Decimal
	Float
	// Boolean is true, t or 1; or false, f or 0.
	Boolean
	// Timestamp is written as 2026-08-12 14:30:45.5, with or without a UTC offset.
	Timestamp
	// Binary is hexadecimal, with or without \x before it.
	Binary
	JSON
)

// Column is one of a result's.
type Column struct {
	Name string
	Type Type
}

// RowWriter takes one row: the text of each column, or nil for null. It keeps nothing of values.
type RowWriter func(values [][]byte) error

// Rows begins a result. It fails if that lacks the filter or a masked column.
func (j *Job) Rows(columns []Column) (RowWriter, error) {
	if j.Kind == api.KindProfile {
		return func(values [][]byte) error { return j.takeFigures(columns, values) }, nil
	}
	if err := j.checkConvertible(); err != nil {
		return nil, err
	}
	filter := findColumn(columns, j.Instruction.FilterOutput)
	if filter < 0 && j.Instruction.FilterOutput != "" && j.Instruction.SQL != "" {
		return nil, client.Permanent(fmt.Errorf("the query does not select %s, so the watermark cannot be found", j.Instruction.FilterOutput))
	}
	landed, sources, err := j.planColumns(columns)
	if err != nil {
		return nil, client.Permanent(err)
	}
	format, err := j.format()
	if err != nil {
		return nil, err
	}
	row := make([][]byte, len(landed))
	write := func(values [][]byte) (err error) {
		for i, source := range sources {
			if row[i], err = source(values); err != nil {
				return client.Permanent(err)
			}
		}
		if filter < 0 {
			return j.parts.write(nil, row)
		}
		return j.parts.write(values[filter], row)
	}
	return write, j.startParts(format, landed)
}

// findColumn gives -1 for none.
func findColumn(columns []Column, name string) int {
	if name == "" {
		return -1
	}
	return sqltext.FindName(columns, func(c Column) string { return c.Name }, name)
}

// cellSource gives a landed column's value in a row.
type cellSource func(values [][]byte) ([]byte, error)

// planColumns gives the columns that land, and where each gets its value.
func (j *Job) planColumns(columns []Column) (landed []Column, sources []cellSource, err error) {
	for _, m := range j.Instruction.Masks {
		if findColumn(columns, m.Column) < 0 && !m.IsOptional() {
			return nil, nil, fmt.Errorf("the masked column %s is not in the result", m.Column)
		}
	}
	for i, column := range columns {
		if !j.keeps(column.Name) {
			continue
		}
		source := func(values [][]byte) ([]byte, error) { return values[i], nil }
		if place := sqltext.FindName(j.Instruction.Masks, func(m api.Mask) string { return m.Column }, column.Name); place >= 0 {
			m := j.Instruction.Masks[place]
			if source, err = masking(m, j.Connection.MaskKey, i, column.Type); err != nil {
				return nil, nil, err
			}
			column.Type = maskedType(m)
		}
		landed = append(landed, column)
		sources = append(sources, source)
	}
	return landed, sources, nil
}

// keeps reports whether a column lands. SQL has made that choice itself.
func (j *Job) keeps(name string) bool {
	isName := func(listed string) bool { return strings.EqualFold(listed, name) }
	included := slices.Contains(j.Definition.InclColumns, "*") || slices.ContainsFunc(j.Definition.InclColumns, isName)
	return j.Instruction.SQL != "" || included && !slices.ContainsFunc(j.Definition.ExclColumns, isName)
}

func maskedType(m api.Mask) Type {
	if m.Algorithm == mask.Round {
		return Decimal
	}
	return Text
}

func masking(m api.Mask, key string, place int, of Type) (cellSource, error) {
	apply, err := mask.NewWithKey(m, key)
	return func(values [][]byte) ([]byte, error) {
		if values[place] == nil {
			return nil, nil
		}
		masked, err := apply(of.maskInput(values[place]))
		return append([]byte{}, masked...), err
	}, err
}

// timestampLayouts are the ways in which databases write an offset.
var timestampLayouts = []string{"2006-01-02T15:04:05Z07", time.RFC3339, "2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05Z07:00:00"}

// maskInput gives the text of a value that all agents mask, so that their hashes join.
func (t Type) maskInput(value []byte) string {
	text := string(value)
	switch t {
	case Integer, Decimal, Float:
		return mask.Number(text)
	case Boolean:
		return fmt.Sprint(IsTrue(value))
	case Binary:
		return strings.ToLower(strings.TrimPrefix(text, `\x`))
	case PaddedText:
		return strings.TrimRight(text, " ")
	case Timestamp:
		text = strings.Replace(text, " ", "T", 1)
		for _, layout := range timestampLayouts {
			if at, err := time.Parse(layout, text); err == nil {
				return at.UTC().Format(time.RFC3339Nano)
			}
		}
		if strings.Contains(text, ".") {
			return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
	}
	return text
}

// IsTrue reads the text of a Boolean.
func IsTrue(value []byte) bool { return len(value) > 0 && bytes.ContainsAny(value[:1], "tT1") }

// takeFigures reads the one row of a profile, whose columns have the names of its figures.
func (j *Job) takeFigures(columns []Column, values [][]byte) error {
	figures := map[string]json.RawMessage{}
	for i, column := range columns {
		of := Decimal
		if strings.EqualFold(column.Name, "lowest") || strings.EqualFold(column.Name, "highest") {
			of = Text
		}
		figures[column.Name] = appendJSON(nil, of, values[i])
	}
	encoded, err := json.Marshal(figures)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, &j.figures)
}
