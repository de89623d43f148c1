package test

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var quietLog = log.New(io.Discard, "", 0)

// program prepares one of the built programs, with only the given variables set.
func program(name string, env []string, arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(binDir, name), arguments...)
	command.Dir = "/"
	command.Env = append([]string{"PATH=" + binDir + ":" + os.Getenv("PATH"), "AME_POSTGRES_BIN=" + os.Getenv("AME_POSTGRES_BIN")}, env...)
	return command
}

// process is a program that runs beside a test, and at most until its end.
type process struct {
	*exec.Cmd
	output *sharedBuffer
	ended  chan struct{}
	// url is set for an ame serve.
	url string
}

func launch(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	p := &process{Cmd: command, output: &sharedBuffer{}, ended: make(chan struct{})}
	command.Stdout, command.Stderr = p.output, p.output
	check(t, command.Start())
	go func() {
		defer close(p.ended)
		_ = command.Wait() // the tests read ProcessState
	}()
	t.Cleanup(func() { p.end(syscall.SIGTERM) })
	return p
}

func (p *process) end(signal syscall.Signal) {
	_ = p.Process.Signal(signal) // it may have ended already
	<-p.ended
}

// ready waits until an ame serve has announced its address.
func (p *process) ready(t *testing.T) *process {
	t.Helper()
	eventually(t, "AME is ready", func() bool {
		for line := range strings.Lines(p.output.String()) {
			var entry struct{ Docs string }
			if json.Unmarshal([]byte(line), &entry) == nil && entry.Docs != "" {
				p.url = strings.TrimSuffix(entry.Docs, "/docs")
				return true
			}
		}
		select {
		case <-p.ended:
			t.Fatalf("AME ended:\n%s", p.output)
		default:
		}
		return false
	})
	return p
}

func serveCommand(env ...string) *exec.Cmd {
	return program("ame", append([]string{"AME_LISTEN=127.0.0.1:0"}, env...), "serve")
}

func serve(t *testing.T, env ...string) *process {
	t.Helper()
	return launch(t, serveCommand(env...)).ready(t)
}

// refused wants a command to fail, saying the words.
func refused(t *testing.T, command *exec.Cmd, words ...string) {
	t.Helper()
	output, err := command.CombinedOutput()
	if err == nil {
		t.Fatalf("%v succeeded:\n%s", command.Args, output)
	}
	holds(t, "the refusal", string(output), words...)
}

// stdout gives the trimmed result of a command that must succeed.
func stdout(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command.Args, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return strings.TrimSpace(string(content))
}
