package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"example.com/ame/api"
)

// Revision is one version of a document.
type Revision struct {
	SystemKey string
	// Subject is an alias's key, or a name such as :connection. No alias has a colon.
	Subject string
	Number  int64
	At      time.Time
	Actor   string
	Action  api.Outcome
	// Document has its secrets masked. It is empty for a deletion, and once it is purged.
	Document       string
	ChangedSecrets []string
	Purged         bool
}

const revisionColumns = `system_key, subject, revision, at, actor, action, document, changed_secrets, purged`

var revisionsTable = newTable("revisions", 3,
	text("system_key", func(r *Revision) string { return r.SystemKey }),
	text("subject", func(r *Revision) string { return r.Subject }),
	number("revision", func(r *Revision) int64 { return r.Number }),
	instant("at", func(r *Revision) time.Time { return r.At }),
	text("actor", func(r *Revision) string { return r.Actor }),
	text("action", func(r *Revision) string { return string(r.Action) }),
	optional("document", func(r *Revision) string { return r.Document }),
	optional("changed_secrets", func(r *Revision) string { return strings.Join(r.ChangedSecrets, "\n") }),
)

func scanRevision(row pgx.CollectableRow) (r Revision, err error) {
	var secrets zeronull.Text
	err = row.Scan(&r.SystemKey, &r.Subject, &r.Number, &r.At, &r.Actor, &r.Action, (*zeronull.Text)(&r.Document), &secrets, &r.Purged)
	r.ChangedSecrets = strings.FieldsFunc(string(secrets), func(c rune) bool { return c == '\n' })
	return r, err
}

// AddRevision records a version of a document.
func (tx *Tx) AddRevision(revision Revision) {
	revision.At = tx.Now
	appendRow(tx, &tx.revisions, revision)
}

// Revisions lists a document's versions from number upTo down.
func (s *Store) Revisions(ctx context.Context, systemKey, subject string, upTo int64, limit int) ([]Revision, error) {
	return list(ctx, s, scanRevision, `
		SELECT `+revisionColumns+` FROM revisions
		WHERE system_key = $1 AND subject = $2 AND revision <= $3 ORDER BY revision DESC LIMIT $4`,
		systemKey, subject, upTo, limit)
}

// RevisionDocument gives one stored version of a document, or "", at the cost of a round trip.
func (tx *Tx) RevisionDocument(systemKey, subject string, number int64) (string, error) {
	found, err := fetch(tx, pgx.RowTo[string],
		`SELECT coalesce(document, '') FROM revisions WHERE system_key = $1 AND subject = $2 AND revision = $3`, systemKey, subject, number)
	return strings.Join(found, ""), err
}
