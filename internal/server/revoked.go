package server

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store"
)

// A restore would revive the tokens that were revoked after its backup. So their ids are first
// written to a file beside the database, where they outlast this restore and every later one.

func revokedPath(config settings.Settings) string {
	return filepath.Join(config.DataDir, "revoked-tokens")
}

func readRevoked(config settings.Settings) ([]string, error) {
	content, err := os.ReadFile(revokedPath(config))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(content)), err
}

// noteRevoked adds the tokens that the private database has revoked to that file.
func (b *Backend) noteRevoked(ctx context.Context, config settings.Settings) error {
	earlier, readErr := readRevoked(config)
	ids, err := store.RevokedTokens(ctx, b.Private.URL)
	if err := errors.Join(readErr, err); err != nil || len(ids) == 0 {
		return err
	}
	ids = slices.Compact(slices.Sorted(slices.Values(append(earlier, ids...))))
	return writeWhole(revokedPath(config), func(to io.Writer) error {
		_, err := io.WriteString(to, strings.Join(ids, "\n")+"\n")
		return err
	})
}

// revokeAgain revokes the tokens in that file, and counts those that were live.
func (b *Backend) revokeAgain(ctx context.Context, config settings.Settings) (int64, error) {
	ids, err := readRevoked(config)
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	return b.Store.RevokeAgain(ctx, ids)
}
