package instruction

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/sqltext"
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

// Overlaps reports whether a run starts before the watermark, and so may end before it.
func (e *Export) Overlaps() bool { return e.Mode() == api.SyncIncremental && e.FilterOverlap != "" }

// Needs is what an agent must support to get this export right.
func (e *Export) Needs() (needs model.Features) {
	if mode := e.Mode(); mode == api.SyncIncremental {
		needs = model.FeaturesNamed(e.FilterType)
	} else if mode.FollowsChanges() {
		needs = model.FeaturesNamed(string(mode))
	}
	if e.Overlaps() {
		needs |= model.Overlap
	}
	if len(e.Masks) > 0 {
		needs |= model.Masks
	}
	return needs
}

// Outputs gives the names of the query's columns, as the database will spell them.
func (e *Export) Outputs() []string {
	names := make([]string, len(e.InclColumns))
	for i, text := range e.InclColumns {
		column, _ := e.Operator.Dialect.ReadColumn(text)
		switch names[i] = column.Output; {
		case strings.HasSuffix(strings.TrimSpace(column.SQL), `"`):
		case e.Operator.Dialect == sqltext.PostgreSQL:
			names[i] = strings.ToLower(column.Output)
		case e.Operator.Dialect == sqltext.Oracle:
			names[i] = strings.ToUpper(column.Output)
		}
	}
	return names
}

// addSync gives the instruction a mask for each column that one could mean, and its sync mode.
func (e *Export) addSync(out *api.Instruction, mark string) {
	if len(e.Masks) > 0 {
		for _, name := range e.Outputs() {
			i := slices.IndexFunc(e.Masks, func(m api.Mask) bool { return m.Column == name })
			if i < 0 {
				i = slices.IndexFunc(e.Masks, func(m api.Mask) bool { return strings.EqualFold(m.Column, name) })
			}
			if i >= 0 {
				out.Masks = append(out.Masks, api.Mask{Column: name, Algorithm: e.Masks[i].Algorithm, Param: e.Masks[i].Param})
			}
		}
	}
	if out.PrimaryKey = e.Resolution.PrimaryKey; len(e.PrimaryKey) > 0 {
		out.PrimaryKey = e.PrimaryKey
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
