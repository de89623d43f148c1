package catalog

import (
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
)

// Summary is what a Planner needs to know of an export that exists. It is kept
// small, because a system may have very many.
type Summary struct {
	Alias string
	// Posted is the definition of an export that a person has posted. It is nil for one that the selection keeps.
	Posted *instruction.Export

	CreatedAt     time.Time
	LastExecution time.Time
	// HasRead is set once the export has a position.
	HasRead      bool
	HasWatermark bool
	Hold         export.HoldReason

	Masks        []api.Mask
	PrimaryKey   []string
	Mode         api.SyncMode
	FilterColumn string
	FilterType   string
}

// Summarize sums up an export that exists.
func Summarize(e *export.Export) *Summary {
	summary := &Summary{
		Alias:         e.Alias,
		CreatedAt:     e.CreatedAt,
		LastExecution: e.LastExecution,
		HasRead:       e.Reached() != "",
		HasWatermark:  e.Watermark != "",
		Hold:          e.Hold.Reason,
		Masks:         e.Plan.Masks,
		PrimaryKey:    e.Plan.Resolution.PrimaryKey,
		Mode:          e.Plan.Mode(),
		FilterColumn:  e.Plan.FilterColumn,
		FilterType:    e.Plan.FilterType,
	}
	if !e.Selected() {
		summary.Posted = e.Plan
	}
	return summary
}

// isSelected reports whether there is an export, and the selection keeps it.
func (s *Summary) isSelected() bool { return s != nil && s.Posted == nil }

// maskOf gives the mask that an export, if there is one, has for a column.
func (s *Summary) maskOf(column string) (api.Mask, bool) {
	if s == nil {
		return api.Mask{}, false
	}
	i := slices.IndexFunc(s.Masks, func(m api.Mask) bool { return strings.EqualFold(m.Column, column) })
	if i < 0 {
		return api.Mask{}, false
	}
	return s.Masks[i], true
}

// stoodBeside reports whether there is an export, and its table is known to have existed
// together with other's: it was made no earlier than other, or has run since.
// It tells of tables that went before AME kept track of that.
func (s *Summary) stoodBeside(other *Summary) bool {
	return s != nil && (!s.CreatedAt.Before(other.CreatedAt) || s.LastExecution.After(other.CreatedAt))
}
