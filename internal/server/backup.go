package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/server/localdb"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/service"
	"example.com/ame/internal/store"
)

var errOutside = errors.New("this is for the private database, and AME_DATABASE_URL is set: use pg_dump and pg_restore, or your provider's backups")

// Backup copies the private database to a new file, whether or not AME is running.
// It changes nothing, so it serves for a database of any release.
func Backup(ctx context.Context, config settings.Settings, log zerolog.Logger, file string) error {
	switch {
	case config.DatabaseURL != "":
		return errOutside
	case exists(file):
		return fmt.Errorf("%s exists: choose another name", file)
	}
	backend, err := joinPrivate(ctx, config, log)
	if err != nil {
		return err
	}
	defer backend.Close()
	return backUp(ctx, backend.Private, file)
}

func backUp(ctx context.Context, db *localdb.DB, file string) error {
	return writeWhole(file, func(to io.Writer) error { return db.Backup(ctx, to) })
}

// Restore puts a backup into the private database, which no server may be
// using. What was there is first backed up, and only with replace overwritten.
// It gives notes for the user.
func Restore(ctx context.Context, config settings.Settings, log zerolog.Logger, file string, replace bool) (notes []string, err error) {
	if config.DatabaseURL != "" {
		return nil, errOutside
	}
	if _, err := os.Stat(file); err != nil {
		return nil, err
	}
	backend, err := withPrivate(ctx, config, log, localdb.Start)
	if err != nil {
		return nil, err
	}
	defer backend.Close()
	keys, err := storedKeys(config)
	if err != nil {
		return nil, err
	}
	inUse, err := backend.isInUse(ctx, config)
	switch {
	case err != nil:
		return nil, err
	case inUse && !replace:
		return nil, fmt.Errorf("the database in %s is not empty: add --force to replace it, or restore into another AME_DATA_DIR", config.DataDir)
	case inUse:
		kept := filepath.Join(config.DataDir, "before-restore-"+time.Now().UTC().Format("20060102T150405.000")+".dump")
		if err := backUp(ctx, backend.Private, kept); err != nil {
			return nil, err
		}
		notes = append(notes, "What was there before is in "+kept+".")
	}
	if err := backend.noteRevoked(ctx, config); err != nil {
		return notes, err
	}
	if err := backend.Private.Restore(ctx, file); err != nil {
		return notes, err
	}
	// The backup may be of an older schema, so open it as a start would.
	if err := backend.connect(ctx, config, keys, store.Options{Upgrade: true}); err != nil {
		return notes, err
	}
	if err := backend.Store.NoteRestore(ctx); err != nil {
		return notes, err
	}
	revoked, err := backend.revokeAgain(ctx, config)
	if err != nil {
		return notes, err
	}
	if revoked > 0 {
		notes = append(notes, fmt.Sprintf("Tokens that were revoked after the backup stay revoked: %d.", revoked))
	}
	more, err := checkRestored(ctx, config, backend)
	return append(notes, more...), err
}

// isInUse reports whether the database has systems, or is of an earlier release and so may have.
func (b *Backend) isInUse(ctx context.Context, config settings.Settings) (bool, error) {
	err := b.connect(ctx, config, "", store.Options{})
	if errors.Is(err, store.ErrEarlierRelease) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	defer b.Store.Close()
	systems, err := b.Service.Systems(ctx, access.LocalAdmin("restore"), service.SystemQuery{})
	return len(systems.Items) > 0, err
}

func checkRestored(ctx context.Context, config settings.Settings, backend *Backend) (notes []string, err error) {
	if token, unreadable := settings.ReadSecretFile(tokenPath(config)); unreadable == nil {
		if _, refused := backend.Service.Gate.Authenticate(ctx, token, ""); model.KindOf(refused) == model.Unauthenticated {
			notes, err = append(notes, "The backup does not know admin.token, so the next start makes a new one."), os.Remove(tokenPath(config))
		}
	}
	used, countErr := backend.Store.EnvelopesByKey(ctx)
	for id := range used {
		if keys := backend.Service.Keys; keys == nil || !slices.Contains(keys.IDs(), id) {
			notes = append(notes, fmt.Sprintf("Its secrets need key %s. Copy the ame.key that has it to %s, or set AME_KEYS.", id, keyPath(config)))
		}
	}
	return notes, cmp.Or(err, countErr)
}
