package catalog

import (
	"slices"

	"example.com/ame/api"
)

// Intake makes a Planner's tables of the stored ones. It takes them one at a time and keeps
// only what the plan needs, since a large catalog with all of its drifts does not fit in memory.
type Intake struct {
	// DriftIDs names the drifts that Planner.Decide will be asked about.
	DriftIDs map[string]bool
	// Revision is the one that the catalog gets if a report changes it.
	Revision int64

	// unmatched has the reported tables that no stored one has had the name of. It is nil with no report.
	unmatched map[string]*api.Table
	tables    []*Table
}

// IntakeOf gives an Intake that brings the tables in line with an agent's report.
func IntakeOf(reported []api.Table) *Intake {
	in := &Intake{unmatched: make(map[string]*api.Table, len(reported))}
	for i := range reported {
		in.unmatched[Key(reported[i])] = &reported[i]
	}
	return in
}

// Add takes a stored table.
func (in *Intake) Add(t *Table) {
	in.tables = append(in.tables, t)
	// The plan finds every drift again.
	needed := slices.DeleteFunc(t.Drift, func(d api.Drift) bool { return !in.DriftIDs[d.ID] })
	t.Drift = append([]api.Drift(nil), needed...)
	if in.unmatched == nil {
		return
	}
	switch report := in.unmatched[Key(t.Table)]; {
	case report != nil:
		if t.Gone() {
			t.Came = in.Revision
		}
		delete(in.unmatched, Key(t.Table))
		t.markReported(*report)
	case !t.Gone():
		t.Presence = Missing
		t.Went = in.Revision
	}
}

// Tables gives the stored tables and those that are new. Call it once, after all are added.
func (in *Intake) Tables() []*Table {
	for _, report := range in.unmatched {
		t := &Table{Table: *report, Came: in.Revision, arrived: true}
		t.markReported(*report)
		in.tables = append(in.tables, t)
	}
	in.unmatched = nil
	return in.tables
}
