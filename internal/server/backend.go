package server

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/rs/zerolog"

	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/server/localdb"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/service"
	"example.com/ame/internal/store"
)

// Backend is AME without its HTTP server.
type Backend struct {
	Service *service.Service
	Store   *store.Store
	// Private is nil with an outside database.
	Private *localdb.DB
}

// Open is for a command that works on the database directly. It joins the private
// database of a running AME, or runs that itself until Close. It upgrades nothing,
// since an earlier release may still be using the database.
func Open(ctx context.Context, config settings.Settings, log zerolog.Logger) (*Backend, error) {
	b, err := joinPrivate(ctx, config, log)
	if err != nil {
		return nil, err
	}
	keys, err := storedKeys(config)
	if err == nil {
		err = b.connect(ctx, config, keys, store.Options{})
	}
	return b.closeOnError(err)
}

func openToServe(ctx context.Context, config settings.Settings, log zerolog.Logger) (*Backend, error) {
	b, err := withPrivate(ctx, config, log, localdb.Start)
	if err != nil {
		return nil, err
	}
	keys, err := keysOrNew(config, log)
	announce := func(from, to int64) {
		log.Info().Int64("from", from).Int64("to", to).Msg("upgrading the database's schema, which takes a while if it has many runs")
	}
	if err == nil {
		err = b.connect(ctx, config, keys, store.Options{Upgrade: true, OnUpgrade: announce})
	}
	if err == nil {
		err = b.Service.ProtectStoredMasks(ctx)
	}
	if err == nil && b.Private != nil {
		_, err = b.revokeAgain(ctx, config) // in case a restore was cut short
	}
	return b.closeOnError(err)
}

// joinPrivate is withPrivate for a database that must exist, and may be running.
func joinPrivate(ctx context.Context, config settings.Settings, log zerolog.Logger) (*Backend, error) {
	if config.DatabaseURL == "" && !exists(filepath.Join(config.DataDir, "postgres")) {
		return nil, fmt.Errorf("there is no AME in %s: run `ame serve` first, or set AME_URL and AME_TOKEN, AME_DATABASE_URL or AME_DATA_DIR", config.DataDir)
	}
	return withPrivate(ctx, config, log, localdb.Open)
}

// withPrivate gives a Backend that is not connected yet, with its private database if it needs one.
func withPrivate(ctx context.Context, config settings.Settings, log zerolog.Logger,
	open func(context.Context, localdb.Options) (*localdb.DB, error),
) (b *Backend, err error) {
	b = &Backend{}
	if config.DatabaseURL == "" {
		b.Private, err = open(ctx, localdb.Options{DataDir: config.DataDir, BinDir: config.PostgresBin, Log: log})
	}
	return b, err
}

// connect opens the store and makes the service. keys may be "".
func (b *Backend) connect(ctx context.Context, config settings.Settings, keys string, options store.Options) (err error) {
	useCases := service.Config{DefaultZone: config.Timezone, CacheBytes: config.CacheBytes, Retention: config.RunRetention, Lineage: config.OpenLineageURL != ""}
	if keys != "" {
		if useCases.Keys, err = crypto.ParseKeys(keys); err != nil {
			return fmt.Errorf("AME_KEYS: %w", err)
		}
	}
	if len(config.OIDC.Trusted) > 0 {
		useCases.OIDC = access.NewOIDC(config.OIDC)
	}
	url := config.DatabaseURL
	if b.Private != nil {
		url = b.Private.URL
	}
	options.ClockShift = config.ClockShift
	if b.Store, err = store.Open(ctx, url, options); err == nil {
		b.Service = service.New(b.Store, useCases)
	}
	return err
}

func (b *Backend) closeOnError(err error) (*Backend, error) {
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close lets go of the database.
func (b *Backend) Close() {
	if b.Store != nil {
		b.Store.Close()
	}
	if b.Private != nil {
		b.Private.Close()
	}
}
