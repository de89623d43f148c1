package test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"example.com/ame/internal/server/settings"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// shellSteps gives a script of the sh blocks on a page of the manual.
func shellSteps(t *testing.T, page string, env ...string) *exec.Cmd {
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(readFile(t, "..", page), -1) {
		script.WriteString(block[1])
	}
	command := exec.Command("bash", "-euo", "pipefail", "-c", script.String())
	command.Dir, command.Env = "..", program("ame", env).Env
	return command
}

func TestTheFirstStepsOfTheREADME(t *testing.T) {
	t.Parallel()
	dataDir := "AME_DATA_DIR=" + t.TempDir()
	output := stdout(t, shellSteps(t, "README.md", dataDir, "AME_URL="+serve(t, dataDir).url))
	holds(t, "the output", output, `"result":"created"`, `"fromClause":"public.orders"`, `"DBUsrPwd":"s3cret"`,
		`{"lastFilterValue":"4711","lastExecution":"2026-08-12T02:00:00Z"`)
	lacks(t, "the output", output, `"errors"`)
}

func TestTheCommandsOfTheCLIPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	output := stdout(t, shellSteps(t, "docs/cli.md", "AME_URL="+w.server.URL, "AME_TOKEN="+w.admin.token, "TMPDIR="+t.TempDir()))
	holds(t, "the output", output, "to create", " created", "Wrote ", "unchanged, at revision 1")
}

func TestEverySettingIsInTheManual(t *testing.T) {
	t.Parallel()
	page := readFile(t, "../docs/settings.md")
	for _, setting := range settings.All {
		if !strings.Contains(page, "`"+setting.Variable()+"`") {
			t.Errorf("docs/settings.md lacks %s", setting.Variable())
		}
	}
}
