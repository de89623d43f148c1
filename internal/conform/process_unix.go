//go:build unix

package conform

import (
	"os"
	"os/exec"
	"syscall"
)

// leadGroup gives a command a process group, so that killGroup reaches what `go run` or a script has started.
func leadGroup(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it fails only if all have ended
}
