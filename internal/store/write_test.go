package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store/testdb"
)

func TestOneWritesFailureFailsNoOther(t *testing.T) {
	failingQuery := func(tx *Tx) error {
		_, err := fetch(tx, pgx.RowTo[int], `SELECT 1 / 0`)
		return err
	}
	for name, fail := range map[string]func(*Tx) error{
		"a refusal":                    func(*Tx) error { return errors.New("refused") },
		"a panic":                      func(*Tx) error { panic("oops") },
		"a row that is refused":        changing(dispatch.ExportKey("bad", "x"), func(q *Queue) { q.OpenRuns = -1 }),
		"a load that fails":            failingQuery,
		"a failed load, kept quiet":    func(tx *Tx) error { _ = failingQuery(tx); return nil },
		"a load of a damaged live run": func(tx *Tx) error { _, err := tx.Queue(dispatch.ExportKey("bad", "damaged")); return err },
	} {
		t.Run(name, func(t *testing.T) {
			url := testdb.New(t)
			s := openStore(t, url)
			addSystems(t, s, "a", "bad", "c")
			changeExport(t, s, dispatch.ExportKey("bad", "damaged"), func(*Queue) {})
			testdb.Exec(t, url, `UPDATE export_states SET live_run = 'no JSON'`)

			var writes []*write
			for _, key := range []string{"a", "bad", "c"} {
				writes = append(writes, &write{ctx: t.Context(), scope: Scope{Systems: []string{key}}, done: make(chan error, 1), decide: func(tx *Tx) error {
					_ = describing(key, "written")(tx)
					if key == "bad" {
						return fail(tx)
					}
					return nil
				}})
			}
			s.commit(writes)
			var failed []bool
			for _, w := range writes {
				err := <-w.done
				failed = append(failed, err != nil)
				equal(t, "the outages", model.KindOf(err) == model.Unavailable, false)
			}
			equal(t, "the failures", failed, []bool{false, true, false})
			equal(t, "the systems written", testdb.Column[string](t, url, `SELECT key FROM systems WHERE description = 'written' ORDER BY 1`), []string{"a", "c"})
		})
	}
}

// More writes wait for the lock than there are slots or connections.
func TestALockedSystemHoldsUpNoOther(t *testing.T) {
	for _, holder := range []string{"this replica", "another replica"} {
		t.Run(holder, func(t *testing.T) {
			url := testdb.New(t)
			s := openStore(t, url)
			addSystems(t, s, "busy", "free")
			locking := s
			if holder == "another replica" {
				locking = openStore(t, url)
			}
			locked, finish := make(chan struct{}), make(chan struct{})
			var writers sync.WaitGroup
			write := func(on *Store, scope Scope, decide func(*Tx) error) {
				if err := on.Write(t.Context(), scope, decide); err != nil {
					t.Error(err)
				}
			}
			writers.Go(func() {
				write(locking, Scope{Systems: []string{"busy"}, OwnTransaction: true}, func(tx *Tx) error {
					close(locked)
					<-finish
					return describing("busy", "first")(tx)
				})
			})
			<-locked
			const waiters = 3 * minPoolSize
			for i := range waiters {
				scope := []Scope{{Systems: []string{"busy"}}, {Systems: []string{"busy"}, OwnTransaction: true}, {Systems: []string{"busy", "unborn"}}}[i%3]
				writers.Go(func() { write(s, scope, describing("busy", "+")) })
			}
			writers.Go(func() { write(s, Scope{Systems: []string{"busy", "free"}}, describing("busy", "+")) })
			for i := range 10 {
				write(s, Scope{Systems: []string{"free"}, OwnTransaction: i%2 == 0}, describing("free", "x"))
			}
			close(finish)
			writers.Wait()
			system, err := s.ViewSystem(t.Context(), "busy")
			check(t, err)
			equal(t, "the descriptions", system.Description, "first"+strings.Repeat("+", waiters+1))
		})
	}
}

func TestAWriteThatGivesUpWaitingIsNotStored(t *testing.T) {
	url := testdb.New(t)
	s := openStore(t, url)
	addSystems(t, s, "busy")
	holder := testdb.Connect(t, url)
	_, err := holder.Exec(t.Context(), `BEGIN; SELECT FROM systems FOR UPDATE`)
	check(t, err)
	ctx, giveUp := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- s.Write(ctx, Scope{Systems: []string{"busy"}}, describing("busy", "lost")) }()
	addSystems(t, s, "other")
	giveUp()
	equal(t, "the kinds of error", model.KindOf(receive(t, result)), model.Unavailable)
	_, err = holder.Exec(t.Context(), `COMMIT`)
	check(t, err)
	check(t, s.Write(t.Context(), Scope{Systems: []string{"busy"}}, describing("busy", "kept")))
	equal(t, "the descriptions", testdb.Column[string](t, url, `SELECT description FROM systems WHERE key = 'busy'`), []string{"kept"})
}

func TestReplicasThatCreateAndChangeTheSameSystemsLoseNoWrite(t *testing.T) {
	url := testdb.New(t)
	replicas := []*Store{openStore(t, url), openStore(t, url)}
	const rounds, writersEach = 10, 6
	for round := range rounds {
		keys := []string{fmt.Sprint("a", round), fmt.Sprint("b", round)}
		var writers sync.WaitGroup
		for i := range writersEach {
			writers.Go(func() {
				err := replicas[i%2].Write(t.Context(), Scope{Systems: keys}, func(tx *Tx) error {
					return errors.Join(describing(keys[0], "x")(tx), describing(keys[1], "x")(tx))
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
	}
	equal(t, "the counts of writes", testdb.Column[int](t, url, `SELECT DISTINCT length(description) FROM systems`), []int{writersEach})
}

func TestAWriteToVeryManyExportsHoldsOnlySomeAndCanStillBeTakenBack(t *testing.T) {
	url := testdb.New(t)
	s := openStore(t, url)
	const exports = maxHeldQueues + 2*rowsPerStatement
	for _, result := range []error{errors.New("dry run"), nil} {
		err := s.Write(t.Context(), Scope{Systems: []string{"shop"}, OwnTransaction: true}, func(tx *Tx) error {
			_ = describing("shop", "")(tx)
			var keys []dispatch.Key
			for i := range exports {
				keys = append(keys, dispatch.ExportKey("shop", fmt.Sprint(i)))
				if len(keys) < rowsPerStatement {
					continue
				}
				err := tx.Preload(keys)
				for _, key := range keys {
					err = errors.Join(err, changing(key, func(*Queue) {})(tx))
				}
				if err != nil || len(tx.queues.loaded) > maxHeldQueues {
					return fmt.Errorf("%d are held: %w", len(tx.queues.loaded), err)
				}
				keys = nil
			}
			listed, err := tx.ExportKeys("shop")
			equal(t, "the numbers listed", len(listed), exports)
			return errors.Join(err, result)
		})
		if !errors.Is(err, result) {
			t.Fatal(err)
		}
	}
	equal(t, "the counts", testdb.Column[int](t, url, `SELECT exports FROM systems UNION ALL SELECT count(*) FROM definitions`), []int{exports, exports})
}
