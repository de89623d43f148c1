package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/rs/zerolog"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/server"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store/testdb"
)

var address, adminToken, agentToken string

// TestMain runs the examples against a real AME that has the system Shop.
func TestMain(m *testing.M) {
	os.Exit(testdb.RunWithDatabase(func(url string) int {
		ctx, config := context.Background(), must(settings.Defaults())
		config.Listen, config.DatabaseURL, config.Keys = "127.0.0.1:0", url, crypto.GenerateKey()
		ame := must(server.Start(ctx, config, zerolog.Nop()))
		defer func() { must(0, ame.Stop()) }()
		token := func(request api.TokenRequest) string {
			return must(ame.Service.CreateToken(ctx, access.LocalAdmin("example"), request)).Token
		}
		address = ame.URL
		adminToken = token(api.TokenRequest{Name: "a", Role: api.RoleAdmin})
		agentToken = token(api.TokenRequest{Name: "b", Role: api.RoleAgent, Systems: []string{"Shop"}})
		must(client.New(address, adminToken).SaveConnection(ctx, "Shop", must(os.ReadFile("../examples/config/Shop/connection.json"))))
		return m.Run()
	}))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func ExampleClient_SaveDefinition() {
	ame := client.New(address, adminToken)
	_, err := ame.SaveDefinition(context.Background(), "Shop", "Shop.Customers", api.Definition{FromClause: "customers", Suffix: "[__SCHEDULEDTIME__]"})
	fmt.Println(client.StatusOf(err), err)
	// Output: 422 /fromClause: fromClause needs its schema, as in dbo.Customers or public.orders: agents split it at the dot to look up column types.
}

func ExampleWorker() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	editor := client.New(address, adminToken)
	must(editor.SaveDefinition(ctx, "Shop", "Shop.Orders", api.Definition{FromClause: "public.orders", FilterColumn: "id", Suffix: "[__SCHEDULEDTIME__]"}))
	must(editor.Trigger(ctx, "Shop", "Shop.Orders", api.RunRequest{}))
	must(editor.Trigger(ctx, "Shop", "Shop.Orders", api.RunRequest{}))

	worker := client.Worker{
		Client: client.New(address, agentToken),
		System: "Shop",
		Handle: func(_ context.Context, run api.ClaimedRun) (api.Completion, error) {
			// A real agent runs Instruction.SetupSQL and then Instruction.SQL, and lands the rows.
			fmt.Println("the highest", run.Instruction.FilterOutput, "so far is", run.Definition.LastFilterValue)
			if !run.FirstRun {
				stop()
			}
			return api.Completion{LastFilterValue: "4711"}, nil
		},
	}
	if err := worker.Run(ctx); err != nil {
		log.Panic(err)
	}
	// Output:
	// the highest id so far is 0
	// the highest id so far is 4711
}
