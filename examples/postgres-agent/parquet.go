package main

import (
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"example.com/ame/client/agent"
)

// parquetFile writes integers, floats and booleans as such. All else is text, which keeps every digit of a decimal or a time.
type parquetFile struct {
	*parquet.Writer
	columns []agent.Column
	// places gives each column's index in the file, which has them in the order of their names.
	places []int
	row    parquet.Row
}

const rowsInGroup = 100_000

func newParquet(out io.Writer, columns []agent.Column) (agent.Encoder, error) {
	nodes := map[agent.Type]parquet.Node{
		agent.Integer: parquet.Int(64),
		agent.Float:   parquet.Leaf(parquet.DoubleType),
		agent.Boolean: parquet.Leaf(parquet.BooleanType),
	}
	group := parquet.Group{}
	for _, column := range columns {
		node, isTyped := nodes[column.Type]
		if !isTyped {
			node = parquet.String()
		}
		group[column.Name] = parquet.Optional(node)
	}
	if len(group) < len(columns) {
		return nil, agent.Unsupported("two columns of one name in Parquet")
	}
	schema := parquet.NewSchema("row", group)
	file := &parquetFile{columns: columns, row: make(parquet.Row, len(columns))}
	for _, column := range columns {
		leaf, _ := schema.Lookup(column.Name)
		file.places = append(file.places, leaf.ColumnIndex)
	}
	file.Writer = parquet.NewWriter(out, schema, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(rowsInGroup))
	return file, nil
}

func (f *parquetFile) Write(values [][]byte) error {
	for i, text := range values {
		place := f.places[i]
		if text == nil {
			f.row[place] = parquet.NullValue().Level(0, 0, place)
			continue
		}
		value, err := parquetValue(f.columns[i].Type, text)
		if err != nil {
			return err
		}
		f.row[place] = value.Level(0, 1, place)
	}
	_, err := f.WriteRows([]parquet.Row{f.row})
	return err
}

func parquetValue(of agent.Type, text []byte) (parquet.Value, error) {
	switch of {
	case agent.Integer:
		number, err := strconv.ParseInt(string(text), 10, 64)
		return parquet.Int64Value(number), err
	case agent.Float:
		number, err := strconv.ParseFloat(string(text), 64)
		return parquet.DoubleValue(number), err
	case agent.Boolean:
		return parquet.BooleanValue(agent.IsTrue(text)), nil
	default:
		return parquet.ByteArrayValue(text), nil
	}
}
