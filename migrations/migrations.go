// Package migrations holds the database schema, as goose migrations.
// A released migration never changes: add a new one, and test it on the
// databases in test/released.
package migrations

import "embed"

// Files are the migrations.
//
//go:embed *.sql
var Files embed.FS
