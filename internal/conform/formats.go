package conform

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func readRows(format string, content []byte) ([]landedRow, error) {
	switch format {
	case "csv", "binary": // the source's files are CSV
		return readCSV(content)
	case "parquet":
		return readParquet(content)
	default:
		return readJSONLines(content)
	}
}

func readJSONLines(content []byte) (rows []landedRow, err error) {
	number := 0
	for line := range bytes.Lines(content) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(line, &fields); err != nil {
			return nil, fmt.Errorf("line %d is not one JSON object", number)
		}
		row := landedRow{}
		for name, value := range fields {
			var text string
			if json.Unmarshal(value, &text) != nil { // null leaves it empty
				text = string(value)
			}
			if string(value) == `""` {
				text = emptyText
			}
			row[name] = text
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func readCSV(content []byte) (rows []landedRow, err error) {
	records, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil || len(records) == 0 {
		return nil, err
	}
	for _, record := range records[1:] {
		row := landedRow{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func readParquet(content []byte) (rows []landedRow, err error) {
	// The library panics on some files that are not whole.
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	reader := parquet.NewReader(file)
	defer reader.Close()
	paths, one := file.Schema().Columns(), make([]parquet.Row, 1)
	for {
		read, err := reader.ReadRows(one)
		if read > 0 {
			row := landedRow{}
			for _, value := range one[0] {
				leaf, _ := file.Schema().Lookup(paths[value.Column()]...)
				row[leaf.Path[0]] = parquetText(value, leaf.Node.Type())
			}
			rows = append(rows, row)
		}
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func parquetText(value parquet.Value, of parquet.Type) string {
	if value.IsNull() {
		return ""
	}
	if logical := of.LogicalType(); logical != nil {
		switch kind := logical.Value.(type) {
		case *format.DecimalType:
			return canonical(unscaled(value).String() + "e-" + strconv.Itoa(int(kind.Scale)))
		case *format.TimestampType:
			return parquetTime(value.Int64(), kind).Format(time.RFC3339Nano)
		}
	}
	if value.Kind() == parquet.Double {
		return strconv.FormatFloat(value.Double(), 'f', -1, 64)
	}
	return value.String()
}

func parquetTime(count int64, kind *format.TimestampType) time.Time {
	switch kind.Unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(count)
	case *format.MicroSeconds:
		return time.UnixMicro(count)
	default:
		return time.Unix(0, count)
	}
}

// unscaled gives the digits of a decimal, which are an integer or bytes in two's complement.
func unscaled(value parquet.Value) *big.Int {
	switch value.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(value.Int32()))
	case parquet.Int64:
		return big.NewInt(value.Int64())
	default:
		content := value.ByteArray()
		digits := new(big.Int).SetBytes(content)
		if len(content) > 0 && content[0] >= 0x80 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(content))))
		}
		return digits
	}
}
