package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
)

// reservation is a row of file_names, whose columns the migration describes.
type reservation struct {
	digest                 string
	shape, digits, pattern int64
	// These are zero for a name with no date, which is never pruned.
	dated, handedAt time.Time
	// since is when it can first have been handed out, or zero.
	since time.Time

	taken func()
}

var fileNamesTable = newTable("file_names", 1,
	identifier("digest", func(r *reservation) string { return r.digest }),
	number("shape", func(r *reservation) int64 { return r.shape }),
	number("digits", func(r *reservation) int64 { return r.digits }),
	number("pattern", func(r *reservation) int64 { return r.pattern }),
	instant("dated", func(r *reservation) time.Time { return r.dated }),
	instant("handed_at", func(r *reservation) time.Time { return r.handedAt }),
)

var insertFileNames = fileNamesTable.insert + ` ON CONFLICT DO NOTHING RETURNING digest`

// Equal names have the same shape and digits, and under one pattern the same date. The date
// tells better where it can be used, since the digits of 31.01. are above those of 01.02.
var selectPrunedNames = `SELECT digest FROM (` + fileNamesTable.rows + `) new JOIN pruned_file_names pruned USING (shape)
	WHERE digits BETWEEN lowest AND highest
	AND (new.pattern <> pruned.pattern OR dated IS NULL OR dated BETWEEN earliest AND latest)`

// ReserveFileName records the name of an output file of a system in scope. If the system
// may have handed it out before, in any letter case, taken is called before the commit.
func (tx *Tx) ReserveFileName(systemKey string, name dispatch.FileName, taken func()) {
	key := model.NameKey(name.Text)
	shape, digits := splitDigits(key)
	wanted := reservation{
		digest:  digestOf(systemKey, key),
		shape:   shortDigest(systemKey + "/" + shape),
		digits:  digits,
		pattern: shortDigest(name.Pattern),
		dated:   name.Dated,
		since:   name.Since,
		taken:   taken,
	}
	if !name.Dated.IsZero() {
		wanted.handedAt = tx.Now
	}
	appendRow(tx, &tx.reservations, wanted)
}

// splitDigits gives a text with each digit as 0, and as many of its last digits as a number holds.
func splitDigits(text string) (shape string, digits int64) {
	const room = 1e17
	shape = strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return r
		}
		digits = digits%room*10 + int64(r-'0')
		return '0'
	}, text)
	return shape, digits
}

func shortDigest(text string) int64 {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func (tx *Tx) reserveFileNames() error {
	if len(tx.reservations) == 0 {
		return nil
	}
	var inserted, pruned []string
	var restores []time.Time
	arrays := fileNamesTable.arrays(tx.reservations)
	err := tx.send(func(batch *pgx.Batch) {
		// In this order, so that a name which is being pruned is found by one or the other.
		collect(batch.Queue(insertFileNames, arrays...), scanDigest, &inserted)
		collect(batch.Queue(selectPrunedNames, arrays...), scanDigest, &pruned)
		collect(batch.Queue(`SELECT at FROM last_restore WHERE only_row`), pgx.RowTo[time.Time], &restores)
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
		// A backup knows nothing of the names that were handed out between it and its restore.
		forgotten := len(restores) > 0 && !wanted.since.After(restores[0])
		if !free[wanted.digest] || forgotten {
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

// NoteRestore records that the database has just been put back to a backup.
func (s *Store) NoteRestore(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `INSERT INTO last_restore (at) VALUES (now() + $1) ON CONFLICT (only_row) DO UPDATE SET at = EXCLUDED.at`, s.clockShift())
	return classify(err)
}
