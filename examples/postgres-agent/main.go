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
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/client/vault"
)

type agent struct {
	ame             *client.Client
	system, landing string
}

func main() {
	var a agent
	var references client.References
	flag.StringVar(&a.system, "system", "", "the system to work for")
	flag.StringVar(&a.landing, "landing", "landing", "the directory to write files to")
	lease := flag.Duration("lease", time.Minute, "how soon another agent takes over if this one dies")
	flag.Func("allow", "a reference that it may resolve, such as env:SHOP_* or vault://secret/shop/*; repeat for more", func(text string) error {
		references.Allow = append(references.Allow, text)
		return nil
	})
	flag.Parse()
	if a.system == "" {
		log.Fatal("give -system")
	}
	if err := a.run(*lease, &references); err != nil {
		log.Fatal(err)
	}
}

func (a agent) run(lease time.Duration, references *client.References) (err error) {
	if a.ame, err = client.FromEnvironment(); err != nil {
		return err
	}
	a.ame.References = references
	if slices.ContainsFunc(references.Allow, func(allowed string) bool { return strings.Contains(allowed, "vault:") }) {
		resolver, err := vault.FromEnvironment()
		if err != nil {
			return err
		}
		references.Resolvers = map[string]client.Resolver{"vault": resolver}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	supports := []string{"probe", "discover", "masks", "keyedMasks", "timestamp", "opaque", "overlap"}
	return client.Worker{Client: a.ame, System: a.system, Lease: lease, Supports: supports, Handle: a.handle}.Run(ctx)
}

// handle reads the connection for each run, so that a new password takes effect at once.
func (a agent) handle(ctx context.Context, run api.ClaimedRun) (api.Completion, error) {
	connection, err := a.ame.DecryptedConnection(ctx, a.system)
	if err != nil {
		return api.Completion{}, err
	}
	conn, err := connect(ctx, connection)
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
		return a.export(ctx, conn, run, connection.MaskKey)
	}
}

func connect(ctx context.Context, connection api.Connection) (*pgx.Conn, error) {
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
