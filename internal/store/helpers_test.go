package store

import (
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/store/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Run(m)) }

var orders = dispatch.ExportKey("shop", "orders")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s differ (-want +got):\n%s", what, diff)
	}
}

// receive waits for something that must happen.
func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatal("it never happened")
		panic("unreachable")
	}
}

func openStore(t *testing.T, url string) *Store {
	s, err := Open(t.Context(), url, Options{})
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

// describing creates a system, or adds to its description.
func describing(key, text string) func(*Tx) error {
	return func(tx *Tx) error {
		system := tx.System(key)
		system.Name = key
		system.Operator = "postgresql"
		system.Connection = "{}"
		system.Description += text
		tx.PutSystem(system)
		return nil
	}
}

func addSystems(t *testing.T, s *Store, keys ...string) {
	t.Helper()
	for _, key := range keys {
		check(t, s.Write(t.Context(), Scope{Systems: []string{key}}, describing(key, "")))
	}
}

// changing makes an export exist, and changes it.
func changing(key dispatch.Key, change func(*Queue)) func(*Tx) error {
	return func(tx *Tx) error {
		queue, err := tx.Queue(key)
		queue.Alias = key.AliasKey
		queue.Document = "{}"
		queue.CreatedAt = time.Unix(1, 0).UTC()
		queue.ScheduledSince = queue.CreatedAt
		queue.Version = 1
		change(&queue)
		tx.PutQueue(queue)
		return err
	}
}

func changeExport(t *testing.T, s *Store, key dispatch.Key, change func(*Queue)) {
	t.Helper()
	check(t, s.Write(t.Context(), Scope{Systems: []string{key.SystemKey}}, changing(key, change)))
}

func addToken(t *testing.T, s *Store, id string, expires *time.Time) {
	t.Helper()
	check(t, s.Write(t.Context(), Scope{}, func(tx *Tx) error {
		token := api.Token{ID: id, Role: api.RoleAdmin, Systems: []string{}, ExpiresAt: expires}
		tx.AddToken(access.Token{Token: token, SystemKeys: []string{}, PublicKey: []byte{1}})
		return nil
	}))
}
