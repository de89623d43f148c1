//go:build unix

package localdb

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
)

func (db *DB) client(ctx context.Context, program string, arguments ...string) (*exec.Cmd, *bytes.Buffer) {
	command, complaints := exec.CommandContext(ctx, filepath.Join(db.BinDir, program), arguments...), new(bytes.Buffer)
	command.Env, command.Stderr = []string{"PATH=/usr/bin:/bin"}, complaints
	return command, complaints
}

// Backup writes a consistent copy of the database in pg_dump's custom format.
func (db *DB) Backup(ctx context.Context, to io.Writer) error {
	dump, complaints := db.client(ctx, "pg_dump", "--format=custom", "--no-owner", "--no-privileges", "--dbname", db.URL)
	if dump.Stdout = to; dump.Run() != nil {
		return fmt.Errorf("pg_dump failed: %s", strings.TrimSpace(complaints.String()))
	}
	return nil
}

// Restore replaces the database's content with a backup, in one transaction
// that commits only if the whole file could be read and is AME's.
func (db *DB) Restore(ctx context.Context, file string) error {
	load, loadComplaints := db.client(ctx, "psql", "--quiet", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--dbname", db.URL)
	script, err := load.StdinPipe()
	if err != nil {
		return err
	}
	if err := load.Start(); err != nil {
		return err
	}
	fmt.Fprintln(script, "SET client_min_messages = warning; BEGIN; DROP SCHEMA public CASCADE; CREATE SCHEMA public;")
	unpack, unpackComplaints := db.client(ctx, "pg_restore", "--no-owner", "--no-privileges", "--file=-", "--", file)
	unpack.Stdout = script
	unpackErr := unpack.Run()
	if unpackErr == nil {
		fmt.Fprintln(script, "SELECT FROM public.schema_versions, public.export_states LIMIT 0; COMMIT;")
	}
	script.Close()
	if load.Wait() != nil || unpackErr != nil {
		return fmt.Errorf("%s is not a whole backup of AME, so nothing was changed: %s", file, strings.TrimSpace(unpackComplaints.String()+loadComplaints.String()))
	}
	return nil
}
