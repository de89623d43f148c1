//go:build unix && !linux

package localdb

import (
	"os"
	"syscall"
)

func pathInChild(directory string) string { return directory }

func pathFromHere(directory *os.File) string { return directory.Name() }

// processAttributes cannot tie PostgreSQL's life to AME's here. If AME is
// killed, the next start stops the server that was left.
func processAttributes(account *syscall.Credential) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: account, Setpgid: true}
}
