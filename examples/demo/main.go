// Command demo starts AME, a sample source database and the example agent in a
// scratch directory, and shows a full load and then an incremental one.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/server"
	"example.com/ame/internal/server/localdb"
	"example.com/ame/internal/server/settings"
)

const system, alias = "Shop", "Shop.Orders"

type demo struct {
	ame     *client.Client
	source  *pgx.Conn
	landing string
}

func main() {
	agent := flag.String("agent", "bin/postgres-agent", "the built example agent")
	flag.Parse()
	if err := run(*agent); err != nil {
		log.Fatal(err)
	}
}

func run(agentProgram string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	scratch, err := os.MkdirTemp("", "ame-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	fmt.Println("Starting AME and a sample source database.")
	config, err := settings.Defaults()
	if err != nil {
		return err
	}
	config.Listen, config.DataDir = "127.0.0.1:0", filepath.Join(scratch, "ame")
	running, err := server.Start(ctx, config, zerolog.Nop())
	if err != nil {
		return err
	}
	defer func() { _ = running.Stop() }() // all of it is thrown away
	source, err := localdb.Start(ctx, localdb.Options{DataDir: filepath.Join(scratch, "source"), Log: zerolog.Nop()})
	if err != nil {
		return err
	}
	defer source.Close()
	url, token, err := server.Local(config)
	if err != nil {
		return err
	}
	d := demo{ame: client.New(url, token), landing: filepath.Join(scratch, "landing")}
	if d.source, err = pgx.Connect(ctx, source.URL); err != nil {
		return err
	}
	agentToken, err := d.configure(ctx)
	if err != nil {
		return err
	}

	agent := exec.CommandContext(ctx, agentProgram, "-system", system, "-landing", d.landing)
	agent.Env, agent.Stderr = []string{"AME_URL=" + url, "AME_TOKEN=" + agentToken}, os.Stderr
	if err := agent.Start(); err != nil {
		return err
	}
	defer func() { cancel(); _ = agent.Wait() }()
	if err := d.load(ctx, "The source has three orders. The first run reads them all.", 3); err != nil {
		return err
	}
	return d.load(ctx, "Two more arrive. The next run reads only those.", 2)
}

// configure describes the source to AME, and gives a token for its agent.
func (d demo) configure(ctx context.Context) (string, error) {
	from := d.source.Config()
	_, tableErr := d.source.Exec(ctx, `CREATE TABLE orders (id serial PRIMARY KEY, total numeric(8, 2))`)
	_, connectionErr := d.ame.SaveConnection(ctx, system, api.Connection{Type: api.TypeDB, DB: &api.DBConnection{
		Database: from.Database, Host: from.Host, Port: "5432", User: from.User, Password: "sealed by AME", Encrypted: "no",
	}})
	_, exportErr := d.ame.SaveDefinition(ctx, system, alias, api.Definition{
		FromClause: "public.orders", FilterColumn: "id", Suffix: "[__EXECUTIONTIME_AS_EPOCHMS__]", ScheduleCycle: "never",
	})
	token, tokenErr := d.ame.CreateToken(ctx, api.TokenRequest{Name: "demo-agent", Role: api.RoleAgent, Systems: []string{system}})
	return token.Token, errors.Join(tableErr, connectionErr, exportErr, tokenErr)
}

// load adds orders to the source, has the export run, and shows what landed.
func (d demo) load(ctx context.Context, story string, orders int) error {
	fmt.Println("\n" + story)
	if _, err := d.source.Exec(ctx, `INSERT INTO orders (total) SELECT 19.5 * n FROM generate_series(1, $1::int) n`, orders); err != nil {
		return err
	}
	queued, err := d.ame.Trigger(ctx, system, alias, api.RunRequest{})
	var run api.Run
	for err == nil && run.Status != api.Succeeded {
		time.Sleep(20 * time.Millisecond)
		if run, err = d.ame.Run(ctx, queued.ID); len(run.Attempts) > 0 && run.Attempts[0].Error != "" {
			err = errors.New(run.Attempts[0].Error)
		}
	}
	if err != nil {
		return err
	}
	landed, err := os.ReadFile(filepath.Join(d.landing, run.Instruction.OutputFileName))
	fmt.Printf("AME hands the agent:  %s\nThe agent lands %s:\n%sThe watermark is now %s.\n", run.Instruction.SQL, run.Instruction.OutputFileName, landed, run.LastFilterValue)
	return err
}
