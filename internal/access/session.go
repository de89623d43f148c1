package access

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

const (
	// SessionLifetime is how long a sign-in to the pages lasts.
	SessionLifetime = 12 * time.Hour
	codeLifetime    = 15 * time.Minute
)

var errSignedOut = model.Errorf(model.Unauthenticated, api.CodeSignedOut, "This sign-in has expired or has been used. Sign in again.")

// Session is a secret that stands for a caller in the pages. Unlike a token, it is
// of no use on the API; like the caller's token, it ends when that is revoked.
type Session struct {
	Secret string
	// Principal is encoded.
	Principal []byte
	// SingleUse is set for the code of a sign-in link, which is exchanged for a session.
	SingleUse bool
	Lifetime  time.Duration
}

// NewSession makes a session for the caller, or with singleUse the code for a sign-in link.
func (c *Caller) NewSession(singleUse bool) (Session, error) {
	if err := c.May(View); err != nil {
		return Session{}, err
	}
	principal, err := json.Marshal(c.Principal)
	session := Session{Secret: rand.Text(), Principal: principal, SingleUse: singleUse, Lifetime: SessionLifetime}
	if singleUse {
		session.Lifetime = codeLifetime
	}
	return session, err
}

// ResumeSession gives the caller of a session.
func (g *Gate) ResumeSession(ctx context.Context, secret string) (*Caller, error) {
	return g.callerOf(ctx, secret, false)
}

// RedeemCode uses up the code of a sign-in link, and gives its caller.
func (g *Gate) RedeemCode(ctx context.Context, code string) (*Caller, error) {
	return g.callerOf(ctx, code, true)
}

func (g *Gate) callerOf(ctx context.Context, secret string, singleUse bool) (*Caller, error) {
	principal, err := g.records.Session(ctx, secret, singleUse)
	if err != nil {
		return nil, err
	}
	if principal == nil {
		return nil, errSignedOut
	}
	caller := &Caller{}
	if err := json.Unmarshal(principal, &caller.Principal); err != nil {
		return nil, err
	}
	_, err = g.Recheck(caller, "")
	return caller, err
}
