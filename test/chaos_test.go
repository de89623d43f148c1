package test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"example.com/ame/api"
	"example.com/ame/internal/crypto"
)

// cluster is two replicas, each with its own links to a primary and a standby.
type cluster struct {
	t            *testing.T
	binary, key  string
	databases    *pair
	links        [2][2]*link
	databaseURLs [2]string
	replicas     [2]*process
	urls         [2]atomic.Pointer[string]
	admin, agent string
	http         *http.Client

	history   history
	counter   atomic.Int64
	completed sync.Map
	// events are what the reader of the feed has seen, up to cursor.
	events []api.Event
	cursor string
}

func newCluster(t *testing.T, binary string) *cluster {
	c := &cluster{t: t, binary: binary, databases: newPair(t), key: crypto.GenerateKey(), history: history{began: time.Now()}}
	c.http = &http.Client{Transport: specChecker{t, &http.Transport{MaxIdleConnsPerHost: 16}}}
	for i := range c.links {
		c.links[i], c.databaseURLs[i] = c.databases.links(t)
		c.start(i)
	}
	c.admin = stdout(t, program("ame", c.env(0), "token", "create", "--name", "a", "--role", "admin"))
	c.agent = stdout(t, program("ame", c.env(0), "token", "create", "--name", "b", "--role", "agent", "--system", "Shop", "--system", "Night", "--system", "Closed"))
	admin := newUser(t, c.replicas[0].url, c.admin)
	admin.post(shopConnection, dbConnection()).is(201)
	admin.post(shopExports+"/leased", dbExport(object{"maxAttempts": 100})).is(201)
	for export := range chaosExports {
		admin.post(fmt.Sprint(shopExports, "/e", export), dbExport(object{"metadata": object{"value": 0}})).is(201)
	}
	c.openNight()
	return c
}

func (c *cluster) env(replica int) []string {
	return []string{"AME_LISTEN=127.0.0.1:0", "AME_DATABASE_URL=" + c.databaseURLs[replica], "AME_KEYS=" + c.key}
}

func (c *cluster) start(replica int) {
	c.replicas[replica] = launch(c.t, program(c.binary, c.env(replica), "serve")).ready(c.t)
	c.urls[replica].Store(&c.replicas[replica].url)
}

func (c *cluster) recovered() {
	for _, replica := range c.replicas {
		eventually(c.t, "a replica is ready again", func() bool { return newUser(c.t, replica.url, "").Ready(c.t.Context()) == nil })
	}
}

func (c *cluster) primary() *node { return c.databases.nodes[c.databases.primary] }

// link gives a replica's link to the primary.
func (c *cluster) link(replica int) *link { return c.links[replica][c.databases.primary] }

func (c *cluster) faults(random *rand.Rand) map[string]func(replica int) {
	during := func(set func(bool)) {
		set(true)
		time.Sleep(time.Duration(50+random.IntN(400)) * time.Millisecond)
		set(false)
	}
	return map[string]func(int){
		"replica killed":       func(i int) { c.replicas[i].end(syscall.SIGKILL); c.start(i) },
		"PostgreSQL restarted": func(int) { c.primary().signal(syscall.SIGINT) },
		"PostgreSQL crashed":   func(i int) { c.primary().signal([]syscall.Signal{syscall.SIGQUIT, syscall.SIGKILL}[i]) },
		"failover":             func(int) { c.databases.failOver(c.t) },
		"link cut":             func(i int) { c.link(i).cut(); during(c.link(i).down.Store) },
		"link frozen and cut":  func(i int) { during(c.link(i).frozen.Store); c.link(i).cut() },
		"link delayed": func(i int) {
			during(func(on bool) { c.link(i).delay.Store(map[bool]int64{true: int64(20 * time.Millisecond)}[on]) })
		},
	}
}

// endure has editors and agents work through the faults, and checks what they saw.
func (c *cluster) endure(count int) porcupine.CheckResult {
	ctx, stop := context.WithCancel(c.t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	read := func(export int) { c.read(export) }
	readFeed := func(int) { c.readFeed() }
	steps := []func(int){
		c.edit, c.edit, c.advance, c.advance, read, read, read, c.revoke, c.work, c.work,
		c.workTheNight, c.workTheNight, c.workTheNight, readFeed,
	}
	for _, step := range steps {
		clients.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(time.Duration(rand.IntN(12)) * time.Millisecond) {
				step(rand.IntN(chaosExports))
			}
		})
	}
	random := rand.New(rand.NewPCG(testSeed(), 8))
	faults, done := c.faults(random), map[string]int{}
	for names := slices.Sorted(maps.Keys(faults)); count > 0; count-- {
		time.Sleep(time.Duration(100+random.IntN(200)) * time.Millisecond)
		if count%len(names) == 0 {
			random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		}
		name := names[count%len(names)]
		faults[name](random.IntN(2))
		done[name]++
		c.recovered()
	}
	stop()
	clients.Wait()
	for export := range chaosExports {
		eventually(c.t, "the last values are read", func() bool { return c.read(export) })
	}
	c.t.Logf("faults: %v; %d answered operations and %d in doubt", done, len(c.history.known), len(c.history.inDoubt))
	return c.history.check()
}

func TestChaosLosesNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "ame")
	equal(t, "the history", c.endure(must(strconv.Atoi(cmp.Or(os.Getenv("AME_TEST_FAULTS"), "14")))), porcupine.Ok)
	admin, runs := newUser(t, c.replicas[0].url, c.admin), 0
	for id, attempt := range c.completed.Range {
		run := must(admin.Run(t.Context(), id.(string)))
		succeeded := slices.DeleteFunc(run.Attempts, func(a api.Attempt) bool { return a.Status != api.Succeeded })
		if runs++; run.Status != api.Succeeded || len(succeeded) != 1 || fmt.Sprint(succeeded[0].Attempt) != attempt {
			t.Errorf("attempt %s completed run %s, which is now %+v", attempt, id, run)
		}
	}
	if t.Logf("%d runs completed, each once", runs); runs == 0 {
		t.Error("no run was completed")
	}
	c.checkNight(admin)
}

// The binary under test here serves cached answers without comparing their stamps.
func TestChaosNoticesABrokenBarrier(t *testing.T) {
	t.Parallel()
	const comparison = " && s.isCurrent(key, answer, stamps.Config)"
	original, directory := must(filepath.Abs("../internal/service/cache.go")), t.TempDir()
	holds(t, "the cache's source", readFile(t, original), comparison)
	broken, overlay := filepath.Join(directory, "cache.go"), filepath.Join(directory, "overlay.json")
	check(t, os.WriteFile(broken, []byte(strings.Replace(readFile(t, original), comparison, "", 1)), 0o600))
	check(t, os.WriteFile(overlay, []byte(jsonText(object{"Replace": object{original: broken}})), 0o600))
	stdout(t, exec.Command("go", "build", "-overlay", overlay, "-o", filepath.Join(binDir, "ame-broken"), "../cmd/ame"))
	equal(t, "the history", newCluster(t, "ame-broken").endure(3), porcupine.Illegal)
}
