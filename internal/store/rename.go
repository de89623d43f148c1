package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
)

// spareKey is no alias's, since none has a colon.
const spareKey = ":renamed"

// aliasColumns are those that name an export by its alias, by their table. Other tables have its id.
var aliasColumns = [][2]string{
	{"definitions", "alias_key"}, {"export_states", "alias_key"}, {"open_runs", "alias_key"}, {"revisions", "subject"},
	{"dependencies", "alias_key"}, {"group_members", "alias_key"},
}

// SwapAliases gives two exports of a system each other's key, with all that is stored under it.
// Either may be deleted or never made. It is for a write with its own transaction, which must
// not be in the middle of a change to a queue, and which must load its queues again.
func (tx *Tx) SwapAliases(a, b dispatch.Key) error {
	for _, move := range [][2]string{{a.AliasKey, spareKey}, {b.AliasKey, a.AliasKey}, {spareKey, b.AliasKey}} {
		for _, column := range aliasColumns {
			tx.exec(`UPDATE `+column[0]+` SET `+column[1]+` = $3 WHERE system_key = $1 AND `+column[1]+` = $2`, a.SystemKey, move[0], move[1])
		}
	}
	effect := tx.effectOn(a.SystemKey)
	effect.wholeSystem = true
	effect.soonerWork = true
	return tx.Flush()
}

// ExportWithID finds the key of the export that has an id.
func (s *Store) ExportWithID(ctx context.Context, id int64) (key dispatch.Key, found bool, err error) {
	return lookUp(ctx, s, pgx.RowToStructByPos[dispatch.Key], `SELECT system_key, alias_key, $2::text FROM definitions WHERE id = $1`, id, api.KindExport)
}
