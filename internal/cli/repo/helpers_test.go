package repo

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// The documents have one member on each line, so that a finding's line can be counted.
const (
	shopConnection = `Type: DB
timezone: UTC
DB:
  DBNm: shop
  DBServerAddr: db.example.test
  DBServerPort: 5432
  DBUsr: ingest
  DBUsrPwd: {fromEnv: SHOP_PASSWORD}
`
	ordersExport = `fromClause: public.orders
suffix: "[__SCHEDULEDTIME_AS_EPOCH__]"
scheduleCycle: daily
filterColumn: id
`
)

var checker = Checker{Now: time.Date(2026, time.August, 12, 12, 0, 0, 0, time.UTC)}

// directory gives the content of files by their paths.
type directory map[string]string

// enter writes the files to a new working directory, so that findings have short paths.
func (d directory) enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range d {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func (d directory) load(t *testing.T, options Options) *Repo {
	t.Helper()
	d.enter(t)
	if options.Getenv == nil {
		options.Getenv = environment{}.get
	}
	loaded, err := Load(".", options)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

type environment map[string]string

func (e environment) get(name string) string { return e[name] }

// placed is a finding without its message.
type placed struct {
	File          string
	Line          int
	Severity      Severity
	Code, Pointer string
}

func expectFindings(t *testing.T, findings []Finding, want ...placed) {
	t.Helper()
	var got []placed
	for _, f := range findings {
		got = append(got, placed{filepath.ToSlash(f.File), f.Line, f.Severity, f.Code, f.Pointer})
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s\nin full: %v", diff, findings)
	}
}

// expectConnection compares what would be sent as the connection of Shop.
func expectConnection(t *testing.T, loaded *Repo, want string) {
	t.Helper()
	expectFindings(t, loaded.Findings)
	got := string(loaded.Bundle().Systems["Shop"].Connection)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("connection (-want +got):\n%s", diff)
	}
}
