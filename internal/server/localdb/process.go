//go:build unix

package localdb

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	pollInterval = 10 * time.Millisecond
	// predecessorPatience is how long an earlier server gets to finish stopping.
	predecessorPatience = time.Minute
)

// process is a running PostgreSQL program.
type process struct {
	command *exec.Cmd
	// ended is closed when it has exited; only then may the fields below be read.
	ended chan struct{}
	err   error
	tail  []string
}

func (p *process) failure(what string) error {
	return fmt.Errorf("%s (%s):\n%s", what, p.command.ProcessState, strings.Join(p.tail, "\n"))
}

// run starts a program with its own empty environment, so that AME's keys never reach it.
func (db *DB) run(ctx context.Context, program string, arguments ...string) (*process, error) {
	directory, err := db.takeOver(ctx)
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	command := exec.Command(filepath.Join(db.BinDir, program), arguments...)
	command.Dir, command.Env = "/", []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	command.ExtraFiles, command.SysProcAttr = []*os.File{directory}, processAttributes(db.account)
	output, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}
	p := &process{command: command, ended: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent-death signal fires when the starting thread ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		if started <- err; err != nil {
			return
		}
		defer close(p.ended)
		for lines := bufio.NewReader(output); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				break
			}
			line = strings.TrimSpace(line)
			db.options.Log.Debug().Str("from", program).Msg(line)
			p.tail = append(p.tail[max(0, len(p.tail)-9):], line)
		}
		p.err = command.Wait()
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	return p, nil
}

// takeOver locks PostgreSQL's directory. Every process of the server inherits
// that lock, so getting it proves that none of an earlier server is left.
func (db *DB) takeOver(ctx context.Context) (*os.File, error) {
	directory, err := os.Open(db.options.directory())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, predecessorPatience)
	defer cancel()
	for waited := false; syscall.Flock(int(directory.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; waited = true {
		if pid, _ := db.pidFile(); !waited && pid > 1 && runtime.GOOS != "linux" {
			_ = syscall.Kill(pid, syscall.SIGINT) // if it has just gone, so much the better
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			directory.Close()
			return nil, fmt.Errorf("an earlier PostgreSQL is still running in %s: stop it and try again", directory.Name())
		}
	}
	// PostgreSQL would refuse to start if another process now had the dead one's id.
	if pid, _ := db.pidFile(); pid != 0 {
		err = errors.Join(removeIfThere(db.path("data", "postmaster.pid")), removeIfThere(db.path(".s.PGSQL.5432.lock")))
	}
	return directory, err
}

// pidFile gives the id and status of a server that AME started, or else 0.
func (db *DB) pidFile() (pid int, status string) {
	const idLine, dataLine, statusLine = 0, 1, 7
	content, _ := os.ReadFile(db.path("data", "postmaster.pid")) // no file, no server
	lines := append(strings.Split(string(content), "\n"), make([]string, statusLine)...)
	if lines[dataLine] != db.childPath("data") {
		return 0, ""
	}
	pid, _ = strconv.Atoi(lines[idLine])
	return pid, strings.TrimSpace(lines[statusLine])
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
