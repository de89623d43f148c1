package agent

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/watermark"
)

// parts writes a run's rows to one file or, with a checkpoint after each, to several.
type parts struct {
	job     *Job
	format  Format
	columns []Column
	highest highest
	// number is that of the present file, from 1.
	number  int
	file    *output
	encoder Encoder
	rows    int64
	opened  time.Time
}

func (j *Job) startParts(format Format, columns []Column) error {
	p := &parts{job: j, format: format, columns: columns, highest: highestOf(j.ClaimedRun)}
	if err := p.open(); err != nil {
		return err
	}
	j.parts = p
	return nil
}

// open begins the next file. The first has the instruction's name, and the others that with their number.
func (p *parts) open() error {
	p.number++
	name := p.job.Instruction.OutputFileName
	if extension := path.Ext(name); p.number > 1 {
		name = fmt.Sprintf("%s_part%d%s", strings.TrimSuffix(name, extension), p.number, extension)
	}
	file, err := createOutput(p.job.ctx, p.job.agent.Landing, name)
	if err != nil {
		return err
	}
	p.file = file
	p.rows = 0
	p.opened = time.Now()
	if p.encoder, err = p.format(file, p.columns); err != nil {
		file.Discard()
	}
	return err
}

// write adds a row. filter is its filter value, or nil.
func (p *parts) write(filter []byte, values [][]byte) error {
	if p.isCheckpointDue(filter) {
		if err := p.checkpoint(); err != nil {
			return err
		}
	}
	p.highest.note(filter)
	p.rows++
	return p.encoder.Write(values)
}

// isCheckpointDue waits for a row with another value, so that no value's rows are split.
func (p *parts) isCheckpointDue(next []byte) bool {
	if !p.job.Instruction.Checkpoints || !p.highest.isLast || next == nil || len(p.highest.value) == 0 {
		return false
	}
	isFull := p.rows >= int64(cmp.Or(p.job.agent.CheckpointRows, defaultCheckpointRows)) || time.Since(p.opened) >= checkpointInterval
	return isFull && !bytes.Equal(next, p.highest.value)
}

func (p *parts) checkpoint() error {
	landed, err := p.land()
	if err != nil {
		return err
	}
	checkpoint := api.Checkpoint{LastFilterValue: string(p.highest.value), Outputs: []api.Output{landed}}
	if err := p.job.worker.Checkpoint(p.job.ctx, p.job.ClaimedRun, checkpoint); err != nil {
		return err
	}
	return p.open()
}

func (p *parts) land() (api.Output, error) {
	if err := p.encoder.Close(); err != nil {
		return api.Output{}, err
	}
	return p.file.land(new(p.rows))
}

// highest finds the filter value to report.
type highest struct {
	kind watermark.Type
	// isLast is set where the values come in their order, so that the last is the highest.
	isLast bool
	value  []byte
}

func highestOf(run api.ClaimedRun) highest {
	named := run.Definition.FilterType
	if run.Definition.State != nil {
		named = cmp.Or(named, run.Definition.State.FilterType)
	}
	if run.Instruction.SQL != "" {
		return highest{kind: watermark.TypeOf(named), isLast: run.Instruction.Checkpoints}
	}
	// An API may give its newest record first, so only a cursor that has no order goes by its place.
	kind := cmp.Or(watermark.Type(named), watermark.Opaque)
	return highest{kind: kind, isLast: kind == watermark.Opaque}
}

func (h *highest) note(value []byte) {
	if value != nil && (h.isLast || len(h.value) == 0 || h.isBelow(string(value))) {
		h.value = append(h.value[:0], value...)
	}
}

// isBelow may be wrong for text that the source orders otherwise. A lower value only has rows read again.
func (h *highest) isBelow(value string) bool {
	if h.kind == watermark.Opaque {
		return string(h.value) < value
	}
	next, nextFix := h.kind.Tidy(value)
	present, presentFix := h.kind.Tidy(string(h.value))
	return nextFix == "" && (presentFix != "" || h.kind.Compare(next, present, time.UTC) > 0)
}
