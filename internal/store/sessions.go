package store

import (
	"context"
	"crypto/sha256"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/access"
)

func sessionDigest(secret string) []byte {
	digest := sha256.Sum256([]byte(secret))
	return digest[:]
}

// AddSession stores whom a secret signs in, and drops the sessions that have expired.
func (tx *Tx) AddSession(session access.Session) {
	tx.exec(`DELETE FROM sessions WHERE digest IN (SELECT digest FROM sessions WHERE expires_at < now() FOR UPDATE SKIP LOCKED)`)
	tx.exec(`INSERT INTO sessions VALUES ($1, $2, $3, now() + $4)`, sessionDigest(session.Secret), string(session.Principal), session.SingleUse, session.Lifetime)
}

// Session gives whom a secret signs in, or nil. It uses up a single-use one.
func (s *Store) Session(ctx context.Context, secret string, singleUse bool) (principal []byte, err error) {
	sql := `SELECT principal FROM sessions WHERE digest = $1 AND NOT single_use AND expires_at > now()`
	if singleUse {
		sql = `DELETE FROM sessions WHERE digest = $1 AND single_use AND expires_at > now() RETURNING principal`
	}
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	principal, _, err = lookUp(ctx, s, pgx.RowTo[[]byte], sql, sessionDigest(secret))
	return principal, err
}

// EndSession forgets a session.
func (tx *Tx) EndSession(secret string) {
	tx.exec(`DELETE FROM sessions WHERE digest = $1`, sessionDigest(secret))
}
