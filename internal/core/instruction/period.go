package instruction

import (
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// ReadsPeriods reports whether each run reads a period that its time values show.
func (e *Export) ReadsPeriods() bool { return e.Windowed() && e.timeWindow().legible }

// Stretches reports whether a run's period starts where the last one ended, however long ago that was.
// Other exports keep each slot to its own period, and what lies between two needs a run of its own.
func (e *Export) Stretches() bool {
	w := e.timeWindow()
	followsSlot := !slices.ContainsFunc(w.starts, func(b bound) bool { return b.Moment != timetoken.ScheduledTime })
	return len(w.partitions) == 0 && (len(w.ends) == 0 || !followsSlot)
}

// spell writes a time value of a template.
func (r *resolver) spell(t Template, token timetoken.Token) string {
	format := token.FormatOr(r.Format())
	at := r.timeOf(t, token)
	switch b := r.timeWindow().bounds[tokenPlace{t.Pointer, token.Start}]; {
	case r.needsOffset(b):
		return timetoken.RFC3339.Render(at)
	case format == timetoken.Date && r.hasOffset(b.column) && strings.HasPrefix(t.Text[token.End:], "'"):
		return timetoken.RFC3339.Render(schedule.Wall(timetoken.Day.Floor(schedule.Clock(at)), r.Zone))
	default:
		return format.Render(at)
	}
}

// needsOffset reports whether a bound's column would take a local time for one in UTC.
func (e *Export) needsOffset(b bound) bool {
	return b.local && b.grain == timetoken.Second && !b.FormatOr(e.Format()).Numeric() && e.hasOffset(b.column)
}

func (e *Export) hasOffset(column string) bool {
	return slices.ContainsFunc(e.Resolution.OffsetColumns, func(known string) bool { return strings.EqualFold(known, column) })
}

// timeOf gives the time that a token stands for. A bound moves where that keeps data from being skipped.
func (r *resolver) timeOf(t Template, token timetoken.Token) time.Time {
	return r.boundAt(r.timeWindow().bounds[tokenPlace{t.Pointer, token.Start}], token)
}

func (r *resolver) boundAt(b bound, token timetoken.Token) time.Time {
	moments := r.moments
	if r.run.Past && b.edge != endEdge {
		moments.Execution = moments.Scheduled
	}
	at := moments.At(token)
	filling := !r.run.Fill.Empty()
	switch {
	case r.run.AsWritten:
		return at
	case b.edge == startEdge:
		return r.startAt(b, at)
	case b.edge == partitionEdge && filling:
		return r.run.Fill.From.In(r.Zone)
	case b.edge == endEdge && filling:
		return r.fillEnd(b)
	default:
		return at
	}
}

func (r *resolver) fillEnd(b bound) time.Time {
	if len(r.timeWindow().partitions) > 0 {
		return r.run.Execution.In(r.Zone)
	}
	at := r.run.Fill.To.In(r.Zone)
	for r.endOf(b, at).Before(r.run.Fill.To) { // its format cuts it short, or it is in a repeated hour
		at = at.Add(min(max(b.grain.Length(), time.Minute), 24*time.Hour))
	}
	return at
}

// startAt moves the start of a period back until it leaves nothing out.
func (r *resolver) startAt(b bound, at time.Time) time.Time {
	w := r.timeWindow()
	if !schedule.Clock(at.In(r.Zone)).Equal(schedule.Clock(at)) && at.Year() > model.Beginning.Year() {
		at = schedule.Wall(schedule.Clock(at), r.Zone) // the clocks skipped this reading
	}
	switch {
	case len(w.partitions) > 0 && w.legible:
		at = r.startInPartition(b, at)
	case !r.run.Fill.Empty():
		at = r.reachBack(b, r.run.Fill.From.In(r.Zone), r.run.Fill.From)
	case w.legible && r.Stretches() && (!r.AllowsGaps() || b.Moment == timetoken.LastExecution):
		at = r.reachBack(b, at, r.run.Frontier)
	}
	if at.Year() <= model.Beginning.Year() || b.grain > timetoken.Minute {
		return at
	}
	return r.withOverlap(b, at)
}

// withOverlap moves a start back for rows that were stamped before the last run began and written after.
func (r *resolver) withOverlap(b bound, at time.Time) time.Time {
	overlap, began := r.windowOverlap(b), r.run.Began
	fullOverlap := r.safeStart(b, at.Add(-overlap))
	switch {
	case !r.run.Fill.Empty():
		return fullOverlap
	case began.IsZero():
		return r.safeStart(b, at) // a first run has nothing to overlap
	case fullOverlap.After(began):
		return fullOverlap // it leaves a hole for a fill
	default:
		return r.safeStart(b, schedule.Earlier(at, began.Add(-overlap)))
	}
}

// safeStart gives a time up to at that the source cannot take for a later one.
func (r *resolver) safeStart(b bound, at time.Time) time.Time {
	if b.strict && slices.ContainsFunc(r.timeWindow().ends, func(end bound) bool { return end.strict }) {
		at = at.Add(-b.grain.Length()) // or a row on the very edge would belong to neither period
	}
	if !b.local || r.needsOffset(b) {
		return at.In(r.Zone)
	}
	if r.Operator.Dialect == sqltext.MySQL {
		at = at.Add(-offsetChange(at, r.run.Execution, r.Zone)) // its session may have only one offset
	}
	return schedule.Unmistakable(at, r.Zone)
}

func offsetChange(from, to time.Time, zone *time.Location) time.Duration {
	_, before := from.In(zone).Zone()
	_, after := to.In(zone).Zone()
	return (time.Duration(after-before) * time.Second).Abs()
}

// reachBack gives a time up to at with which the period starts no later than limit, if there is one.
func (r *resolver) reachBack(b bound, at, limit time.Time) time.Time {
	if limit.IsZero() || !r.startOf(b, at).After(limit) {
		return at
	}
	at = schedule.Earlier(at, limit).In(r.Zone)
	for b.grain > timetoken.Minute && r.startOf(b, at).After(limit) {
		at = at.Add(-min(b.grain.Length(), 24*time.Hour))
	}
	return at
}

// startInPartition gives the start of a window within a partition. LASTEXECUTION says nothing of a partition that no run has read.
func (r *resolver) startInPartition(b bound, at time.Time) time.Time {
	readUpTo := r.run.Frontier
	switch {
	case !r.run.Fill.Empty():
		readUpTo = r.run.Fill.From
		at = readUpTo.In(r.Zone)
	case b.Moment != timetoken.LastExecution:
		return at
	}
	partition := r.partitions()
	if readUpTo.Before(partition.To) {
		at = r.reachBack(b, at, readUpTo)
	}
	switch {
	case readUpTo.After(partition.From) && at.After(partition.From):
		return at
	case r.selectsByNameTime():
		return schedule.Earlier(at, partition.From).In(r.Zone)
	default:
		return model.Beginning
	}
}

// windowOverlap gives how long before it is written a row of a window may have been stamped.
func (r *resolver) windowOverlap(b bound) time.Duration {
	if r.Operator.Type != api.TypeDB || b.pointer == "/fromClause" || r.timeWindow().aggregates {
		return 0
	}
	if overlap, chosen := watermark.Span(r.FilterOverlap); chosen && !r.KeepsWatermark() {
		return overlap
	}
	return watermark.DefaultOverlap
}

// instants gives the first and the last instant that a source could take a bound's text for.
func (r *resolver) instants(b bound, clock, at time.Time) (first, last time.Time) {
	switch {
	case b.exact:
		return at, at
	case b.local && !r.needsOffset(b) && at.Year() > model.Beginning.Year():
		return schedule.Readings(clock, r.Zone)
	default:
		written := at.Add(clock.Sub(schedule.Clock(at)))
		return written, written
	}
}

// startOf gives the instant from which a bound at some time lets everything in.
func (r *resolver) startOf(b bound, at time.Time) time.Time {
	clock := b.grain.Floor(schedule.Clock(at)).Add(b.timeOfDay)
	// Against a column of dates, > leaves out the rest of the last run's day.
	if b.strict && b.grain >= timetoken.Day && b.timeOfDay == 0 && b.Moment == timetoken.LastExecution {
		clock = b.grain.Next(clock)
	}
	first, last := r.instants(b, clock, at)
	if b.grain > timetoken.Minute {
		return first
	}
	return last
}

// endOf gives the instant up to which a bound at some time lets everything in.
func (r *resolver) endOf(b bound, at time.Time) time.Time {
	clock := b.grain.Floor(schedule.Clock(at)).Add(b.timeOfDay)
	const almostMidnight = 24*time.Hour - time.Minute
	if b.timeOfDay >= almostMidnight || !b.strict && b.grain >= timetoken.Day && b.timeOfDay == 0 {
		clock = b.grain.Next(clock)
	}
	first, _ := r.instants(b, clock, at)
	return first
}

// partitions gives the time that a run's partitions span.
func (r *resolver) partitions() (span api.Range) {
	grain := r.timeWindow().partitionGrain()
	for _, b := range r.timeWindow().partitions {
		if b.grain != grain {
			continue
		}
		one := r.partitionAt(r.boundAt(b, b.Token))
		if span.From.IsZero() || one.From.Before(span.From) {
			span.From = one.From
		}
		span.To = schedule.Later(span.To, one.To)
	}
	return span
}

func (e *Export) partitionAt(t time.Time) api.Range {
	grain := e.timeWindow().partitionGrain()
	clock := schedule.Clock(t)
	return api.Range{From: schedule.Wall(grain.Floor(clock), e.Zone).UTC(), To: schedule.Wall(grain.Next(clock), e.Zone).UTC()}
}

// Period gives the time that a run reads, as the source would read its instruction. It is zero
// if that is not known, and may be empty.
func (e *Export) Period(run Run) api.Range {
	if !e.ReadsPeriods() {
		return api.Range{}
	}
	r, w := e.resolver(run), e.timeWindow()
	period := api.Range{From: model.Beginning, To: run.Execution}
	if e.Operator.Type != api.TypeFile {
		period.To = period.To.Truncate(time.Second)
	}
	for _, b := range w.starts {
		if len(w.partitions) == 0 || b.Moment == timetoken.LastExecution {
			period.From = schedule.Later(period.From, r.startOf(b, r.boundAt(b, b.Token)))
		}
	}
	for _, b := range w.ends {
		period.To = schedule.Earlier(period.To, r.endOf(b, r.boundAt(b, b.Token)))
	}
	if len(w.partitions) > 0 {
		period = r.within(r.partitions(), period)
	}
	if period.To.Year() <= model.Beginning.Year() {
		return api.Range{}
	}
	return api.Range{From: schedule.Earlier(period.From, period.To).UTC(), To: period.To.UTC()}
}

// within gives how much of a partition is read. One that is still growing is read only up to now. An agent
// with its own clock is taken to know when a partition that it reads only once is whole, as a day's file is.
func (r *resolver) within(partition, bounds api.Range) api.Range {
	w := r.timeWindow()
	partition.From = schedule.Later(partition.From, bounds.From)
	gap := r.Schedule.Rhythm()
	if !r.run.AsWritten || w.sinceLastRun() || gap > 0 && gap < w.partitionGrain().Length() {
		partition.To = schedule.Earlier(partition.To, bounds.To)
	}
	return partition
}

// FirstFill gives the first part of an unread period that one run can read, and when the source is taken to have it.
func (e *Export) FirstFill(unread api.Range) (part api.Range, ready time.Time) {
	w := e.timeWindow()
	part = unread
	if len(w.partitions) > 0 {
		part.To = schedule.Earlier(unread.To, e.partitionAt(unread.From.In(e.Zone)).To)
		return part, part.To.Add(max(0, w.partitions[0].LookBack()-w.partitionGrain().Length()))
	}
	ready = part.To
	for _, b := range w.ends {
		ready = schedule.Later(ready, part.To.Add(b.LookBack()))
	}
	return part, ready
}

// FillsFor gives about how many runs it takes to read a period.
func (e *Export) FillsFor(unread api.Range) int64 {
	if w := e.timeWindow(); len(w.partitions) > 0 {
		return 1 + int64(unread.To.Sub(unread.From)/w.partitionGrain().Length())
	}
	return 1
}

// Rezoned gives the instant that takes the place of one up to which the export has read in another zone.
// What the source has seen is the clock's reading.
func (e *Export) Rezoned(readUpTo time.Time, former *time.Location) time.Time {
	if w := e.timeWindow(); w.legible && len(w.partitions) > 0 && !w.sinceLastRun() {
		return e.sameReading(readUpTo, former)
	}
	return e.RezonedPeriod(api.Range{From: readUpTo, To: readUpTo}, former).From
}

// RezonedPeriod gives a period that holds one which the export had yet to read in another zone, however the source takes its times.
func (e *Export) RezonedPeriod(unread api.Range, former *time.Location) api.Range {
	for _, b := range e.timeWindow().bounds {
		if b.local && !e.needsOffset(b) {
			return api.Range{
				From: schedule.Earlier(unread.From, e.sameReading(unread.From, former)),
				To:   schedule.Later(unread.To, e.sameReading(unread.To, former)),
			}
		}
	}
	return unread
}

// sameReading gives when the export's clocks show what those of another zone do at t.
func (e *Export) sameReading(t time.Time, other *time.Location) time.Time {
	if !t.After(model.Beginning) {
		return t // it stands for nothing read, in every zone
	}
	return schedule.Wall(schedule.Clock(t.In(other)), e.Zone).UTC()
}

// LookBack gives the length of each run's period where that is fixed, with the value that starts it.
func (e *Export) LookBack() (length time.Duration, pointer string, token timetoken.Token, fixed bool) {
	w := e.timeWindow()
	if !e.ReadsPeriods() || w.sinceLastRun() && len(w.partitions) == 0 {
		return 0, "", token, false
	}
	byReach := func(a, b bound) int { return int((a.reach() - b.reach()).Seconds()) }
	if len(w.partitions) > 0 {
		first, last := slices.MaxFunc(w.partitions, byReach), slices.MinFunc(w.partitions, byReach)
		return first.LookBack() - last.LookBack() + w.partitionGrain().Length(), first.pointer, first.Token, true
	}
	start := slices.MinFunc(w.starts, byReach)
	length = start.LookBack() - start.timeOfDay
	if len(w.ends) > 0 {
		end := slices.MaxFunc(w.ends, byReach)
		length += end.timeOfDay.Round(time.Hour) - end.LookBack()
		if !end.strict && end.grain >= timetoken.Day && end.timeOfDay == 0 {
			length += end.grain.Length()
		}
	} else if start.grain >= timetoken.Hour && e.Schedule.LongestGap() < start.grain.Length() {
		length += start.grain.Length() // it reads from the start of the day, many times a day
	}
	return length, start.pointer, start.Token, true
}
