package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
)

// manyFiles is the number from which a listing would hold up the writes that share its commit.
const manyFiles = 500

// NewFiles gives those of the files that a run has found which it must deliver.
// The list is as validate.Files gives it.
func (s *Service) NewFiles(ctx context.Context, caller *access.Caller, id string, found api.Files) (wanted api.Files, err error) {
	err = s.onRunIn(ctx, caller, id, access.Execute, len(found.Files) > manyFiles, func(w *writer, q *dispatch.Queue, run dispatch.Run) error {
		listing, err := q.ListFiles(run, found.Lease)
		if err != nil {
			return err
		}
		delivered, err := w.tx.ListFiles(q.Key, listing.Scope, found.Lease, found.Files, w.Retention)
		wanted = api.Files{}
		for i, file := range found.Files {
			if listing.Wants(file, delivered[i]) {
				wanted.Files = append(wanted.Files, file)
			}
		}
		return err
	})
	return wanted, err
}

// acceptFiles records the files of a run that has just completed, and forgets those that have left the source.
func (w *writer) acceptFiles(run dispatch.Run) {
	w.tx.AcceptFiles(run.Key, run.Lease)
	if run.ListedAll() {
		w.tx.ForgetFiles(run.Key, run.LastAttempt().StartedAt.Add(-w.Retention))
	}
}
