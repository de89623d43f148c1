package store

import (
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
)

type reservation struct {
	digest string
	// These are zero for a name with no date, which is never pruned.
	exportID        int64
	dated, handedAt time.Time

	taken func()
}

var fileNamesTable = newTable("file_names", 1,
	identifier("digest", func(r *reservation) string { return r.digest }),
	optionalNumber("export_id", func(r *reservation) int64 { return r.exportID }),
	instant("dated", func(r *reservation) time.Time { return r.dated }),
	instant("handed_at", func(r *reservation) time.Time { return r.handedAt }),
)

var (
	insertFileNames   = fileNamesTable.insert + ` ON CONFLICT DO NOTHING RETURNING digest`
	selectPrunedNames = `SELECT digest FROM (` + fileNamesTable.rows + `) new
		JOIN pruned_file_names USING (export_id) WHERE dated BETWEEN earliest AND latest`
)

// ReserveFileName records the name of an output file of a queue that is loaded. dated is the time
// that the name spells out, or zero. If the system may have handed the name out before, in
// any letter case, taken is called before the commit.
func (tx *Tx) ReserveFileName(key dispatch.Key, name string, dated time.Time, taken func()) {
	wanted := reservation{digest: digestOf(key.SystemKey, model.NameKey(name)), taken: taken}
	if !dated.IsZero() {
		queue, _ := tx.queues.get(key)
		wanted.exportID = queue.id
		wanted.dated = dated
		wanted.handedAt = tx.Now
	}
	appendRow(tx, &tx.reservations, wanted)
}

func (tx *Tx) reserveFileNames() error {
	if len(tx.reservations) == 0 {
		return nil
	}
	var inserted, pruned []string
	arrays := fileNamesTable.arrays(tx.reservations)
	err := tx.send(func(batch *pgx.Batch) {
		// In this order, so that a name which is being pruned is found by one or the other.
		collect(batch.Queue(insertFileNames, arrays...), scanDigest, &inserted)
		collect(batch.Queue(selectPrunedNames, arrays...), scanDigest, &pruned)
	})
	if err != nil {
		return err
	}
	tx.wrote = true
	free := map[string]bool{}
	for _, digest := range inserted {
		free[digest] = true
	}
	for _, digest := range pruned {
		free[digest] = false
	}
	for _, wanted := range tx.reservations {
		if !free[wanted.digest] {
			wanted.taken()
		}
		free[wanted.digest] = false
	}
	return nil
}

// scanDigest reads a uuid as digestOf writes it.
func scanDigest(row pgx.CollectableRow) (string, error) {
	digest, err := pgx.RowTo[string](row)
	return strings.ReplaceAll(digest, "-", ""), err
}
