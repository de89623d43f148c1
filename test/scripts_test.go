package test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Each script has a server of its own, with AME_URL and an admin's AME_TOKEN.
// It gains the commands "exits CODE PROGRAM…", "agent METHOD PATH [BODY]" and "failrun TEXT".
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "scripts",
		Setup: func(env *testscript.Env) error {
			w := newWorld(t)
			env.Values["agent"] = w.as("agent")
			env.Setenv("PATH", binDir+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("AME_URL", w.server.URL)
			env.Setenv("AME_TOKEN", w.admin.token)
			env.Setenv("EXAMPLES", must(filepath.Abs("../examples/config")))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				exit, _ := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
				if exit == nil || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("it ended with %v, want exit status %s", exit, args[0])
				}
			},
			"agent": func(ts *testscript.TestScript, _ bool, args []string) {
				must(ts.Stdout().Write([]byte(ts.Value("agent").(*user).send(args[0], args[1], append(args, "")[2]).body)))
			},
			"failrun": func(ts *testscript.TestScript, _ bool, args []string) {
				agent := ts.Value("agent").(*user)
				agent.report(agent.claim(), "fail", object{"error": args[0] + "\x1b[2J\nsecond line", "retryable": false})
			},
		},
	})
}
