package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"example.com/ame/api"
)

// Revision is one version of a document.
type Revision struct {
	SystemKey string `json:"system_key"`
	// Subject is an alias's key, or a name such as :connection. No alias has a colon.
	Subject string      `json:"subject"`
	Number  int64       `json:"revision"`
	At      time.Time   `json:"at"`
	Actor   string      `json:"actor"`
	Action  api.Outcome `json:"action"`
	// Document has its secrets masked. It is empty for a deletion.
	Document       string   `json:"document,omitzero"`
	ChangedSecrets []string `json:"changed_secrets"`
}

const revisionColumns = `system_key, subject, revision, at, actor, action, document, changed_secrets`

var insertRevisions = insertRows("revisions", revisionColumns)

func scanRevision(row pgx.CollectableRow) (r Revision, err error) {
	err = row.Scan(&r.SystemKey, &r.Subject, &r.Number, &r.At, &r.Actor, &r.Action, (*zeronull.Text)(&r.Document), &r.ChangedSecrets)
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
