package store

import (
	"fmt"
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
	url := testdb.New(t)
	s := openStore(t, url)
	addSystems(t, s, "shop")
	changeExport(t, s, orders, func(*Queue) {})
	// taken reserves a name for each day of August, or for 0 one with no date, and gives those that were not free.
	taken := func(days ...int) (refused []int) {
		check(t, s.Write(t.Context(), Scope{Systems: []string{"shop"}, Queues: []dispatch.Key{orders}}, func(tx *Tx) error {
			for _, day := range days {
				var dated time.Time
				if day > 0 {
					dated = time.Date(2026, time.August, day, 0, 0, 0, 0, time.UTC)
				}
				tx.ReserveFileName(orders, fmt.Sprint("Orders_", day), dated, func() { refused = append(refused, day) })
			}
			return nil
		}))
		return refused
	}
	equal(t, "the names taken at first", taken(0, 10, 12, 12), []int{12})
	equal(t, "the names taken later", taken(0, 10, 13), []int{0, 10})
	check(t, s.Prune(t.Context(), -time.Hour))
	equal(t, "the records left", testdb.Column[int](t, url, `SELECT count(*) FROM file_names`), []int{1})
	equal(t, "the names taken after pruning", taken(0, 9, 10, 11, 13, 14), []int{0, 10, 11, 13})
}
