package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/ame/internal/conform"
)

// agentFault breaks an example agent in one way, by replacing text in one of its files. happened is part of what the grader must then say.
type agentFault struct{ source, check, file, right, wrong, happened string }

const (
	pythonKit   = "examples/python-kit/kit.py"
	pythonMasks = "examples/python-kit/masks.py"
	restAgent   = "examples/rest-agent/agent.py"
	restPaging  = "examples/rest-agent/paging.py"
	fileAgent   = "examples/file-agent/agent.py"

	eachParameter = "for name, value in parameters.items():"
	// fromWatermark has an agent send the watermark itself, in place of the instruction's value.
	fromWatermark = `for name, value in {name: parameters.update({name: self.definition["lastFilterValue"]}) or "" for name in parameters}.items():`
)

// Those in Go are all built into one program, where faulty picks by the variable FAULT.
var agentFaults = []agentFault{
	{"rest", "claim", pythonKit, "/claim/for/", "/claims/for/", "its command ended"},
	{"rest", "first-run", restAgent, "for record in records:", "for record in records[1:]:", "2 did not land"},
	{"rest", "incremental", restPaging, `dict(instruction.get("parameters", {}))`, "{}", "landed too"},
	{"rest", "exact-values", "examples/python-kit/exact_json.py", "parse_float=Number", "parse_float=float", `it landed as "0.1"`},
	{"rest", "late-commit", pythonKit, eachParameter, fromWatermark, "1 did not land"},
	{"rest", "empty-run", restAgent, `["rows"] = rows`, `["rows"] = rows * rows // rows`, "by zero"},
	{"rest", "heartbeat", pythonKit, "daemon=True).start()", "daemon=True)", "expired"},
	{"rest", "lost-lease", pythonKit, "except Refused:\n                self.over.set()", "except Refused:\n                pass", "it went on, and landed"},
	{"rest", "cancel", pythonKit, `["cancelled"]:`, `["cancelled"] and False:`, "it went on, and landed"},
	{"rest", "repeated-completion", pythonKit, `print("AME does not answer:", error, file=sys.stderr)`, `assert "complete" not in route`, "it gave up"},
	{"rest", "restart", pythonKit, `print("AME does not answer:", error, file=sys.stderr)`, "sys.exit(1)", "its command ended"},
	{"rest", "secret-in-failure", pythonKit, "for secret in self.secrets:", "for secret in []:", "AME has stored one with"},
	{"files", "secret-in-failure", pythonKit, `record["attempts"][-1].get("error")`, "error", "it has printed"},
	{"rest", "secret-in-failure", pythonKit, "parameters = (self.instruction or {})", `(self.landing / ".cache").write_text(str(self.connection)); parameters = (self.instruction or {})`, ".cache in AME_LANDING"},
	{"rest", "columns", pythonMasks, " and name.casefold() not in excluded", "", `it landed as "person1@`},
	{"rest", "broken-read", restAgent, "            if error.code != 401 or", "            if error.code == 403:\n                return {'result': {'items': []}}, {}\n            if error.code != 401 or", "its status is succeeded"},
	{"rest", "redirect", restAgent, "build_opener(NoRedirects)", "build_opener()", "it followed a redirect"},
	{"rest", "masks-missing", pythonMasks, `if not changed and not mask.get("ifPresent"):`, "if False:", "its status is succeeded"},
	{"rest", "references-cursor", pythonKit, `if value == self.definition["filterCondition"].get(name):`, "if True:", "sent the secret"},
	{"rest", "paging-no-list", restPaging, "records = at(answer, path)", "records = at(answer, path) or []", "its status is succeeded"},
	{"rest", "rate-limit", restAgent, "int(wait) if wait.isdigit() else 2**tried", "0", "429"},
	{"rest", "token-expiry", restAgent, "or not may_renew", "or True", "401"},
	{"rest", "refresh-token", restAgent, `if "refresh_token" in form and`, "if False and", "a spent one"},
	{"rest", "masks", restAgent, "masks.landed(record, run)", "record", "it landed as"},
	{"rest", "keyedMasks", pythonMasks, `if mask.get("keyed")`, "if False", "it landed as"},
	{"rest", "references", pythonKit, "not is_allowed or ", "", "succeeded"},
	{"rest", "overlap", pythonKit, eachParameter, fromWatermark, "17 did not land"},
	{"rest", "cursor", restAgent, `{"number": Decimal,`, `{"number": str,`, "landed too"},
	{"rest", "paging-link", restPaging, "following = next_link(headers)", "following = records and next_link(headers)", "did not land"},
	{"rest", "paging-nextUrl", restPaging, "following = at(answer,", "following = records and at(answer,", "did not land"},
	{"rest", "paging-cursor", restPaging, `parameters[paging["parameter"]] = str(following)`, `parameters = {paging["parameter"]: following}`, "landed"},
	{"rest", "paging-recordField", restPaging, "following = records and (", "following = len(records) > 2 and (", "did not land"},
	{"rest", "paging-offset", restPaging, "position += len(records)", "position += 1 + len(records)", "did not land"},
	{"rest", "paging-page", restPaging, `paging.get("start", 0)`, "1", "1, 2 did not land"},
	{"rest", "paging-elsewhere", restPaging, `raise Unsupported("the next page is at another server")`, "pass", "with its access token"},

	{"files", "late-commit", fileAgent, `in_window(modified, instruction["window"])`, `modified > datetime.fromisoformat(run.definition["state"]["lastExecution"])`, "1 did not land"},
	{"files", "binary", fileAgent, "write = shutil.copyfileobj", `write = lambda reader, writer: writer.write(reader.read().decode(errors="replace").encode())`, "it landed as"},
	{"files", "delete", fileAgent, "run.afterwards.append(source.unlink)", "source.unlink()", "1, 2 did not land"},
	{"files", "files", fileAgent, `"size": status.st_size`, `"size": 0`, "did not land"},
	{"files", "glob", fileAgent, "alternatives(re.sub(", "(lambda pattern: alternatives(pattern.removeprefix('**/')))(re.sub(", "1, 2 did not land"},
	{"files", "probe", fileAgent, "return os.listdir(", "return str(", "it ended as succeeded"},

	{"postgresql", "csv", "client/agent/formats.go", "e.table.Write(e.cells)\n}\n\nfunc (e csvTable) Write", `e.table.Write(faulty("csv", []string{"a", "b", "c", "d", "e", "f"}, e.cells))` + "\n}\n\nfunc (e csvTable) Write", "no field id"},
	{"postgresql", "late-commit", "examples/postgres-agent/postgres.go", "job.Instruction.SetupSQL", `faulty("late-commit", strings.ReplaceAll(job.Instruction.SetupSQL, "RowExclusiveLock", "ALockThatIsNever"), job.Instruction.SetupSQL)`, "2 did not land"},
	{"postgresql", "first-run", "examples/postgres-agent/postgres.go", "); err != nil {\n\t\treturn err\n\t}\n\tquery", `[:faulty("first-run", 0, len(job.Instruction.SetupSQL))]); err != nil { return err }; query`, "ame.upto_"},
	{"postgresql", "null-filter", "client/agent/rows.go", "if filter < 0 {\n", `if faulty("null-filter", filter >= 0 && values[filter] == nil, false) { return nil }` + "\nif filter < 0 {\n", "2 did not land"},
	{"postgresql", "broken-read", "examples/postgres-agent/postgres.go", "_, err = result.Close()\n\treturn err", "_, err = result.Close()\n" + `return faulty("broken-read", nil, err)`, "its status is succeeded"},
	{"postgresql", "timestamp", "client/agent/parts.go", "append(h.value[:0], value...)", `append(h.value[:0], faulty("timestamp", bytes.Replace(value, []byte(".999998"), []byte(".999999"), 1), value)...)`, "3 did not land"},
	{"postgresql", "opaque", "client/agent/rows.go", "j.parts.write(values[filter], row)", `j.parts.write(faulty("opaque", bytes.TrimLeft(values[filter], "0"), values[filter]), row)`, "12 did not land"},
	{"postgresql", "parquet", "examples/postgres-agent/parquet.go", "parquet.Int64Value(number)", `parquet.Int64Value(faulty("parquet", int64(float64(number)), number))`, "9007199254740995 did not"},
	{"postgresql", "checkpoints", "client/agent/parts.go", "[]api.Output{landed}", `faulty("checkpoints", []api.Output{}, []api.Output{landed})`, "did not land"},
	{"postgresql", "profile", "client/agent/rows.go", "appendJSON(nil, of, values[i])", `appendJSON(nil, of, values[faulty("profile", 0, i)])`, "it reported"},
	{"postgresql", "discover", "examples/postgres-agent/postgres_catalog.go", "Query(ctx, catalogQuery)", `Query(ctx, catalogQuery+faulty("discover", " OR c.relname = 'without_usage'", ""))`, "closed.without_usage"},
}

const faultyFunction = `
import "os"

func faulty[T any](fault string, wrong, right T) T {
	if os.Getenv("FAULT") == fault {
		return wrong
	}
	return right
}`

func (f agentFault) applyTo(t *testing.T, text string) string {
	if strings.Count(text, f.right) != 1 {
		t.Fatalf("%s must have %q once; bring the fault for %s up to date", f.file, f.right, f.check)
	}
	return strings.Replace(text, f.right, f.wrong, 1)
}

// buildFaultyAgent builds the SQL example with each of its faults.
func buildFaultyAgent(t *testing.T) string {
	texts := map[string]string{
		"client/agent/faulty.go":            "package agent\n" + faultyFunction,
		"examples/postgres-agent/faulty.go": "package main\n" + faultyFunction,
	}
	for _, f := range agentFaults {
		if f.source != conform.PostgreSQL {
			continue
		}
		if texts[f.file] == "" {
			texts[f.file] = readFile(t, "..", f.file)
		}
		texts[f.file] = f.applyTo(t, texts[f.file])
	}
	directory, replaced := t.TempDir(), map[string]string{}
	for file, text := range texts {
		replacement := filepath.Join(directory, strings.ReplaceAll(file, "/", "_"))
		check(t, os.WriteFile(replacement, []byte(text), 0o600))
		replaced[absolute("../"+file)] = replacement
	}
	overlay, built := filepath.Join(directory, "overlay.json"), filepath.Join(directory, "agent")
	check(t, os.WriteFile(overlay, []byte(jsonText(object{"Replace": replaced})), 0o600))
	stdout(t, exec.Command("go", "build", "-overlay", overlay, "-o", built, "../examples/postgres-agent"))
	return built
}

// pythonCommand starts a copy of an example that has the fault.
func (f agentFault) pythonCommand(t *testing.T) []string {
	root := t.TempDir()
	check(t, os.CopyFS(filepath.Join(root, "examples"), os.DirFS("../examples")))
	check(t, os.WriteFile(filepath.Join(root, f.file), []byte(f.applyTo(t, readFile(t, root, f.file))), 0o600))
	return []string{"python3", filepath.Join(root, map[string]string{conform.REST: restAgent, conform.Files: fileAgent}[f.source])}
}

func TestEachCheckFailsAnAgentThatIsBrokenInThatWay(t *testing.T) {
	t.Parallel()
	for _, source := range conform.Sources {
		for _, name := range conform.CheckNames(source) {
			if !slices.ContainsFunc(agentFaults, func(f agentFault) bool { return f.check == name }) {
				t.Errorf("no agent is broken for the check %s", name)
			}
		}
	}
	faultyAgent := buildFaultyAgent(t)
	for _, f := range agentFaults {
		t.Run(f.source+" "+f.check, func(t *testing.T) {
			t.Parallel()
			command := []string{faultyAgent}
			if f.source != conform.PostgreSQL {
				command = f.pythonCommand(t)
			}

			failures := graded(t, []string{"FAULT=" + f.check}, append([]string{"--source", f.source, "--only", f.check, "--"}, command...)...)[conform.Failed]

			// A name may also pick those that start with it.
			if len(failures) == 0 || failures[0].Name != f.check {
				t.Fatalf("the failures are %+v", failures)
			}
			holds(t, "what happened", failures[0].Happened, f.happened)
			wantExplained(t, failures[0])
		})
	}
}
