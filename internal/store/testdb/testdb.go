// Package testdb gives tests a real PostgreSQL: AME_TEST_DATABASE_URL if it is
// set, else a container where a Docker engine answers, else the private one.
package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/modules/postgres"

	"example.com/ame/internal/server/localdb"
)

var serverURL string

// Run runs a package's tests with a server at hand. Call it from TestMain.
// With -short it starts none, and New skips each test that asks for a database.
func Run(m *testing.M) int {
	flag.Parse()
	if testing.Short() {
		return m.Run()
	}
	return RunWithDatabase(func(string) int { return m.Run() })
}

// RunWithDatabase is Run for a TestMain that needs an empty database itself.
// With -short it runs nothing, and says so.
func RunWithDatabase(run func(url string) int) int {
	flag.Parse()
	if testing.Short() {
		fmt.Println("SKIP: every test of this package needs PostgreSQL, which -short leaves out")
		return 0
	}
	stop, err := start(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, "no PostgreSQL for the tests:", err)
		return 1
	}
	defer stop()
	url, drop, err := create()
	if err != nil {
		fmt.Fprintln(os.Stderr, "no database for the tests:", err)
		return 1
	}
	defer drop()
	return run(url)
}

func start(ctx context.Context) (stop func(), err error) {
	if serverURL = os.Getenv("AME_TEST_DATABASE_URL"); serverURL != "" {
		return func() {}, nil
	}
	if dockerAnswers(ctx) {
		container, err := postgres.Run(ctx, "postgres:17", postgres.WithPassword(rand.Text()), postgres.BasicWaitStrategies())
		if err != nil {
			return nil, err
		}
		serverURL, err = container.ConnectionString(ctx, "sslmode=disable")
		return func() { _ = testcontainers.TerminateContainer(container) }, err
	}
	directory, err := os.MkdirTemp("", "ame-test-")
	if err != nil {
		return nil, err
	}
	db, err := localdb.Start(ctx, localdb.Options{DataDir: directory, BinDir: os.Getenv("AME_POSTGRES_BIN"), Log: zerolog.Nop()})
	if err != nil {
		return nil, err
	}
	serverURL = db.URL
	return func() {
		db.Close()
		_ = os.RemoveAll(directory)
	}, nil
}

func dockerAnswers(ctx context.Context) bool {
	// The library panics where it finds no engine at all.
	defer func() { _ = recover() }()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	provider, err := testcontainers.NewDockerProvider()
	return err == nil && provider.Health(ctx) == nil
}

// New makes an empty database that lasts as long as the test, and gives its URL.
func New(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs PostgreSQL, which -short leaves out")
	}
	url, drop, err := create()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(drop)
	return url
}

func create() (databaseURL string, drop func(), err error) {
	address, err := url.Parse(serverURL)
	if err != nil {
		return "", nil, errors.New("AME_TEST_DATABASE_URL must be a postgres:// URL")
	}
	name := "ame_test_" + strings.ToLower(rand.Text())
	address.Path = "/" + name
	drop = func() { _ = exec(serverURL, "DROP DATABASE "+name+" WITH (FORCE)") } // one left behind harms no test
	return address.String(), drop, exec(serverURL, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8'")
}

func exec(url, sql string, args ...any) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql, args...)
	return err
}

// Connect opens a connection that lasts as long as the test.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Exec runs SQL that must succeed.
func Exec(t testing.TB, url, sql string, args ...any) {
	t.Helper()
	if err := exec(url, sql, args...); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

// Column gives the first column of a query's rows.
func Column[T any](t testing.TB, url, sql string, args ...any) []T {
	t.Helper()
	ctx := context.Background()
	conn := Connect(t, url)
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, sql, args...) // the rows carry the error
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return values
}
