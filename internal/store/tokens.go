package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/access"
)

const (
	tokenColumns = `id, name, role, systems, system_keys, allow_code, public_key, created_at, expires_at, revoked_at`
	selectTokens = `SELECT ` + tokenColumns + ` FROM tokens `
)

func scanToken(row pgx.CollectableRow) (t access.Token, err error) {
	err = row.Scan(&t.ID, &t.Name, &t.Role, &t.Systems, &t.SystemKeys, &t.AllowCode, (*[]byte)(&t.PublicKey), &t.CreatedAt, &t.ExpiresAt, &t.RevokedAt)
	return t, err
}

// AddToken stores a new token.
func (tx *Tx) AddToken(t access.Token) {
	tx.exec(`INSERT INTO tokens (`+tokenColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, NULL)`,
		t.ID, t.Name, t.Role, t.Systems, t.SystemKeys, t.AllowCode, []byte(t.PublicKey), t.CreatedAt, t.ExpiresAt)
}

// RevokeToken ends a token for good.
func (tx *Tx) RevokeToken(id string) {
	tx.exec(`UPDATE tokens SET revoked_at = $2 WHERE id = $1 AND revoked_at IS NULL`, id, tx.Now)
	appendRow(tx, &tx.revoked, id)
}

// Token finds a token, revoked or not.
func (s *Store) Token(ctx context.Context, id string) (token access.Token, found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	return lookUp(ctx, s, scanToken, selectTokens+`WHERE id = $1`, id)
}

// Tokens lists tokens, oldest first. With systemKeys, it lists only those
// that reach no other system.
func (s *Store) Tokens(ctx context.Context, systemKeys []string, afterID string, limit int) ([]access.Token, error) {
	var q query
	q.where("id > ?", afterID)
	q.whereIf(len(systemKeys) > 0, "system_keys <> '{}' AND system_keys <@ ?", systemKeys)
	return list(ctx, s, scanToken, q.sql(selectTokens, "id", limit), q.values...)
}

// RevokeAgain ends those of some tokens that a restore has brought back as live ones, and counts them.
func (s *Store) RevokeAgain(ctx context.Context, ids []string) (int64, error) {
	result, err := s.pool.Exec(ctx, `UPDATE tokens SET revoked_at = now() WHERE id = ANY ($1) AND revoked_at IS NULL`, ids)
	return result.RowsAffected(), classify(err)
}

// RevokedTokens lists the ids of the revoked tokens in a database of any release, or in an empty one.
func RevokedTokens(ctx context.Context, url string) ([]string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, `SELECT id FROM tokens WHERE revoked_at IS NOT NULL`) // the rows carry the error
	ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if hasCode(err, undefinedTable) {
		return nil, nil
	}
	return ids, err
}
