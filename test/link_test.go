package test

import (
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// link is a connection to a test's database that can be cut, frozen and delayed.
type link struct {
	url     string
	address *net.TCPAddr
	// down refuses connections, and frozen lets nothing through.
	down, frozen atomic.Bool
	delay        atomic.Int64
	open         sync.Map
}

func newLink(t *testing.T, databaseURL string) *link {
	config, listener := must(pgx.ParseConfig(databaseURL)), must(net.Listen("tcp", "127.0.0.1:0"))
	network, target := "tcp", net.JoinHostPort(config.Host, fmt.Sprint(config.Port))
	if strings.HasPrefix(config.Host, "/") {
		network, target = "unix", filepath.Join(config.Host, fmt.Sprint(".s.PGSQL.", config.Port))
	}
	l := &link{address: listener.Addr().(*net.TCPAddr)}
	l.url = fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", url.UserPassword(config.User, config.Password), l.address, config.Database)
	t.Cleanup(func() {
		l.frozen.Store(false)
		listener.Close()
		l.cut()
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial(network, target)
			if err != nil {
				client.Close()
				continue
			}
			l.open.Store(client, true)
			go l.carry(client, server)
			go l.carry(server, client)
		}
	}()
	return l
}

func (l *link) carry(from, to net.Conn) {
	defer l.open.Delete(from)
	defer from.Close()
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		for time.Sleep(time.Duration(l.delay.Load())); l.frozen.Load(); {
			time.Sleep(5 * time.Millisecond)
		}
		if err != nil || l.down.Load() {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (l *link) cut() {
	for conn := range l.open.Range {
		conn.(net.Conn).Close()
	}
}
