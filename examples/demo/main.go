// Command demo starts AME, a source and a target database, the example agent and the example
// loader in a scratch directory. It changes the source, and shows the target follow.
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
	ame            *client.Client
	source, target *pgx.Conn
	landing        string

	loaderProgram string
	loaderEnv     []string
	loader        *exec.Cmd
}

var onlyDeliveries = client.Query("type", string(api.RunSucceeded))

func main() {
	agent := flag.String("agent", "bin/postgres-agent", "the built example agent")
	loader := flag.String("loader", "bin/postgres-loader", "the built example loader")
	flag.Parse()
	if err := run(*agent, *loader); err != nil {
		log.Fatal(err)
	}
}

func run(agentProgram, loaderProgram string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	scratch, err := os.MkdirTemp("", "ame-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	fmt.Println("Starting AME, a source and a target database, an agent and a loader.")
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
	d := &demo{ame: client.New(url, token), landing: filepath.Join(scratch, "landing"), loaderProgram: loaderProgram}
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

	target, err := localdb.Start(ctx, localdb.Options{DataDir: filepath.Join(scratch, "target"), Log: zerolog.Nop()})
	if err != nil {
		return err
	}
	defer target.Close()
	if err := d.startLoading(ctx, url, target.URL); err != nil {
		return err
	}
	defer func() { cancel(); _ = d.loader.Wait() }()
	for _, a := range acts {
		if err := d.play(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// configure describes the source to AME, and gives a token for its agent.
func (d *demo) configure(ctx context.Context) (string, error) {
	from := d.source.Config()
	_, tableErr := d.source.Exec(ctx, `CREATE TABLE orders (id serial PRIMARY KEY, total numeric(8, 2), version bigserial UNIQUE)`)
	_, connectionErr := d.ame.SaveConnection(ctx, system, api.Connection{Type: api.TypeDB, DB: &api.DBConnection{
		Database: from.Database, Host: from.Host, Port: "5432", User: from.User, Password: "sealed by AME", Encrypted: "no",
	}})
	_, exportErr := d.ame.SaveDefinition(ctx, system, alias, api.Definition{
		FromClause: "public.orders", FilterColumn: "version", Suffix: "[__EXECUTIONTIME_AS_EPOCHMS__]", ScheduleCycle: "never",
	})
	token, tokenErr := d.ame.CreateToken(ctx, api.TokenRequest{Name: "demo-agent", Role: api.RoleAgent, Systems: []string{system}})
	return token.Token, errors.Join(tableErr, connectionErr, exportErr, tokenErr)
}

func (d *demo) startLoading(ctx context.Context, ameURL, targetURL string) (err error) {
	if d.target, err = pgx.Connect(ctx, targetURL); err != nil {
		return err
	}
	token, err := d.ame.CreateToken(ctx, api.TokenRequest{Name: "demo-loader", Role: api.RoleViewer})
	if err != nil {
		return err
	}
	d.loaderEnv = []string{"AME_URL=" + ameURL, "AME_TOKEN=" + token.Token, "TARGET_URL=" + targetURL}
	return d.restartLoader(ctx)
}

// restartLoader kills the loader, if there is one, and starts another.
func (d *demo) restartLoader(ctx context.Context) error {
	if d.loader != nil {
		_ = d.loader.Process.Kill() // it may have died by itself, which the comparison shows
		_ = d.loader.Wait()
	}
	d.loader = exec.CommandContext(ctx, d.loaderProgram, "-landing", d.landing)
	d.loader.Env = d.loaderEnv
	d.loader.Stderr = os.Stderr
	return d.loader.Start()
}
