package simulation

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

var runMutants = flag.Bool("mutants", false, "also run the histories with each rule taken out")

// mutant takes one rule out, by a change to the text of a file under internal.
type mutant struct{ rule, file, text, instead string }

var mutants = []mutant{
	{"wait for open transactions", "core/instruction/setup.go", " && q.WaitsForWriters() && (", " && false && ("},
	{"read no further than the value noted before the wait", "core/instruction/sql.go", "case bounded:", "case false:"},
	{"read ties again", "core/instruction/sql.go", `choices = append(choices, o.sql+" = "+o.from+" AND "+ties)`, ""},
	{"read a lone highest row once", "core/instruction/sql.go", `" = "+o.from+" AND "+ties)`, `" = "+o.from)`},
	{"read a lone row again if its value is no key", "core/instruction/ties.go", `return "(" + noKey + " OR " + several + ")"`, "return several"},
	{"read NULL", "core/instruction/sql.go", `choices = append(choices, q.hasNoValue(o.sql))`, ""},
	{"read what a window has held back", "core/instruction/sql.go", "choices = append(choices, q.heldBack(o)...)", ""},
	{"leave the watermark out of a first run under sqlOverride", "core/instruction/override.go", `if q.filter.SQL == "" ||`, `if q.from == "" ||`},
	{"overlap a stamp", "core/instruction/sql.go", "q.from = q.ResumesAt(q.run)", ""},
	{"start a number from where it has settled", "core/instruction/sql.go", "cmp.Or(q.run.Settled, q.from)", "q.run.Watermark"},
	{"step back after a first run", "core/export/memory.go", "e.Settled = watermark.Before(e.Watermark, firstStepBack)", ""},
	{"accept infinity", "syntax/watermark/stamp.go", "case farFuture.MatchString(text):", "case false:"},
	{"allow for a column in any zone", "syntax/watermark/stamp.go", "reading := t.UTC().Add(-westmost)", "reading := t.UTC()"},
	{"resume before an hour that repeats", "syntax/watermark/stamp.go", "lowest = schedule.Earlier(lowest, schedule.Clock(change))", ""},
	{"start a window before an hour that repeats", "core/instruction/period.go", "return schedule.Unmistakable(at, r.Zone)", "return at.In(r.Zone)"},
	{"overlap a window", "core/instruction/period.go", "return r.withOverlap(b, at)", "return r.safeStart(b, at)"},
	{"read the edge between two strict windows", "core/instruction/period.go", "at = at.Add(-b.grain.Length()) // or a row", "// or a row"},
	{"read a new partition from its start", "core/instruction/period.go", "at = r.startInPartition(b, at)", ""},
	{"note a hole before a period", "core/coverage/ledger.go", "l.insert(Hole{Range: part, Filling: true})", "_ = part"},
	{"fill a hole", "core/dispatch/periods.go", "if !waiting {", "if waiting && false {"},
	{"make a gap of a fill that fails", "core/dispatch/attempts.go", "q.line.GiveUp(run.Fill, causeFailed)", "q.line.Add(run.Fill)"},
	{"go back at a change of zone", "core/dispatch/clock.go", "if !known || !plan.Windowed() {", "if known {"},
	{"undo the runs of a clock that was ahead", "core/dispatch/clock.go", "q.line.Trail.Undo(q.Now); found {", "q.line.Trail.Undo(q.Now); found && false {"},
	{"give a listing of files no start", "core/instruction/files.go", "out.Window.Start = time.Time{}", ""},
	{"deliver a recorded file no more", "core/dispatch/files.go", "l.All || !recorded &&", "l.All ||"},
}

var nightMutants = []mutant{
	{"keep to the limit", "core/dispatch/admission.go", "return !s.IsFull() && (", "return ("},
	{"keep out of blackouts", "core/dispatch/admission.go", "kind == api.KindProbe || s.Blackouts", "true || s.Blackouts"},
	{"go by priority", "core/dispatch/admission.go", "return q.Export.Plan.Priority", "return -q.Export.Plan.Priority"},
	{"let waiting count", "core/dispatch/admission.go", "PriorityStep = 10 * time.Minute", "PriorityStep = 1000 * time.Minute"},
	{"end a hung run", "core/dispatch/admission.go", "return earliest(run.LeaseExpiresAt, q.deadline(run))", "return run.LeaseExpiresAt"},
	{"wait for the upstream", "core/dispatch/next.go", "!slot.IsZero() && !waits &&", "!slot.IsZero() && (waits || true) &&"},
	{"take no slot that is not cleared", "core/dispatch/after.go", "if !upstream.OwedSlot.IsZero() {", "if false {"},
	{"owe a slot that has failed", "core/dispatch/after.go", "return earliest(candidates...)", "return candidates[0]"},
	{"remember whom an export waits for", "core/dispatch/queue.go", "q.Awaits = upstream.Name.Key()", "_ = upstream"},
}

var firstFailure = regexp.MustCompile(`history \d+ fails .{0,120}`)

func TestEachRuleIsNeeded(t *testing.T) { takeOutEach(t, mutants, "TestNothingIsSkipped") }

func TestEachRuleOfTheNightIsNeeded(t *testing.T) { takeOutEach(t, nightMutants, "TestNoNight") }

func takeOutEach(t *testing.T, mutants []mutant, histories string) {
	for _, m := range mutants {
		t.Run(m.rule, func(t *testing.T) {
			path := must(filepath.Abs(filepath.Join("../..", m.file)))
			source := string(must(os.ReadFile(path)))
			if count := strings.Count(source, m.text); count != 1 {
				t.Fatalf("%s has %q %d times; bring this mutant up to date", m.file, m.text, count)
			}
			if !*runMutants {
				return // each takes a build, so only make simulate goes on
			}
			output := historiesWith(t, histories, path, strings.Replace(source, m.text, m.instead, 1))
			failure := firstFailure.Find(output)
			if failure == nil {
				t.Fatalf("no history fails without the rule:\n%s", output)
			}
			t.Logf("%s", failure)
		})
	}
}

// historiesWith runs the histories with another text in place of one file's, and gives what they print.
func historiesWith(t *testing.T, test, path, source string) []byte {
	changed, overlay := filepath.Join(t.TempDir(), "changed.go"), filepath.Join(t.TempDir(), "overlay.json")
	replacements := must(json.Marshal(map[string]map[string]string{"Replace": {path: changed}}))
	for file, content := range map[string][]byte{changed: []byte(source), overlay: replacements} {
		if err := os.WriteFile(file, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// It is meant to fail, and its output tells whether it has in the right way.
	output, _ := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-count=1", "-run", test, "-histories", "200000").CombinedOutput()
	return output
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
