package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Ready reports whether the primary answers. After a write has found the disk
// full it tries one itself, since an unready replica is sent no others.
func (s *Store) Ready(ctx context.Context) error {
	if _, err := s.Check("", ""); err != nil || !s.diskFull.Load() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	var batch pgx.Batch
	batch.Queue("BEGIN")
	// This is enough to need new pages.
	batch.Queue(`INSERT INTO audit (at, actor, action, detail) SELECT now(), '', '', repeat('x', 1000) FROM generate_series(1, 200)`)
	batch.Queue("ROLLBACK")
	err := s.pool.SendBatch(ctx, &batch).Close()
	s.diskFull.Store(err != nil)
	return classify(err)
}
