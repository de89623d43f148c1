package access

import (
	"crypto/ed25519"
	"errors"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

const signedTokenID = "0198a1c2-7b3d-7e4f-8a5b-6c7d8e9f0a1b"

// signedToken is a token's text, and the key that would be stored for it.
type signedToken struct {
	text string
	key  ed25519.PublicKey
}

func (s signedToken) verify() error {
	return Verify(s.text, func(id string) (ed25519.PublicKey, error) {
		if id != signedTokenID {
			return nil, errors.New("no such token")
		}
		return s.key, nil
	})
}

func signToken(t *testing.T, token api.Token) signedToken {
	t.Helper()
	text, key, err := Sign(token)
	if err != nil {
		t.Fatal(err)
	}
	return signedToken{text, key}
}

// signClaims makes a token that Sign would not.
func signClaims(t *testing.T, method jwt.SigningMethod, key any, claims jwt.RegisteredClaims) string {
	t.Helper()
	text, err := jwt.NewWithClaims(method, claims).SignedString(key)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestATokenIsGoodUntilItExpires(t *testing.T) {
	for name, expiry := range map[string]*time.Time{
		"no expiry":    nil,
		"an hour left": new(time.Now().Add(time.Hour)),
	} {
		token := signToken(t, api.Token{ID: signedTokenID, ExpiresAt: expiry})
		if err := token.verify(); err != nil {
			t.Errorf("a token with %s is refused: %v", name, err)
		}
	}
}

// The role and the systems are read from the database, never from the token.
func TestATokenHoldsOnlyItsIdentityAndItsTimes(t *testing.T) {
	token := signToken(t, api.Token{
		ID:        signedTokenID,
		Name:      "deploy",
		Role:      api.RoleEditor,
		Systems:   []string{"Shop"},
		CreatedAt: time.Unix(1000, 0),
		ExpiresAt: new(time.Unix(2000, 0)),
	})

	got := jwt.MapClaims{}
	if _, _, err := jwt.NewParser().ParseUnverified(token.text, got); err != nil {
		t.Fatal(err)
	}

	want := jwt.MapClaims{"iss": "ame", "jti": signedTokenID, "sub": "deploy", "iat": 1000.0, "exp": 2000.0}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("claims (-want +got):\n%s", diff)
	}
}

func TestEveryBadTokenGetsTheSameAnswer(t *testing.T) {
	good := signToken(t, api.Token{ID: signedTokenID})
	twin := signToken(t, api.Token{ID: signedTokenID})
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	ownClaims := jwt.RegisteredClaims{Issuer: "ame", ID: signedTokenID}
	foreignClaims := jwt.RegisteredClaims{Issuer: "https://id.example.test", ID: signedTokenID}

	for name, token := range map[string]signedToken{
		"empty":                        {"", good.key},
		"cut short":                    {good.text[:len(good.text)-1], good.key},
		"padded":                       {good.text + "==", good.key},
		"signed with another key":      {twin.text, good.key},
		"expired":                      signToken(t, api.Token{ID: signedTokenID, ExpiresAt: new(time.Now().Add(-time.Minute))}),
		"unknown":                      signToken(t, api.Token{ID: "0198a1c2-0000-7000-8000-000000000000"}),
		"from another issuer":          {signClaims(t, jwt.SigningMethodEdDSA, private, foreignClaims), public},
		"not signed":                   {signClaims(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, ownClaims), public},
		"with the public key as a MAC": {signClaims(t, jwt.SigningMethodHS256, []byte(public), ownClaims), public},
	} {
		if err := token.verify(); !errors.Is(err, ErrInvalidToken) {
			t.Errorf("a token that is %s gave %v", name, err)
		}
	}
}

func TestAnIDThatIsNoUUIDIsNeverLookedUp(t *testing.T) {
	token := signToken(t, api.Token{ID: "admin"})

	err := Verify(token.text, func(id string) (ed25519.PublicKey, error) {
		t.Errorf("%q was looked up", id)
		return token.key, nil
	})

	if !errors.Is(err, ErrInvalidToken) {
		t.Errorf("the error is %v", err)
	}
}

// An agent that is told its token is bad gives up; one told of an outage tries again.
func TestAnOutageIsNotBlamedOnTheToken(t *testing.T) {
	token := signToken(t, api.Token{ID: signedTokenID})
	outage := model.Errorf(model.Unavailable, api.CodeDatabaseUnavailable, "The database cannot be reached.")

	err := Verify(token.text, func(string) (ed25519.PublicKey, error) { return nil, outage })

	if diff := cmp.Diff(outage, err); diff != "" {
		t.Errorf("error (-want +got):\n%s", diff)
	}
}
