package access

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// memoryRecords stands in for the database, and counts the checks.
type memoryRecords struct {
	token    Token
	sessions map[string]Session
	revoked  bool
	outage   error
	checks   int64
}

func (r *memoryRecords) Token(_ context.Context, id string) (Token, bool, error) {
	return r.token, id == r.token.ID, r.outage
}

func (r *memoryRecords) Check(_, tokenID string) (Freshness, error) {
	r.checks++
	return Freshness{Stamps: model.Stamps{Config: r.checks}, TokenLive: tokenID == r.token.ID && !r.revoked}, r.outage
}

func (r *memoryRecords) Session(_ context.Context, secret string, singleUse bool) ([]byte, error) {
	if session := r.sessions[secret]; session.SingleUse == singleUse {
		return session.Principal, r.outage
	}
	return nil, r.outage
}

// gateWithToken has one token, an editor's for Shop, and gives its text.
func gateWithToken(t *testing.T) (*Gate, *memoryRecords, string) {
	token, text, err := LocalAdmin("test").Issue(api.Token{Name: "ci", Role: api.RoleEditor, Systems: []string{"Shop"}, CreatedAt: time.Now()})
	if err != nil {
		t.Fatal(err)
	}
	records := &memoryRecords{token: token, sessions: map[string]Session{}}
	return NewGate(records, nil), records, text
}

func TestATokenIsCheckedForEveryRequest(t *testing.T) {
	outage := model.Errorf(model.Unavailable, api.CodeDatabaseUnavailable, "Not now.")
	for name, c := range map[string]struct {
		then func(*memoryRecords)
		want error
	}{
		"nothing happens":             {func(*memoryRecords) {}, nil},
		"it is revoked":               {func(r *memoryRecords) { r.revoked = true }, ErrInvalidToken},
		"a restore loses it":          {func(r *memoryRecords) { r.token = Token{} }, ErrInvalidToken},
		"the database is unavailable": {func(r *memoryRecords) { r.outage = outage }, outage},
	} {
		gate, records, text := gateWithToken(t)
		caller, err := gate.Authenticate(t.Context(), text, "Shop")
		if diff := cmp.Diff(&Principal{TokenID: records.token.ID, Name: "ci", Role: api.RoleEditor, Systems: []string{"shop"}}, caller.Principal); diff != "" || err != nil {
			t.Fatal(err, diff)
		}
		c.then(records)
		if _, err := gate.Authenticate(t.Context(), text, "Shop"); !errors.Is(err, c.want) {
			t.Errorf("after %s the token gave %v", name, err)
		}
	}
}

func TestOnlyAWriteThatSucceedsConfirmsAToken(t *testing.T) {
	for _, c := range []struct{ write, want error }{{nil, nil}, {errors.New("refused"), ErrInvalidToken}} {
		gate, records, text := gateWithToken(t)
		caller, _ := gate.Recognize(t.Context(), text)
		_ = caller.Write(func(string) error { return c.write })
		records.revoked = true
		if err := gate.Confirm(caller); !errors.Is(err, c.want) {
			t.Errorf("after a write that gave %v, confirming gave %v", c.write, err)
		}
	}
}

func TestTheStampsOfATokensCheckServeOneReadOfItsSystem(t *testing.T) {
	read := func(systemKey string) func(*Gate, *Caller) {
		return func(gate *Gate, caller *Caller) { _, _ = gate.Stamps(caller, systemKey) }
	}
	for name, c := range map[string]struct {
		before func(*Gate, *Caller)
		check  int64
	}{
		"at once":                {func(*Gate, *Caller) {}, 1},
		"after a read":           {read("shop"), 2},
		"after another system's": {read("desk"), 3},
		"after a write":          {func(_ *Gate, caller *Caller) { _ = caller.Write(func(string) error { return nil }) }, 2},
	} {
		gate, _, text := gateWithToken(t)
		caller, _ := gate.Authenticate(t.Context(), text, "SHOP")
		c.before(gate, caller)
		if stamps, err := gate.Stamps(caller, "shop"); stamps.Config != c.check || err != nil {
			t.Errorf("%s the stamps are those of check %d, with %v", name, stamps.Config, err)
		}
	}
}

func TestAProvidersTokenEndsWhenItExpires(t *testing.T) {
	gate, _, _ := gateWithToken(t)
	caller := &Caller{Principal: &Principal{Role: api.RoleAdmin, ExpiresAt: time.Now().Add(-time.Second)}}
	_, readErr := gate.Recheck(caller, "")
	writeErr := caller.Write(func(string) error { return nil })
	if !errors.Is(readErr, ErrInvalidToken) || !errors.Is(writeErr, ErrInvalidToken) {
		t.Errorf("a read gave %v, and a write %v", readErr, writeErr)
	}
}

func TestASessionEndsWithItsTokenAndIsNoSignInCode(t *testing.T) {
	gate, records, text := gateWithToken(t)
	caller, _ := gate.Authenticate(t.Context(), text, "")
	session, err := caller.NewSession(false)
	if err != nil {
		t.Fatal(err)
	}
	records.sessions[session.Secret] = session
	if resumed, err := gate.ResumeSession(t.Context(), session.Secret); err != nil || !cmp.Equal(resumed.Principal, caller.Principal) {
		t.Errorf("the session gave %+v, %v", resumed, err)
	}
	if _, err := gate.RedeemCode(t.Context(), session.Secret); !errors.Is(err, errSignedOut) {
		t.Errorf("as a code it gave %v", err)
	}
	records.revoked = true
	if _, err := gate.ResumeSession(t.Context(), session.Secret); !errors.Is(err, ErrInvalidToken) {
		t.Errorf("after the revocation it gave %v", err)
	}
	if _, err := (&Caller{Principal: &Principal{Role: api.RoleAgent}}).NewSession(false); model.KindOf(err) != model.Forbidden {
		t.Errorf("an agent's sign-in gave %v", err)
	}
}

func TestAnAdminOfSomeSystemsReachesNoFurtherThroughTokensOrKeys(t *testing.T) {
	admin := &Principal{Role: api.RoleAdmin, Systems: []string{"shop"}}
	for _, c := range []struct {
		systems []string
		allowed bool
	}{{[]string{"SHOP"}, true}, {[]string{"Shop", "Desk"}, false}, {nil, false}} {
		token, _, err := admin.Issue(api.Token{Systems: c.systems})
		if revokeErr := admin.MayRevoke(token); (err == nil) != c.allowed || (revokeErr == nil) != c.allowed {
			t.Errorf("for %v, issuing gave %v and revoking %v", c.systems, err, revokeErr)
		}
	}
	if admin.MayManageKeys() == nil || LocalAdmin("test").MayManageKeys() != nil {
		t.Error("keys are not for the admins of all systems alone")
	}
}
