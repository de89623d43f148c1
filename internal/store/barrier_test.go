package store

import (
	"testing"
	"time"

	"example.com/ame/internal/testdb"
)

// steadily passes the barrier often enough for it to rest on its last sight.
func steadily(t *testing.T, s *Store, tokenID string) (fresh Freshness) {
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
	perform(t, s, appending(t, "a", ""))
	slow := testdb.Connect(t, url)
	if _, err := slow.Exec(t.Context(), `BEGIN; UPDATE systems SET stamp = 7`); err != nil {
		t.Fatal(err)
	}
	addToken(t, s, "token", nil)
	before := steadily(t, s, "token")
	if _, err := slow.Exec(t.Context(), `COMMIT`); err != nil {
		t.Fatal(err)
	}
	if after := steadily(t, s, "token"); before.Stamp == 7 || after != (Freshness{7, true}) {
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
