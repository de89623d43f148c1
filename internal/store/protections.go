package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
)

const selectProtections = `SELECT document FROM protections WHERE system_key = $1`

// Protections gives the stored text of the protected columns of a system in scope, or "", at the cost of a round trip.
func (tx *Tx) Protections(systemKey string) (string, error) {
	found, err := fetch(tx, pgx.RowTo[string], selectProtections, systemKey)
	return strings.Join(found, ""), err
}

// PutProtections replaces that text; "" deletes it. It gives the system's new ProtectionStamp.
func (tx *Tx) PutProtections(systemKey, document string) int64 {
	system := tx.System(systemKey)
	system.ProtectionStamp = 0
	tx.exec(`DELETE FROM protections WHERE system_key = $1`, systemKey)
	if document != "" {
		system.ProtectionStamp = randomID()
		tx.exec(`INSERT INTO protections VALUES ($1, $2)`, systemKey, document)
	}
	tx.PutSystem(system)
	return system.ProtectionStamp
}

// ViewProtections reads a system with that text and all of its exports, as they were at one moment.
func (s *Store) ViewProtections(ctx context.Context, systemKey string) (system System, document string, exports []Queue, err error) {
	var documents []string
	system, exports, err = s.viewExports(ctx, systemKey, func(batch *pgx.Batch) {
		collect(batch.Queue(selectProtections, systemKey), pgx.RowTo[string], &documents)
	})
	return system, strings.Join(documents, ""), exports, err
}

// AwaitingProtections lists the systems whose masks an earlier release has stored, and that are yet to protect their columns.
func (s *Store) AwaitingProtections(ctx context.Context) ([]string, error) {
	return list(ctx, s, pgx.RowTo[string], `SELECT system_key FROM protections WHERE document = '' ORDER BY 1`)
}

// AwaitsProtections reports whether a system in scope is still one of those.
func (tx *Tx) AwaitsProtections(systemKey string) (bool, error) {
	found, err := fetch(tx, pgx.RowTo[bool], `SELECT true FROM protections WHERE system_key = $1 AND document = ''`, systemKey)
	return len(found) > 0, err
}

// ExportKeysNaming lists the exports of a system in scope whose definitions may have one of
// some names, in any letter case. It lists too many sooner than too few.
func (tx *Tx) ExportKeysNaming(systemKey string, names []string) ([]dispatch.Key, error) {
	patterns := make([]string, len(names))
	for i, name := range names {
		patterns[i] = "%" + strings.Map(plainOrAny, name) + "%"
	}
	keys, err := tx.exportKeys(systemKey, `AND lower(document COLLATE "C") LIKE ANY ($2)`, patterns)
	// The database does not have the definitions of this write yet.
	for key, queue := range tx.queues.changed {
		if key.SystemKey == systemKey && queue.Exists() && queue.Document != tx.queues.loaded[key].Document {
			keys = append(keys, key)
		}
	}
	return sortedKeys(keys), err
}

// plainOrAny keeps what JSON, SQL and letter case leave as it is, and has LIKE take anything for the rest.
func plainOrAny(r rune) rune {
	switch {
	case 'a' <= r && r <= 'z', '0' <= r && r <= '9', r == '_':
		return r
	case 'A' <= r && r <= 'Z':
		return r - 'A' + 'a'
	default:
		return '%'
	}
}
