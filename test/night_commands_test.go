package test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func (p *process) exitCode() int {
	<-p.ended
	return p.ProcessState.ExitCode()
}

func TestWaitEndsWithAStatusThatAPipelineCanUse(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"groups": []string{"nightly"}})
	viewer := w.as("viewer")
	wait := func(arguments ...string) *process {
		return launch(t, viewer.command(append([]string{"wait"}, arguments...)...))
	}

	id := w.admin.runNow()
	equal(t, "the status at the timeout", wait(id, "--timeout", "1s").exitCode(), 7)
	forRun, forGroup := wait(id), wait("--group", "nightly", "--since", "1h")
	agent.report(agent.claim(), "fail", object{"error": "no route", "retryable": false}).is(200)
	equal(t, "the statuses after a failure", []int{forRun.exitCode(), forGroup.exitCode()}, []int{1, 1})
	holds(t, "the group", stdout(t, viewer.command("group", "nightly")), "Shop.Orders", "failed")

	forRun = wait(w.admin.runNow())
	agent.report(agent.claim(), "complete").is(200)
	equal(t, "the status after a success", forRun.exitCode(), 0)
	eventually(t, "the group has completed", func() bool { return viewer.get(nightly).at("completedAt") != nil })
	equal(t, "the status of the latest outcome", wait("--group", "NIGHTLY", "--since", "1h").exitCode(), 0)
	equal(t, "the status with no next outcome", wait("--group", "nightly", "--timeout", "1s").exitCode(), 7)
	refused(t, viewer.command("wait", "--group", "nitely"), "nitely")
}

func TestEventsAreFollowedAsTheyCome(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	first := agent.deliver("Shop", "Shop.Orders")
	following := launch(t, w.admin.command("events", "Shop", "--follow", "--since", "1h", "-o", "json"))
	eventually(t, "the first event is printed", func() bool { return strings.Contains(following.output.String(), first) })
	agent.runNow()
	agent.report(agent.claim(), "fail", object{"error": "no\x1b[2J\nroute", "retryable": false}).is(200)
	eventually(t, "the second is printed", func() bool { return strings.Count(following.output.String(), "\n") == 2 })
	following.end(syscall.SIGINT)
	equal(t, "the second", parsed(t, strings.Split(following.output.String(), "\n")[1])["type"], "run.failed")

	table := stdout(t, w.admin.command("events", "--type", "run.failed"))
	holds(t, "the table", table, "Shop.Orders", "route")
	lacks(t, "the table", table, "\x1b", "run.succeeded")
}

func TestANotifierIsManagedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	w, receiver := newWorld(t), newHook(t)
	file := filepath.Join(t.TempDir(), "on-call.yaml")
	check(t, os.WriteFile(file, []byte("type: slack\nurl: {fromEnv: SLACK_URL}\n"), 0o600))
	refused(t, w.admin.command("notifier", "save", "on-call", file), "SLACK_URL")
	save := w.admin.command("notifier", "save", "on-call", file)
	save.Env = append(save.Env, "SLACK_URL="+receiver.URL+"/marker")
	lacks(t, "what the save prints", stdout(t, save), "marker")

	stdout(t, w.admin.command("notifier", "test", "on-call"))
	equal(t, "where the test went", receiver.messages()[0].path, "/marker")
	receiver.answers(404)
	refused(t, w.admin.command("notifier", "test", "on-call"), "404")
	holds(t, "the list", stdout(t, w.admin.command("notifier", "list")), "on-call", "slack")
	stdout(t, w.admin.command("notifier", "delete", "on-call"))
	w.admin.get(onCall).is(404)
}
