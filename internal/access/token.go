package access

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

const issuer = "ame"

// ErrInvalidToken answers every token that is not good now, without saying why.
var ErrInvalidToken = model.Errorf(model.Unauthenticated, api.CodeInvalidToken,
	"The token is not valid: it is damaged, expired or revoked. Make a new one with `ame token create`.")

var parser = jwt.NewParser(
	jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}),
	jwt.WithIssuer(issuer),
	jwt.WithStrictDecoding(),
)

// Sign makes a token's text with a key pair of its own, and forgets the
// private half. Only the public half is stored, so neither a copy of the
// database nor AME_KEYS can make a token.
func Sign(token api.Token) (text string, key ed25519.PublicKey, err error) {
	key, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", nil, fmt.Errorf("generate a token key: %w", err)
	}
	claims := jwt.RegisteredClaims{Issuer: issuer, ID: token.ID, Subject: token.Name, IssuedAt: jwt.NewNumericDate(token.CreatedAt)}
	if token.ExpiresAt != nil {
		claims.ExpiresAt = jwt.NewNumericDate(*token.ExpiresAt)
	}
	text, err = jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(private)
	return text, key, err
}

// Verify checks a token's signature and expiry against the key that findKey
// gives for its id.
func Verify(text string, findKey func(id string) (ed25519.PublicKey, error)) error {
	var claims jwt.RegisteredClaims
	_, err := parser.ParseWithClaims(text, &claims, func(*jwt.Token) (any, error) {
		id, err := uuid.Parse(claims.ID)
		if err != nil {
			return nil, err
		}
		return findKey(id.String())
	})
	if err == nil {
		return nil
	}
	if coded, ok := errors.AsType[*model.Error](err); ok && coded.Kind == model.Unavailable {
		return coded
	}
	return ErrInvalidToken
}
