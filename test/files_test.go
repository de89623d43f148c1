package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
)

func dropConnection(basePath string) object {
	return object{"Type": "FILE", "timezone": "UTC", "FILE": object{"StorageType": "LOCAL", "StorageBasePath": basePath}}
}

func fileExport(changes ...object) object {
	return with(object{"fileName": ".csv", "suffix": "[__EXECUTIONTIME_AS_EPOCHMS__]", "outputFormat": "binary", "scheduleCycle": "never"}, changes...)
}

// dropAt is a world in which Shop is a network share, with one export that was made at a time.
func dropAt(t *testing.T, created string, export object) (*world, *user) {
	w := newWorld(t)
	w.travel(created)
	w.admin.post(shopConnection, dropConnection("//server/share")).is(201)
	w.admin.post(orders, export).is(201)
	return w, w.as(api.RoleAgent)
}

func fileAt(path, modified string) api.File {
	return api.File{Path: path, Size: 1, ModifiedAt: instant(modified)}
}

// list has a run by hand find some files and end in some way, and gives those that were new.
func (w *world) list(agent *user, end string, found ...api.File) (paths []string) {
	w.t.Helper()
	w.admin.runNow()
	run := agent.claim("files")
	equal(w.t, "the window's start", run.Instruction.Window.Start, time.Time{})
	for _, file := range must(agent.NewFiles(w.t.Context(), run, found)) {
		paths = append(paths, file.Path)
	}
	agent.report(run, end, map[string]object{"fail": {"retryable": false}}[end]).is(200)
	agent.report(run, "files", object{"files": []object{}}).is(409)
	return paths
}

func TestAFileCountsAsDeliveredOnceItsRunCompletes(t *testing.T) {
	t.Parallel()
	w, agent := dropAt(t, "2026-08-12 12:00:00", fileExport())
	a, b := fileAt("a.csv", "2026-08-12 11:00:00"), fileAt("b.csv", "2020-01-01 00:00:00")
	equal(t, "a run that fails", w.list(agent, "fail", a), []string{"a.csv"})
	equal(t, "a run without that file", w.list(agent, "complete"), nil)
	equal(t, "a run with it", w.list(agent, "complete", a), []string{"a.csv"})
	equal(t, "a run with an old file too", w.list(agent, "complete", a, b), []string{"b.csv"})
	a.Size++
	b.ModifiedAt = b.ModifiedAt.In(time.FixedZone("", 3600))
	equal(t, "a run after one has grown", w.list(agent, "complete", a, b), []string{"a.csv"})
	w.admin.delete(ordersMark).is(200)
	equal(t, "a run after a reset", w.list(agent, "complete", a, b), []string{"a.csv", "b.csv"})

	for range 4 {
		w.pass(20 * day)
		equal(t, "a later run", w.list(agent, "complete", a), nil)
	}
	equal(t, "the files on record", w.rowCounts()["delivered_files"], 1)
	w.pass(90 * day)
	check(t, w.server.Store.Prune(t.Context(), 30*day))
	equal(t, "a run after a long pause", w.list(agent, "complete", a), nil)
	w.admin.delete(orders).is(204)
	w.pass(31 * day)
	check(t, w.server.Store.Prune(t.Context(), 30*day))
	equal(t, "the files on record of a deleted export", w.rowCounts()["delivered_files"], 0)
}

func TestAnEditThatKeepsTheStateWritesNoFileOff(t *testing.T) {
	t.Parallel()
	w, agent := dropAt(t, "2026-08-12 12:00:00", fileExport())
	a, late := fileAt("a.csv", "2026-08-12 11:00:00"), fileAt("late.csv", "2020-01-01 00:00:00")
	w.list(agent, "complete", a)
	w.admin.post(orders+"?watermark=keep", fileExport(object{"filePath": "moved", "fileName": "sv"})).is(200)
	equal(t, "the run after the edit", w.list(agent, "complete", a, late), []string{"late.csv"})
	w.admin.post(orders, fileExport(object{"filePath": "moved", "fileName": "sv", "filterCondition": object{"delete": true}})).is(200)
	equal(t, "a run that deletes what it delivers", w.list(agent, "complete", a), []string{"a.csv"})
}

func TestGoingOverToTheRecordOfFilesDeliversNothingAgain(t *testing.T) {
	t.Parallel()
	w, agent := dropAt(t, "2026-08-12 11:30:00", fileExport(object{"filePath": "in", "scheduleCycle": "daily", "scheduleDoNotStartBeforeTime": "12:00"}))
	w.travel("2026-08-12 12:00:09")
	plain := agent.claim()
	equal(t, "the directory", plain.Instruction.FullPath, "//server/share/in")
	equal(t, "the default window", *plain.Instruction.Window, api.Window{Start: instant("1900-01-01 00:00:00"), End: instant("2026-08-12 12:00:00")})
	agent.report(plain, "complete").is(200)

	w.pass(time.Hour)
	before, after, late := fileAt("before", "2026-08-12 11:00:00"), fileAt("after", "2026-08-12 12:30:00"), fileAt("late", "2026-08-12 10:00:00")
	equal(t, "the first run with the feature", w.list(agent, "complete", before, after), []string{"after"})
	equal(t, "the second", w.list(agent, "complete", before, after, late), []string{"late"})
}

func TestThePythonAgentLandsEachFileOnce(t *testing.T) {
	t.Parallel()
	w, drop, landing := newWorld(t), t.TempDir(), t.TempDir()
	w.admin.post(shopConnection, dropConnection(drop)).is(201)
	w.admin.post(orders, fileExport(object{"fileName": "", "filePattern": "**/*.{csv,tsv}"})).is(201)
	w.admin.runNow()
	plain := w.as(api.RoleAgent)
	plain.claimsNothing()
	agent := exec.Command("python3", "../examples/file-agent/agent.py", "Shop", landing)
	agent.Env = append(os.Environ(), "AME_URL="+w.server.URL, "AME_TOKEN="+plain.token)
	launch(t, agent)
	w.admin.finished(w.admin.runNow())

	check(t, os.Mkdir(filepath.Join(drop, "sub"), 0o700))
	for name, age := range map[string]time.Duration{"new.csv": time.Second, "sub/copied.tsv": 10 * time.Minute, "future.csv": -365 * day, "other.txt": time.Second} {
		path := filepath.Join(drop, name)
		check(t, os.WriteFile(path, []byte(name), 0o600))
		check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		w.admin.finished(w.admin.runNow())
	}
	equal(t, "the files of one more run", *w.admin.finished(w.admin.runNow()).Files, 0)
	var contents []string
	for _, pattern := range []string{"*.*", "sub/*"} {
		for _, file := range must(filepath.Glob(filepath.Join(landing, pattern))) {
			contents = append(contents, readFile(t, file))
		}
	}
	slices.Sort(contents)
	equal(t, "what landed", strings.Join(contents, " "), "future.csv new.csv sub/copied.tsv")
}
