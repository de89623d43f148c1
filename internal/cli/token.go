package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/ame/api"
)

func tokenCommand() *cobra.Command {
	list := administering(&cobra.Command{Use: "list", Short: "List the tokens", Example: "  ame token list", Args: cobra.NoArgs}, listTokens)
	revoke := administering(&cobra.Command{
		Use: "revoke ID", Short: "Stop a token on every replica", Example: "  ame token revoke 0198a2c4-6f10-7a3e-9d52-3b1e8c7f4a60", Args: cobra.ExactArgs(1),
	}, func(command *cobra.Command, ame administration, args []string) error {
		err := ame.RevokeToken(command.Context(), args[0])
		if err == nil {
			tell(command, "Revoked %s.", args[0])
		}
		return err
	})
	return group("token", "Make, list and revoke tokens", tokenCreateCommand(), list, revoke)
}

func tokenCreateCommand() *cobra.Command {
	var request api.TokenRequest
	command := administering(&cobra.Command{
		Use:   "create",
		Short: "Make a token and print it",
		Long:  "Make a token and print it. It cannot be shown again.",
		Example: `  ame token create --name admin --role admin
  ame token create --name erp-agent --role agent --system Erp --expires 90d`,
		Args: cobra.NoArgs,
	}, func(command *cobra.Command, ame administration, _ []string) error {
		token, err := ame.CreateToken(command.Context(), request)
		if err != nil {
			return err
		}
		tell(command, "Made %s token %s for %s.", token.Role, token.ID, token.Name)
		return show(command, token, func() { say(command, "%s", token.Token) })
	})
	flags := command.Flags()
	flags.StringVar(&request.Name, "name", "", "who holds it, as the audit log will say")
	flags.StringVar((*string)(&request.Role), "role", "", "viewer, editor, admin or agent")
	// Not a comma-separated list, which would take --system "$UNSET" for no limit at all.
	flags.StringArrayVar(&request.Systems, "system", nil, "limit it to this system; repeat for more")
	flags.BoolVar(&request.AllowCode, "allow-code", false, "let an editor add transform substitutions and ame:ref: secrets")
	flags.StringVar(&request.Expires, "expires", "", "a span such as 12h or 90d, or a date (default: never)")
	requireFlags(command, "name", "role")
	completeFlag(command, "role", "viewer", "editor", "admin", "agent")
	return command
}

func listTokens(command *cobra.Command, ame administration, _ []string) error {
	tokens, err := ame.AllTokens(command.Context())
	if err != nil {
		return err
	}
	return showRows(command, tokens, "ID NAME ROLE SYSTEMS EXPIRES REVOKED", func(t api.Token) []string {
		never := new(time.Time)
		return []string{t.ID, t.Name, string(t.Role), cmp.Or(strings.Join(t.Systems, ","), "all"), when(*cmp.Or(t.ExpiresAt, never)), when(*cmp.Or(t.RevokedAt, never))}
	})
}
