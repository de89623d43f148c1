package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/watermark"
	"example.com/ame/internal/validate"
)

// database is what AME has stored, and so what a restore takes back.
type database struct {
	queue      dispatch.Snapshot
	definition api.Definition
	connection model.Source
	// delivered has the files that accepted runs have listed.
	delivered map[fileKey]bool
}

type fileKey struct {
	scope string
	id    int64
}

func (d database) copy() database {
	d.queue.Runs = slices.Clone(d.queue.Runs)
	d.delivered = maps.Clone(d.delivered)
	return d
}

// world is one history.
type world struct {
	scenario
	*source
	database
	random *rand.Rand
	backup *database

	// now is the true time, and AME's clock is ahead of it by skew until skewEnds.
	now      time.Time
	skew     time.Duration
	skewEnds time.Time
	// zones are those that the export may be given.
	zones []string
	// zoneUntold is set if none of them is that of the source's column.
	zoneUntold bool

	// dismissed are the gaps that a person has let go.
	dismissed []api.Range
	// mayHaveGaps is set once something has happened that AME cannot make up for, and mayRepeat once rows may land twice.
	mayHaveGaps, mayRepeat bool
	steps                  int
	// story is kept only when a history that has failed is told again.
	story *[]string
}

func mustZone(name string) *time.Location {
	zone, _ := schedule.Zone(name)
	return zone
}

// beginnings lie shortly before the clocks change in Stockholm or New York, or in a quiet week.
var beginnings = []time.Time{
	time.Date(2026, time.October, 22, 0, 0, 0, 0, time.UTC),
	time.Date(2026, time.October, 24, 0, 0, 0, 0, time.UTC),
	time.Date(2026, time.October, 30, 12, 0, 0, 0, time.UTC),
	time.Date(2027, time.March, 26, 0, 0, 0, 0, time.UTC),
	time.Date(2027, time.June, 1, 0, 0, 0, 0, time.UTC),
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) upTo(longest time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(longest))).Truncate(time.Microsecond)
}

func newWorld(seed uint64, story *[]string) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 13)), story: story, source: &source{zone: mustZone("Europe/Stockholm")}}
	w.scenario = scenarios[seed%uint64(len(scenarios))]
	w.now = pick(w, beginnings...).Add(w.upTo(day))
	if len(w.kinds) > 0 {
		w.kind = pick(w, w.kinds...)
	}
	switch inSourceZone := w.kind != instantColumn || w.scenario.definition.FilePath != ""; {
	case !inSourceZone:
		w.zones = []string{"UTC", "Europe/Stockholm", "America/New_York", "Asia/Tokyo"}
	case w.readsByFilter() && w.kind == localColumn && w.oneIn(2):
		w.zone = mustZone(pick(w, "Asia/Tokyo", "Pacific/Honolulu"))
		w.zoneUntold = true
		w.zones = []string{"UTC"}
	case w.readsByFilter():
		w.zones = []string{"Europe/Stockholm"}
	default:
		w.zones = []string{"UTC", "Europe/Stockholm"} // the first is wrong, but only makes runs lag
	}
	w.connection = model.Source{System: model.Name{Text: "S", Key: "s"}, Operator: w.operator}
	w.connection.Connection = api.Connection{Type: api.TypeDB, Timezone: pick(w, w.zones...), DB: &api.DBConnection{}}
	if w.readsFiles() {
		w.connection.Connection = api.Connection{Type: api.TypeFile, Timezone: pick(w, w.zones...), File: &api.FileConnection{}}
	}
	w.queue.Key = dispatch.ExportKey("s", "e")
	w.delivered = map[fileKey]bool{}
	w.database.definition = w.scenario.definition
	w.database.definition.Suffix = "[__SCHEDULEDTIME_AS_EPOCH__]"
	w.tell("%s, in %s, column kind %d in %s", w.name, w.connection.Connection.Timezone, w.kind, w.zone)
	w.reschedule()
	return w
}

func (w *world) tell(format string, args ...any) {
	if w.story != nil {
		*w.story = append(*w.story, w.now.Format("01-02 15:04:05.000 ")+fmt.Sprintf(format, args...))
	}
}

const mostSteps = 5000

// step fails a history that would never end.
func (w *world) step() {
	w.steps++
	if w.steps > mostSteps {
		panic("the history never comes to an end")
	}
}

// decide stores what a decision changes, unless it is refused.
func (w *world) decide(decision func(*dispatch.Queue) error) error {
	w.step()
	snapshot := w.queue
	snapshot.Now = w.now.Add(w.skew)
	snapshot.Runs = slices.Clone(snapshot.Runs)
	q := dispatch.Open(snapshot)
	if err := decision(q); err != nil {
		return err
	}
	q.Settle()
	w.queue = q.Snapshot
	w.queue.Runs = slices.DeleteFunc(w.queue.Runs, func(run dispatch.Run) bool {
		w.mayHaveGaps = w.mayHaveGaps || run.Trigger == api.ByFill && run.Status == api.Failed
		return !run.Open()
	})
	return nil
}

func (w *world) must(decision func(*dispatch.Queue) error) {
	if err := w.decide(decision); err != nil {
		panic(err)
	}
}

// save puts the definition through the checks that a person's gets.
func (w *world) save() {
	encoded, _ := json.Marshal(w.database.definition)
	typed, _ := document.Parse(encoded)
	w.must(func(q *dispatch.Queue) error {
		var report model.Report
		checked := validate.Definition(typed, model.Name{Text: "E", Key: "e"}, w.connection, nil, q.Now, &report)
		if err := report.Err(); err != nil {
			return err
		}
		_, err := q.Save(export.Edit{Actor: "editor", Now: q.Now, Document: string(checked.Document.JSON()), Plan: checked.Export}, &report)
		return err
	})
}

// pass lets time go by. When AME's clock is put right, its upkeep looks at the export.
func (w *world) pass(span time.Duration) {
	w.step()
	end := w.now.Add(span)
	if w.skew != 0 && !end.Before(w.skewEnds) {
		w.now = schedule.Later(w.now, w.skewEnds)
		if w.skew < 0 && w.queue.Export.Plan.NeedsSettling() {
			end = end.Add(watermark.DefaultOverlap) // a step forward passes for time in which writers have finished
		}
		w.skew = 0
		w.tell("the clock is put right")
		w.must(func(*dispatch.Queue) error { return nil })
	}
	w.now = end
}
