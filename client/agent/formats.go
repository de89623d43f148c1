package agent

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Format begins a file with some columns.
type Format func(out io.Writer, columns []Column) (Encoder, error)

// Encoder writes the rows of one file.
type Encoder interface {
	// Write takes the text of each column, or nil for null. It must not keep values.
	Write(values [][]byte) error
	// Close writes what is left, and leaves out open.
	Close() error
}

func (j *Job) format() (Format, error) {
	switch name := j.Instruction.OutputFormat; {
	case j.agent.Formats[name] != nil:
		return j.agent.Formats[name], nil
	case name == "json":
		return newJSONLines, nil
	case name == "csv":
		return newCSV, nil
	default:
		return nil, Unsupported("writing rows in the format " + name)
	}
}

// jsonLines writes an object on each line.
type jsonLines struct {
	out     io.Writer
	columns []Column
	// keys has each column's name with its quotes and its colon.
	keys [][]byte
	line []byte
}

func newJSONLines(out io.Writer, columns []Column) (Encoder, error) {
	e := &jsonLines{out: out, columns: columns}
	for _, column := range columns {
		e.keys = append(e.keys, append(appendJSON(nil, Text, []byte(column.Name)), ':'))
	}
	return e, nil
}

func (e *jsonLines) Write(values [][]byte) error {
	e.line = append(e.line[:0], '{')
	for i, column := range e.columns {
		if i > 0 {
			e.line = append(e.line, ',')
		}
		e.line = appendJSON(append(e.line, e.keys[i]...), column.Type, values[i])
	}
	e.line = append(e.line, '}', '\n')
	_, err := e.out.Write(e.line)
	return err
}

func (*jsonLines) Close() error { return nil }

func appendJSON(line []byte, of Type, value []byte) []byte {
	switch {
	case value == nil:
		return append(line, "null"...)
	case of == Boolean:
		return strconv.AppendBool(line, IsTrue(value))
	case of == JSON:
		// On one line, whatever its source has made of it.
		if compact := append(jsontext.Value{}, value...); compact.Compact() == nil {
			return append(line, compact...)
		}
	case of == Integer || of == Decimal || of == Float:
		if json.Valid(value) { // NaN is not
			return append(line, value...)
		}
	}
	line, _ = jsontext.AppendQuote(line, value) // bytes that are not UTF-8 become U+FFFD
	return line
}

// csvTable writes a header and then the rows. Null is an empty field.
type csvTable struct {
	table *csv.Writer
	cells []string
}

func newCSV(out io.Writer, columns []Column) (Encoder, error) {
	e := csvTable{table: csv.NewWriter(out), cells: make([]string, len(columns))}
	for i, column := range columns {
		e.cells[i] = column.Name
	}
	return e, e.table.Write(e.cells)
}

func (e csvTable) Write(values [][]byte) error {
	for i, value := range values {
		e.cells[i] = string(value)
	}
	return e.table.Write(e.cells)
}

func (e csvTable) Close() error {
	e.table.Flush()
	return e.table.Error()
}
