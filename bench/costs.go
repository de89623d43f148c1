package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// costs measures what one write takes of the processor and of the disk.
func costs(l *lab) {
	// The first rounds make what an export needs only once, and the free space that later ones use again.
	const firstRounds, each = 15, 30
	e := estate{100, 10}
	heading("Work", "AME, µs", "PostgreSQL, µs", "Bytes kept", "Target")
	var version atomic.Int64
	measure := func(name string, maxBytes float64, prepare func(*ame, *pgx.Conn), work func(c *conn, a *ame, agents []string, export int)) {
		a := l.startAME()
		defer stop(a.process)
		agents := l.populate(a, e)
		db := must(pgx.Connect(l.ctx, a.databaseURL("postgres")))
		defer db.Close(l.ctx)
		prepare(a, db)

		rounds := func(count int) {
			for range count {
				l.each(a.address, e.size(), func(c *conn, i int) { work(c, a, agents, i%e.systems*e.perSystem+i/e.systems) })
				must(db.Exec(l.ctx, "VACUUM export_states")) // as autovacuum does when a round takes a minute
			}
		}
		rounds(firstRounds)
		bytes, server, database := l.storedBytes(db), a.busy(), a.databaseBusy()
		rounds(each)
		count := float64(each * e.size())
		micros := func(span time.Duration) string { return fmt.Sprintf("%.0f", float64(span.Microseconds())/count) }
		server = a.busy() - server
		database = a.databaseBusy() - database
		kept := (l.storedBytes(db) - bytes) / count
		outcome := "for reference"
		if maxBytes > 0 {
			outcome = verdict(fmt.Sprintf("under %.0f bytes", maxBytes), kept < maxBytes)
		}
		row(name, micros(server), micros(database), fmt.Sprintf("%.0f", kept), outcome)
	}
	asTheyAre := func(*ame, *pgx.Conn) {}
	// Each export gets a slot a minute, all of which must run, and is an hour behind.
	behind := func(a *ame, db *pgx.Conn) {
		l.each(a.address, e.size(), func(c *conn, export int) {
			minutely := strings.NewReplacer(`"daily"`, `"minute","catchUp":"all"`, `"02:00:00"`, `"00:00:00"`).Replace(e.definition(export, 0))
			c.call("POST", e.path("/definition/for", export), a.admin, minutely, `"updated"`)
		})
		must(db.Exec(l.ctx, `UPDATE export_states SET slots_after = now() - interval '1 hour', due_at = now();
			UPDATE definitions SET scheduled_since = now() - interval '1 day'`))
	}
	run := func(c *conn, _ *ame, agents []string, export int) {
		claimAndComplete(c, export/e.perSystem, agents, version.Add(1))
	}
	readAndRun := func(c *conn, a *ame, agents []string, export int) {
		system := export / e.perSystem
		c.call("GET", "/api/v3/ingest/connection/for/"+systemName(system)+"/decrypted", agents[system], "", "a password")
		run(c, a, agents, export)
	}

	measure("Save a changed definition", 0, asTheyAre, func(c *conn, a *ame, _ []string, export int) {
		c.call("POST", e.path("/definition/for", export), a.admin, e.definition(export, version.Add(1)), `"updated"`)
	})
	measure("Advance a watermark", 0, asTheyAre, func(c *conn, _ *ame, agents []string, export int) {
		c.call("POST", e.path("/watermark/for", export), agents[export/e.perSystem], fmt.Sprintf(`{"lastFilterValue":"%d"}`, version.Add(1)), "")
	})
	measure("Claim and complete a slot", 1000, behind, run)
	measure("The same, with a read of the connection", 1000, behind, readAndRun)
	measure("The same, for a run that is asked for by hand", 1000, asTheyAre, func(c *conn, a *ame, agents []string, export int) {
		c.call("POST", e.path("/run/for", export), a.admin, "", `"queued"`)
		readAndRun(c, a, agents, export)
	})
}

// storedBytes gives the size of all of AME's tables and indexes, with their unused space.
func (l *lab) storedBytes(db *pgx.Conn) (bytes float64) {
	must(db.Exec(l.ctx, "VACUUM ANALYZE"))
	check(db.QueryRow(l.ctx, `SELECT sum(pg_total_relation_size(oid))::float8 FROM pg_class
		WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace`).Scan(&bytes))
	return bytes
}

// databaseBusy gives the processor time that all processes of the private database have used.
func (a *ame) databaseBusy() (busy time.Duration) {
	pid, _, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(a.dataDir, "postgres", "data", "postmaster.pid")))), "\n")
	for _, path := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		stat, _ := os.ReadFile(path) // the process may have ended
		const parent = 3
		if fields := strings.Fields(string(stat)); len(fields) > parent && (fields[0] == pid || fields[parent] == pid) {
			busy += processorTime(fields)
		}
	}
	return busy
}

// processorTime adds up, from the fields of a process's stat, its own time and that of its ended children.
func processorTime(stat []string) (total time.Duration) {
	const firstTicks, lastTicks, tick = 13, 16, 10 * time.Millisecond
	for _, ticks := range stat[firstTicks : lastTicks+1] {
		total += time.Duration(must(strconv.Atoi(ticks))) * tick
	}
	return total
}
