package store

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store/testdb"
)

// steadily passes the barrier often enough for it to rest on its last reading.
func steadily(t *testing.T, s *Store, tokenID string) (fresh access.Freshness) {
	t.Helper()
	for i := range 5 {
		now, err := s.Check("shop", tokenID)
		if err != nil || i > 0 && now != fresh {
			t.Fatalf("the barrier gave %v and then %v, %v", fresh, now, err)
		}
		fresh = now
	}
	return fresh
}

func TestTheBarrierSeesACommitThatWasOvertaken(t *testing.T) {
	url := testdb.New(t)
	s := openStore(t, url)
	addSystems(t, s, "shop")
	slow := testdb.Connect(t, url)
	if _, err := slow.Exec(t.Context(), `BEGIN; UPDATE systems SET config_stamp = 7, run_stamp = 8`); err != nil {
		t.Fatal(err)
	}
	addToken(t, s, "token", nil)
	before := steadily(t, s, "token")
	if _, err := slow.Exec(t.Context(), `COMMIT`); err != nil {
		t.Fatal(err)
	}
	if after := steadily(t, s, "token"); before.Stamps.Config == 7 || after != (access.Freshness{Stamps: model.Stamps{Config: 7, Runs: 8}, TokenLive: true}) {
		t.Errorf("the barrier gave %v and then %v", before, after)
	}
	testdb.Exec(t, url, `UPDATE tokens SET revoked_at = now()`)
	if steadily(t, s, "token").TokenLive {
		t.Error("a revoked token is live")
	}
}

func TestATokenExpiresWhileNothingIsWritten(t *testing.T) {
	s := openStore(t, testdb.New(t))
	expires := time.Now().Add(500 * time.Millisecond)
	addToken(t, s, "token", &expires)
	for time.Now().Before(expires) {
		if _, err := s.Check("shop", "token"); err != nil {
			t.Fatal(err)
		}
	}
	if steadily(t, s, "token").TokenLive {
		t.Error("an expired token is live")
	}
}

// dropping is a connection that ends after the last row of an answer that names the token.
type dropping struct {
	net.Conn
	then    *atomic.Pointer[func()]
	dropped bool
}

func (c *dropping) Read(into []byte) (int, error) {
	if c.dropped {
		return 0, io.ErrUnexpectedEOF
	}
	length, err := c.Conn.Read(into)
	if end := bytes.Index(into[:length], []byte("SELECT 3")); end > 0 && bytes.Contains(into[:end], []byte("token")) {
		if then := c.then.Swap(nil); then != nil {
			const header = 5
			(*then)()
			length, c.dropped = end-header, true
		}
	}
	return length, err
}

func TestARetriedBarrierKeepsNothingOfItsFirstAttempt(t *testing.T) {
	url := testdb.New(t)
	s := openStore(t, url)
	addSystems(t, s, "shop")
	addToken(t, s, "token", nil)
	var revoke atomic.Pointer[func()]
	revoke.Store(new(func() { testdb.Exec(t, url, `UPDATE tokens SET revoked_at = now()`) }))
	config := s.pool.Config()
	config.ConnConfig.AfterNetConnect = func(_ context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
		return &dropping{Conn: conn, then: &revoke}, nil
	}
	s.pool.Close()
	var err error
	if s.pool, err = pgxpool.NewWithConfig(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	if steadily(t, s, "token").TokenLive || revoke.Load() != nil {
		t.Error("the token is live")
	}
}
