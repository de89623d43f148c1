package validate

import (
	"cmp"
	"regexp"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Opener gives what an envelope of the document's system holds.
type Opener func(envelope string) (model.Secret, error)

// Secret is a value that must be sealed before its document is stored.
type Secret struct {
	Pointer string
	// Node is the value's place in the document; its text is the plaintext.
	Node *document.Node
	// Binding is what to seal it with.
	Binding model.Binding
	// Plain is set if it came as plaintext and not in an envelope.
	Plain bool
}

var (
	placeholder = regexp.MustCompile(`(?i)^\s*(?:[*•●∗·]{3,}|[<\[(](?:redacted|hidden|masked|sensitive|secret|stored)[>\])])\s*$`)
	// Fernet, Vault, SOPS, Jasypt, Ansible, Spring, AWS KMS, OpenSSL, Windows DPAPI, age and PGP.
	foreignCiphertext = regexp.MustCompile(`^(?:gAAAAA[\w-]{20}|vault:v\d+:|ENC[\[(]|\$ANSIBLE_VAULT|\{cipher\}|AQICAH|U2FsdGVkX1|01000000d08c9ddf|AQAAANCMnd8|-----BEGIN (?:AGE ENCRYPTED|PGP MESSAGE))`)
	unexpanded        = regexp.MustCompile(`^\s*(?:\$\{[\w.]+\}|\$\([\w.]+\)|\$?\{\{[\w. ]+\}\}|%[A-Z_]{4,}%)\s*$`)
)

// OpenSecret gives the one plaintext that text stands for: itself, or what its
// envelope holds. Anything that is neither is reported.
func OpenSecret(text, pointer string, open Opener, report *model.Report) (secret model.Secret, ok bool) {
	switch {
	case model.HoldsEnvelope(text):
		secret, err := open(text)
		if err != nil {
			report.Fail(pointer, api.CodeEnvelope, "The value cannot be used: %s. Enter the secret again, or use the envelope that AME serves now.", model.Detail(err))
		}
		return secret, err == nil
	case placeholder.MatchString(text):
		report.Fail(pointer, api.CodeMasked, "This is a mask, not the secret. Enter the real value, or post the envelope that GET returns.")
		return secret, false
	case unexpanded.MatchString(text):
		report.Warn(pointer, api.CodeUnexpanded, `This looks like a variable that nothing has expanded, and is stored as the secret itself. In a file for ame apply, write {"fromEnv":"NAME"}.`)
	case strings.TrimSpace(text) == "":
		report.Warn(pointer, api.CodeBlank, `This secret is only white space, and the agent gets it as it is. For no secret, write "".`)
	case strings.IndexAny(text, "\r\n") == len(strings.TrimRight(text, "\r\n")):
		report.Warn(pointer, api.CodeLineBreak, "This secret ends in a line break, which often comes along from a file or from echo. The agent gets it as it is: if the break is no part of it, enter it again.")
	case foreignCiphertext.MatchString(text):
		report.Warn(pointer, api.CodeForeignCiphertext, "This looks like another product's ciphertext. The agent gets it as it is: if it is one, enter the real secret instead.")
	}
	return model.Secret{Value: text}, true
}

// openSecrets opens, in place, the values that isSecret picks, and makes sure
// that no other value holds a credential. Each Binding is the one that the
// value came with.
func openSecrets(stored *document.Node, isSecret map[*document.Node]bool, refused exposures, open Opener, report *model.Report) []Secret {
	if !stored.Any(func(node *document.Node) bool {
		return isSecret[node] || model.HoldsEnvelope(node.Text) || strings.Contains(node.Text, removed) || refused.find(node.Text) != nil
	}) {
		return nil
	}
	var secrets []Secret
	stored.Strings("", func(pointer string, node *document.Node) {
		switch {
		case node.Text == "":
		case isSecret[node]:
			secret, ok := OpenSecret(node.Text, pointer, open, report)
			if ok {
				secrets = append(secrets, Secret{pointer, node, secret.Binding, !model.HoldsEnvelope(node.Text)})
			}
			// One that was refused still counts as given, so that no rule asks for it.
			node.Text = cmp.Or(secret.Value, model.EnvelopePrefix)
		case !refused.allow(node.Text, pointer, report):
			node.Text = ""
		}
	})
	return secrets
}

// bind ties each secret to its field and destination, and refuses one that
// was read back from another.
func bind(secrets []Secret, destination []string, report *model.Report) {
	for i := range secrets {
		secret := &secrets[i]
		came := secret.Binding
		secret.Binding = model.Bind(secret.Pointer, destination)
		if came != (model.Binding{}) && came != secret.Binding {
			report.Fail(secret.Pointer, api.CodeEnvelopeBound,
				"This secret was stored for another field, or for another host, port, URL or certificate check. Enter the credential again.")
		}
	}
}
