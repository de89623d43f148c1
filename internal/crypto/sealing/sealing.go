// Package sealing puts the secrets of whole documents into envelopes, and takes
// them out again. It does no I/O.
package sealing

import (
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// Sealer seals and opens the secrets of one system.
type Sealer struct {
	Keys      *crypto.Keyring
	SystemKey string
}

// Open gives what one envelope holds.
func (s Sealer) Open(envelope string) (model.Secret, error) {
	return s.Keys.Open(s.SystemKey, envelope)
}

// Document is a checked document, ready to replace the stored one.
type Document struct {
	// Stored has envelopes. Masked, for history, has none.
	Stored, Masked string
	// Encrypted points to the secrets that came as plaintext.
	Encrypted []string
	// ChangedSecrets points to those that differ from the stored ones.
	ChangedSecrets []string
	// Changes is empty for a new document and for an unchanged one.
	Changes []api.Change
	// NotSecret points to the values that the document newly says are no secrets.
	NotSecret []string
}

// Seal encrypts the secrets of a checked document, which it changes. A secret that is the
// same as in previous keeps its envelope, so that saving it again changes nothing.
func (s Sealer) Seal(checked *document.Node, secrets []validate.Secret, previous string) (sealed Document, err error) {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret validate.Secret) bool { return secret.IsReference })
	if len(secrets) == 0 {
		sealed.Stored = string(checked.JSON())
		sealed.Masked = sealed.Stored
		if previous == sealed.Stored {
			return sealed, nil
		}
	}
	before, err := ParseStored(previous)
	if err != nil {
		return sealed, err
	}
	envelopes := maskEnvelopes(before, previous)
	for _, secret := range secrets {
		s.sealOne(secret, envelopes[secret.Pointer], &sealed)
	}
	if len(secrets) > 0 {
		sealed.Stored = string(checked.JSON())
		maskEnvelopes(checked, sealed.Stored)
		sealed.Masked = string(checked.JSON())
	}
	if before != nil {
		sealed.Changes = Changes(before, checked, sealed.ChangedSecrets)
	}
	sealed.NotSecret = slices.DeleteFunc(validate.NewlyNotSecret(before, checked), func(pointer string) bool {
		node, _ := checked.Nearest(pointer)
		return node.Text == model.Mask || api.IsReference(node.Text) // it stays a secret whatever the document says
	})
	return sealed, nil
}

// sealOne replaces a secret's plaintext with an envelope: the stored one, if that is still right.
func (s Sealer) sealOne(secret validate.Secret, stored string, sealed *Document) {
	wanted := model.Secret{Value: secret.Node.Text, Binding: secret.Binding}
	had, err := s.Open(stored)
	if stored != "" && (err != nil || had.Value != wanted.Value) {
		sealed.ChangedSecrets = append(sealed.ChangedSecrets, secret.Pointer)
	}
	if secret.Plain {
		sealed.Encrypted = append(sealed.Encrypted, secret.Pointer)
	}
	secret.Node.Text = stored
	if had != wanted || !s.Keys.Current(stored) {
		secret.Node.Text = s.Keys.Seal(s.SystemKey, wanted)
	}
}

// Reseal gives stored text with each envelope that can be opened under the sealing key.
func (s Sealer) Reseal(text string) string {
	return envelopePattern.ReplaceAllStringFunc(text, func(envelope string) string {
		secret, err := s.Open(envelope)
		if err != nil || s.Keys.Current(envelope) {
			return envelope
		}
		return s.Keys.Seal(s.SystemKey, secret)
	})
}

// Same reports whether two stored values of a secret field are known to stand for the same secret.
func (s Sealer) Same(a, b string) bool {
	if a == b {
		return true
	}
	first, firstErr := s.Open(a)
	second, err := s.Open(b)
	return firstErr == nil && err == nil && first.Value == second.Value
}

// Fingerprint is the same for stored texts whose envelopes hold the same secrets. It tells nothing
// of them to anyone who lacks the sealing key. It is "" for a text that has none.
func (s Sealer) Fingerprint(text string) string {
	if !strings.Contains(text, model.EnvelopePrefix) {
		return ""
	}
	parts := []string{s.SystemKey}
	for _, envelope := range envelopesIn(text) {
		secret, err := s.Open(envelope)
		if err != nil {
			secret.Value = envelope // with its key gone, it stands for itself
		}
		parts = append(parts, secret.Value)
	}
	return s.Keys.Fingerprint(parts...)
}

// ParseStored reads a stored document; "" gives nil.
func ParseStored(text string) (*document.Node, error) {
	if text == "" {
		return nil, nil
	}
	return document.Parse([]byte(text))
}

// Mask gives stored text with a mask in place of each envelope.
func Mask(text string) string {
	if !strings.Contains(text, model.EnvelopePrefix) {
		return text
	}
	return envelopePattern.ReplaceAllLiteralString(text, model.Mask)
}

// envelopePattern is only for stored text, where nothing else looks like an envelope.
var envelopePattern = regexp.MustCompile(model.EnvelopePrefix + `[\w:-]+`)

func envelopesIn(text string) []string { return envelopePattern.FindAllString(text, -1) }

// maskEnvelopes masks the envelopes in the tree of text, and gives them by pointer.
func maskEnvelopes(tree *document.Node, text string) map[string]string {
	envelopes := map[string]string{}
	if strings.Contains(text, model.EnvelopePrefix) {
		eachEnvelope(tree, func(pointer string, node *document.Node) {
			envelopes[pointer] = node.Text
			node.Text = model.Mask
		})
	}
	return envelopes
}

func eachEnvelope(tree *document.Node, visit func(pointer string, node *document.Node)) {
	tree.Strings("", func(pointer string, node *document.Node) {
		if strings.HasPrefix(node.Text, model.EnvelopePrefix) {
			visit(pointer, node)
		}
	})
}
