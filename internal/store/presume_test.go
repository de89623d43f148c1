package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/store/testdb"
)

var orders = ExportKey{"shop", "orders"}

// appending adds to the watermark, so a write on an outdated row would lose a part.
func appending(t *testing.T, part, tokenID string) *write {
	scope := Scope{Systems: []string{orders.SystemKey}, Exports: []ExportKey{orders}, TokenID: tokenID}
	return &write{scope: scope, ctx: t.Context(), done: make(chan error, 1), decide: func(tx *Tx) error {
		tx.PutSystem(System{Key: "shop", Name: "Shop", Stamp: tx.System("shop").Stamp})
		export := tx.Export(orders)
		export.Watermark += part
		tx.PutExport(export)
		tx.AddAudit(Audit{Action: part, Detail: []byte("{}")})
		return nil
	}}
}

func perform(t *testing.T, s *Store, w *write) {
	t.Helper()
	if err := s.Write(t.Context(), w.scope, w.decide); err != nil {
		t.Fatal(err)
	}
}

func addToken(t *testing.T, s *Store, id string, expires *time.Time) {
	perform(t, s, &write{decide: func(tx *Tx) error {
		tx.AddToken(Token{api.Token{ID: id, Role: api.RoleAdmin, Systems: []string{}, ExpiresAt: expires}, []string{}, []byte{0}})
		return nil
	}})
}

func TestAPresumingWriteStoresNothingOnceItsGroundsHaveGone(t *testing.T) {
	for name, meddle := range map[string]func(t *testing.T, s *Store, url string) (wrote string){
		"nothing": func(*testing.T, *Store, string) string { return "" },
		"another replica wrote": func(t *testing.T, _ *Store, url string) string {
			perform(t, openStore(t, url), appending(t, "x", ""))
			return "x"
		},
		"another replica holds the lock": func(t *testing.T, _ *Store, url string) string {
			if _, err := testdb.Connect(t, url).Exec(t.Context(), `SELECT pg_advisory_lock($1, $2)`, lockClass, lockOf("shop")); err != nil {
				t.Fatal(err)
			}
			return ""
		},
		"the token was revoked": func(t *testing.T, _ *Store, url string) string {
			testdb.Exec(t, url, `UPDATE tokens SET revoked_at = now()`)
			return ""
		},
		"the clock is ahead": func(_ *testing.T, s *Store, _ string) string {
			s.known.latest = s.known.latest.Add(time.Hour)
			return ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			url := testdb.New(t)
			s := openStore(t, url)
			addToken(t, s, "token", nil)
			perform(t, s, appending(t, "a", ""))
			perform(t, s, appending(t, "b", ""))
			want := "ab" + meddle(t, s, url)
			stored := false
			for try := 0; try < 20 && !stored; try++ { // on a busy machine the reading may grow too old
				s.known.setClock(testdb.Column[time.Time](t, url, `SELECT clock_timestamp()`)[0])
				stored = s.commitPresuming([]*write{appending(t, "c", "token")})
			}
			if name == "nothing" {
				want += "c"
			}
			got := testdb.Column[string](t, url, `SELECT watermark FROM export_states UNION ALL SELECT string_agg(action, '' ORDER BY at, id) FROM audit`)
			if stored != (name == "nothing") || got[0] != want || got[1] != want {
				t.Errorf("stored is %v, and the watermark and the audit log are %q, want %q", stored, got, want)
			}
		})
	}
}

func TestARefusalOnOutdatedRowsIsNotAnswered(t *testing.T) {
	url := testdb.New(t)
	s := openStore(t, url)
	perform(t, s, appending(t, "a", ""))
	perform(t, s, appending(t, "b", ""))
	perform(t, openStore(t, url), appending(t, "c", ""))
	err := s.Write(t.Context(), appending(t, "", "").scope, func(tx *Tx) error { return errors.New(tx.Export(orders).Watermark) })
	if err == nil || err.Error() != "abc" {
		t.Errorf("the write saw %v", err)
	}
}

func TestAFreshClockIsNeverBehindTheRequest(t *testing.T) {
	url := testdb.New(t)
	s := openStore(t, url)
	perform(t, s, appending(t, "a", ""))
	perform(t, s, appending(t, "b", ""))
	asked := testdb.Column[time.Time](t, url, `SELECT clock_timestamp()`)[0]
	s.known.setClock(asked.Add(-clockSlack / 2))
	scope := appending(t, "", "").scope
	scope.FreshClock = true
	var now time.Time
	perform(t, s, &write{scope: scope, decide: func(tx *Tx) error {
		now = tx.Now
		return nil
	}})
	if now.Before(asked) {
		t.Errorf("the write's time is %s before the request", asked.Sub(now))
	}
}

func TestWhatIsKnownStaysWithinItsBound(t *testing.T) {
	k, document := known{systems: map[string]*knownSystem{}}, strings.Repeat("x", 1<<20)
	for i := range 10 * maxKnownBytes >> 20 {
		key, tx := ExportKey{fmt.Sprint(i % 7), fmt.Sprint(i % 101)}, newTx(1)
		tx.systems.loaded[key.SystemKey] = System{Key: key.SystemKey}
		tx.exports.loaded[key] = Export{ExportKey: key, Definition: Definition{Document: document}}
		k.learn(tx, nil)
		held := 0
		for _, system := range k.systems {
			held += len(system.exports) * len(document)
		}
		if held > maxKnownBytes || i == 20 && held != 21*len(document) {
			t.Fatalf("after %d documents, %d bytes are held", i+1, held)
		}
	}
}

func TestAPresumingWriteOutlastsADeadConnectionAndASlowCommit(t *testing.T) {
	for name, sql := range map[string]string{
		"dead": `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`,
		"slow": `CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3.2); RETURN NULL; END';
			CREATE TRIGGER stall AFTER INSERT ON audit FOR EACH ROW EXECUTE FUNCTION stall()`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := testdb.New(t)
			s := openStore(t, url)
			perform(t, s, appending(t, "a", ""))
			perform(t, s, appending(t, "b", ""))
			testdb.Exec(t, url, sql)
			perform(t, s, appending(t, "c", ""))
			if got := testdb.Column[string](t, url, `SELECT watermark FROM export_states`); got[0] != "abc" {
				t.Errorf("the watermark is %q", got)
			}
		})
	}
}
