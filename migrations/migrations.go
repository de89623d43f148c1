// Package migrations holds the database schema, as goose migrations.
// A released migration never changes: add a new one. It must rewrite no table,
// which a running replica's snapshot would then see as empty.
package migrations

import "embed"

// Files are the migrations.
//
//go:embed *.sql
var Files embed.FS
