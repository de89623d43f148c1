package store

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
)

// ActivityAction is an action of the audit log that comes with each run. Its
// entries are kept only for the retention.
type ActivityAction string

// The reads of secrets, and the requests for one run.
const (
	ConnectionDecrypted ActivityAction = "connection.decrypted"
	DefinitionDecrypted ActivityAction = "definition.decrypted"

	RunRequested       ActivityAction = "run.manual"
	FullLoadRequested  ActivityAction = "run.full"
	ProbeRequested     ActivityAction = "run.probe"
	DiscoveryRequested ActivityAction = "run.discover"
	ProfileRequested   ActivityAction = "run.profile"
)

var activityActions = []ActivityAction{
	ConnectionDecrypted, DefinitionDecrypted, RunRequested, FullLoadRequested, ProbeRequested, DiscoveryRequested, ProfileRequested,
}

// Activity is a read of secrets, or with RunID a request for a run.
type Activity struct {
	Actor
	Action              ActivityAction
	SystemKey, AliasKey string
	// Revision is that of the document that was read, or 0 for a list.
	Revision int64
	RunID    string

	at time.Time
	// repeatKey is the same for the reads that make one entry, and reads counts them.
	repeatKey string
	reads     int64
}

// readsSpan is the stretch of the clock whose reads make one entry.
const readsSpan = time.Hour

// AddActivity records a read or a request. The reads of one revision by one
// token within an hour of the clock are one entry.
func (tx *Tx) AddActivity(entry Activity) {
	entry.at = tx.Now
	if entry.RunID == "" {
		hour := tx.Now.Truncate(readsSpan).Format(time.RFC3339)
		entry.repeatKey = digestOf(hour, string(entry.Action), entry.TokenID, entry.SystemKey, entry.AliasKey, strconv.FormatInt(entry.Revision, 10), entry.Name)
		entry.reads = 1
	}
	appendRow(tx, &tx.activity, entry)
}

var activityTable = newTable("activity", 0,
	instant("at", func(r *Activity) time.Time { return r.at }),
	text("system_key", func(r *Activity) string { return r.SystemKey }),
	text("alias_key", func(r *Activity) string { return r.AliasKey }),
	optionalNumber("revision", func(r *Activity) int64 { return r.Revision }),
	optionalNumber("reads", func(r *Activity) int64 { return r.reads }),
	identifier("repeat_key", func(r *Activity) string { return r.repeatKey }),
	identifier("run_id", func(r *Activity) string { return r.RunID }),
	identifier("token_id", func(r *Activity) string { return r.TokenID }),
	text("actor", func(r *Activity) string { return r.Name }),
	text("action", func(r *Activity) string { return string(r.Action) }),
	optional("request_id", func(r *Activity) string { return r.RequestID }),
)

// A read locks no system, so its ids are looked up here.
var upsertActivity = `
	INSERT INTO activity (at, system_id, export_id, revision, reads, last_at, repeat_key, run_id, token_id, actor, action, request_id)
	SELECT at,
		(SELECT id FROM systems WHERE key = new.system_key),
		(SELECT id FROM definitions WHERE system_key = new.system_key AND alias_key = new.alias_key),
		revision, reads, CASE WHEN reads > 0 THEN at END, repeat_key, run_id, token_id, actor, action, request_id
	FROM (` + activityTable.rows + `) new
	ON CONFLICT (repeat_key) WHERE repeat_key IS NOT NULL
	DO UPDATE SET reads = activity.reads + EXCLUDED.reads, last_at = greatest(activity.last_at, EXCLUDED.last_at)`

func (tx *Tx) flushActivity(batch *pgx.Batch) {
	// In one order, so that two transactions cannot deadlock.
	slices.SortStableFunc(tx.activity, func(a, b Activity) int { return cmp.Compare(a.repeatKey, b.repeatKey) })
	var rows []Activity
	for _, entry := range tx.activity {
		if last := len(rows) - 1; last >= 0 && entry.repeatKey != "" && entry.repeatKey == rows[last].repeatKey {
			rows[last].reads++
		} else {
			rows = append(rows, entry)
		}
	}
	activityTable.queue(batch, upsertActivity, rows)
}

// selectActivity gives the rows of activity that a query picks in the shape that scanAuditEntry reads.
func selectActivity(picked string) string {
	return `SELECT id, at, actor, token_id, action,
			(SELECT name FROM systems WHERE id = a.system_id),
			(SELECT alias FROM definitions WHERE id = a.export_id),
			coalesce('{"run":"' || run_id || '"}', '{"revision":' || revision || '}', '{}'),
			request_id, reads, last_at
		FROM (` + picked + `) a`
}
