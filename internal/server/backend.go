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

// Open is for a command that works on the database directly. It joins the
// private database of a running AME, or runs that itself until Close.
func Open(ctx context.Context, config settings.Settings, log zerolog.Logger) (*Backend, error) {
	if config.DatabaseURL == "" && !exists(filepath.Join(config.DataDir, "postgres")) {
		return nil, fmt.Errorf("there is no AME in %s: run `ame serve` first, or set AME_URL and AME_TOKEN, AME_DATABASE_URL or AME_DATA_DIR", config.DataDir)
	}
	return open(ctx, config, log, localdb.Open, func() (string, error) { return storedKeys(config) })
}

func openToServe(ctx context.Context, config settings.Settings, log zerolog.Logger) (*Backend, error) {
	return open(ctx, config, log, localdb.Start, func() (string, error) { return keysOrNew(config, log) })
}

func open(ctx context.Context, config settings.Settings, log zerolog.Logger,
	private func(context.Context, localdb.Options) (*localdb.DB, error), findKeys func() (string, error),
) (_ *Backend, err error) {
	b := &Backend{}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	if config.DatabaseURL == "" {
		if b.Private, err = private(ctx, localdb.Options{DataDir: config.DataDir, BinDir: config.PostgresBin, Log: log}); err != nil {
			return nil, err
		}
	}
	useCases := service.Config{DefaultZone: config.Timezone, CacheBytes: config.CacheBytes, Retention: config.RunRetention, Lineage: config.OpenLineageURL != ""}
	keys, err := findKeys()
	if err != nil {
		return nil, err
	}
	if keys != "" {
		if useCases.Keys, err = crypto.ParseKeys(keys); err != nil {
			return nil, fmt.Errorf("AME_KEYS: %w", err)
		}
	}
	if len(config.OIDC.Issuers) > 0 {
		useCases.OIDC = access.NewOIDC(config.OIDC)
	}
	return b, b.connect(ctx, config, useCases)
}

func (b *Backend) connect(ctx context.Context, config settings.Settings, useCases service.Config) (err error) {
	url := config.DatabaseURL
	if b.Private != nil {
		url = b.Private.URL
	}
	if b.Store, err = store.Open(ctx, url, config.ClockShift); err == nil {
		b.Service = service.New(b.Store, useCases)
	}
	return err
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
