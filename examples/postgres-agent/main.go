// Command postgres-agent is an example agent. It runs one system's PostgreSQL
// exports into a landing directory, with their masks, and answers probes and discoveries.
//
//	AME_URL=… AME_TOKEN=… go run ./examples/postgres-agent -system Shop -landing ./landing
package main

import (
	"context"
	"flag"
	"log"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/client"
)

type agent struct {
	ame             *client.Client
	system, landing string
}

func main() {
	a := agent{ame: client.New(os.Getenv("AME_URL"), os.Getenv("AME_TOKEN"))}
	flag.StringVar(&a.system, "system", "", "the system to work for")
	flag.StringVar(&a.landing, "landing", "landing", "the directory to write files to")
	lease := flag.Duration("lease", time.Minute, "how soon another agent takes over if this one dies")
	flag.Parse()
	if a.system == "" || os.Getenv("AME_URL") == "" {
		log.Fatal("set AME_URL and AME_TOKEN, and give -system")
	}
	if err := a.run(*lease); err != nil {
		log.Fatal(err)
	}
}

func (a agent) run(lease time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return client.Worker{Client: a.ame, System: a.system, Lease: lease, Supports: []string{"probe", "discover", "masks", "timestamp", "opaque", "overlap"}, Handle: a.handle}.Run(ctx)
}

func (a agent) handle(ctx context.Context, run api.ClaimedRun) (api.Completion, error) {
	conn, err := a.connect(ctx)
	if err != nil {
		return api.Completion{}, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	switch run.Kind {
	case api.KindProbe:
		return api.Completion{}, conn.Ping(ctx)
	case api.KindDiscover:
		return api.Completion{}, a.discover(ctx, conn)
	default:
		return a.export(ctx, conn, run)
	}
}

// connect reads the connection for each run, so that a new password takes effect at once.
func (a agent) connect(ctx context.Context) (*pgx.Conn, error) {
	connection, err := a.ame.DecryptedConnection(ctx, a.system)
	if err != nil {
		return nil, err
	}
	if connection.Operator != "postgresql" && connection.Operator != "generic-db" {
		return nil, unsupported("the operator " + connection.Operator)
	}
	db, tls := connection.DB, "verify-full"
	switch {
	case db.Encrypted == "no":
		tls = "disable"
	case db.TrustCertificate == "yes":
		tls = "require"
	}
	settings := url.Values{
		"host": {strings.Trim(db.Host, "[]")}, "port": {db.Port}, "dbname": {db.Database}, "user": {db.User}, "sslmode": {tls},
		"connect_timeout": {"10"}, "default_transaction_read_only": {"on"}, "DateStyle": {"ISO"},
	}
	config, err := pgx.ParseConfig("postgres://?" + strings.ReplaceAll(settings.Encode(), "+", "%20"))
	if err != nil {
		return nil, client.Permanent(err)
	}
	config.Password = db.Password
	return pgx.ConnectConfig(ctx, config)
}
