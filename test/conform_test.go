package test

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/ame/internal/conform"
)

func absolute(path string) string { return must(filepath.Abs(path)) }

func conformCommand(env []string, arguments ...string) *exec.Cmd {
	return program("ame", append(env, "PYTHONDONTWRITEBYTECODE=1"), append([]string{"conform"}, arguments...)...)
}

// graded gives the results of ame conform by their outcome, and wants its exit code to agree with them.
func graded(t *testing.T, env []string, arguments ...string) map[conform.Outcome][]conform.Result {
	t.Helper()
	command := conformCommand(env, append([]string{"-o", "json"}, arguments...)...)
	var stderr strings.Builder
	command.Stderr = &stderr
	output, _ := command.Output() // the exit code is checked below
	var results []conform.Result
	if err := json.Unmarshal(output, &results); err != nil {
		t.Fatalf("%v\n%s%s", err, output, &stderr)
	}
	byOutcome := map[conform.Outcome][]conform.Result{}
	for _, result := range results {
		byOutcome[result.Outcome] = append(byOutcome[result.Outcome], result)
	}
	equal(t, "the exit code", command.ProcessState.ExitCode(), min(len(byOutcome[conform.Failed]), 1))
	return byOutcome
}

func namesOf(results []conform.Result) (names []string) {
	for _, result := range results {
		names = append(names, result.Name)
	}
	return names
}

func TestTheExampleAgentsConform(t *testing.T) {
	t.Parallel()
	for source, c := range map[string]struct{ command, skipped []string }{
		conform.PostgreSQL: {command: []string{"postgres-agent"}},
		conform.REST:       {[]string{"python3", absolute("../examples/rest-agent/agent.py")}, []string{"parquet", "checkpoints"}},
		conform.Files:      {[]string{"python3", absolute("../examples/file-agent/agent.py")}, []string{"parquet"}},
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			results := graded(t, nil, append([]string{"--source", source, "--"}, c.command...)...)
			equal(t, "the failures", results[conform.Failed], nil)
			equal(t, "the checks that were skipped", namesOf(results[conform.Skipped]), c.skipped)
			equal(t, "the number that passed", len(results[conform.Passed]), len(conform.CheckNames(source))-len(c.skipped))
		})
	}
}

func TestTheKitConformsWithRecordsAndCopies(t *testing.T) {
	t.Parallel()
	for source, checks := range map[string]string{
		conform.REST:  "claim,incremental,exact-values,columns,late-commit,empty-run,secret-in-failure,refresh-token,masks,masks-missing,keyedMasks,references,references-cursor,overlap,cursor,checkpoints",
		conform.Files: "claim,incremental,exact-values,binary,columns,late-commit,empty-run,cancel,files",
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			results := graded(t, nil, "--source", source, "--only", checks, "--", "kitagent")
			equal(t, "the failures", results[conform.Failed], nil)
			equal(t, "the checks that passed", strings.Join(namesOf(results[conform.Passed]), ","), checks)
		})
	}
}

// idleAgent names every feature, and completes each run at once with nothing landed.
const idleAgent = `
import sys
sys.path.append(sys.argv.pop())
import kit
kit.main(lambda run: None, "probe discover profile masks keyedMasks timestamp opaque overlap cursor paging checkpoints parquet files glob".split())`

func TestAnAgentThatDoesNothingFailsEachCheck(t *testing.T) {
	t.Parallel()
	for _, source := range conform.Sources {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			results := graded(t, nil, "--source", source, "--", "python3", "-c", idleAgent, absolute("../examples/python-kit"))
			equal(t, "the checks that passed", namesOf(results[conform.Passed]), []string{"claim"})
			equal(t, "the checks that failed", namesOf(results[conform.Failed]), conform.CheckNames(source)[1:])
			for _, failure := range results[conform.Failed] {
				lacks(t, "the failure of "+failure.Name, failure.Happened, "the time was up")
				wantExplained(t, failure)
			}
		})
	}
}

var notInAnchors = regexp.MustCompile(`[^\w -]`)

// wantExplained wants a failure to lead to a heading of the manual.
func wantExplained(t *testing.T, failure conform.Result) {
	t.Helper()
	page, anchor, _ := strings.Cut(failure.Manual, "#")
	isHeading := func(line string) bool {
		title := strings.TrimSpace(notInAnchors.ReplaceAllString(strings.ToLower(line), ""))
		return strings.HasPrefix(line, "#") && strings.ReplaceAll(title, " ", "-") == anchor
	}
	if failure.Expected == "" || failure.Happened == "" || !slices.ContainsFunc(strings.Split(readFile(t, "..", page), "\n"), isHeading) {
		t.Errorf("this failure does not explain itself: %+v", failure)
	}
}

func TestTheGraderPrintsEachCheckAndWritesJUnit(t *testing.T) {
	t.Parallel()
	report := filepath.Join(t.TempDir(), "conform.xml")
	idle := strings.Replace(idleAgent, "parquet ", "", 1)
	refused(t, conformCommand(nil, "--source", "files", "--only", "first-run,parquet", "--junit", report, "--", "python3", "-c", idle, absolute("../examples/python-kit")),
		"PASS  claim", "FAIL  first-run", "expected: the rows 2, 3, 1", "happened: 2, 3, 1 did not land", "manual:   docs/agents.md#2-read-the-source",
		"SKIP  parquet", "1 passed, 1 failed and 1 skipped")

	var written struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	check(t, xml.Unmarshal([]byte(readFile(t, report)), &written))
	equal(t, "the counts", []int{written.Suite.Tests, written.Suite.Failures}, []int{3, 1})
	equal(t, "the second case", written.Suite.Cases[1].Name, "first-run")
	holds(t, "its failure", written.Suite.Cases[1].Failure, "did not land")
}

func TestTheGraderRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	for arguments, words := range map[string]string{
		"--source postgres -- python3":              "postgresql",
		"--source rest":                             "command after --",
		"--source rest --only cancle -- python3":    "cancel",
		"--source rest -- no-such-program":          "no-such-program",
		"--source rest --junit /no/such -- python3": "--junit",
	} {
		command := conformCommand(nil, strings.Fields(arguments)...)
		refused(t, command, words)
		equal(t, "the exit code of "+arguments, command.ProcessState.ExitCode(), 2)
	}
}

func TestAGraderThatIsInterruptedLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP} {
		scratch := must(os.MkdirTemp("", "ame-")) // short, for the database's socket
		t.Cleanup(func() { check(t, os.RemoveAll(scratch)) })
		check(t, os.Chmod(scratch, 0o755))
		pidFile := filepath.Join(t.TempDir(), "pid")
		grader := launch(t, conformCommand([]string{"TMPDIR=" + scratch},
			"--source", "postgresql", "--junit", filepath.Join(scratch, "report.xml"), "--", "sh", "-c", `echo $$ > "$0"; exec postgres-agent`, pidFile))
		eventually(t, "a check has passed", func() bool { return strings.Contains(grader.output.String(), "PASS  first-run") })

		grader.end(signal)

		holds(t, "the output", grader.output.String(), "it was interrupted")
		equal(t, "what is left on disk", must(filepath.Glob(filepath.Join(scratch, "*"))), nil)
		refused(t, exec.Command("sh", "-c", `kill -0 "$(cat "$0")"`, pidFile), "No such process")
	}
}

func TestAGraderWhoseOutputIsClosedLeavesNoAgent(t *testing.T) {
	t.Parallel()
	pidFile := filepath.Join(t.TempDir(), "pid")
	pipe := exec.Command("sh", "-c", `ame conform --source postgresql -- sh -c 'echo $$ > "$0"; exec postgres-agent' "$0" | head -1`, pidFile)
	pipe.Env = program("ame", nil).Env

	holds(t, "the output", stdout(t, pipe), "PASS  claim")

	refused(t, exec.Command("sh", "-c", `kill -0 "$(cat "$0")"`, pidFile), "No such process")
}
