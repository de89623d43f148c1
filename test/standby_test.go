package test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"example.com/ame/internal/server/localdb"
	"example.com/ame/internal/store/testdb"
)

// node is a PostgreSQL that no other test uses. It is started again whenever it ends.
type node struct {
	t       *testing.T
	dataDir string
	*localdb.DB
}

func (n *node) start() {
	n.DB = must(localdb.Start(context.Background(), localdb.Options{DataDir: n.dataDir, BinDir: os.Getenv("AME_POSTGRES_BIN"), Log: zerolog.Nop()}))
	n.t.Cleanup(n.Close)
}

func (n *node) path(name string) string { return filepath.Join(n.dataDir, "postgres", "data", name) }

// takeOver gives a file to the user that the server runs as, who is another if the tests run as root.
func (n *node) takeOver(path string) error {
	owner := must(os.Stat(n.path(""))).Sys().(*syscall.Stat_t)
	return os.Chown(path, int(owner.Uid), int(owner.Gid))
}

// signal ends the server, and waits until the next one runs.
func (n *node) signal(signal syscall.Signal) {
	running := func() string {
		content, _ := os.ReadFile(n.path("postmaster.pid")) // it is gone between two servers
		pid, _, _ := strings.Cut(string(content), "\n")
		return pid
	}
	before := running()
	check(n.t, syscall.Kill(must(strconv.Atoi(before)), signal))
	eventually(n.t, "another PostgreSQL runs", func() bool { return running() != before && running() != "" })
}

// ask waits until the server answers a query with a value.
func (n *node) ask(sql string) (value string) {
	eventually(n.t, "PostgreSQL answers "+sql, func() bool {
		conn, err := pgx.Connect(n.t.Context(), n.URL)
		if err != nil {
			return false
		}
		defer conn.Close(n.t.Context())
		return conn.QueryRow(n.t.Context(), sql).Scan(&value) == nil
	})
	return value
}

// pair is a primary and its streaming standby, which applies each commit late, so that a read from it is stale.
type pair struct {
	nodes   [2]*node
	primary int
}

func newPair(t *testing.T) *pair {
	first, second := &node{t: t, dataDir: t.TempDir()}, &node{t: t, dataDir: t.TempDir()}
	first.start()
	toFirst := newLink(t, first.URL)
	for _, setting := range []string{"wal_keep_size = '1GB'", "wal_retrieve_retry_interval = '50ms'", "recovery_min_apply_delay = '300ms'"} {
		testdb.Exec(t, first.URL, "ALTER SYSTEM SET "+setting)
	}
	check(t, os.MkdirAll(filepath.Dir(second.path("")), 0o700))
	stdout(t, exec.Command(filepath.Join(first.BinDir, "pg_basebackup"),
		"--dbname", toFirst.url, "--pgdata", second.path(""), "--checkpoint=fast", "--no-sync", "--write-recovery-conf"))
	check(t, filepath.WalkDir(filepath.Dir(second.path("")), func(path string, _ fs.DirEntry, _ error) error {
		return first.takeOver(path)
	}))
	second.start()
	testdb.Exec(t, first.URL, "ALTER SYSTEM SET primary_conninfo = '"+newLink(t, second.URL).url+"'")
	first.ask("SELECT pg_reload_conf()::text")
	return &pair{nodes: [2]*node{first, second}}
}

// links gives a link to each node, and a URL that names both, always in the same order.
func (p *pair) links(t *testing.T) (links [2]*link, url string) {
	for i, n := range p.nodes {
		links[i] = newLink(t, n.URL)
	}
	return links, strings.Replace(links[0].url, links[0].address.String(), fmt.Sprint(links[0].address, ",", links[1].address), 1)
}

// failOver makes the primary a standby, and promotes the other once that has all of its commits.
func (p *pair) failOver(t *testing.T) {
	old, next := p.nodes[p.primary], p.nodes[1-p.primary]
	check(t, os.WriteFile(old.path("standby.signal"), nil, 0o600))
	check(t, old.takeOver(old.path("standby.signal")))
	old.signal(syscall.SIGINT)
	end := old.ask("SELECT pg_last_wal_replay_lsn()::text WHERE pg_is_in_recovery()")
	next.ask("SELECT '' WHERE pg_last_wal_replay_lsn() >= '" + end + "'")
	equal(t, "the promotion", next.ask("SELECT pg_promote()::text"), "true")
	p.primary = 1 - p.primary
}
