package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/internal/service"
)

// commandLine is the actor in the audit log for work done directly on the database.
const commandLine = "command line"

func tokenCommand() *cobra.Command {
	return group("token", "Manage tokens", tokenCreateCommand())
}

func tokenCreateCommand() *cobra.Command {
	var request api.TokenRequest
	command := &cobra.Command{
		Use:   "create",
		Short: "Make a token and print it",
		Long: `Make a token and print it. It cannot be shown again.

With AME_URL and AME_TOKEN this goes through the API. Otherwise it works on the
database that the server's settings name, and needs no token.`,
		Example: `  ame token create --name admin --role admin
  ame token create --name erp-agent --role agent --system Erp --expires 90d`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			token, err := createToken(command, request)
			if err != nil {
				return err
			}
			tell(command, "Made %s token %s for %s.", token.Role, token.ID, token.Name)
			return printLine(command, token.Token)
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.Name, "name", "", "who holds it, as the audit log will say")
	flags.StringVar((*string)(&request.Role), "role", "", "viewer, editor, admin or agent")
	flags.StringSliceVar(&request.Systems, "system", nil, "limit it to this system; repeat for more")
	flags.BoolVar(&request.AllowCode, "allow-code", false, "let an editor add transform substitutions")
	flags.StringVar(&request.Expires, "expires", "", "a span such as 12h or 90d, or a date (default: never)")
	addDatabaseFlags(command)
	requireFlags(command, "name", "role")
	return command
}

func createToken(command *cobra.Command, request api.TokenRequest) (api.Token, error) {
	if overAPI(command) {
		ame, err := connect(command)
		if err != nil {
			return api.Token{}, err
		}
		return ame.CreateToken(command.Context(), request)
	}
	body, err := json.Marshal(request)
	if err != nil {
		return api.Token{}, err
	}
	backend, err := openBackend(command)
	if err != nil {
		return api.Token{}, err
	}
	defer backend.Close()
	return backend.Service.CreateToken(command.Context(), service.LocalAdmin(commandLine), body)
}

func requireFlags(command *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(command.MarkFlagRequired(name))
	}
}
