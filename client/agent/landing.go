package agent

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"example.com/ame/api"
)

// Landing is where an agent's files go, such as a Directory or a bucket.
type Landing interface {
	// Create begins a file that readers do not see yet.
	Create(ctx context.Context, name string) (File, error)
}

// File is one that is on its way to a Landing.
type File interface {
	io.Writer
	// Commit shows the whole file under its name, and returns once it would outlast a crash.
	Commit() error
	// Discard drops a file that was not committed, and otherwise does nothing.
	Discard()
}

// Directory is a Landing on this machine.
type Directory string

// Create writes under a name that starts with a dot, which Commit replaces.
func (d Directory) Create(_ context.Context, name string) (File, error) {
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%s would lie outside the landing directory", name)
	}
	path := filepath.Join(string(d), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".unfinished-*")
	return localFile{file, path}, err
}

type localFile struct {
	*os.File
	path string
}

func (f localFile) Commit() error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	directory, err := os.Open(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(f.Name(), f.path), directory.Sync(), directory.Close())
}

func (f localFile) Discard() {
	f.Close()
	os.Remove(f.Name())
}

// output is a File with the figures that AME is told of it.
type output struct {
	File
	ctx      context.Context
	name     string
	buffered *bufio.Writer
	digest   hash.Hash
	bytes    int64
}

func createOutput(ctx context.Context, landing Landing, name string) (*output, error) {
	const bufferBytes = 64 << 10
	file, err := landing.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	o := &output{File: file, ctx: ctx, name: name, digest: sha256.New()}
	o.buffered = bufio.NewWriterSize(io.MultiWriter(file, o.digest), bufferBytes)
	return o, nil
}

func (o *output) Write(content []byte) (int, error) {
	if err := o.ctx.Err(); err != nil {
		return 0, err
	}
	o.bytes += int64(len(content))
	return o.buffered.Write(content)
}

// land commits the file, unless its run has ended. rows is nil if they are not counted.
func (o *output) land(rows *int64) (api.Output, error) {
	if err := errors.Join(o.buffered.Flush(), o.ctx.Err()); err != nil {
		return api.Output{}, err
	}
	return api.Output{Name: o.name, Rows: rows, Bytes: new(o.bytes), SHA256: hex.EncodeToString(o.digest.Sum(nil))}, o.Commit()
}
