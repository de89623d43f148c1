package simulation

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/watermark"
)

var (
	histories = flag.Int("histories", 5000, "how many histories to run")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first history; by default it follows from RAPID_SEED")
)

const eventsPerHistory = 14

// events are what can happen to an export. One that is listed twice happens twice as often.
var events = []func(*world){
	(*world).runOnTime, (*world).runOnTime, (*world).runOnTime, (*world).runOnTime,
	(*world).runBadly, (*world).runBadly, (*world).runByHand, (*world).runByHand,
	(*world).goWithoutAgent, (*world).reschedule, (*world).rezone, (*world).stepClock,
	(*world).pause, (*world).backUpOrRestore, (*world).stepIn,
}

func (w *world) drain() {
	for w.work(completes) {
		w.write(w.random.IntN(2))
	}
}

func (w *world) runOnTime() {
	w.awaitSlot()
	w.drain()
	w.pass(w.upTo(time.Hour)) // into the hour that repeats, if the slot lay before one
	w.write(w.random.IntN(2))
}

func (w *world) runBadly() {
	for range 1 + w.random.IntN(3) {
		w.awaitSlot()
		w.work(pick(w, fails, crashes))
	}
}

func (w *world) request(request api.RunRequest) {
	if w.ownClock {
		return
	}
	err := w.decide(func(q *dispatch.Queue) error {
		_, _, err := q.Request(request)
		return err
	})
	w.tell("someone asks for %+v: %v", request, err)
}

func (w *world) runByHand() {
	w.pass(w.upTo(pick(w, time.Second, time.Minute, 6*time.Hour)))
	w.write(w.random.IntN(3))
	full := w.oneIn(8)
	w.mayRepeat = w.mayRepeat || full
	w.request(api.RunRequest{Full: full})
	w.drain()
}

func (w *world) goWithoutAgent() {
	for range 3 {
		w.pass(w.upTo(day))
		w.write(1)
	}
}

func (w *world) reschedule() {
	d := &w.database.definition
	d.ScheduleCycle = "daily"
	d.ScheduleInterval = 1
	d.ScheduleStartTime = pick(w, "00:00:00", "01:30:00", "02:00:00", "02:30:00", "03:30:00", "12:00:00", "23:45:00")
	if w.oneIn(4) {
		d.ScheduleCycle = "hourly"
		d.ScheduleInterval = 12
	}
	// No line leaves more than a day between two slots, which the scenarios' look-backs need.
	if d.ScheduleCron = ""; w.oneIn(4) {
		d.ScheduleCycle = "cron"
		d.ScheduleCron = pick(w, "0 6,18 * * *", "30 2 * * *", "0,30 2 * * *", "45 1,3,23 * * *")
	}
	w.tell("the schedule becomes %s", d.DescribeSchedule())
	w.save()
}

func (w *world) rezone() {
	zone := pick(w, w.zones...)
	w.tell("the zone becomes %s", zone)
	if w.database.definition.Timezone != "" || w.oneIn(2) {
		w.database.definition.Timezone = zone
		w.save()
		return
	}
	before := w.queue.Export.Plan
	w.connection.Connection.Timezone = zone
	w.queue.Export, _ = export.Read(w.queue.Export.Definition, w.queue.Export.State, w.connection)
	w.must(func(q *dispatch.Queue) error {
		if before.Zone.String() != zone {
			q.Rezone(before)
		}
		return nil
	})
}

// stepClock sets AME's clock wrong. It is put right before the time that it has jumped to comes.
func (w *world) stepClock() {
	if w.skew != 0 || w.ownClock {
		return
	}
	size := pick(w, 10*time.Minute, 2*time.Hour, day, 3*day)
	w.skewEnds = w.now.Add(w.upTo(size - 5*time.Minute))
	w.skew = pick(w, size, size, -size)
	w.mayRepeat = true
	w.tell("the clock steps by %s", w.skew)
	w.must(func(*dispatch.Queue) error { return nil })
	w.runByHand()
}

func (w *world) setPaused(paused bool) {
	w.tell("paused is %v", paused)
	w.must(func(q *dispatch.Queue) error {
		q.Export.Paused = paused
		return nil
	})
}

func (w *world) pause() {
	w.setPaused(true)
	w.goWithoutAgent()
	w.setPaused(false)
}

func (w *world) backUpOrRestore() {
	switch {
	case w.skew != 0:
	case w.backup == nil:
		w.tell("a backup is taken")
		w.backup = new(w.copy())
	default:
		w.tell("the backup is restored")
		w.database = w.backup.copy()
		w.mayRepeat = true
	}
}

// stepIn has a person cancel a run, or else see to a gap.
func (w *world) stepIn() {
	gaps := w.queue.Coverage(1).Gaps
	switch {
	case len(w.queue.Runs) > 0:
		id := w.queue.Runs[0].ID
		w.mayHaveGaps = true
		w.tell("a run is cancelled: %v", w.decide(func(q *dispatch.Queue) error {
			_, err := q.Cancel(id, "editor")
			return err
		}))
	case len(gaps) == 0:
	case w.oneIn(2):
		w.request(api.RunRequest{From: gaps[0].From.Format(time.RFC3339), To: gaps[0].To.Format(time.RFC3339)})
	default:
		_, number, _ := dispatch.ReadGapID(gaps[0].ID)
		w.tell("the gap %v is dismissed", gaps[0].Range)
		w.must(func(q *dispatch.Queue) error {
			gap, err := q.DismissGap(number)
			w.dismissed = append(w.dismissed, gap.Range)
			return err
		})
	}
}

// recover lets some quiet days go by, in which a person retries each slot that holds the others.
func (w *world) recover() {
	w.pass(max(0, w.skewEnds.Sub(w.now)))
	for range 3 {
		w.pass(day)
		for more := true; more; {
			w.must(func(q *dispatch.Queue) (err error) {
				for _, run := range q.Runs {
					if run.Status == api.Failed && run.Holds {
						_, err = q.Retry(run)
					}
				}
				return err
			})
			w.pass(max(0, w.writersEnd(w.now).Sub(w.now)))
			more = w.work(completes)
		}
	}
}

// isInGap reports whether an item's time, in any zone that the export has had, lies in a reported gap. A row that
// was stamped just before a gap and written during it counts too: it is read when the gap is.
func (w *world) isInGap(it *item) bool {
	gaps := slices.Clone(w.dismissed)
	for _, gap := range w.queue.Coverage(1).Gaps {
		gaps = append(gaps, gap.Range)
	}
	readings := []time.Time{it.stamp}
	if w.kind != instantColumn || w.database.definition.FilePath != "" {
		clock := schedule.Clock(it.stamp.In(w.zone))
		readings = append(readings, clock, schedule.Later(it.stamp, clock.Truncate(day)))
	}
	return slices.ContainsFunc(gaps, func(gap api.Range) bool {
		return slices.ContainsFunc(readings, func(t time.Time) bool {
			return !t.Before(gap.From.Add(-watermark.DefaultOverlap)) && !t.After(gap.To)
		})
	})
}

// live runs one history, and gives what is wrong at its end, or "".
func (w *world) live() (fault string) {
	defer func() {
		if reason := recover(); reason != nil {
			fault = fmt.Sprint("a step failed: ", reason)
		}
	}()
	if w.readsByFilter() {
		w.write(4) // a first run must read these, of which some have ids below zero
	}
	for w.queue.Export.LastExecution.IsZero() {
		w.pass(w.writersEnd(w.now).Sub(w.now))
		w.pass(w.queue.Export.Plan.Schedule.After(w.now).Sub(w.now))
		if w.readsByFilter() && len(w.queue.Runs) == 0 {
			w.write(w.random.IntN(3)) // only before the first attempt, so that a later one succeeds
			w.pass(w.upTo(2 * time.Second))
		}
		w.work(completes)
	}
	for range eventsPerHistory {
		pick(w, events...)(w)
	}
	written := w.items
	w.recover()
	for _, it := range written {
		switch {
		case it.deliveries == 0 && !w.isInGap(it):
			return fmt.Sprintf("item %d was never delivered, and is in no gap of %v", it.id, w.queue.Coverage(1))
		case it.deliveries > 1 && w.once && !w.mayRepeat:
			return fmt.Sprintf("item %d was delivered %d times", it.id, it.deliveries)
		}
	}
	if gaps := w.queue.Coverage(1).Gaps; len(gaps) > 0 && (!w.mayHaveGaps || w.queue.Health != api.HealthGap) {
		return fmt.Sprintf("there are gaps that AME could have filled, or that the state %s does not show: %v", w.queue.Health, gaps)
	}
	return ""
}

func TestNothingIsSkippedInAnyHistory(t *testing.T) {
	series, err := strconv.ParseUint(cmp.Or(os.Getenv("RAPID_SEED"), "1"), 10, 32)
	if err != nil {
		t.Fatal(err)
	}
	first := cmp.Or(*firstSeed, series<<32)
	var begun, failed, items, inGaps atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := begun.Add(1) - 1; i < int64(*histories) && failed.Load() == 0; i = begun.Add(1) - 1 {
				seed := first + uint64(i)
				w := newWorld(seed, nil)
				if fault := w.live(); fault != "" && failed.Add(1) == 1 {
					var story []string
					newWorld(seed, &story).live()
					t.Errorf("history %d fails (-seed %d -histories 1): %s\n%s", i+1, seed, fault, strings.Join(story, "\n"))
				}
				items.Add(int64(len(w.items)))
				if len(w.dismissed)+len(w.queue.Coverage(1).Gaps) > 0 {
					inGaps.Add(1)
				}
			}
		})
	}
	workers.Wait()
	t.Logf("%d histories with %d rows and files; %d of the histories had a gap", *histories, items.Load(), inGaps.Load())
}
