// Package localdb runs the private PostgreSQL that AME uses when it is given
// no database. The server has no network port: it listens on a socket in a
// directory that only its owner can enter. Nothing here deletes data.
package localdb

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rs/zerolog"
)

const (
	// directoryName is the part of the data directory that PostgreSQL's account owns.
	directoryName = "postgres"
	superuser     = "ame"
)

// ErrInUse means that another AME runs the private database of a directory.
var ErrInUse = errors.New("another AME is already running on this data directory")

// Options say where the database lives and what runs it.
type Options struct {
	DataDir string
	// BinDir holds the PostgreSQL programs. Empty, they are searched for.
	BinDir string
	// LoopbackPort, if set, has a new server also take passwords at 127.0.0.1. It is for one that plays a source.
	LoopbackPort int
	Log          zerolog.Logger

	// searchPatterns and mirror replace the usual places and the download's origin, in tests.
	searchPatterns []string
	mirror         string
}

func (o Options) directory() string { return filepath.Join(o.DataDir, directoryName) }

// port also names the socket.
func (o Options) port() string { return strconv.Itoa(cmp.Or(o.LoopbackPort, 5432)) }

// network gives the addresses to listen at, and how to sign in there. The superuser has no password, so never can.
func (o Options) network() (addresses, method string) {
	if o.LoopbackPort == 0 {
		return "", "reject"
	}
	return "127.0.0.1", "scram-sha-256"
}

func (o Options) socketURL(directory string) string {
	settings := url.Values{"host": {directory}, "port": {o.port()}, "user": {superuser}, "sslmode": {"disable"}}
	return "postgres:///postgres?" + strings.ReplaceAll(settings.Encode(), "+", "%20") // libpq reads + as itself
}
