package conform

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// process is the agent's command, with all that it has started. A nil one is not running.
type process struct {
	command *exec.Cmd
	ended   chan struct{}
	killed  sync.Once
}

func startProcess(arguments []string, output io.Writer, environment []string) (*process, error) {
	command := exec.Command(arguments[0], arguments[1:]...)
	command.Env = append(os.Environ(), environment...)
	command.Stdout = output
	command.Stderr = output
	command.WaitDelay = time.Second // a child may outlive it, and keep its output open
	leadGroup(command)
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("start the agent: %w", err)
	}
	p := &process{command: command, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = command.Wait() // ProcessState tells how
	}()
	return p, nil
}

func (p *process) isRunning() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// stop kills the agent, as a crash would.
func (p *process) stop() {
	if p != nil {
		p.killed.Do(func() { killGroup(p.command.Process) })
		<-p.ended
	}
}

// transcript keeps what the agent prints.
type transcript struct {
	// copy may be nil.
	copy io.Writer

	mu   sync.Mutex
	text []byte
	// dropped counts the bytes that have made room for later ones.
	dropped int
}

const mostKeptBytes = 16 << 20

func (t *transcript) Write(content []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, content...); len(t.text) > mostKeptBytes {
		half := len(t.text) / 2
		t.text = bytes.Clone(t.text[half:])
		t.dropped += half
	}
	if t.copy != nil {
		_, _ = t.copy.Write(content) // the agent is not to fail for a closed terminal
	}
	return len(content), nil
}

func (t *transcript) size() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dropped + len(t.text)
}

// since gives what was printed after the transcript had some size.
func (t *transcript) since(size int) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text[max(0, size-t.dropped):])
}

func (t *transcript) lastLines(size int) string {
	const mostLines, mostBytes = 20, 2000
	text := strings.TrimSpace(t.since(size))
	lines := strings.Split(text[max(0, len(text)-mostBytes):], "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(0, len(lines)-mostLines):], "\n"), "")
}
