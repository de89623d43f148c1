package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/ame/api"
	"example.com/ame/mask"
)

// newMasker hides the masked columns of a row. It makes their types in columns
// those of the masks' results, and fails if one is not there.
func newMasker(masks []api.Mask, key string, columns []pgconn.FieldDescription) (func([][]byte) ([][]byte, error), error) {
	byColumn, original := map[int]mask.Func{}, slices.Clone(columns)
	for _, m := range masks {
		apply, err := mask.NewWithKey(m, key)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(columns, func(c pgconn.FieldDescription) bool { return c.Name == m.Column }) {
			return nil, fmt.Errorf("the masked column %s is not in the result", m.Column)
		}
		for i, column := range columns {
			if column.Name != m.Column {
				continue
			}
			if byColumn[i], columns[i].DataTypeOID = apply, pgtype.TextOID; m.Algorithm == mask.Round {
				columns[i].DataTypeOID = pgtype.NumericOID
			}
		}
	}
	return func(values [][]byte) ([][]byte, error) {
		for i, apply := range byColumn {
			if values[i] == nil {
				continue
			}
			masked, err := apply(maskInput(original[i].DataTypeOID, string(values[i])))
			if err != nil {
				return nil, err
			}
			values[i] = []byte(masked)
		}
		return values, nil
	}, nil
}

// maskInput turns PostgreSQL's text for a value into the one that all agents mask.
func maskInput(dataType uint32, text string) string {
	switch dataType {
	case pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		return mask.Number(text)
	case pgtype.BoolOID:
		return map[string]string{"t": "true", "f": "false"}[text]
	case pgtype.ByteaOID:
		return strings.TrimPrefix(text, `\x`)
	case pgtype.BPCharOID:
		return strings.TrimRight(text, " ")
	case pgtype.TimestampOID:
		return strings.Replace(text, " ", "T", 1)
	case pgtype.TimestamptzOID:
		if at := new(pgtype.Timestamptz); at.Scan(text) == nil && at.InfinityModifier == pgtype.Finite {
			return at.Time.UTC().Format(time.RFC3339Nano)
		}
	}
	return text
}
