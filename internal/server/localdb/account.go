//go:build unix

package localdb

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// prepareDirectory makes PostgreSQL's directory, and gives the account to run
// it as: nil for the present one, or for root, which PostgreSQL refuses, another.
func prepareDirectory(directory string) (*syscall.Credential, error) {
	if err := errors.Join(os.MkdirAll(directory, 0o700), os.Chmod(directory, 0o700)); err != nil {
		return nil, fmt.Errorf("prepare the private database's directory: %w", err)
	}
	if os.Geteuid() != 0 {
		return nil, nil
	}
	info, err := os.Stat(directory)
	if err != nil {
		return nil, err
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, _ := strconv.Atoi(account.Uid) // on Unix both are numbers
		gid, _ := strconv.Atoi(account.Gid)
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(directory, uid, gid)
	}
	return nil, errors.New("PostgreSQL does not run as root, and there is no postgres or nobody account: run AME as an ordinary user")
}
