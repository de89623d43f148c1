package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/events"
)

// Notifier is a receiver of events, with how far it has got.
type Notifier struct {
	Key, Name string
	// Revision is 0 if there is no such notifier.
	Revision int64
	Document string
	events.Progress

	lease int64
}

const notifierColumns = `key, name, revision, document, position, rejected, reoffer_at, retry_at, failures, last_error, last_error_at, delivered_at, lease`

func scanNotifier(row pgx.CollectableRow) (n Notifier, err error) {
	err = row.Scan(&n.Key, &n.Name, &n.Revision, &n.Document, &n.Position, &n.Rejected, nullTime(&n.ReofferAt), nullTime(&n.RetryAt),
		&n.Failures, nullText(&n.LastError), nullTime(&n.LastErrorAt), nullTime(&n.DeliveredAt), nullNumber(&n.lease))
	return n, err
}

// Notifiers lists all notifiers, by key.
func (s *Store) Notifiers(ctx context.Context) ([]Notifier, error) {
	return list(ctx, s, scanNotifier, `SELECT `+notifierColumns+` FROM notifiers ORDER BY key`)
}

// ViewNotifier reads a notifier, which may not exist.
func (s *Store) ViewNotifier(ctx context.Context, key string) (Notifier, error) {
	notifier, _, err := lookUp(ctx, s, scanNotifier, `SELECT `+notifierColumns+` FROM notifiers WHERE key = $1`, key)
	return notifier, err
}

// LockNotifier loads a notifier, which may not exist, and counts all of them. It is for a write with its own transaction.
func (tx *Tx) LockNotifier(key string) (notifier Notifier, count int64, err error) {
	var found []Notifier
	err = tx.send(func(batch *pgx.Batch) {
		batch.Queue(`SELECT pg_advisory_xact_lock($1, $2)`, lockClass, notifiersLock)
		batch.Queue(`SELECT count(*) FROM notifiers`).QueryRow(func(row pgx.Row) error { return row.Scan(&count) })
		collect(batch.Queue(`SELECT `+notifierColumns+` FROM notifiers WHERE key = $1`, key), scanNotifier, &found)
	})
	if len(found) == 0 {
		return Notifier{Key: key}, count, err
	}
	return found[0], count, err
}

// SystemsAndGroups gives the names of all of both, at the cost of a round trip.
func (tx *Tx) SystemsAndGroups() (systems, groups []string, err error) {
	err = tx.send(func(batch *pgx.Batch) {
		collect(batch.Queue(`SELECT name FROM systems WHERE NOT deleted`), pgx.RowTo[string], &systems)
		collect(batch.Queue(`SELECT DISTINCT group_name FROM group_members`), pgx.RowTo[string], &groups)
	})
	return systems, groups, err
}

// PutNotifier stores a notifier's document, and has what is waiting sent at once. Only a new one takes its Position.
func (tx *Tx) PutNotifier(n Notifier) {
	tx.exec(`INSERT INTO notifiers (key, name, revision, document, position) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (key) DO UPDATE SET revision = EXCLUDED.revision, document = EXCLUDED.document, retry_at = NULL, reoffer_at = NULL`,
		n.Key, n.Name, n.Revision, n.Document, n.Position)
}

// DeleteNotifier deletes a notifier.
func (tx *Tx) DeleteNotifier(key string) { tx.exec(`DELETE FROM notifiers WHERE key = $1`, key) }

// LeaseNotifiers gives this replica the notifiers that may have something to send, for some time. No connection is held meanwhile.
func (s *Store) LeaseNotifiers(ctx context.Context, length time.Duration) (leased []Notifier, err error) {
	err = s.read(ctx, func(batch *pgx.Batch) {
		collect(batch.Queue(`UPDATE notifiers SET lease = $1, leased_until = now() + $2::interval WHERE key = ANY (ARRAY(
			SELECT key FROM notifiers
			WHERE (leased_until IS NULL OR leased_until < now() OR leased_until > now() + $2::interval * 2) AND (retry_at IS NULL OR retry_at <= now() + $3::interval)
			AND (position < (SELECT position FROM outbox WHERE `+inFeed+` ORDER BY position DESC LIMIT 1)
				OR rejected <> '{}' AND (reoffer_at IS NULL OR reoffer_at <= now() + $3::interval))
			FOR UPDATE SKIP LOCKED))
			RETURNING `+notifierColumns, randomID(), length, s.clockShift()), scanNotifier, &leased)
	})
	return leased, err
}

// ReturnNotifier stores how far a leased notifier has got. If it was saved meanwhile, its wait is dropped.
func (s *Store) ReturnNotifier(ctx context.Context, n Notifier) error {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	_, err := s.pool.Exec(ctx, `UPDATE notifiers SET position = $4, rejected = coalesce($5, '{}'::bigint[]),
		reoffer_at = CASE WHEN revision = $3 THEN $6::timestamptz END, retry_at = CASE WHEN revision = $3 THEN $7::timestamptz END,
		failures = $8, last_error = nullif($9, ''), last_error_at = $10, delivered_at = $11, lease = NULL, leased_until = NULL
		WHERE key = $1 AND lease = $2`,
		n.Key, n.lease, n.Revision, n.Position, n.Rejected, nullTime(&n.ReofferAt), nullTime(&n.RetryAt),
		n.Failures, n.LastError, nullTime(&n.LastErrorAt), nullTime(&n.DeliveredAt))
	return classify(err)
}
