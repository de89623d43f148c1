package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// multiplyRuns makes a million of the recorded run that succeeded, each with the move of its
// watermark and its read of the connection, spread over 1,000 copies of its export.
const multiplyRuns = `
	CREATE TEMP TABLE copies AS SELECT 'copy' || n AS key FROM generate_series(1, 1000) n;
	INSERT INTO definitions SELECT (json_populate_record(d, json_build_object('alias_key', key, 'alias', key))).*
	FROM definitions d, copies WHERE alias_key = 'orders';
	INSERT INTO export_states SELECT (json_populate_record(s, json_build_object('alias_key', key, 'open_runs', 0, 'due_at', NULL))).*
	FROM export_states s, copies WHERE alias_key = 'orders';

	CREATE TEMP TABLE past AS SELECT key, now() - n * interval '1 minute' AS at FROM generate_series(1000, 1, -1) n, copies;
	INSERT INTO runs (id, system_key, alias_key, trigger, status, open, scheduled_time, slot, late, finished_at, record)
	SELECT gen_random_uuid(), 'shop', key, 'schedule', 'succeeded', false, at, at, false, at, record
	FROM past, (SELECT record FROM runs WHERE alias_key = 'orders' AND trigger = 'manual' AND status = 'succeeded') run;
	INSERT INTO file_names SELECT gen_random_uuid() FROM past;
	INSERT INTO audit (at, actor, token_id, action, system_key, system, alias_key, alias, detail, request_id)
	SELECT past.at, actor, token_id, action, 'shop', 'Shop', CASE WHEN alias IS NOT NULL THEN key END, CASE WHEN alias IS NOT NULL THEN key END, detail, request_id
	FROM past, (SELECT DISTINCT ON (action) * FROM audit WHERE action IN ('watermark.advanced', 'connection.decrypted') AND system_key = 'shop') entry`

// upgrade times the first start on a database of each earlier schema.
func upgrade(l *lab) {
	heading("From", "Runs", "Audit entries", "Database", "First start")
	host := l.startAME()
	admin := must(pgx.Connect(l.ctx, host.databaseURL("postgres")))
	defer admin.Close(l.ctx)
	for i, release := range []string{"0.1.0", "0.2.0"} {
		const firstSchema = 3
		name := fmt.Sprint("schema", firstSchema+i)
		must(admin.Exec(l.ctx, "CREATE DATABASE "+name))
		db := must(pgx.Connect(l.ctx, host.databaseURL(name)))
		must(db.Exec(l.ctx, `CREATE TABLE schema_versions (id serial, version_id bigint, is_applied boolean, tstamp timestamp DEFAULT now());
			INSERT INTO schema_versions (version_id, is_applied) SELECT generate_series(0, `+fmt.Sprint(firstSchema+i)+`), true`))
		for _, migration := range must(filepath.Glob("../migrations/*.sql"))[:firstSchema+i] {
			must(db.Exec(l.ctx, string(must(os.ReadFile(migration)))))
		}
		must(db.Exec(l.ctx, string(must(os.ReadFile("../test/released/"+release+".sql")))))
		for _, statement := range []string{multiplyRuns, "DISCARD TEMP", "VACUUM ANALYZE", "CHECKPOINT"} {
			must(db.Exec(l.ctx, statement))
		}
		var runs, entries, kept int
		var size string
		check(db.QueryRow(l.ctx, `SELECT (SELECT count(*) FROM runs WHERE NOT open), (SELECT count(*) FROM audit), pg_size_pretty(pg_database_size(current_database()))`).
			Scan(&runs, &entries, &size))

		var upgraded *ame
		took := timed(func() {
			upgraded = l.startReplica(host, "AME_DATABASE_URL="+host.databaseURL(name), "AME_RUN_RETENTION=3650d")
		})
		stop(upgraded.process)
		check(db.QueryRow(l.ctx, `SELECT count(*) FROM finished_runs`).Scan(&kept))
		if kept < runs {
			panic(fmt.Sprint("of ", runs, " runs only ", kept, " are left"))
		}
		row(release, fmt.Sprint(runs), fmt.Sprint(entries), strings.ReplaceAll(size, "MB", "MiB"), fmt.Sprintf("%.1f s", took.Seconds()))
		check(db.Close(l.ctx))
		must(admin.Exec(l.ctx, "DROP DATABASE "+name+" WITH (FORCE)"))
	}
}
