// Command postgres-agent is an example agent for PostgreSQL and MySQL. The kit does all but read:
// leases, references, masks, checkpoints and files.
//
//	AME_URL=… AME_TOKEN=… go run ./examples/postgres-agent -system Shop -landing ./landing
package main

import (
	"context"
	"sync"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/client/agent"
	"example.com/ame/client/vault"
)

func main() {
	agent.Agent{
		Do:        do,
		Supports:  []string{"probe", "discover", "profile"},
		Formats:   map[string]agent.Format{"parquet": newParquet},
		Resolvers: map[string]client.Resolver{"vault": fromVault},
	}.Main()
}

// session is one connection to a source.
type session interface {
	// read runs the job's setupSql and then its sql, and writes the rows to it.
	read(ctx context.Context, job *agent.Job) error
	// tables lists those that the user can read.
	tables(ctx context.Context) ([]api.Table, error)
	close()
}

func do(ctx context.Context, job *agent.Job) error {
	source, err := connect(ctx, job.Connection)
	if err != nil {
		return err
	}
	defer source.close()
	switch job.Kind {
	case api.KindProbe:
		return nil // it has connected
	case api.KindDiscover:
		tables, err := source.tables(ctx)
		if err != nil {
			return err
		}
		return job.ReportCatalog(tables)
	default:
		return source.read(ctx, job)
	}
}

func connect(ctx context.Context, connection api.Connection) (session, error) {
	switch connection.Operator {
	case "postgresql", "generic-db":
		return connectToPostgres(ctx, connection.DB)
	case "mysql":
		return connectToMySQL(ctx, connection.DB)
	default:
		return nil, agent.Unsupported("the operator " + connection.Operator)
	}
}

// vaultResolver is made when it is first needed, so that an agent with no Vault needs none of its settings.
var vaultResolver = sync.OnceValues(vault.FromEnvironment)

func fromVault(ctx context.Context, ref api.Reference) (string, error) {
	resolve, err := vaultResolver()
	if err != nil {
		return "", err
	}
	return resolve(ctx, ref)
}
