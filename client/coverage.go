package client

import (
	"context"
	"net/http"
	"slices"

	"example.com/ame/api"
)

// filesPerRequest keeps a listing well within what one request takes.
const filesPerRequest = 10_000

// Coverage gives the periods that an export has read, and its gaps.
func (c *Client) Coverage(ctx context.Context, system, alias string) (api.Coverage, error) {
	return call[api.Coverage](ctx, c, http.MethodGet, path(ingestRoute+"/coverage/for", system, alias), nil)
}

// DismissGap lets a gap stay unread.
func (c *Client) DismissGap(ctx context.Context, id, reason string) (api.Gap, error) {
	return call[api.Gap](ctx, c, http.MethodPost, path(ingestRoute+"/gap", id, "dismiss"), api.Dismissal{Reason: reason})
}

// NewFiles gives those of the files that a run has found which it must deliver. They count as delivered when it completes.
func (c *Client) NewFiles(ctx context.Context, run api.ClaimedRun, found []api.File) (wanted []api.File, err error) {
	parts := slices.Collect(slices.Chunk(found, filesPerRequest))
	if len(parts) == 0 {
		parts = [][]api.File{{}} // AME also needs to hear that there are none
	}
	for _, part := range parts {
		answer, err := call[api.Files](ctx, c, http.MethodPost, path(runRoute, run.ID, "files"), api.Files{Lease: run.Lease, Files: part})
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, answer.Files...)
	}
	return wanted, nil
}
