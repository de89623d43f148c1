package conform

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"example.com/ame/api"
)

// fileSource is a directory with one for each table. Each add is a CSV file there.
type fileSource struct {
	root  string
	proxy *proxy
	added int
}

func startFiles(root string, proxy *proxy) (*fileSource, error) {
	return &fileSource{root: root, proxy: proxy}, os.Mkdir(root, 0o700)
}

func (*fileSource) close() {}

func (s *fileSource) connection(string) api.Connection {
	return api.Connection{Type: api.TypeFile, File: &api.FileConnection{StorageType: "LOCAL", BasePath: s.root}}
}

func (s *fileSource) unreachable() api.Connection {
	connection := s.connection("")
	connection.File.BasePath = filepath.Join(s.root, "missing")
	return connection
}

func (s *fileSource) create(_ context.Context, table string) (api.Definition, error) {
	definition := baseDefinition()
	definition.FilePath = table
	definition.FileName = "part_"
	definition.OutputFormat = "csv"
	// No export asks for this one.
	return definition, s.write(filepath.Join(table, "other.csv"), rowsOf(table, longAgo(), 404))
}

func (s *fileSource) add(_ context.Context, table string, rows []row) error {
	s.added++
	return s.write(filepath.Join(table, fmt.Sprintf("part_%d.csv", s.added)), rows)
}

// write gives a file the time of its first row.
func (s *fileSource) write(name string, rows []row) error {
	records := [][]string{columnNames}
	for _, r := range rows {
		records = append(records, r.texts())
	}
	var content bytes.Buffer
	path := filepath.Join(s.root, name)
	return errors.Join(
		csv.NewWriter(&content).WriteAll(records),
		os.MkdirAll(filepath.Dir(path), 0o700),
		os.WriteFile(path, content.Bytes(), 0o600),
		os.Chtimes(path, time.Time{}, rows[0].changed))
}

// hold delays an answer that the run needs before it reads, since a directory cannot be slow.
// That is the one that says which files are new, or for an agent that does not ask, the connection.
func (s *fileSource) hold(ctx context.Context, _ string) (release func(), err error) {
	route := "decrypted"
	if supportsFiles(s.proxy.lastClaim()) {
		route = "files"
	}
	released := make(chan struct{})
	s.proxy.meddle(meddler{afterAME: func(e exchange) bool {
		if e.route == route {
			select {
			case <-released:
			case <-ctx.Done():
			}
		}
		return true
	}})
	return sync.OnceFunc(func() { close(released) }), nil
}

// spoil leads to a directory that is not there, and that has the secret for its name.
func (*fileSource) spoil(_ context.Context, table, secret string, definition *api.Definition) error {
	definition.FilePath = table + "/" + secret
	return nil
}
