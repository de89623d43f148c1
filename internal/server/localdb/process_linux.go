package localdb

import (
	"fmt"
	"os"
	"syscall"
)

// Both sides name the directory by an open descriptor. That works below a
// directory that PostgreSQL's account may not enter, such as root's home, and
// keeps the socket's path within its limit of 107 bytes.

func pathInChild(string) string { return "/proc/self/fd/3" }

func pathFromHere(directory *os.File) string {
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), directory.Fd())
}

// processAttributes has the kernel shut PostgreSQL down if AME is killed. Its
// own process group keeps Ctrl-C from reaching it before AME has drained.
func processAttributes(account *syscall.Credential) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: account, Setpgid: true, Pdeathsig: syscall.SIGINT}
}
