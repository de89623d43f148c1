package store

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"pgregory.net/rapid"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/store/testdb"
)

func TestWhatIsCutOutOfAnInstruction(t *testing.T) {
	for _, c := range []struct{ text, definition, value, form, blanks string }{
		{`id > 41 AND n = 7`, `n = 7`, "41", `id > ¦0¦ AND n = 7`, `41`},
		{`20260812_1430 a_20260812_1430.csv`, ``, "", `¦0¦ a_¦0¦.csv`, `20260812_1430`},
		{`col12 >= '2026-08-12 14:30:00.5+02'`, `col12`, "", `col12 >= '¦0¦'`, `2026-08-12 14:30:00.5+02`},
		{`Table7_20260812.csv`, `Table7`, "20260812", `Table7_¦0¦.csv`, `20260812`},
		{`year=2026/month=08`, ``, "", `year=¦0¦/month=¦1¦`, `2026¦08`},
		{`after 0/16B3748A`, ``, "0/16B3748A", `after ¦0¦`, `0/16B3748A`},
		{`a table`, ``, "a", `a table`, ``},
		{`{"key":"ame:v1:0a:Zz-9"}`, `"ame:v1:0a:Zz-9"`, "", `{"key":¦0¦"}`, `"ame:v1:0a:Zz-9`},
	} {
		form, blanks := cutForm(c.text, c.definition, c.value)
		equal(t, "the cuts of "+c.text, []string{strings.ReplaceAll(form, mark, "¦"), strings.ReplaceAll(blanks, mark, "¦")}, []string{c.form, c.blanks})
	}
}

func FuzzAFormFilledInIsTheTextAgain(f *testing.F) {
	f.Add(`{"sql":"SELECT 1, 1 WHERE t > '2026-08-12 14:30'","key":"ame:v1:a:b"}`, "1", "2026-08-12")
	f.Add(`"ame:v1:`, "", `"ame:v1:`)
	f.Fuzz(func(t *testing.T, text, definition, value string) {
		text = strings.ReplaceAll(text, mark, "") // JSON cannot hold it
		if got := fillForm(cutForm(text, definition, value)); got != text {
			t.Errorf("%q came back as %q", text, got)
		}
	})
}

// drawRun gives a finished run. Each value comes from a few, so that they often agree, as they do in a real one.
func drawRun(t *rapid.T) dispatch.Run {
	moment := rapid.Map(rapid.Int64Range(1, 2), func(n int64) time.Time { return time.UnixMicro(1786536000_000_001 * n).UTC() })
	word := rapid.SampledFrom([]string{"", "41", "2026-08-12T14:30:45Z", "é \"quoted\" \\", "ame:v1:0a0a0a0a:secret"})
	count := rapid.Ptr(rapid.Int64Range(0, 2), true)
	status := rapid.SampledFrom([]api.RunStatus{api.Succeeded, api.Failed, api.Cancelled})
	mark := rapid.Custom(func(t *rapid.T) api.Watermark {
		return api.Watermark{LastFilterValue: word.Draw(t, "value"), LastExecution: moment.Draw(t, "execution"), StateVersion: rapid.Int64Range(1, 2).Draw(t, "version")}
	})
	run := dispatch.Run{Key: orders, Generation: 3, Lease: word.Draw(t, "lease"), Late: rapid.Bool().Draw(t, "late"), Run: api.Run{
		ID: uuid.NewString(), Kind: api.KindExport, Trigger: api.BySchedule, Status: status.Draw(t, "status"), System: "shop", Alias: "orders",
		ScheduledTime: moment.Draw(t, "scheduled"), CreatedAt: moment.Draw(t, "created"), FinishedAt: moment.Draw(t, "finished"),
		FromFilterValue: word.Draw(t, "from"), LastFilterValue: word.Draw(t, "last"),
		Landed: api.Landed{Rows: count.Draw(t, "rows"), Bytes: count.Draw(t, "bytes"), Files: count.Draw(t, "files")},
	}}
	if rapid.Bool().Draw(t, "instructed") {
		run.Instruction = &api.Instruction{Suffix: word.Draw(t, "suffix"), SQL: word.Draw(t, "sql") + "\x01", Parameters: map[string]string{"key": word.Draw(t, "parameter")}}
	}
	for i := range rapid.IntRange(0, 2).Draw(t, "attempts") {
		attempt := api.Attempt{Attempt: i + 1, Agent: word.Draw(t, "agent"), Status: run.Status, StartedAt: moment.Draw(t, "started"), FinishedAt: run.FinishedAt}
		if rapid.Bool().Draw(t, "unusual") {
			attempt.Status = status.Draw(t, "its status")
			attempt.Error = word.Draw(t, "error")
			attempt.OutputFileName = word.Draw(t, "file")
			run.Note = word.Draw(t, "note")
			run.Forgiven = i
			run.Backfill = uuid.NewString()
			run.Slot = run.ScheduledTime
		}
		run.Attempts = append(run.Attempts, attempt)
	}
	if rapid.Bool().Draw(t, "moved") {
		run.Move = &export.Move{Number: 5, Action: export.Advanced, Actor: word.Draw(t, "actor"), Previous: mark.Draw(t, "previous"), After: mark.Draw(t, "after")}
	}
	return run
}

func TestAFinishedRunIsReadBackAsItWasStored(t *testing.T) {
	s := openStore(t, testdb.New(t))
	addSystems(t, s, "shop")
	changeExport(t, s, orders, func(*Queue) {})
	rapid.Check(t, func(r *rapid.T) {
		runs := rapid.SliceOfN(rapid.Custom(drawRun), 1, 5).Draw(r, "runs")
		err := s.Write(t.Context(), Scope{Systems: []string{"shop"}, Queues: []dispatch.Key{orders}}, func(tx *Tx) error {
			for _, run := range runs {
				tx.PutRun(run)
			}
			return nil
		})
		for _, run := range runs {
			read, _, readErr := s.FindRun(t.Context(), run.ID)
			if diff := cmp.Diff(run, read, cmpopts.EquateEmpty()); diff != "" || err != nil || readErr != nil {
				r.Fatalf("%v, %v: %s", err, readErr, diff)
			}
		}
	})
}

func TestAFileNameIsNeverFreeAgainThoughItsRecordIsPruned(t *testing.T) {
	const dayFirst, monthFirst = "Orders_02.01.2006", "Orders_01.02.2006"
	on := func(layout string, month time.Month, day int) dispatch.FileName {
		date := time.Date(2026, month, day, 0, 0, 0, 0, time.UTC)
		return dispatch.FileName{Text: date.Format(layout), Pattern: layout, Dated: date}
	}
	fixed := func(text string) dispatch.FileName { return dispatch.FileName{Text: text, Pattern: text} }
	url := testdb.New(t)
	s := openStore(t, url)
	addSystems(t, s, "shop")
	// taken reserves names, and gives those that were not free.
	taken := func(names ...dispatch.FileName) (refused []string) {
		check(t, s.Write(t.Context(), Scope{Systems: []string{"shop"}}, func(tx *Tx) error {
			for _, name := range names {
				tx.ReserveFileName("shop", name, func() { refused = append(refused, name.Text) })
			}
			return nil
		}))
		return refused
	}
	equal(t, "the names taken at first", taken(fixed("all"), on(dayFirst, 1, 2), on(dayFirst, 1, 31), on(dayFirst, 1, 31)), []string{"Orders_31.01.2026"})
	equal(t, "the names taken later", taken(fixed("ALL"), on(dayFirst, 1, 2), on(dayFirst, 2, 3)), []string{"ALL", "Orders_02.01.2026"})

	for name, c := range map[string]struct {
		name  dispatch.FileName
		taken bool
	}{
		"one with no date":               {fixed("all"), true},
		"the same again":                 {on(dayFirst, 1, 31), true},
		"the same as a fixed name":       {fixed("orders_31.01.2026"), true},
		"the same, of another date":      {on(monthFirst, 2, 1), true},
		"a later date with lower digits": {on(dayFirst, 3, 5), false},
		"another shape":                  {on("Orders_20060102", 1, 31), false},
	} {
		check(t, s.Prune(t.Context(), -time.Hour))
		equal(t, "the dated records left", testdb.Column[int](t, url, `SELECT count(dated) FROM file_names`), []int{0})
		equal(t, "being taken, for "+name, len(taken(c.name)) > 0, c.taken)
	}
}
