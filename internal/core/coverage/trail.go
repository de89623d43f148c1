package coverage

import (
	"slices"
	"time"
)

// Trail remembers how far an export had read before its past runs, so that those which were
// timed by a clock that has since stepped back can be undone. Older runs share a step, which keeps it short.
type Trail []Step

// Step stands for one or more runs. It is stored as JSON, in whole seconds since 1970, with 0 for none.
type Step struct {
	// At is what the clock showed for the last of the runs.
	At int64 `json:"t"`
	// LastExecution and Frontier are as they were before the first.
	LastExecution int64 `json:"e,omitzero"`
	Frontier      int64 `json:"f,omitzero"`
}

// A step spans at most spanPerAge times its age, which bounds how much more than needed is read again.
const spanPerAge = 3

func seconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}

func instant(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

// With gives the trail with a run that ends at now, and started from a state.
func (t Trail) With(now, lastExecution, frontier time.Time) Trail {
	t = append(t, Step{At: now.Unix(), LastExecution: seconds(lastExecution), Frontier: seconds(frontier)})
	for i := len(t) - 2; i >= 2; i-- {
		if span, age := t[i].At-t[i-2].At, now.Unix()-t[i].At; span <= spanPerAge*age {
			t[i-1] = t[i-1].with(t[i])
			t = slices.Delete(t, i, i+1)
		}
	}
	return t
}

// Undo finds the runs that the clock has put after now. It gives the trail without them, and the state before them.
func (t Trail) Undo(now time.Time) (rest Trail, lastExecution, frontier time.Time, found bool) {
	i := slices.IndexFunc(t, func(step Step) bool { return step.At > now.Unix()+1 })
	if i < 0 {
		return t, lastExecution, frontier, false
	}
	undone := t[i]
	for _, later := range t[i+1:] {
		undone = undone.with(later)
	}
	return t[:i], instant(undone.LastExecution), instant(undone.Frontier), true
}

// with gives one step that stands for both. A later run may have read an earlier period, as a fill does.
func (s Step) with(later Step) Step {
	return Step{At: later.At, LastExecution: s.LastExecution, Frontier: min(s.Frontier, later.Frontier)}
}
