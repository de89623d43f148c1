//go:build unix

package localdb

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"
)

// withMirror gives options whose downloads go to a server that sends rubbish.
func withMirror(t *testing.T) (Options, *atomic.Int32) {
	downloads := new(atomic.Int32)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = w.Write([]byte("not PostgreSQL"))
	}))
	t.Cleanup(mirror.Close)
	return Options{DataDir: t.TempDir(), Log: zerolog.Nop(), mirror: mirror.URL}, downloads
}

func wantError(t *testing.T, options Options, words ...string) {
	t.Helper()
	db, err := Start(t.Context(), options)
	if err == nil {
		db.Close()
		t.Fatal("the database started")
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error lacks %q: %v", word, err)
		}
	}
}

func TestTheServerIsPrivateDurableAndNeedsNoDownload(t *testing.T) {
	if testing.Short() {
		t.Skip("needs PostgreSQL, which -short leaves out")
	}
	t.Setenv("AME_KEYS", "marker")
	options, downloads := withMirror(t)
	db, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := Start(t.Context(), options); !errors.Is(err, ErrInUse) || downloads.Load() > 0 {
		t.Errorf("a second start gave %v, after %d downloads", err, downloads.Load())
	}
	conn, err := pgx.Connect(t.Context(), db.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	var facts string
	if _, err = conn.Exec(t.Context(), `CREATE TEMP TABLE env (line text); COPY env FROM PROGRAM 'env'`); err == nil {
		err = conn.QueryRow(t.Context(), `SELECT concat_ws('|', current_setting('listen_addresses'), current_setting('fsync'),
			current_setting('synchronous_commit'), (SELECT count(*) FROM env WHERE line LIKE '%marker%'))`).Scan(&facts)
	}
	if facts != "|on|on|0" {
		t.Errorf("addresses, fsync, synchronous_commit and leaked variables are %q, %v", facts, err)
	}

	if os.Geteuid() == 0 {
		// Only root can try as someone else; for others the modes are checked in ../../../test.
		if err := errors.Join(os.Chmod(options.DataDir, 0o755), os.Chmod(filepath.Dir(options.DataDir), 0o755)); err != nil {
			t.Fatal(err)
		}
		stranger := exec.Command(filepath.Join(db.BinDir, "psql"), "-h", options.directory(), "-U", superuser, "-c", "SELECT 1", "postgres")
		stranger.Dir, stranger.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1, Gid: 1}}
		if output, _ := stranger.CombinedOutput(); !strings.Contains(string(output), "Permission denied") {
			t.Errorf("another user got: %s", output)
		}
	}
}

func TestATamperedDownloadIsRefused(t *testing.T) {
	options, downloads := withMirror(t)
	options.searchPatterns = []string{}
	wantError(t, options, "SHA-256", "apt-get install postgresql")
	if downloads.Load() == 0 {
		t.Error("nothing was downloaded")
	}
}

func TestDataThatCannotBeOpenedIsLeftAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("needs PostgreSQL's programs, which -short leaves out")
	}
	for file, want := range map[string]string{"PG_VERSION": "postgresql-99", "something": "will not overwrite"} {
		options, _ := withMirror(t)
		path := filepath.Join(options.directory(), "data", file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("99\n"), 0o600)); err != nil {
			t.Fatal(err)
		}
		wantError(t, options, want)
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}
