//go:build !unix

package conform

import (
	"os"
	"os/exec"
)

func leadGroup(*exec.Cmd) {}

func killGroup(leader *os.Process) {
	_ = leader.Kill() // it fails only if that has ended
}
