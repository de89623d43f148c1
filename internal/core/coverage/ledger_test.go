package coverage

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/ame/api"
)

func hour(n int) time.Time { return time.Date(2026, time.August, 1, n, 0, 0, 0, time.UTC) }

func hours(from, to int) api.Range { return api.Range{From: hour(from), To: hour(to)} }

func has(period api.Range, t time.Time) bool { return !t.Before(period.From) && t.Before(period.To) }

// The model has one letter for each hour: r for read, f for to be filled, g for a gap, and a space for none of these.
func TestALedgerAgreesWithAnAccountOfEachHour(t *testing.T) {
	const length = 24
	rapid.Check(t, func(t *rapid.T) {
		ledger := Ledger{Frontier: hour(0)}
		model := slices.Repeat([]byte{' '}, length)
		frontier := 0
		turn := func(from, to int, among string, into byte) {
			for i := from; i < to; i++ {
				if slices.Contains([]byte(among), model[i]) {
					model[i] = into
				}
			}
		}
		for range 12 {
			from := rapid.IntRange(0, length).Draw(t, "from")
			to := rapid.IntRange(from, length).Draw(t, "to")
			switch rapid.SampledFrom([]string{"add", "reach", "give up", "rewind"}).Draw(t, "step") {
			case "add":
				ledger.Add(hours(from, to))
				turn(from, to, " fg", 'r')
			case "reach":
				ledger.Reach(hour(to))
				turn(frontier, to, " ", 'f')
				frontier = max(frontier, to)
			case "give up":
				ledger.GiveUp(hours(from, to), "a cause")
				turn(from, to, "f", 'g')
			default:
				ledger.Rewind(hour(to))
				turn(to, length, "rfg", ' ')
				frontier = min(frontier, to)
			}
			if got := letters(t, ledger, length); got != string(model) {
				t.Fatalf("the ledger has %q, want %q", got, model)
			}
		}
	})
}

func letters(t *rapid.T, ledger Ledger, length int) string {
	account := slices.Repeat([]byte{' '}, length)
	mark := func(period api.Range, letter byte) {
		for i := range account {
			if !has(period, hour(i)) {
				continue
			}
			if account[i] != ' ' {
				t.Fatalf("hour %d is in the ledger twice: %+v", i, ledger)
			}
			account[i] = letter
		}
	}
	for i, read := range ledger.Ranges {
		if i > 0 && !read.From.After(ledger.Ranges[i-1].To) {
			t.Fatalf("ranges that meet are not merged: %v", ledger.Ranges)
		}
		mark(read, 'r')
	}
	numbered := map[int64]bool{0: true}
	for _, hole := range ledger.Holes {
		if numbered[hole.Number] {
			t.Fatalf("a hole has no number of its own: %+v", ledger.Holes)
		}
		numbered[hole.Number] = true
		mark(hole.Range, map[bool]byte{true: 'f', false: 'g'}[hole.Filling])
	}
	return string(account)
}

func TestALedgerStaysSmallAndForgetsNoHole(t *testing.T) {
	const periods = 3 * mostHoles
	var ledger Ledger
	for i := range periods {
		ledger.Reach(hour(2 * i))
		ledger.Add(hours(2*i, 2*i+1))
		ledger.PassOver(hour(2*i + 1))
	}
	if len(ledger.Ranges) > mostRanges || len(ledger.Holes) > mostHoles {
		t.Fatalf("it has %d ranges and %d holes", len(ledger.Ranges), len(ledger.Holes))
	}
	for i := range periods - 1 {
		if !slices.ContainsFunc(ledger.Holes, func(hole Hole) bool { return has(hole.Range, hour(2*i+1)) }) {
			t.Fatalf("hour %d is in no hole", 2*i+1)
		}
	}
}

func TestATrailStaysShortAndGoesBackFarEnough(t *testing.T) {
	const runs = 10_000
	var trail Trail
	for i := 1; i <= runs; i++ {
		trail = trail.With(hour(i), hour(i-1), hour(i-1))
	}
	if len(trail) > 20 {
		t.Errorf("it has %d steps", len(trail))
	}
	for _, back := range []int{1, 2, 24, 1000} {
		now := hour(runs - back)
		_, lastExecution, frontier, found := trail.Undo(now)
		if !found || lastExecution.After(now) || frontier.After(now) || lastExecution.Before(hour(runs-back*(spanPerAge+2))) {
			t.Errorf("%d hours back, at %v, it goes to %v and %v", back, now, lastExecution, frontier)
		}
	}
	if _, _, _, found := trail.Undo(hour(runs)); found {
		t.Error("it undoes a run of the present")
	}
}
