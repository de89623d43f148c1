// Package vault resolves references such as ame:ref:vault://secret/shop#password from HashiCorp Vault.
// It is apart from the package client, so that an agent with no Vault does not link its library.
package vault

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	vaultapi "github.com/hashicorp/vault/api"

	"example.com/ame/api"
	"example.com/ame/client"
)

// FromEnvironment gives a Resolver for the server in VAULT_ADDR, with VAULT_TOKEN and Vault's other variables.
func FromEnvironment() (client.Resolver, error) {
	if os.Getenv(vaultapi.EnvVaultAddress)+os.Getenv(vaultapi.EnvVaultAgentAddr) == "" {
		return nil, errors.New("VAULT_ADDR is not set")
	}
	server, err := vaultapi.NewClient(nil)
	return Resolver(server), err
}

// Resolver reads from a key-value engine of either version. It reads anew each time, so a rotation takes effect at once.
func Resolver(server *vaultapi.Client) client.Resolver {
	return func(ctx context.Context, ref api.Reference) (string, error) {
		secret, err := read(ctx, server, strings.TrimPrefix(ref.Target, "//"))
		if err != nil {
			return "", err
		}
		if secret.Data == nil {
			return "", errors.New("its latest version is deleted")
		}
		switch value := secret.Data[ref.Key].(type) {
		case string:
			return value, nil
		case fmt.Stringer: // a JSON number
			return value.String(), nil
		default:
			return "", fmt.Errorf("the secret has no text under the key %s", ref.Key)
		}
	}
}

// read asks which engine has a path, as Vault's own command does, since a mount may have a / in it and each version its own routes.
func read(ctx context.Context, server *vaultapi.Client, path string) (*vaultapi.KVSecret, error) {
	engine, err := server.Logical().ReadWithContext(ctx, "sys/internal/ui/mounts/"+path)
	if refusal, ok := errors.AsType[*vaultapi.ResponseError](err); ok && refusal.StatusCode == http.StatusForbidden || err == nil && engine == nil {
		return nil, errors.New("there is no such mount in Vault, or the agent's token has expired or may not read it")
	}
	if err != nil {
		return nil, err
	}
	mount, _ := engine.Data["path"].(string)
	options, _ := engine.Data["options"].(map[string]any)
	// Other engines, and Vault's own routes, would hand out tokens and keys that nobody has stored there.
	if kind := engine.Data["type"]; kind != "kv" && kind != "generic" || !strings.HasPrefix(path, mount) {
		return nil, client.Permanent(errors.New("this is no secret in a key-value engine"))
	}
	if options["version"] == "2" {
		return server.KVv2(strings.TrimSuffix(mount, "/")).Get(ctx, path[len(mount):])
	}
	return server.KVv1(strings.TrimSuffix(mount, "/")).Get(ctx, path[len(mount):])
}
