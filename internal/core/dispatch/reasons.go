package dispatch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Reason says what is wrong with an export and why it waits, or gives "". It needs no runs, only what Settle has derived.
func (s *Snapshot) Reason() string {
	sentences := []string{s.Export.Hold.Sentence(), DescribeGaps(s.Coverage(s.ExportID).Gaps), s.describeStall(s.Export.Plan.Expect)}
	sentences = append(sentences, cmp.Or(s.DescribeWait(), s.describeDebt()))
	return strings.Join(slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" }), " ")
}

// DescribeWait says what keeps an export's work from starting and what would release it, or gives "".
func (s *Snapshot) DescribeWait() string {
	slotIsDue := !s.NextSlot.IsZero() && !s.NextSlot.After(s.Now)
	workIsDue := !s.DueAt.IsZero() && !s.DueAt.After(s.Now) && !s.Live
	switch {
	case s.Export.Hold.Active():
		return "" // the hold says it
	case s.System.Paused:
		return "Its system is paused. Resume the system for it to run."
	case s.Export.Paused:
		return "It is paused. Resume it for it to run."
	case s.Live && slotIsDue:
		return "Its next slot waits for the run that is under way. Cancel that if it hangs; maxRunSeconds does so for you."
	case workIsDue:
		return cmp.Or(s.DescribeAdmission(), s.describeNeglect())
	case s.Alerts.Stuck != "" && s.DueAt.IsZero():
		return fmt.Sprintf("Run %s has failed, and later slots wait for it. Retry or cancel it.", s.Alerts.Stuck)
	case s.Alerts.Stuck != "":
		return fmt.Sprintf("Run %s has failed an attempt, and is tried again from %s. Retry it to start at once.", s.Alerts.Stuck, stamp(s.DueAt))
	case slotIsDue && s.Awaits != "":
		return s.describeAwaited()
	default:
		return ""
	}
}

// describeDebt is for an export that has not delivered, and has no run to come before its next slot.
func (s *Snapshot) describeDebt() string {
	switch {
	case s.Export.Hold.Active(), s.OpenRuns > 0:
		return ""
	case s.Outcome == api.HealthFailed:
		return "Its last run has failed, and has the error. Retry that run, or ask for a new one."
	case !s.OwedSlot.IsZero() && s.OwedSlot.Before(s.NextSlot) && s.NextSlot.After(s.Now):
		return fmt.Sprintf("Its slot at %s was cancelled or passed over, so exports that run after it still wait. Ask for a run, or wait for its next slot.", stamp(s.OwedSlot))
	default:
		return ""
	}
}

// DescribeAdmission says why the system lets no export start now, or gives "".
func (s *Snapshot) DescribeAdmission() string {
	switch opens := s.System.Blackouts.OpenFrom(s.Now); {
	case opens.After(s.Now):
		return fmt.Sprintf("It waits for the blackout of %s to end, on %s.", s.System.Name, s.System.Blackouts.Local(opens))
	case s.System.IsFull():
		return fmt.Sprintf("It waits for its turn under the limit of %s: maxConcurrentRuns is %d, and that many are running. It moves up as they end, or if you raise the limit.",
			s.System.Name, s.System.MaxRuns)
	default:
		return ""
	}
}

// describeNeglect is for work that nothing holds back. An agent takes that at once, unless it is busy or gone.
func (s *Snapshot) describeNeglect() string {
	const patience = time.Minute
	if s.Now.Sub(s.DueAt) < patience {
		return ""
	}
	return "It is due, and waits for an agent. Check that one is running, or start another."
}

func (s *Snapshot) describeAwaited() string {
	upstreams := s.Export.Plan.Upstreams()
	i := slices.IndexFunc(upstreams, func(name model.ExportName) bool { return name.Key() == s.Awaits })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("It waits until %s has succeeded for every slot up to %s. The status of that export says what it needs.", upstreams[i], stamp(s.NextSlot))
}

// stuckRun gives the id of the run that waits for its retry, or that has failed and holds later slots.
func (q *Queue) stuckRun() string {
	i := slices.IndexFunc(q.Runs, func(run Run) bool { return run.awaitsRetry() || run.Status == api.Failed && run.BlocksLaterSlots() })
	if i < 0 {
		return ""
	}
	return q.Runs[i].ID
}
