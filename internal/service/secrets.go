package service

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// Encrypt gives one layer of encryption under the sealing key, whether it is
// handed plaintext or an envelope.
func (s *Service) Encrypt(caller *Caller, body []byte) (api.Encrypted, error) {
	if err := caller.May(access.Edit); err != nil {
		return api.Encrypted{}, err
	}
	request, err := validate.Request[api.EncryptRequest](body, validate.EncryptFields)
	if err != nil {
		return api.Encrypted{}, err
	}
	t, err := caller.system(request.SourceSystem, access.Edit)
	if err != nil {
		return api.Encrypted{}, err
	}
	var report model.Report
	secret, ok := validate.OpenSecret(request.Value, "/value", s.opener(t.system.Key), &report)
	if !ok {
		return api.Encrypted{}, report.Err()
	}
	return api.Encrypted{Value: s.Keys.Seal(t.system.Key, secret), Warnings: report.Warnings}, nil
}

func (s *Service) opener(systemKey string) validate.Opener {
	return func(envelope string) (model.Secret, error) { return s.Keys.Open(systemKey, envelope) }
}

// sealedDocument is a checked document, ready to replace the stored one.
type sealedDocument struct {
	// stored has envelopes; masked, for history, has none.
	stored, masked string
	encrypted      []string
	changedSecrets []string
	// changes is empty for a new document and for an unchanged one.
	changes []api.Change
}

// seal encrypts the secrets of a checked document. A secret that is the same
// as in previous keeps its envelope, so that saving it again changes nothing.
func (s *Service) seal(systemKey string, checked *document.Node, secrets []validate.Secret, previous string) (sealed sealedDocument, err error) {
	if len(secrets) == 0 {
		if sealed.stored = string(checked.JSON()); previous == "" || previous == sealed.stored {
			sealed.masked = sealed.stored
			return sealed, nil
		}
	}
	before, err := parseStored(previous)
	if err != nil {
		return sealed, err
	}
	envelopes := maskEnvelopes(before, previous)
	for _, secret := range secrets {
		want := model.Secret{Value: secret.Node.Text, Binding: secret.Binding}
		envelope := envelopes[secret.Pointer]
		had, err := s.Keys.Open(systemKey, envelope)
		if envelope != "" && (err != nil || had.Value != want.Value) {
			sealed.changedSecrets = append(sealed.changedSecrets, secret.Pointer)
		}
		if had != want || !s.Keys.Current(envelope) {
			envelope = s.Keys.Seal(systemKey, want)
		}
		if secret.Node.Text = envelope; secret.Plain {
			sealed.encrypted = append(sealed.encrypted, secret.Pointer)
		}
	}
	sealed.masked = sealed.stored
	if len(secrets) > 0 {
		sealed.stored = string(checked.JSON())
		maskEnvelopes(checked, sealed.stored)
		sealed.masked = string(checked.JSON())
	}
	if before != nil {
		sealed.changes = changesBetween(before, checked, sealed.changedSecrets)
	}
	return sealed, nil
}

// parseStored reads a stored document; "" gives nil.
func parseStored(text string) (*document.Node, error) {
	if text == "" {
		return nil, nil
	}
	return document.Parse([]byte(text))
}

// maskEnvelopes masks the envelopes in the tree of text, and gives them by pointer.
func maskEnvelopes(tree *document.Node, text string) map[string]string {
	envelopes := map[string]string{}
	if strings.Contains(text, model.EnvelopePrefix) {
		eachEnvelope(tree, func(pointer string, node *document.Node) { envelopes[pointer], node.Text = node.Text, model.Mask })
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

var envelopePattern = regexp.MustCompile(model.EnvelopePrefix + `[\w:-]+`)

// envelopesIn finds the envelopes in stored text, where nothing else looks like one.
func envelopesIn(text string) []string { return envelopePattern.FindAllString(text, -1) }

// keptFormerSecrets is how many replaced secrets a system remembers.
const keptFormerSecrets = 32

// rememberSecrets keeps the envelopes that a save replaces. An agent may have
// read them, and a failure that quotes one must still be cleaned.
func (s *Service) rememberSecrets(tx *store.Tx, systemKey, before, after string) {
	if !strings.Contains(before, model.EnvelopePrefix) || before == after {
		return
	}
	system := tx.System(systemKey)
	system.FormerSecrets += before
	kept := slices.DeleteFunc(s.formerSecrets(system), func(envelope string) bool { return strings.Contains(after, envelope) })
	system.FormerSecrets = ""
	for _, envelope := range kept[max(0, len(kept)-keptFormerSecrets):] {
		system.FormerSecrets += strconv.Quote(envelope)
	}
	tx.PutSystem(system)
}

// formerSecrets leaves out those whose key is gone, which would withhold every message for good.
func (s *Service) formerSecrets(system store.System) []string {
	return slices.DeleteFunc(envelopesIn(system.FormerSecrets), func(envelope string) bool {
		_, err := s.Keys.Open(system.Key, envelope)
		return err != nil
	})
}

// reveal opens every envelope in a document, for an agent.
func (s *Service) reveal(systemKey, text string) ([]byte, error) {
	parse := document.Parse
	if strings.HasPrefix(text, "[") {
		parse = document.ParseList
	}
	tree, err := parse([]byte(text))
	if err != nil {
		return nil, err
	}
	// A missing key keeps from a list only the exports that need it.
	if tree.Kind == document.Array {
		tree.Items = slices.DeleteFunc(tree.Items, func(item *document.Node) bool { return s.open(systemKey, item) != nil })
	} else if err := s.open(systemKey, tree); err != nil {
		return nil, err
	}
	return append(tree.JSON(), '\n'), nil
}

func (s *Service) open(systemKey string, tree *document.Node) error {
	var report model.Report
	eachEnvelope(tree, func(pointer string, node *document.Node) {
		secret, err := s.Keys.Open(systemKey, node.Text)
		if missing, ok := errors.AsType[crypto.UnknownKeyError](err); ok {
			report.Fail(pointer, api.CodeKeyMissing, "This secret is sealed under key %s, which is not in AME_KEYS. Add that key, or enter the secret again.", missing.KeyID)
		} else if err != nil {
			report.Fail(pointer, api.CodeEnvelope, "The stored envelope is damaged. Enter the secret again.")
		}
		node.Text = secret.Value
	})
	return report.ErrOf(model.Conflict)
}
