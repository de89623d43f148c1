package model

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"example.com/ame/api"
)

const (
	// EnvelopePrefix starts every envelope.
	EnvelopePrefix = "ame:v1:"
	// Mask stands for a secret in history. It is never accepted as one.
	Mask = "********"
)

// Secret is what an envelope holds.
type Secret struct {
	Value   string
	Binding Binding
}

// Binding ties a secret to its field and to where it is sent. The zero value
// ties it to nothing.
type Binding [16]byte

// Bind makes the binding of the secret at pointer. Users keep bound envelopes
// in their repositories, so the way it is made cannot change.
func Bind(pointer string, destination []string) Binding {
	digest := sha256.New()
	for _, part := range append([]string{strings.ToLower(pointer)}, destination...) {
		fmt.Fprintf(digest, "%d:%s", len(part), part)
	}
	return Binding(digest.Sum(nil))
}

// HoldsEnvelope reports whether text is, or contains part of, an envelope.
func HoldsEnvelope(text string) bool {
	return strings.Contains(text, "1:") && strings.Contains(strings.ToLower(text), EnvelopePrefix)
}

// MentionsReference reports whether text has what starts a reference, anywhere and in any letter case.
func MentionsReference(text string) bool {
	return strings.Count(text, ":") > 1 && strings.Contains(strings.ToLower(text), api.ReferencePrefix)
}
