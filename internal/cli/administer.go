package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/access"
	"example.com/ame/internal/server"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/service"
)

const eitherWayHelp = `

With AME_URL and AME_TOKEN this goes through the API. With the server's settings it
works on their database, and needs no token. With neither it asks the local
server, or if that is stopped works on the private database.`

// administration is what can be done both over the API and directly on the database.
type administration interface {
	CreateToken(context.Context, api.TokenRequest) (api.Token, error)
	AllTokens(context.Context) ([]api.Token, error)
	RevokeToken(ctx context.Context, id string) error
	Keys(context.Context) (api.Page[api.Key], error)
	Rotate(ctx context.Context, progress func(done, all int)) (api.Count, error)
}

type throughAPI struct{ *client.Client }

func (a throughAPI) AllTokens(ctx context.Context) ([]api.Token, error) {
	return client.All(func(paging ...client.Option) (api.Page[api.Token], error) { return a.Tokens(ctx, paging...) })
}

func (a throughAPI) Rotate(ctx context.Context, _ func(int, int)) (api.Count, error) {
	return a.RotateKeys(ctx)
}

type onDatabase struct {
	use    *service.Service
	caller *access.Caller
}

func (d onDatabase) CreateToken(ctx context.Context, request api.TokenRequest) (api.Token, error) {
	return d.use.CreateToken(ctx, d.caller, request)
}

func (d onDatabase) AllTokens(ctx context.Context) ([]api.Token, error) {
	page, err := d.use.Tokens(ctx, d.caller, service.Paging{Limit: 1 << 30})
	return page.Items, err
}

func (d onDatabase) RevokeToken(ctx context.Context, id string) error {
	return d.use.RevokeToken(ctx, d.caller, id)
}

func (d onDatabase) Keys(ctx context.Context) (api.Page[api.Key], error) {
	return d.use.KeyStatus(ctx, d.caller, struct{}{})
}

func (d onDatabase) Rotate(ctx context.Context, progress func(int, int)) (api.Count, error) {
	return d.use.RotateKeys(ctx, d.caller, progress)
}

// administering completes a command that works either way.
func administering(command *cobra.Command, run func(*cobra.Command, administration, []string) error) *cobra.Command {
	command.Long = cmp.Or(command.Long, command.Short+".") + eitherWayHelp
	settings.AddFlags(command.Flags(), "database-url", "data-dir", "postgres-bin", "keys")
	command.RunE = func(command *cobra.Command, args []string) error {
		onGivenDatabase := slices.ContainsFunc([]string{"database-url", "database-url-file", "data-dir"}, command.Flags().Changed)
		if os.Getenv("AME_URL") != "" && !onGivenDatabase {
			return withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
				return run(command, throughAPI{ame}, args)
			})(command, args)
		}
		config, err := loadSettings(command)
		if err != nil {
			return err
		}
		if !onGivenDatabase && config.DatabaseURL+config.Keys == "" {
			if ame := runningHere(command.Context(), config); ame != nil {
				return run(command, throughAPI{ame}, args)
			}
		}
		backend, err := server.Open(command.Context(), config, quietLog(command))
		if err != nil {
			return err
		}
		defer backend.Close()
		return run(command, onDatabase{backend.Service, access.LocalAdmin("command line")}, args)
	}
	return command
}

// runningHere gives the local server if it takes the admin token. Only it knows its
// keys and its database, which may no longer be those of the data directory.
func runningHere(ctx context.Context, config settings.Settings) *client.Client {
	address, token, err := server.Local(config)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	ame := client.New(address, token)
	if _, err := ame.Tokens(ctx, client.Limit(1)); err != nil {
		return nil
	}
	return ame
}
