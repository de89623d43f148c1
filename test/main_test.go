// Package test drives whole servers, and the built binary, as users do.
package test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/ame/internal/store/testdb"
)

// binDir holds the programs built for the tests. Any user may run them.
var binDir string

func TestMain(m *testing.M) { os.Exit(run(m)) }

func run(m *testing.M) int {
	flag.Parse()
	if testing.Short() {
		fmt.Println("SKIP: every test of this package needs PostgreSQL or the built programs, which -short leaves out")
		return 0
	}
	var err error
	if binDir, err = os.MkdirTemp("", "ame-bin-"); err == nil {
		defer os.RemoveAll(binDir)
		err = os.Chmod(binDir, 0o755)
	}
	if err == nil {
		build := exec.Command("go", "build", "-o", binDir+string(filepath.Separator), "../cmd/...", "../examples/...", "./kitagent")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build the programs under test:", err)
		return 1
	}
	return testdb.Run(m)
}
