package store

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// replicaLabel starts the name of each replica's listening connection. The
// ids of its keys follow, so the database knows them for as long as it runs.
const replicaLabel = "ame keys "

// Sealed is a connection, a definition or a run that holds envelopes.
type Sealed struct {
	SystemKey, AliasKey string
	RunID               string
}

// sealedTexts has every place where a system's envelope is kept.
const sealedTexts = `(
	SELECT key AS system_key, '' AS alias_key, '' AS run_id, concat(connection, former_secrets) AS text FROM systems
	UNION ALL
	SELECT system_key, alias_key, '', document FROM definitions WHERE sealed
	UNION ALL
	SELECT system_key, alias_key, id::text, record FROM ` + unfinishedRuns + ` WHERE record LIKE '%ame:v1:%'
	UNION ALL
	SELECT system_key, alias_key, r.id::text, concat(blanks, detail) FROM finished_runs r JOIN definitions d ON d.id = export_id WHERE r.sealed) texts`

// allSealedTexts adds the notifiers, which belong to no system.
const allSealedTexts = `(SELECT text FROM ` + sealedTexts + ` UNION ALL SELECT document FROM notifiers) texts`

// SealedUnder lists what has an envelope under one of the keys, by system.
func (s *Store) SealedUnder(ctx context.Context, keyIDs []string) ([]Sealed, error) {
	var patterns []string
	for _, id := range keyIDs {
		patterns = append(patterns, "%ame:v1:"+id+":%")
	}
	return list(ctx, s, pgx.RowToStructByPos[Sealed], `SELECT system_key, alias_key, run_id FROM `+sealedTexts+` WHERE text LIKE ANY ($1) ORDER BY 1`, patterns)
}

// EnvelopesByKey counts the stored envelopes under each key.
func (s *Store) EnvelopesByKey(ctx context.Context) (map[string]int64, error) {
	type use struct {
		KeyID string
		Count int64
	}
	uses, err := list(ctx, s, pgx.RowToStructByPos[use], `
		SELECT found[1], count(*) FROM `+allSealedTexts+`, regexp_matches(text, '"ame:v1:([0-9a-f]{8}):', 'g') found
		WHERE text LIKE '%ame:v1:%' GROUP BY 1`)
	counts := map[string]int64{}
	for _, u := range uses {
		counts[u.KeyID] = u.Count
	}
	return counts, err
}

// ReplicaKeys gives, for each running replica, the ids of its keys, the sealing one first.
func (s *Store) ReplicaKeys(ctx context.Context) ([][]string, error) {
	return list(ctx, s, func(row pgx.CollectableRow) ([]string, error) {
		label, err := pgx.RowTo[string](row)
		return strings.Fields(strings.TrimPrefix(label, replicaLabel)), err
	}, `SELECT application_name FROM pg_stat_activity WHERE datname = current_database() AND starts_with(application_name, $1)`, replicaLabel)
}

// A provider's refresh token is long and random, so its digest gives nothing away.
func spentDigest(systemKey, token string) [32]byte {
	return sha256.Sum256([]byte(systemKey + "\x00" + token))
}

// Spend remembers a refresh token that has been replaced.
func (tx *Tx) Spend(systemKey, token string) {
	digest := spentDigest(systemKey, token)
	appendRow(tx, &tx.spent, digest)
	tx.exec(`INSERT INTO spent_tokens VALUES ($1) ON CONFLICT DO NOTHING`, digest[:])
}

// Spent reports whether a refresh token has been replaced, at the cost of a round trip.
func (tx *Tx) Spent(systemKey, token string) (bool, error) {
	digest := spentDigest(systemKey, token)
	found, err := fetch(tx, pgx.RowTo[bool], `SELECT true FROM spent_tokens WHERE digest = $1`, digest[:])
	return len(found) > 0 || slices.Contains(tx.spent, digest), err
}
