package access

import (
	"context"
	"crypto/ed25519"
	"time"

	"github.com/maypok86/otter/v2"

	"example.com/ame/internal/model"
)

const (
	maxCachedTokens = 20_000
	ownTokenMemory  = 24 * time.Hour
	// A provider may retire the key that its token was verified with.
	providerTokenMemory = 5 * time.Minute
)

// Freshness is the state of a system and a token at some moment after it was asked for.
type Freshness struct {
	Stamps    model.Stamps
	TokenLive bool
}

// Records is what a Gate needs of the database.
type Records interface {
	// Token finds a token, revoked or not.
	Token(ctx context.Context, id string) (token Token, found bool, err error)
	// Check sees every write that had finished before the call.
	Check(systemKey, tokenID string) (Freshness, error)
	// Session gives the Principal of a Session, or nil. It uses up a single-use one.
	Session(ctx context.Context, secret string, singleUse bool) (principal []byte, err error)
}

// Gate admits callers.
type Gate struct {
	// OIDC is nil if no provider is trusted.
	OIDC *OIDC

	records    Records
	principals *otter.Cache[string, *Principal]
}

// NewGate makes a Gate. provider may be nil.
func NewGate(records Records, provider *OIDC) *Gate {
	return &Gate{OIDC: provider, records: records, principals: otter.Must(&otter.Options[string, *Principal]{
		MaximumSize: maxCachedTokens,
		ExpiryCalculator: otter.ExpiryCreatingFunc(func(entry otter.Entry[string, *Principal]) time.Duration {
			if entry.Value.TokenID == "" {
				return providerTokenMemory
			}
			return ownTokenMemory
		}),
	})}
}

// Authenticate checks a token against the database as it is now. Naming the
// system that the request is about saves its read a second query.
func (g *Gate) Authenticate(ctx context.Context, token, system string) (*Caller, error) {
	caller, err := g.Recognize(ctx, token)
	if err != nil {
		return nil, err
	}
	name, _ := model.SystemName(system) // a bad name is refused by the use case
	_, err = g.Recheck(caller, name.Key)
	return caller, err
}

// Recognize is Authenticate for a request that will probably write. A write
// checks its token in its own transaction, which saves a query; but nothing may
// be answered before Confirm has agreed.
func (g *Gate) Recognize(ctx context.Context, token string) (*Caller, error) {
	principal, err := g.principal(ctx, token)
	return &Caller{Principal: principal, unconfirmed: true}, err
}

// Confirm checks that the caller's token is live, unless a write has.
func (g *Gate) Confirm(caller *Caller) error {
	if !caller.unconfirmed {
		return nil
	}
	_, err := g.Recheck(caller, "")
	return err
}

// Recheck asks the database whether the caller's token is live, and for a system's stamps.
func (g *Gate) Recheck(caller *Caller, systemKey string) (model.Stamps, error) {
	fresh, err := g.records.Check(systemKey, caller.TokenID)
	if err != nil {
		return model.Stamps{}, err
	}
	ended := caller.TokenID != "" && !fresh.TokenLive
	if ended || caller.hasExpired() {
		return model.Stamps{}, ErrInvalidToken
	}
	caller.unconfirmed = false
	caller.checked = &checkedSystem{key: systemKey, stamps: fresh.Stamps}
	return fresh.Stamps, nil
}

// Stamps gives a system's stamps from a moment within the caller's request. It
// uses up those of the last check if they are that system's.
func (g *Gate) Stamps(caller *Caller, systemKey string) (model.Stamps, error) {
	if caller.checked == nil || caller.checked.key != systemKey {
		if _, err := g.Recheck(caller, systemKey); err != nil {
			return model.Stamps{}, err
		}
	}
	stamps := caller.checked.stamps
	caller.checked = nil
	return stamps, nil
}

// principal verifies a token's signature once. What it says never changes;
// whether it still holds is asked for each request.
func (g *Gate) principal(ctx context.Context, token string) (*Principal, error) {
	if principal, known := g.principals.GetIfPresent(token); known {
		return principal, nil
	}
	verify := g.verifyOwn
	if g.OIDC.Outside(token) {
		verify = g.OIDC.Verify
	}
	principal, err := model.OnOwnStack(func() (*Principal, error) { return verify(ctx, token) })
	if err == nil {
		g.principals.Set(token, principal)
	}
	return principal, err
}

func (g *Gate) verifyOwn(ctx context.Context, token string) (principal *Principal, err error) {
	err = Verify(token, func(id string) (ed25519.PublicKey, error) {
		stored, found, err := g.records.Token(ctx, id)
		if err == nil && !found {
			err = ErrInvalidToken
		}
		principal = &Principal{TokenID: id, Name: stored.Name, Role: stored.Role, Systems: stored.SystemKeys, AllowCode: stored.AllowCode}
		return stored.PublicKey, err
	})
	return principal, err
}
