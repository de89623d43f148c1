package dispatch_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
)

type fields = coretest.Fields

// windowed makes an export whose every slot reads its own hour, and so must run.
var windowed = fields{
	"filterColumn": "",
	"whereClause":  "WHERE placed >= '[__SCHEDULEDTIME_MINUS_1_HOURS__]' AND placed < '[__SCHEDULEDTIME__]'",
}

const leaseLength = time.Minute

var anyAgent = dispatch.Claimant{Agent: "agent", Supports: model.Probe | model.Discover, LeaseSeconds: int(leaseLength.Seconds())}

// failer is what a test and a property both have.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// stored keeps one queue between decisions, as the database does.
type stored struct {
	t failer
	// Snapshot has all runs, also the closed ones.
	dispatch.Snapshot
	// last is what the last accepted decision changed.
	last dispatch.Changes
}

// newExport is the queue of an hourly export that was saved at 12:30.
func newExport(t *testing.T, changes fields) *stored {
	s := &stored{t: t, Snapshot: dispatch.Snapshot{Key: dispatch.ExportKey("shop", "orders"), Now: at("12:30")}}
	s.must(func(q *dispatch.Queue) error {
		_, err := q.Save(coretest.Edit(t, changes, q.Now), new(model.Report))
		return err
	})
	return s
}

func at(clock string) time.Time {
	t, err := time.Parse(time.DateTime, "2026-08-12 "+clock+":00")
	if err != nil {
		panic(err)
	}
	return t
}

// decide stores what a decision changes, unless it is refused.
func (s *stored) decide(decision func(*dispatch.Queue) error) error {
	snapshot := s.Snapshot
	snapshot.Runs = slices.Clone(s.Runs)
	q := dispatch.Open(snapshot)
	if err := decision(q); err != nil {
		return err
	}
	s.last = q.Settle()
	s.Export = q.Export
	s.Progress = q.Progress
	for _, run := range s.last.Runs {
		if i := slices.IndexFunc(s.Runs, func(old dispatch.Run) bool { return old.ID == run.ID }); i >= 0 {
			s.Runs[i] = run
		} else {
			s.Runs = append(s.Runs, run)
		}
	}
	return nil
}

func (s *stored) must(decision func(*dispatch.Queue) error) {
	s.t.Helper()
	if err := s.decide(decision); err != nil {
		s.t.Fatalf("the decision was refused: %v", err)
	}
}

func (s *stored) change(change func(*dispatch.Queue)) {
	s.must(func(q *dispatch.Queue) error {
		change(q)
		return nil
	})
}

func (s *stored) settle() { s.change(func(*dispatch.Queue) {}) }

func (s *stored) tryClaim() (grant dispatch.Grant, found bool) {
	s.change(func(q *dispatch.Queue) { grant, found = q.Claim(anyAgent) })
	return grant, found
}

func (s *stored) claimAt(clock string) dispatch.Grant {
	s.t.Helper()
	s.Now = at(clock)
	grant, found := s.tryClaim()
	if !found {
		s.t.Fatalf("nothing is due at %s, but at %v", clock, s.DueAt)
	}
	return grant
}

func (s *stored) wantNothingAt(clock string) {
	s.t.Helper()
	s.Now = at(clock)
	if grant, found := s.tryClaim(); found {
		s.t.Fatalf("at %s an agent got %+v", clock, grant.Run.Run)
	}
}

func (s *stored) onRun(id string, decision func(*dispatch.Queue, dispatch.Run) (dispatch.Run, error)) error {
	return s.decide(func(q *dispatch.Queue) error {
		run, _ := q.Run(id)
		_, err := decision(q, run)
		return err
	})
}

func (s *stored) complete(grant dispatch.Grant, value string) error {
	return s.onRun(grant.ID, func(q *dispatch.Queue, run dispatch.Run) (dispatch.Run, error) {
		return q.Complete(run, "agent", api.Completion{Lease: grant.Lease, LastFilterValue: value})
	})
}

func (s *stored) fail(grant dispatch.Grant, retryable bool) error {
	return s.onRun(grant.ID, func(q *dispatch.Queue, run dispatch.Run) (dispatch.Run, error) {
		return q.Fail(run, "agent", api.Failure{Lease: grant.Lease, Error: "no", Retryable: &retryable})
	})
}

func (s *stored) request(request api.RunRequest) (id string, err error) {
	err = s.decide(func(q *dispatch.Queue) (err error) {
		id, _, err = q.Request(request)
		return err
	})
	return id, err
}

// wantRuns compares the runs, each as its scheduled time, trigger, status and number of attempts.
func (s *stored) wantRuns(want ...string) {
	s.t.Helper()
	var got []string
	for _, run := range s.Runs {
		got = append(got, fmt.Sprint(run.ScheduledTime.Format("15:04 "), run.Trigger, " ", run.Status, " ", len(run.Attempts)))
	}
	equal(s.t, "the runs", got, want)
}

func equal[T any](t failer, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s differ (-want +got):\n%s", what, diff)
	}
}

func wantCode(t failer, err error, code string) {
	t.Helper()
	equal(t, "the codes", coretest.Code(err), code)
}
