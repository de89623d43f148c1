package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/ame/api"
	"example.com/ame/internal/core/redact"
	"example.com/ame/internal/syntax/document"
)

// Resolver gives the value that a reference stands for. Its error must not quote the value.
type Resolver func(ctx context.Context, ref api.Reference) (string, error)

// References resolves the secrets that AME has only a reference to. Whoever edits a connection
// chooses its references, so only those are resolved that the agent's owner has allowed.
// It is safe for concurrent use.
type References struct {
	// Allow lists references without their ame:ref:. One that ends in * allows each that starts like it:
	// env:SHOP_*, file:/run/secrets/shop/*, vault://secret/shop/*. One with no #key allows every key.
	Allow []string
	// Resolvers are for schemes other than env and file. The package vault has one.
	Resolvers map[string]Resolver

	mu sync.Mutex
	// resolved has the values that were resolved last, the newest at the end.
	resolved []string
}

// rememberedValues is how many values are kept to clean failures with, old ones after a rotation included.
const rememberedValues = 256

// ownVariables open far more than one source, so no * allows them.
var ownVariables = []string{"AME_TOKEN", "AME_KEYS", "VAULT_TOKEN"}

// Resolve gives the value of a reference. Any other text is given back as it is.
func (r *References) Resolve(ctx context.Context, text string) (string, error) {
	if !api.IsReference(text) {
		return text, nil
	}
	ref, err := api.ParseReference(text)
	if err != nil {
		return "", Permanent(err)
	}
	allowance, isAllowed := r.allowanceFor(ref)
	if !isAllowed {
		return "", Permanent(fmt.Errorf("this agent's owner has not allowed the reference %s", ref))
	}
	value, err := r.read(ctx, ref, allowance)
	if err == nil && value == "" {
		err = errors.New("it is empty or not set")
	}
	if err != nil {
		return "", fmt.Errorf("resolve %s: %w", ref, err)
	}
	r.remember(value)
	return value, nil
}

func (r *References) allowanceFor(ref api.Reference) (allowance string, found bool) {
	place := api.Reference{Scheme: ref.Scheme, Target: ref.Target}.String()
	isOwn := ref.Scheme == "env" && slices.Contains(ownVariables, strings.ToUpper(ref.Target))
	for _, allowance := range r.Allow {
		allowance = strings.Replace(strings.TrimPrefix(allowance, api.ReferencePrefix), "file:///", "file:/", 1)
		start, wild := strings.CutSuffix(allowance, "*")
		fits := wild && !isOwn && strings.HasPrefix(start, ref.Scheme+":") && strings.HasPrefix(ref.String(), start)
		if fits || allowance == place || allowance == ref.String() {
			return allowance, true
		}
	}
	return "", false
}

func (r *References) read(ctx context.Context, ref api.Reference, allowance string) (string, error) {
	if resolve := r.Resolvers[ref.Scheme]; resolve != nil {
		return resolve(ctx, ref)
	}
	switch ref.Scheme {
	case "env":
		return os.Getenv(ref.Target), nil
	case "file":
		return readFile(ref.Target, allowance)
	default:
		return "", Permanent(fmt.Errorf("this agent has no resolver for %s", ref.Scheme))
	}
}

// readFile reads a secret as `ame apply` reads one: a single line loses its line break.
func readFile(path, allowance string) (string, error) {
	file, err := openAllowed(path, allowance)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := document.ReadUpTo(file, document.MaxBytes)
	if err != nil {
		return "", err
	}
	return document.ValueOf(content)
}

// openAllowed follows no link out of a directory that a * has allowed.
func openAllowed(path, allowance string) (*os.File, error) {
	start, wild := strings.CutSuffix(strings.TrimPrefix(allowance, "file:"), "*")
	if !wild {
		return os.Open(path)
	}
	directory := start[:strings.LastIndexByte(start, '/')+1]
	return os.OpenInRoot(filepath.FromSlash(directory), filepath.FromSlash(strings.TrimLeft(path[len(directory):], "/")))
}

func (r *References) remember(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.resolved = append(slices.DeleteFunc(r.resolved, func(old string) bool { return old == value }), value)
	r.resolved = r.resolved[max(0, len(r.resolved)-rememberedValues):]
}

// Clean takes the values that were resolved out of a text, in quoted and escaped forms too. AME cannot, since
// it does not know them. A Client does this to each failure that it reports; do it to what you log.
func (r *References) Clean(text string) string {
	if r == nil {
		return text
	}
	r.mu.Lock()
	values := slices.Clone(r.resolved)
	r.mu.Unlock()
	return redact.Failure(text, values)
}

// ResolveConnection replaces each reference in a decrypted connection with its value.
func (r *References) ResolveConnection(ctx context.Context, connection *api.Connection) error {
	fields := []*string{&connection.MaskKey}
	var pairs []map[string]string
	switch {
	case connection.DB != nil:
		fields = append(fields, &connection.DB.Password)
	case connection.API != nil:
		pairs = append(pairs, connection.API.Headers, connection.API.Properties)
	case connection.File != nil:
		fields = append(fields, &connection.File.Password)
		pairs = append(pairs, connection.File.Properties)
	case connection.Custom != nil:
		pairs = append(pairs, connection.Custom.Properties)
	}
	for _, field := range fields {
		value, err := r.Resolve(ctx, *field)
		if err != nil {
			return err
		}
		*field = value
	}
	for _, values := range pairs {
		if err := r.resolvePairs(ctx, values, values); err != nil {
			return err
		}
	}
	return nil
}

// ResolveRun replaces each reference among the parameters of a run's instruction with its value.
func (r *References) ResolveRun(ctx context.Context, run api.ClaimedRun) error {
	if run.Instruction == nil || run.Definition == nil {
		return nil
	}
	return r.resolvePairs(ctx, run.Instruction.Parameters, run.Definition.FilterCondition)
}

// resolvePairs resolves the values that are as an editor saved them. A cursor
// from the source could otherwise spell a reference, and be sent its value.
func (r *References) resolvePairs(ctx context.Context, values, saved map[string]string) error {
	for key, text := range values {
		if text != saved[key] {
			continue
		}
		value, err := r.Resolve(ctx, text)
		if err != nil {
			return err
		}
		values[key] = value
	}
	return nil
}
