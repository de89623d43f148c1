package simulation

import (
	"strconv"
	"time"

	"example.com/ame/internal/syntax/schedule"
)

// item is a row or a file.
type item struct {
	id, batch int64
	// stamp is the row's time, or the file's. It may lie before written, or far after.
	stamp time.Time
	// null is set if the filter has no value.
	null bool
	// From written the source knows of the transaction, and from committed everyone sees the item.
	written, committed time.Time
	// deliveries counts the accepted runs that have had it.
	deliveries int
	deleted    bool
}

// columnKind is what a source keeps of a row's time.
type columnKind int

const (
	instantColumn columnKind = iota
	localColumn
	dateColumn
)

type source struct {
	items []*item
	kind  columnKind
	// zone is that of a local column, and of the partitions.
	zone      *time.Location
	lastBatch int64
}

var endOfTime = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

func (s *source) visible(now time.Time) (items []*item) {
	for _, it := range s.items {
		if !it.committed.After(now) && !it.deleted {
			items = append(items, it)
		}
	}
	return items
}

// writersEnd gives when the last of the transactions that are open now commits.
func (s *source) writersEnd(now time.Time) time.Time {
	end := now
	for _, it := range s.items {
		if !it.written.After(now) {
			end = schedule.Later(end, it.committed)
		}
	}
	return end
}

// stored gives a row's time as its column has it.
func (s *source) stored(it *item) time.Time {
	switch s.kind {
	case localColumn:
		return schedule.Clock(it.stamp.In(s.zone))
	case dateColumn:
		return schedule.Clock(it.stamp.In(s.zone)).Truncate(day)
	default:
		return it.stamp.UTC()
	}
}

// value gives a column of a row as a number that orders it.
func (s *source) value(it *item, column string) int64 {
	switch column {
	case "id":
		return it.id
	case "batch":
		return it.batch
	default:
		return s.stored(it).UnixMicro()
	}
}

// text writes a column of a row as a driver would report it.
func (s *source) text(it *item, column string) string {
	switch {
	case column != "ts":
		return strconv.FormatInt(s.value(it, column), 10)
	case it.stamp.Equal(endOfTime):
		return "infinity"
	case s.kind == dateColumn:
		return s.stored(it).Format(time.DateOnly)
	case s.kind == localColumn:
		return s.stored(it).Format("2006-01-02 15:04:05.999999")
	default:
		return s.stored(it).Format("2006-01-02 15:04:05.999999-07")
	}
}

// highest gives the row with the highest value in a column, or nil.
func (s *source) highest(items []*item, column string) (top *item) {
	for _, it := range items {
		if !it.null && (top == nil || s.value(it, column) > s.value(top, column)) {
			top = it
		}
	}
	return top
}
