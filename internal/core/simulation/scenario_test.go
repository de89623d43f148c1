package simulation

import (
	"time"

	"example.com/ame/api"
)

const day = 24 * time.Hour

// scenario is a kind of export, with what its source can do to it.
type scenario struct {
	name       string
	operator   string
	definition api.Definition
	kinds      []columnKind

	nulls, futureStamps bool
	// stampsEarly lets an application stamp a row up to four minutes before it writes.
	stampsEarly bool
	// consumed lets a row be deleted once it has been delivered.
	consumed bool
	// oldFiles lets a file arrive with a time of long ago, for an agent that asks which are new.
	oldFiles bool
	// once is set if no row may land twice unless a person or a restore has it read again.
	once bool
	// ownClock is set for an agent that claims nothing.
	ownClock bool
}

func byFilter(column, kind string) api.Definition {
	return api.Definition{FromClause: "s.t", FilterColumn: column, FilterType: kind}
}

func overridden(column, kind string) api.Definition {
	definition := byFilter(column, kind)
	definition.SQLOverride = "SELECT * FROM s.t WHERE " + column + " > [__LASTFILTERVALUE__]"
	return definition
}

func where(condition string) api.Definition {
	return api.Definition{FromClause: "s.t", WhereClause: "WHERE " + condition}
}

func files(path string, conditions map[string]string) api.Definition {
	return api.Definition{FilePath: path, FileName: ".csv", FilterCondition: conditions}
}

const (
	sinceLastRun = "ts >= '[__LASTEXECUTION__]' AND ts < '[__SCHEDULEDTIME__]'"
	lastDay      = "ts >= '[__SCHEDULEDTIME_MINUS_1_DAYS__]' AND ts < '[__SCHEDULEDTIME__]'"
	yesterday    = "[__SCHEDULEDTIME_MINUS_1_DAYS_AS_DATE__]"
	today        = "[__SCHEDULEDTIME_AS_DATE__]"
)

var (
	times    = []columnKind{instantColumn, localColumn}
	allKinds = []columnKind{instantColumn, localColumn, dateColumn}
	allFiles = map[string]string{"start_timestamp": "1900-01-01T00:00:00", "end_timestamp": "[__EXECUTIONTIME__]"}
)

var scenarios = []scenario{
	{name: "a sequence", operator: "postgresql", definition: byFilter("id", ""), once: true},
	{name: "a sequence under sqlOverride", operator: "postgresql", definition: overridden("id", ""), once: true},
	{name: "a sequence that cannot be waited for", operator: "oracle", definition: byFilter("id", "")},
	{name: "a batch number", operator: "postgresql", definition: byFilter("batch", ""), nulls: true, consumed: true},
	{name: "a stamp", operator: "postgresql", definition: byFilter("ts", "timestamp"), kinds: allKinds, nulls: true, futureStamps: true, stampsEarly: true},
	{name: "a stamp under sqlOverride", operator: "postgresql", definition: overridden("ts", "timestamp"), kinds: allKinds, nulls: true, futureStamps: true, stampsEarly: true},
	{name: "a stamp that cannot be waited for", operator: "generic-db", definition: byFilter("ts", "timestamp"), kinds: allKinds, nulls: true, futureStamps: true},
	{name: "a sequence and an end in time", operator: "postgresql", kinds: []columnKind{instantColumn},
		definition: api.Definition{FromClause: "s.t", FilterColumn: "id", WhereClause: "WHERE ts < '[__SCHEDULEDTIME_AS_RFC3339__]'"}, stampsEarly: true},

	{name: "since the last run", operator: "postgresql", definition: where(sinceLastRun), kinds: times, stampsEarly: true},
	{name: "since the last run, with both edges left out", operator: "postgresql", kinds: times,
		definition: api.Definition{FromClause: "s.t", WhereClause: "WHERE ts > '[__LASTEXECUTION__]' AND ts < '[__SCHEDULEDTIME__]'", FilterOverlap: "0"}},
	{name: "the day before each slot", operator: "postgresql", definition: where(lastDay), kinds: times, stampsEarly: true},
	{name: "the day before each start", operator: "postgresql", definition: where("ts >= '[__EXECUTIONTIME_MINUS_1_DAYS__]'"), kinds: times, stampsEarly: true},
	{name: "yesterday's rows", operator: "postgresql", definition: where("ts = '" + yesterday + "'"), kinds: []columnKind{dateColumn}},
	{name: "today's rows", operator: "postgresql", definition: where("ts = '" + today + "'"), kinds: []columnKind{dateColumn}},
	{name: "the day before each slot, by an agent's own clock", operator: "postgresql", definition: where(lastDay), kinds: []columnKind{instantColumn}, ownClock: true},

	{name: "new files", operator: "local", definition: files("", nil)},
	{name: "files with old times", operator: "local", definition: files("", nil), oldFiles: true, once: true},
	{name: "yesterday's partition", operator: "local", definition: files(yesterday, allFiles)},
	{name: "new files in yesterday's partition", operator: "local", definition: files(yesterday, nil)},
	{name: "new files in today's partition", operator: "local", definition: files(today, nil)},
}

func (s scenario) readsByFilter() bool { return s.definition.FilterColumn != "" }

func (s scenario) readsFiles() bool { return s.operator == "local" }

// waits reports whether the source's open transactions can be seen, and so may last any time.
func (s scenario) waits() bool { return s.operator == "postgresql" && !s.ownClock }
