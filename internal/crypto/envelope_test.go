package crypto

import (
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ame/internal/model"
)

// These vectors are frozen: users have stored envelopes like them.
const (
	frozenKey     = "amekey1_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8"
	plainVector   = "ame:v1:0991257d:ZQjxf6d6J3qMCGZt-oyEffSKgVFVUsfV-07pjmGVsww0DLHoB1Bh_aGXofEWGQl71AretWvtA6_TeqE3qV3KRO0ISTx8Wk4x"
	awkwardVector = "ame:v1:0991257d:JeFchwGp6Fc0hdNaTdDeQ5l1sBwFLoYp66br3tyUSoCoCaViWOpLsNBz9wVnGMRpE6Vxyorjjh8cvrlBgiXD-14FA6eSfVsrvc8njwhyFcXTogxp1vMfM7mozgH64n1FTSP9gAETLRY"
	boundVector   = "ame:v1:0991257d:VOmRaBnX9BivG3XJvOmu8aDA8XMOLFKDE9difbOgJxIGJCKqChzUKvOEabApFDLuBFaY-e1fsenXSHJWli-c8RWANBZiGOGO"
	frozenBinding = "c689b55ec57be6c11f9a029867e29996"
)

func keyring(t testing.TB, keys string) *Keyring {
	t.Helper()
	ring, err := ParseKeys(keys)
	if err != nil {
		t.Fatal(err)
	}
	return ring
}

func TestFrozenEnvelopesOpen(t *testing.T) {
	ring := keyring(t, GenerateKey()+", "+frozenKey)
	binding := model.Bind("/DB/DBUsrPwd", []string{"db.example.test", "5432", "yes", "no"})
	if got := hex.EncodeToString(binding[:]); got != frozenBinding {
		t.Errorf("the binding is %s", got)
	}
	for _, vector := range []struct {
		system, envelope string
		want             model.Secret
	}{
		{"Shop", plainVector, model.Secret{Value: "correct horse"}},
		{"FÖRSÄLJNING", awkwardVector, model.Secret{Value: "a$B;c@d%2F#\"\\ \u0080"}},
		{"shop", boundVector, model.Secret{Value: "fifteen letters", Binding: binding}},
	} {
		got, err := ring.Open(model.NameKey(vector.system), vector.envelope)
		if err != nil {
			t.Errorf("%s does not open: %v", vector.envelope, err)
		}
		if diff := cmp.Diff(vector.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", vector.envelope, diff)
		}
	}
}

func TestFrozenBadEnvelopesAreRefused(t *testing.T) {
	ring := keyring(t, frozenKey)
	head := header(ring.SealingID())
	for name, envelope := range map[string]string{
		"cut": plainVector[:len(plainVector)-1], "cut by a block": plainVector[:len(plainVector)-4], "extended": plainVector + "A",
		"padded": plainVector + "=", "with a line break": plainVector[:40] + "\n" + plainVector[40:], "with a space": " " + plainVector,
		"another version": strings.Replace(plainVector, "v1", "v2", 1), "no body": head, "no key": "ame:v1:", "a short body": head + "AAAA",
		"another system's": awkwardVector,
	} {
		if _, err := ring.Open("shop", envelope); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	_, err := keyring(t, GenerateKey()).Open("shop", plainVector)
	if !errors.Is(err, UnknownKeyError{ring.SealingID()}) {
		t.Errorf("an unknown key gave %v", err)
	}
}

func TestBadKeysAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, keys := range []string{"", ",", "hunter2", frozenKey[:len(frozenKey)-1], frozenKey + ",hunter2", strings.TrimPrefix(frozenKey, keyPrefix)} {
		if _, err := ParseKeys(keys); err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "AAEC") {
			t.Errorf("%q gave %v", keys, err)
		}
	}
}

func TestAnyValueRoundTripsAndAnyChangeShows(t *testing.T) {
	ring := keyring(t, frozenKey)
	rapid.Check(t, func(t *rapid.T) {
		secret := model.Secret{Value: string(rapid.SliceOf(rapid.Byte()).Draw(t, "value"))}
		envelope := ring.Seal("shop", secret)
		got, err := ring.Open("shop", envelope)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(secret, got); diff != "" {
			t.Fatalf("secret (-want +got):\n%s", diff)
		}
		changed := []byte(envelope)
		changed[rapid.IntRange(0, len(changed)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "flip")
		if _, err := ring.Open("shop", string(changed)); err == nil {
			t.Fatalf("%s opened", changed)
		}
	})
}

func FuzzOpen(f *testing.F) {
	ring := keyring(f, frozenKey)
	f.Add(plainVector)
	f.Add(boundVector)
	f.Fuzz(func(t *testing.T, envelope string) {
		if _, err := ring.Open("shop", envelope); err == nil && envelope != plainVector && envelope != boundVector {
			t.Errorf("%q opened", envelope)
		}
	})
}
