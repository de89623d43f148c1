//go:build !unix

package localdb

import (
	"context"
	"errors"
	"io"
)

var errUnsupported = errors.New("the private database needs Linux or macOS: set AME_DATABASE_URL")

// DB is a private database, which this system cannot run.
type DB struct {
	URL    string
	BinDir string
}

// Start fails on this system.
func Start(context.Context, Options) (*DB, error) { return nil, errUnsupported }

// Open fails on this system.
func Open(context.Context, Options) (*DB, error) { return nil, errUnsupported }

// Backup fails on this system.
func (*DB) Backup(context.Context, io.Writer) error { return errUnsupported }

// Restore fails on this system.
func (*DB) Restore(context.Context, string) error { return errUnsupported }

// Close does nothing.
func (*DB) Close() {}
