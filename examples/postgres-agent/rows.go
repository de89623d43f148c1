package main

import (
	"encoding/csv"
	"encoding/json"
	"io"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// newRowWriter writes rows of PostgreSQL's own text, so that no number passes
// through a float. out is buffered, and reports a failed write when flushed.
func newRowWriter(out io.Writer, format string, columns []pgconn.FieldDescription) func(values [][]byte) {
	if format == "csv" {
		return csvWriter(out, columns)
	}
	return func(values [][]byte) {
		line := []byte{'{'}
		for i, column := range columns {
			if i > 0 {
				line = append(line, ',')
			}
			line = append(append(append(line, jsonString(column.Name)...), ':'), jsonValue(column.DataTypeOID, values[i])...)
		}
		_, _ = out.Write(append(line, '}', '\n'))
	}
}

func csvWriter(out io.Writer, columns []pgconn.FieldDescription) func(values [][]byte) {
	table, cells := csv.NewWriter(out), make([]string, len(columns))
	for i, column := range columns {
		cells[i] = column.Name
	}
	_ = table.WriteAll([][]string{cells})
	return func(values [][]byte) {
		for i, value := range values {
			cells[i] = string(value)
		}
		_ = table.WriteAll([][]string{cells})
	}
}

func jsonValue(dataType uint32, text []byte) []byte {
	switch dataType {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID, pgtype.JSONBOID:
		if json.Valid(text) { // NaN is not
			return text
		}
	case pgtype.BoolOID:
		if text != nil {
			return map[string][]byte{"t": []byte("true"), "f": []byte("false")}[string(text)]
		}
	}
	if text == nil {
		return []byte("null")
	}
	return jsonString(string(text))
}

func jsonString(text string) []byte {
	encoded, _ := json.Marshal(text) // a string always encodes
	return encoded
}
