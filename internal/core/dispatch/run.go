package dispatch

import (
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
)

// Run is a run with what only AME needs to know of it. It is stored as JSON,
// so the names of its fields are a stored format.
type Run struct {
	api.Run
	Key Key `json:"-"`
	// Generation is its queue's when the run was made.
	Generation int64 `json:"-"`
	// Slot is the one that the run answers for in status, if any.
	Slot time.Time `json:"slot,omitzero"`
	Late bool      `json:"late,omitzero"`

	// Lease is that of the last attempt, kept so that a repeated report is known.
	Lease          string    `json:"lease,omitzero"`
	LeaseSeconds   int       `json:"leaseSeconds,omitzero"`
	LeaseExpiresAt time.Time `json:"leaseExpiresAt,omitzero"`
	// OverranLease is that of the last attempt that ran for too long, so that its agent can be told to stop.
	OverranLease string `json:"overranLease,omitzero"`
	// FirstRun is set if the last attempt started from no state.
	FirstRun bool `json:"firstRun,omitzero"`
	// Forgiven counts the attempts that do not count against maxAttempts.
	Forgiven int `json:"forgiven,omitzero"`
	// Move is set if the run advanced the state. The run is then that move's history.
	Move *export.Move `json:"move,omitzero"`

	// Fill is the period that a fill is for.
	Fill api.Range `json:"fill,omitzero"`
	// ListsFiles is set if the last attempt's agent asks which files are new, and Listed once it has.
	ListsFiles bool `json:"listsFiles,omitzero"`
	Listed     bool `json:"listed,omitzero"`
	// DeliveredUpTo is the time up to which files were delivered without a record.
	DeliveredUpTo time.Time `json:"deliveredUpTo,omitzero"`

	// ProfileOf is the id of the export that a profile is of, and Begun says what its figures will be of.
	ProfileOf int64        `json:"profileOf,omitzero"`
	Begun     *api.Profile `json:"begun,omitzero"`
}

// Open reports whether the run still has a say in what its queue does next.
func (r Run) Open() bool {
	return r.Status == api.Queued || r.Status == api.Running || r.BlocksLaterSlots()
}

// BlocksLaterSlots reports whether this is a slot that may not be skipped, and has not succeeded yet.
func (r Run) BlocksLaterSlots() bool { return r.Holds }

// movesState reports whether the run's success moves the state, as that of a backfill or a fill does not.
func (r Run) movesState() bool { return r.Trigger != api.ByBackfill && r.Trigger != api.ByFill }

// awaitsRetry reports whether the run's last attempt failed and its next is pending.
func (r Run) awaitsRetry() bool {
	last := r.LastAttempt().Status
	return r.Status == api.Queued && r.movesState() && (last == api.Failed || last == api.Expired)
}

// LastAttempt gives the latest attempt, or a zero one.
func (r Run) LastAttempt() api.Attempt {
	if len(r.Attempts) == 0 {
		return api.Attempt{}
	}
	return r.Attempts[len(r.Attempts)-1]
}

// countedAttempts are those that count against maxAttempts.
func (r Run) countedAttempts() int { return r.LastAttempt().Attempt - r.Forgiven }

// endedAs reports whether the attempt with a lease has ended with a status.
func (r Run) endedAs(lease string, status api.RunStatus) bool {
	return r.Lease == lease && r.LastAttempt().Status == status
}

// urgency orders the runs of one queue; the lowest goes first.
type urgency int

const (
	begunSlot urgency = iota
	newSlot
	askedFor
	backfilled
	filled
)

func (r Run) urgency() urgency {
	switch r.Trigger {
	case api.BySchedule:
		return begunSlot
	case api.ByBackfill:
		return backfilled
	case api.ByFill:
		return filled
	default:
		return askedFor
	}
}

// newID makes a version 7 UUID, so that runs are stored in about the order in which they are made.
func newID(now time.Time) string {
	const version = 0x7000
	withinMillisecond := uint64(now.Nanosecond() % 1e6 / 250)
	id := uuid.New()
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMilli())<<16|version|withinMillisecond)
	return id.String()
}
