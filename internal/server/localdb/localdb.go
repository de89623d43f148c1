//go:build unix

package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// stopPatience is how long a clean shutdown gets before an immediate one.
const stopPatience = 30 * time.Second

// DB is the private database of a data directory.
type DB struct {
	// URL reaches it, from this process and its children, until Close.
	URL    string
	BinDir string

	options   Options
	account   *syscall.Credential
	directory *os.File
	lock      *flock.Flock
	// These are nil if another AME runs the server.
	stop    context.CancelFunc
	stopped chan struct{}
}

// Start runs the database, creating it if need be, and starts it again
// whenever it dies. It fails with ErrInUse if another AME has the directory.
func Start(ctx context.Context, options Options) (*DB, error) { return open(ctx, options, false) }

// Open is Start for a command that may also join a running server.
func Open(ctx context.Context, options Options) (*DB, error) { return open(ctx, options, true) }

func open(ctx context.Context, options Options, join bool) (*DB, error) {
	if err := os.MkdirAll(options.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	db := &DB{options: options, lock: flock.New(filepath.Join(options.DataDir, "ame.lock"))}
	locked, err := db.lock.TryLock()
	switch {
	case err != nil:
		return nil, fmt.Errorf("lock the data directory: %w", err)
	case !locked && !join:
		return nil, fmt.Errorf("%w (%s): stop it, or set AME_DATA_DIR to another", ErrInUse, options.DataDir)
	}
	if err = db.prepare(ctx); err == nil && locked {
		err = db.launch(ctx)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) prepare(ctx context.Context) (err error) {
	if db.BinDir, err = findBinaries(ctx, db.options); err != nil {
		return err
	}
	if db.account, err = prepareDirectory(db.options.directory()); err != nil {
		return err
	}
	if db.directory, err = os.Open(db.options.directory()); err != nil {
		return err
	}
	db.URL = db.options.socketURL(pathFromHere(db.directory))
	return nil
}

func (db *DB) launch(ctx context.Context) error {
	if _, err := os.Stat(db.path("data")); err != nil {
		if err := db.create(ctx); err != nil {
			return err
		}
	}
	server, err := db.serve(ctx)
	if err != nil {
		return err
	}
	ctx, db.stop = context.WithCancel(context.WithoutCancel(ctx))
	db.stopped = make(chan struct{})
	go db.supervise(ctx, server)
	return nil
}

// create builds the database aside and then moves it in, so that "data" is
// either whole or absent.
func (db *DB) create(ctx context.Context) error {
	const unfinished = "data.unfinished"
	db.options.Log.Info().Str("in", db.options.directory()).Msg("creating the private database")
	if err := os.RemoveAll(db.path(unfinished)); err != nil {
		return err
	}
	_, method := db.options.network()
	initdb, err := db.run(ctx, "initdb", "--pgdata", db.childPath(unfinished), "--username", superuser,
		"--auth-local=trust", "--auth-host="+method, "--encoding=UTF8", "--locale=C", "--data-checksums")
	if err != nil {
		return err
	}
	if <-initdb.ended; initdb.err != nil {
		return initdb.failure("initdb failed")
	}
	return errors.Join(os.Rename(db.path(unfinished), db.path("data")), db.directory.Sync())
}

// serve starts the server and waits until it is ready, however long its
// recovery from a crash takes.
func (db *DB) serve(ctx context.Context) (*process, error) {
	addresses, _ := db.options.network()
	server, err := db.run(ctx, "postgres", "-D", db.childPath("data"),
		"-c", "listen_addresses="+addresses, "-c", "port="+db.options.port(), "-c", `unix_socket_directories="`+db.childPath()+`"`, "-c", "unix_socket_permissions=0700",
		"-c", "fsync=on", "-c", "synchronous_commit=on", "-c", "jit=off", "-c", "log_checkpoints=off")
	if err != nil {
		return nil, err
	}
	for {
		if pid, status := db.pidFile(); pid == server.command.Process.Pid && status == "ready" {
			return server, nil
		}
		select {
		case <-time.After(pollInterval):
		case <-server.ended:
			return nil, server.failure("the private database did not start")
		case <-ctx.Done():
			shutDown(server)
			return nil, ctx.Err()
		}
	}
}

func (db *DB) supervise(ctx context.Context, server *process) {
	defer close(db.stopped)
	for {
		select {
		case <-ctx.Done():
			shutDown(server)
			return
		case <-server.ended:
		}
		err := server.failure("the private database stopped")
		for pause := time.Duration(0); err != nil; pause = time.Second {
			db.options.Log.Error().Err(err).Msg("starting the private database again")
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			server, err = db.serve(ctx)
		}
	}
}

func shutDown(server *process) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT} {
		_ = server.command.Process.Signal(signal) // it fails only if the server has ended
		select {
		case <-server.ended:
			return
		case <-time.After(stopPatience):
		}
	}
}

// Close stops the server, if this process started it.
func (db *DB) Close() {
	if db.stop != nil {
		db.stop()
		<-db.stopped
	}
	db.directory.Close()
	db.lock.Close()
}

func (db *DB) path(names ...string) string {
	return filepath.Join(append([]string{db.options.directory()}, names...)...)
}

func (db *DB) childPath(names ...string) string {
	return filepath.Join(append([]string{pathInChild(db.options.directory())}, names...)...)
}
