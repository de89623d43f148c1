package instruction

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/watermark"
)

// Mode is how the export syncs after its first run.
func (e *Export) Mode() api.SyncMode {
	switch mode := cmp.Or(e.Resolution.SyncMode, e.SyncMode); {
	case mode.FollowsChanges():
		return mode
	case e.FilterColumn != "":
		return api.SyncIncremental
	default:
		return api.SyncFull
	}
}

// KeepsWatermark reports whether the export has a filter value or a change pointer.
func (e *Export) KeepsWatermark() bool { return e.Mode() != api.SyncFull }

// Overlaps reports whether the definition asks for runs to start before the watermark.
func (e *Export) Overlaps() bool {
	return e.Mode() == api.SyncIncremental && e.FilterOverlap != "" && !watermark.IsOff(e.FilterOverlap)
}

// Needs is what an agent must support to get this export right.
func (e *Export) Needs() (needs model.Features) {
	switch mode := e.Mode(); {
	case e.HasCursor():
		needs = model.Cursor
	case mode == api.SyncIncremental:
		needs = model.FeaturesNamed(string(e.WatermarkType()))
	case mode.FollowsChanges():
		needs = model.FeaturesNamed(string(mode))
	}
	if e.Overlaps() {
		needs |= model.Overlap
	}
	if e.Operator.Type == api.TypeFile && e.FilePattern != "" {
		needs |= model.Glob
	}
	if e.Operator.Type == api.TypeAPI && (e.Paging != nil || e.RecordsPath != "") {
		needs |= model.Paging
	}
	if e.WrittenFormat() == operator.Parquet {
		needs |= model.Parquet
	}
	if len(e.Masks) > 0 {
		needs |= model.Masks
	}
	if e.HasKeyedMasks() {
		needs |= model.KeyedMasks
	}
	for _, value := range e.FilterCondition {
		if api.IsReference(value) {
			needs |= model.References
		}
	}
	return needs
}

// HasKeyedMasks reports whether what lands depends on the connection's maskKey.
func (e *Export) HasKeyedMasks() bool { return slices.ContainsFunc(e.Masks, api.Mask.IsKeyed) }

// Outputs gives the names of the query's columns, as the database will spell them.
func (e *Export) Outputs() []string {
	names := make([]string, len(e.InclColumns))
	for i, text := range e.InclColumns {
		column, _ := e.Operator.Dialect.ReadColumn(text)
		names[i] = e.outputOf(column)
	}
	return names
}

// outputOf gives the name of an item of the select list, as the database will spell it.
func (e *Export) outputOf(column sqltext.Column) string {
	switch {
	case strings.HasSuffix(strings.TrimSpace(column.SQL), `"`):
		return column.Output
	case e.Operator.Dialect == sqltext.PostgreSQL:
		return strings.ToLower(column.Output)
	case e.Operator.Dialect == sqltext.Oracle:
		return strings.ToUpper(column.Output)
	default:
		return column.Output
	}
}

// key gives the columns that identify a row, if they are known.
func (e *Export) key() []string {
	if len(e.PrimaryKey) > 0 {
		return e.PrimaryKey
	}
	return e.Resolution.PrimaryKey
}

// addSync gives the instruction a mask for each column that one could mean, and its sync mode.
func (e *Export) addSync(out *api.Instruction, mark string) {
	if len(e.Masks) > 0 {
		for _, name := range e.Outputs() {
			if m, masked := e.MaskOf(name); masked {
				m.Column = name
				m.IfPresent = nil // the query selects it
				out.Masks = append(out.Masks, m)
			}
		}
	}
	if len(e.PrimaryKey) > 0 || e.Resolution.SyncMode != "" {
		out.PrimaryKey = e.key()
	}
	if len(out.PrimaryKey) == 0 {
		out.NoKeyStrategy = e.NoKeyStrategy
	}
	if e.SyncMode == "" {
		return
	}
	if out.SyncMode = e.Mode(); mark == "" {
		out.SyncMode = api.SyncFull
	} else if out.SyncMode.FollowsChanges() {
		out.ChangePointer = mark
	}
}
