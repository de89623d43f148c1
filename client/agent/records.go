package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/mask"
)

// object is a record of JSON, with its numbers as json.Number.
type object = map[string]any

type recordWriter struct {
	masks []fieldMask
}

type fieldMask struct {
	api.Mask
	apply mask.Func
}

// Record writes one JSON object of an API, a file or a queue. It fails if that lacks a masked field.
func (j *Job) Record(content []byte) error {
	if j.records == nil {
		if err := j.startRecords(); err != nil {
			return err
		}
	}
	var record object
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	if err := decoder.Decode(&record); err != nil || record == nil {
		return client.Permanent(errors.New("a record is no JSON object"))
	}
	var filter []byte
	visitFields(record, j.Instruction.FilterOutput, func(holder object, key string) {
		if holder[key] != nil {
			filter = fmt.Append([]byte{}, holder[key])
		}
	})
	for _, m := range j.records.masks {
		if err := m.hideIn(record); err != nil {
			return client.Permanent(err)
		}
	}
	maps.DeleteFunc(record, func(key string, _ any) bool { return !j.keeps(key) })
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return j.parts.write(filter, [][]byte{line})
}

func (j *Job) startRecords() error {
	if err := j.checkConvertible(); err != nil {
		return err
	}
	if j.Instruction.OutputFormat != "json" {
		return Unsupported("writing records in the format " + j.Instruction.OutputFormat)
	}
	records := new(recordWriter)
	for _, m := range j.Instruction.Masks {
		apply, err := mask.NewWithKey(m, j.Connection.MaskKey)
		if err != nil {
			return client.Permanent(err)
		}
		records.masks = append(records.masks, fieldMask{m, apply})
	}
	if err := j.startParts(func(out io.Writer, _ []Column) (Encoder, error) { return wholeLines{out}, nil }, nil); err != nil {
		return err
	}
	j.records = records
	return nil
}

// wholeLines writes the one value of each row as a line.
type wholeLines struct{ out io.Writer }

func (e wholeLines) Write(values [][]byte) error {
	_, err := e.out.Write(append(values[0], '\n'))
	return err
}

func (wholeLines) Close() error { return nil }

func (m fieldMask) hideIn(record object) (err error) {
	isThere := visitFields(record, m.Column, func(holder object, key string) {
		if holder[key] == nil || err != nil {
			return
		}
		var masked string
		masked, err = m.apply(fieldText(holder[key]))
		holder[key] = masked
		if m.Algorithm == mask.Round {
			holder[key] = json.Number(masked)
		}
	})
	if !isThere && !m.IsOptional() {
		return fmt.Errorf("the masked field %s is not in a record", m.Column)
	}
	return err
}

// fieldText gives the text that a mask takes. That of an object or a list is its JSON.
func fieldText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return mask.Number(value.String())
	default:
		encoded, _ := json.Marshal(value) // it has come from JSON
		return string(encoded)
	}
}

// visitFields visits each field that a path may mean: in any letter case, and in each item of a list on the way.
// It reports whether the path is there, as it is below a null or an empty list.
func visitFields(value any, path string, visit func(holder object, key string)) (isThere bool) {
	switch value := value.(type) {
	case nil:
		return true
	case []any:
		isThere = true
		for _, item := range value {
			isThere = visitFields(item, path, visit) && isThere
		}
	case object:
		for key, inner := range value {
			if strings.EqualFold(key, path) {
				visit(value, key)
				isThere = true
			} else if len(path) > len(key) && path[len(key)] == '.' && strings.EqualFold(key, path[:len(key)]) {
				isThere = visitFields(inner, path[len(key)+1:], visit) || isThere
			}
		}
	}
	return isThere
}
