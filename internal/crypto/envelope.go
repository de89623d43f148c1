package crypto

import (
	"bytes"
	"crypto/rand"
	"errors"
	"regexp"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"

	"example.com/ame/internal/model"
)

const (
	// Values are padded to whole blocks so that an envelope hides their length.
	paddingBlock = 32
	paddingMark  = 0x80
)

var keyIDPattern = regexp.MustCompile(`^[0-9a-f]{8}$`)

// ErrDamaged means that an envelope was altered, or sealed for another system.
var ErrDamaged = errors.New("the envelope is damaged, has text around it or belongs to another system")

// UnknownKeyError means that an envelope's key is not in the keyring.
type UnknownKeyError struct{ KeyID string }

func (e UnknownKeyError) Error() string {
	return "the envelope is sealed under key " + e.KeyID + ", which is not in AME_KEYS"
}

// Seal gives an envelope that opens only for the system with the given key.
func (k *Keyring) Seal(systemKey string, secret model.Secret) string {
	plain := append(secret.Binding[:], secret.Value...)
	plain = append(plain, paddingMark)
	plain = append(plain, make([]byte, -len(plain)&(paddingBlock-1))...)

	nonce := make([]byte, chacha20poly1305.NonceSizeX)
	rand.Read(nonce)
	head := header(k.SealingID())
	sealed := k.ciphers[k.SealingID()].Seal(nonce, nonce, plain, []byte(head+systemKey))
	return head + encoding.EncodeToString(sealed)
}

// KeyID checks the shape of an envelope, which needs no key, and names its key.
func KeyID(envelope string) (string, error) {
	keyID, _, err := split(envelope)
	return keyID, err
}

func split(envelope string) (keyID string, sealed []byte, err error) {
	rest, prefixed := strings.CutPrefix(envelope, model.EnvelopePrefix)
	keyID, encoded, _ := strings.Cut(rest, ":")
	sealed, err = encoding.DecodeString(encoded)
	plainSize := len(sealed) - chacha20poly1305.NonceSizeX - chacha20poly1305.Overhead
	// The length is compared because the decoder skips line breaks.
	if !prefixed || !keyIDPattern.MatchString(keyID) || err != nil ||
		len(encoded) != encoding.EncodedLen(len(sealed)) || plainSize <= 0 || plainSize%paddingBlock != 0 {
		return "", nil, ErrDamaged
	}
	return keyID, sealed, nil
}

// Open gives what an envelope holds.
func (k *Keyring) Open(systemKey, envelope string) (model.Secret, error) {
	keyID, sealed, err := split(envelope)
	if err != nil {
		return model.Secret{}, err
	}
	aead, known := k.ciphers[keyID]
	if !known {
		return model.Secret{}, UnknownKeyError{keyID}
	}
	nonce, ciphertext := sealed[:chacha20poly1305.NonceSizeX], sealed[chacha20poly1305.NonceSizeX:]
	plain, err := aead.Open(nil, nonce, ciphertext, []byte(header(keyID)+systemKey))
	var secret model.Secret
	end := bytes.LastIndexByte(plain, paddingMark)
	if err != nil || end < len(secret.Binding) {
		return model.Secret{}, ErrDamaged
	}
	secret.Value = string(plain[copy(secret.Binding[:], plain):end])
	return secret, nil
}

// Current reports whether an envelope is under the sealing key.
func (k *Keyring) Current(envelope string) bool {
	return strings.HasPrefix(envelope, header(k.SealingID()))
}

func header(keyID string) string { return model.EnvelopePrefix + keyID + ":" }
