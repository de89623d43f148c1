// Package mask applies an export's masks. docs/masks.md specifies them, and
// vectors.json and keyed_vectors.json have the cases that every agent must agree on.
package mask

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"example.com/ame/api"
)

// The algorithms.
const (
	Hash    = "hash"
	Partial = "partial"
	Redact  = "redact"
	Round   = "round"
)

// Func masks the text of a value that is not null. Its error never quotes the value.
type Func func(text string) (string, error)

// New prepares a mask that needs no key, or says what is wrong with its param.
func New(m api.Mask) (Func, error) { return NewWithKey(m, "") }

// NewWithKey prepares any mask. key is the connection's MaskKey.
func NewWithKey(m api.Mask, key string) (Func, error) {
	switch m.Algorithm {
	case Hash:
		length, err := strconv.Atoi(cmp.Or(m.Param, "64"))
		if err != nil || length < 1 || length > 2*sha256.Size {
			return nil, errors.New("hash takes the length of its result, from 1 to 64")
		}
		if m.IsKeyed() && (key == "" || api.IsReference(key)) {
			return nil, errors.New("a keyed hash needs the value of the connection's maskKey")
		}
		return func(text string) (string, error) {
			digest := sha256.New()
			if m.IsKeyed() {
				digest = hmac.New(sha256.New, []byte(key))
			}
			digest.Write([]byte(text))
			return hex.EncodeToString(digest.Sum(nil))[:length], nil
		}, nil
	case Partial:
		keep, err := strconv.ParseUint(cmp.Or(m.Param, "3"), 10, 16)
		if err != nil {
			return nil, errors.New("partial takes the number of characters to keep at each end, such as 3")
		}
		return func(text string) (string, error) { return partial([]rune(text), int(keep)), nil }, nil
	case Redact:
		return func(string) (string, error) { return cmp.Or(m.Param, "[REDACTED]"), nil }, nil
	case Round:
		interval := number(m.Param)
		if interval == nil || interval.Sign() <= 0 {
			return nil, errors.New("round takes an interval above 0, such as 1000 or 0.5")
		}
		return func(text string) (string, error) { return round(number(text), interval) }, nil
	default:
		return nil, errors.New("the algorithm must be hash, partial, redact or round")
	}
}

func partial(characters []rune, keep int) string {
	if len(characters) <= 2*keep {
		keep = 0 // or all of it would show
	}
	return string(characters[:keep]) + strings.Repeat("*", len(characters)-2*keep) + string(characters[len(characters)-keep:])
}

var numberPattern = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d{1,3})?$`)

func number(text string) *big.Rat {
	if !numberPattern.MatchString(text) {
		return nil
	}
	value, _ := new(big.Rat).SetString(text)
	return value
}

func round(value, interval *big.Rat) (string, error) {
	if value == nil {
		return "", errors.New("a round mask met a value that is no number")
	}
	steps := number(value.Quo(value, interval).FloatString(0)) // halves go away from zero
	return plain(steps.Mul(steps, interval)), nil
}

// Number gives the text of a number that masks take: plain decimals, with no
// trailing zero. Anything else, such as NaN, stays as it is.
func Number(text string) string {
	if value := number(text); value != nil {
		return plain(value)
	}
	return text
}

func plain(value *big.Rat) string {
	decimals, _ := value.FloatPrec()
	return value.FloatString(decimals)
}
