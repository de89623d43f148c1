package simulation

import (
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

const (
	leaseSeconds = 120
	longestWait  = 30 * time.Second
)

// ending is how an agent's attempt goes.
type ending int

const (
	completes ending = iota
	fails
	crashes
)

// work has the agent do the run that is due, and reports whether there was one.
func (w *world) work(end ending) bool {
	if w.ownClock {
		return w.workByOwnClock(end)
	}
	claimant := dispatch.Claimant{Agent: "agent", Supports: model.TimestampWatermark, LeaseSeconds: leaseSeconds}
	if w.oldFiles {
		claimant.Supports |= model.Files
	}
	var grant dispatch.Grant
	var found bool
	if due := w.queue.DueAt; !due.IsZero() && !due.After(w.now.Add(w.skew)) {
		w.must(func(q *dispatch.Queue) error {
			grant, found = q.Claim(claimant)
			return nil
		})
	}
	if !found {
		return false
	}
	w.tell("%s run of %s reads %s", grant.Trigger, grant.ScheduledTime.Format(time.DateTime), grant.Instruction.Reads())
	items, listed, read := w.read(grant)
	w.pass(w.upTo(5 * time.Second))
	if end == crashes {
		w.tell("the agent crashes")
		return true
	}
	err := w.decide(func(q *dispatch.Queue) (err error) {
		run, _ := q.Run(grant.ID)
		if end == fails || !read {
			w.tell("it fails")
			_, err = q.Fail(run, "agent", api.Failure{Lease: grant.Lease})
			return err
		}
		completion := api.Completion{Lease: grant.Lease}
		if top := w.highest(items, grant.Instruction.FilterOutput); top != nil && w.readsByFilter() {
			completion.LastFilterValue = w.text(top, w.database.definition.FilterColumn)
		}
		_, err = q.Complete(run, "agent", completion)
		return err
	})
	switch {
	case err != nil && !strings.Contains(err.Error(), "lease has ended"):
		panic(err)
	case err == nil && end == completes && read:
		w.accept(items)
		for _, key := range listed {
			w.delivered[key] = true
		}
	}
	return true
}

func (w *world) accept(items []*item) {
	var ids []int64
	for _, it := range items {
		it.deliveries++
		it.deleted = w.consumed && w.oneIn(2)
		ids = append(ids, it.id)
	}
	w.tell("it delivers %v", ids)
}

func (w *world) read(grant dispatch.Grant) (items []*item, listed []fileKey, ok bool) {
	if w.readsFiles() {
		return w.readFiles(grant)
	}
	items, ok = w.readRows(grant.Instruction)
	return items, nil, ok
}

// readRows does what setupSql says, as PostgreSQL would, and then runs the query. It fails if the wait is too long.
func (w *world) readRows(in *api.Instruction) (rows []*item, ok bool) {
	s := &session{source: w.source, zone: time.UTC}
	if _, zone, set := strings.Cut(in.SetupSQL, "SET TIME ZONE '"); set {
		s.zone = mustZone(zone[:strings.IndexByte(zone, '\'')])
	}
	if strings.Contains(in.SetupSQL, "pg_locks") && !w.ownClock {
		s.noted = w.highest(w.visible(w.now), w.database.definition.FilterColumn)
		s.keyed = w.database.definition.FilterColumn == "id"
		wait := w.writersEnd(w.now).Sub(w.now)
		if wait > longestWait {
			w.pass(longestWait)
			return nil, false
		}
		w.pass(wait / 2)
		w.write(w.random.IntN(3)) // writers go on while the run waits
		w.pass(wait - wait/2 + w.upTo(time.Second))
	}
	s.snapshot = w.visible(w.now)
	return s.query(in.SQL), true
}

func (w *world) readFiles(grant dispatch.Grant) (wanted []*item, listed []fileKey, ok bool) {
	in := grant.Instruction
	var listing dispatch.Listing
	if w.oldFiles {
		err := w.decide(func(q *dispatch.Queue) (err error) {
			run, _ := q.Run(grant.ID)
			listing, err = q.ListFiles(run, grant.Lease)
			return err
		})
		if err != nil {
			return nil, nil, false
		}
	}
	for _, it := range w.visible(w.now) {
		inPartition := in.FilePath == "" || in.FilePath == it.stamp.In(w.zone).Format(time.DateOnly)
		if !inPartition || !it.stamp.After(in.Window.Start) || it.stamp.After(in.Window.End) {
			continue
		}
		key := fileKey{listing.Scope, it.id}
		if !w.oldFiles || listing.Wants(api.File{ModifiedAt: it.stamp}, w.delivered[key]) {
			wanted = append(wanted, it)
		}
		listed = append(listed, key)
	}
	return wanted, listed, true
}

// workByOwnClock runs the newest slot with the time values as they are written, and reports it afterwards.
func (w *world) workByOwnClock(end ending) bool {
	e := w.queue.Export
	slot := e.Plan.Schedule.AtOrBefore(w.now)
	if !slot.After(e.LastExecution) || e.Paused || end != completes {
		return false
	}
	w.mayHaveGaps = true
	in := e.Plan.Instruction(instruction.Run{Scheduled: slot, Execution: w.now, LastExecution: e.LastExecution, AsWritten: true})
	w.tell("the agent reads %s", in.SQL)
	rows, _ := w.readRows(&in)
	err := w.decide(func(q *dispatch.Queue) error {
		return q.Report("agent", api.WatermarkAdvance{LastExecution: slot.Format(time.RFC3339), StateVersion: &e.Version})
	})
	if err == nil {
		w.accept(rows)
	}
	return err == nil
}

// write has the source's writers begin some transactions now.
func (w *world) write(count int) {
	for range count {
		it := &item{id: int64(len(w.items)) - 2, stamp: w.now, written: w.now, committed: w.now}
		if w.oneIn(2) {
			w.lastBatch++
		}
		it.batch = w.lastBatch
		switch {
		case w.readsFiles() || w.ownClock:
		case w.waits():
			it.committed = w.now.Add(w.upTo(pick(w, time.Millisecond, 20*time.Second, 20*time.Second, 12*time.Minute)))
		default:
			it.committed = w.now.Add(w.upTo(pick(w, time.Second, 4*time.Minute)))
		}
		switch {
		case w.nulls && w.oneIn(10):
			it.null = true
		case w.futureStamps && w.oneIn(25):
			it.stamp = pick(w, w.now.Add(w.upTo(3*day)), w.now.AddDate(181, 0, 0), endOfTime)
			if w.zoneUntold {
				it.stamp = schedule.Later(it.stamp, w.now.AddDate(1, 0, 0)) // a nearer one cannot be told from a present one
			}
		case w.oldFiles && w.oneIn(2):
			it.stamp = w.now.Add(-w.upTo(30 * day))
		case w.stampsEarly && w.oneIn(2):
			it.stamp = w.now.Add(-w.upTo(4 * time.Minute))
		case w.readsByFilter() && w.oneIn(3):
			it.stamp = w.now.Truncate(time.Second)
		}
		w.items = append(w.items, it)
		w.tell("item %d: batch %d, stamp %s, null %v, commits %s", it.id, it.batch, it.stamp.Format(time.RFC3339Nano), it.null, it.committed.Format(time.TimeOnly))
	}
}

// awaitSlot goes on until the next run is due, with writes on the way and right around it.
func (w *world) awaitSlot() {
	due := w.queue.DueAt.Add(-w.skew)
	if w.ownClock || w.queue.DueAt.IsZero() {
		due = w.queue.Export.Plan.Schedule.After(w.now).UTC()
	}
	for _, before := range []time.Duration{w.upTo(day), w.upTo(time.Hour), w.upTo(10 * time.Second), 0} {
		w.pass(schedule.Later(w.now, due.Add(-before)).Sub(w.now))
		w.write(w.random.IntN(2))
	}
	w.pass(w.upTo(pick(w, time.Second, time.Second, 20*time.Minute)))
}
