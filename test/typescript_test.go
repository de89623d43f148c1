package test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"example.com/ame/api"
)

const nodeModules = "../bin/tools/node_modules"

// nodeTool prepares a program that make test installs.
func nodeTool(t *testing.T, directory, name string, arguments ...string) *exec.Cmd {
	path := absolute(filepath.Join(nodeModules, ".bin", name))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("this test needs %s, which `make test` installs: %v", name, err)
	}
	command := exec.Command(path, arguments...)
	command.Dir = directory
	command.Env = append(os.Environ(), "REDOCLY_TELEMETRY=off", "REDOCLY_SUPPRESS_UPDATE_NOTICE=true")
	return command
}

func TestTheSpecPassesRedoclysLint(t *testing.T) {
	t.Parallel()
	var report struct {
		Problems []struct{ RuleID, Severity, Message string }
	}
	check(t, json.Unmarshal([]byte(stdout(t, nodeTool(t, t.TempDir(), "redocly", "lint", "--format", "json", absolute("../api/openapi.yaml")))), &report))
	// The project has chosen no licence, and /run/for/{system} beside /run/{id}/retry is in a release.
	accepted := []string{"info-license", "no-ambiguous-paths"}
	for _, problem := range report.Problems {
		if problem.Severity != "warn" || !slices.Contains(accepted, problem.RuleID) {
			t.Errorf("%+v", problem)
		}
	}
}

// constructed fails to compile if a type that AME serves cannot be written out, or takes anything.
const constructed = `
import type { components } from "./ame.js";
export const served: components["schemas"]["ServedDefinition"] = %s;
// @ts-expect-error
export const lacking: components["schemas"]["ServedDefinition"] = { suffix: "" };
export const change: components["schemas"]["Change"] = { pointer: "/a", from: null, to: { b: [1] } };`

func TestAGeneratedTypeScriptClientClaimsAndCompletes(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	project := t.TempDir()
	check(t, os.CopyFS(project, os.DirFS("../examples/typescript-client")))
	check(t, os.Symlink(absolute(nodeModules), filepath.Join(project, "node_modules")))
	check(t, os.WriteFile(filepath.Join(project, "constructed.ts"), fmt.Appendf(nil, constructed, w.admin.get(orders).body), 0o600))
	stdout(t, nodeTool(t, project, "openapi-typescript", absolute("../api/openapi.yaml"), "-o", "ame.d.ts"))
	stdout(t, nodeTool(t, project, "tsc"))

	probe := must(w.admin.TriggerSystem(t.Context(), "Shop", api.KindProbe)).ID
	client := exec.Command("node", filepath.Join(project, "probe.js"))
	client.Env = append(os.Environ(), "AME_URL="+agent.url, "AME_TOKEN="+agent.token, "AME_SYSTEM=Shop")

	equal(t, "the output", stdout(t, client), "The probe "+probe+" has the status succeeded.")
	w.admin.get(runs+"/"+probe).has("status", api.Succeeded)
}
