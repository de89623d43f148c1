package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
)

type memberRow struct {
	key       dispatch.Key
	group     model.Name
	scheduled bool
}

var membersTable = newTable("group_members", 3,
	text("system_key", func(r *memberRow) string { return r.key.SystemKey }),
	text("alias_key", func(r *memberRow) string { return r.key.AliasKey }),
	text("group_key", func(r *memberRow) string { return r.group.Key }),
	text("group_name", func(r *memberRow) string { return r.group.Text }),
	flag("scheduled", func(r *memberRow) bool { return r.scheduled }),
)

var upsertMembers = membersTable.insert + `
	ON CONFLICT (system_key, alias_key, group_key) DO UPDATE SET group_name = EXCLUDED.group_name, scheduled = EXCLUDED.scheduled`

// flushMembers writes the groups of the links that were put. A member that stays keeps what it has delivered.
func (tx *Tx) flushMembers(batch *pgx.Batch) {
	var systemKeys, aliasKeys, keptGroups []string
	var rows []memberRow
	for key, links := range tx.links.changed {
		kept := "/"
		for _, group := range links.Groups {
			kept += group.Key + "/" // no group's name has a slash
			rows = append(rows, memberRow{key, group, links.Scheduled})
		}
		systemKeys = append(systemKeys, key.SystemKey)
		aliasKeys = append(aliasKeys, key.AliasKey)
		keptGroups = append(keptGroups, kept)
	}
	batch.Queue(`DELETE FROM group_members USING unnest($1::text[], $2::text[], $3::text[]) changed (system, alias, kept)
		WHERE system_key = system AND alias_key = alias AND strpos(kept, '/' || group_key || '/') = 0`, systemKeys, aliasKeys, keptGroups)
	membersTable.queue(batch, upsertMembers, rows)
}

const (
	presentRound = `coalesce((SELECT round FROM groups WHERE key = group_key), 1)`
	ofTheMember  = ` WHERE system_key = $1 AND alias_key = $2`
)

// MemberDelivered records that an export has delivered in the present round of each of its groups.
func (tx *Tx) MemberDelivered(key dispatch.Key) {
	tx.exec(`UPDATE group_members SET delivered_in = `+presentRound+`, failures = 0`+ofTheMember, key.SystemKey, key.AliasKey)
}

// MemberFailed records that a run of an export has failed in the present round of each of its groups.
func (tx *Tx) MemberFailed(key dispatch.Key) {
	tx.exec(`UPDATE group_members SET failed_in = `+presentRound+`, failures = CASE WHEN failed_in = `+presentRound+` THEN failures + 1 ELSE 1 END`+ofTheMember,
		key.SystemKey, key.AliasKey)
}

// ripeGroups picks, of the groups that a query names, those that dispatch.Group.Settle would change. It spares reading every member at each delivery.
func ripeGroups(named string) string {
	const awaited = `SELECT FROM group_members m WHERE m.group_key = named.group_key AND m.scheduled = g.any_scheduled AND m.delivered_in < g.round`
	return `SELECT group_key FROM (` + named + `) named (group_key),
		LATERAL (SELECT ` + presentRound + ` AS round, coalesce((SELECT failures_told FROM groups WHERE key = group_key), 0) AS told,
			(SELECT scheduled FROM group_members m WHERE m.group_key = named.group_key ORDER BY scheduled DESC LIMIT 1) AS any_scheduled OFFSET 0) g
		WHERE any_scheduled IS NOT NULL AND (NOT EXISTS (` + awaited + ` OFFSET 0)
			OR EXISTS (` + awaited + ` AND m.failures > 0 AND m.failures > g.told AND m.failed_in = g.round OFFSET 0))`
}

// RipeGroups gives the keys of those among some groups that have something to tell.
func (s *Store) RipeGroups(ctx context.Context, keys []string) (ripe []string, err error) {
	err = s.read(ctx, func(batch *pgx.Batch) {
		collect(batch.Queue(ripeGroups(`SELECT unnest($1::text[]) COLLATE "C"`), keys), pgx.RowTo[string], &ripe)
	})
	return ripe, err
}

// AllRipeGroups is RipeGroups for every group.
func (s *Store) AllRipeGroups(ctx context.Context) ([]string, error) {
	return list(ctx, s, pgx.RowTo[string], ripeGroups(`SELECT DISTINCT group_key FROM group_members`))
}

// queueGroup loads a group, with its members' health at the time $1. Of their spellings of its name, it always takes the same.
func queueGroup(batch *pgx.Batch, key string, now time.Time, group *dispatch.Group) {
	*group = dispatch.Group{Round: 1}
	batch.Queue(`SELECT round, completed_at, failures_told FROM groups WHERE key = $1`, key).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&group.Round, nullTime(&group.CompletedAt), &group.FailuresTold}, func() error { return nil })
		return err
	})
	collect(batch.Queue(`
		SELECT group_name, s.name, m.system_key, d.alias, m.alias_key, scheduled, e.health, delivered_in, failed_in, failures FROM group_members m
		JOIN LATERAL (SELECT name FROM systems WHERE key = m.system_key LIMIT 1) s ON true
		JOIN LATERAL (SELECT alias FROM definitions WHERE (system_key, alias_key) = (m.system_key, m.alias_key) LIMIT 1) d ON true
		JOIN LATERAL (SELECT `+presentHealth+` AS health FROM export_states WHERE (system_key, alias_key, kind) = (m.system_key, m.alias_key, 'export') LIMIT 1) e ON true
		WHERE group_key = $2 ORDER BY group_name COLLATE "C"`, now, key,
	), func(row pgx.CollectableRow) (m dispatch.Member, err error) {
		err = row.Scan(&group.Name, &m.Name.System.Text, &m.Name.System.Key, &m.Name.Alias.Text, &m.Name.Alias.Key,
			&m.Scheduled, nullText(&m.Health), &m.DeliveredIn, &m.FailedIn, &m.Failures)
		return m, err
	}, &group.Members)
}

// ViewGroup reads a group, which has no members if there is none.
func (s *Store) ViewGroup(ctx context.Context, key string) (group dispatch.Group, err error) {
	err = s.search(ctx, func(batch *pgx.Batch) { queueGroup(batch, key, s.Now(), &group) })
	return group, err
}

// LockGroup loads a group, for a write with its own transaction that will put it.
func (tx *Tx) LockGroup(key string) (group dispatch.Group, err error) {
	err = tx.send(func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO groups (key) VALUES ($1) ON CONFLICT (key) DO UPDATE SET round = groups.round`, key)
		queueGroup(batch, key, tx.Now, &group)
	})
	return group, err
}

// PutGroup stores what a group has decided.
func (tx *Tx) PutGroup(key string, group dispatch.Group) {
	tx.exec(`UPDATE groups SET round = $2, completed_at = $3, failures_told = $4 WHERE key = $1`, key, group.Round, nullTime(&group.CompletedAt), group.FailuresTold)
}
