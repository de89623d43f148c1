// Package crypto seals secrets into envelopes and opens them again.
// docs/secrets.md gives the format, which stored data depends on.
package crypto

import (
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"
)

const (
	keyPrefix  = "amekey1_"
	keyIDBytes = 4
)

// encoding is strict so that a value has one spelling and any damage shows.
var encoding = base64.RawURLEncoding.Strict()

// Keyring seals with its first key and opens with any of them.
type Keyring struct {
	ids     []string
	ciphers map[string]cipher.AEAD
	// fingerprintKey is derived from the sealing key, so that no key serves two purposes.
	fingerprintKey []byte
}

// GenerateKey makes a new key, as text.
func GenerateKey() string {
	key := make([]byte, chacha20poly1305.KeySize)
	rand.Read(key)
	return keyPrefix + encoding.EncodeToString(key)
}

// ParseKeys reads keys separated by commas or white space.
func ParseKeys(text string) (*Keyring, error) {
	ring := &Keyring{ciphers: map[string]cipher.AEAD{}}
	for i, keyText := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		encoded, prefixed := strings.CutPrefix(keyText, keyPrefix)
		key, decodeErr := encoding.DecodeString(encoded)
		aead, sizeErr := chacha20poly1305.NewX(key)
		if !prefixed || decodeErr != nil || sizeErr != nil {
			return nil, fmt.Errorf("key %d is not a whole key from `ame keygen`", i+1)
		}
		digest := sha256.Sum256(append([]byte("ame key id:"), key...))
		id := hex.EncodeToString(digest[:keyIDBytes])
		if i == 0 {
			ring.fingerprintKey = authenticate(key, "ame fingerprint")
		}
		if ring.ciphers[id] == nil {
			ring.ciphers[id], ring.ids = aead, append(ring.ids, id)
		}
	}
	if len(ring.ciphers) == 0 {
		return nil, errors.New("there is no key; make one with `ame keygen`")
	}
	return ring, nil
}

// SealingID names the key that new envelopes are sealed under.
func (k *Keyring) SealingID() string { return k.ids[0] }

// IDs names the keys, the sealing one first.
func (k *Keyring) IDs() []string { return k.ids }

// Fingerprint gives a digest of some secrets that nobody can make, or check a guess against, without the sealing key.
func (k *Keyring) Fingerprint(parts ...string) string {
	return hex.EncodeToString(authenticate(k.fingerprintKey, parts...))
}

func authenticate(key []byte, parts ...string) []byte {
	mac := hmac.New(sha256.New, key)
	for _, part := range parts {
		fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return mac.Sum(nil)
}
