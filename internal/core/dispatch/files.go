package dispatch

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Listing says how to tell which of a run's files are new.
type Listing struct {
	// Scope sets the export's files apart from those that it delivered before a reset, or from the directory of another date.
	Scope string
	// All is set for a run that delivers every file, new or not.
	All bool
	// DeliveredUpTo, if set, is the time up to which files were delivered before AME kept a record of them.
	DeliveredUpTo time.Time
}

// Wants reports whether a run must deliver a file. recorded is set if an accepted run has delivered it.
func (l Listing) Wants(file api.File, recorded bool) bool {
	return l.All || !recorded && (l.DeliveredUpTo.IsZero() || file.ModifiedAt.After(l.DeliveredUpTo))
}

// ListFiles notes that a run's agent has asked which files are new. Those that it names count as delivered when it completes.
func (q *Queue) ListFiles(run Run, lease string) (Listing, error) {
	if err := q.checkLease(run, lease); err != nil {
		return Listing{}, err
	}
	if run.Instruction == nil || run.Instruction.Window == nil {
		return Listing{}, model.Errorf(model.Conflict, api.CodeConflict, "This run reads no files. Only that of a FILE export does.")
	}
	run.Listed = true
	q.put(run)
	plan := q.Export.Plan
	listing := Listing{
		Scope: q.Export.FileScope(),
		// A file that should have been deleted is either a new one, or one that must be tried again.
		All:           run.Trigger == api.ByFullLoad || run.Trigger == api.ByBackfill || plan.DeletesFiles(),
		DeliveredUpTo: run.DeliveredUpTo,
	}
	if plan.HasDatedDirectories() {
		listing.Scope += "/" + run.Instruction.FilePath
	}
	return listing, nil
}

// ListedAll reports whether a run has listed every file that later runs can come upon.
func (r Run) ListedAll() bool { return r.Listed && r.ListsFiles && r.movesState() }
