package validate

import (
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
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
	// IsReference is set if only an agent knows its value. It is stored as it is.
	IsReference bool
}

var (
	placeholder = regexp.MustCompile(`(?i)^\s*(?:[*•●∗·]{3,}|[<\[(](?:redacted|hidden|masked|sensitive|secret|stored)[>\])])\s*$`)
	// Fernet, Vault, SOPS, Jasypt, Ansible, Spring, AWS KMS, OpenSSL, Windows DPAPI, age and PGP.
	foreignCiphertext = regexp.MustCompile(`^\s*(?:gAAAAA[\w-]{20}|vault:v\d+:|ENC[\[(]|\$ANSIBLE_VAULT|\{cipher\}|AQICAH|U2FsdGVkX1|01000000d08c9ddf|AQAAANCMnd8|-----BEGIN (?:AGE ENCRYPTED|PGP MESSAGE))`)
	// Azure Key Vault, AWS, Google, 1Password and vals, and one of AME's own that lacks its start.
	foreignReference = regexp.MustCompile(`(?i)^\s*(?:@Microsoft\.KeyVault\(|https://[\w-]+\.vault\.azure\.net/secrets/|keyvaultref:|secretref:|` +
		`arn:aws[\w-]*:(?:secretsmanager|ssm):|projects/[^/\s]+/secrets/|(?:op|sm|vault|secret)://|ref\+\w+://|vault:[\w-]+/|env:[A-Z_][A-Z\d_]*\s*$|file:/)`)
	// As shells, CI systems and templates write one. A password may well start with $, so a bare name needs its underscore.
	unexpanded = regexp.MustCompile(`^\s*(?:(?:Bearer|Basic|Token) )?(?:[$#]\{[A-Za-z_][\w.]*(?:[:-][^{}]*)?\}|\$\([\w.]+\)|\$?\{\{[^{}]+\}\}|%[A-Z_][A-Z\d_]{3,}%|` +
		`\$[A-Z][A-Z\d]*_[A-Z\d_]+|\$(?:PG)?(?:PASSWORD|SECRET|TOKEN)|\$(?i:env):\w+)\s*$`)
)

// Doubt tells of plaintext that is more likely a slip than a secret. Its fault has no code if there is none.
func Doubt(text string) api.Fault {
	switch {
	case unexpanded.MatchString(text):
		return api.Fault{Code: api.CodeUnexpanded, Message: `This looks like a variable that nothing has expanded. Enter its value, or in a file for ame apply write {"fromEnv":"NAME"}.`}
	case foreignReference.MatchString(text):
		return api.Fault{Code: api.CodeForeignReference, Message: "This looks like a reference to a secret elsewhere, which nothing would resolve. Enter the secret, or write ame:ref: before a URI that your agent resolves."}
	case foreignCiphertext.MatchString(text):
		return api.Fault{Code: api.CodeForeignCiphertext, Message: "This looks like another product's ciphertext, which nothing would open. Enter the real secret."}
	case slices.Contains([]string{"Bearer ", "Basic ", "Token "}, text):
		return api.Fault{Code: api.CodeBlank, Message: "Nothing follows the scheme, as if a variable was empty. Enter the token too."}
	case strings.TrimSpace(text) == "":
		return api.Fault{Code: api.CodeBlank, Message: `This secret is only white space. For no secret, write "".`}
	case strings.IndexAny(text, "\r\n") == len(strings.TrimRight(text, "\r\n")):
		return api.Fault{Code: api.CodeLineBreak, Message: "This secret ends in a line break, which often comes along from a file or from echo. Enter it without."}
	default:
		return api.Fault{}
	}
}

// OrEncrypt is the way out of a Doubt.
const OrEncrypt = " If it really is the secret, give its envelope from `ame encrypt` or /api/v3/encrypt."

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
	default:
		return model.Secret{Value: text}, true
	}
}

// readSecret is OpenSecret for a document, which takes a reference and refuses doubtful plaintext.
func readSecret(node *document.Node, pointer string, open Opener, report *model.Report) (_ Secret, ok bool) {
	isPlain := !model.HoldsEnvelope(node.Text)
	opened, ok := OpenSecret(node.Text, pointer, open, report)
	// One in an envelope counts too, since the agent would resolve it all the same.
	isReference := api.IsReference(opened.Value) || isPlain && model.MentionsReference(opened.Value)
	switch {
	case !ok:
	case isReference:
		if _, err := api.ParseReference(opened.Value); err != nil {
			report.Fail(pointer, api.CodeReference, "The reference must be the whole value, and cannot be read: %s.", err)
			ok = false
		} else if found := inAnyText.find(opened.Value); found != nil {
			report.Fail(pointer, found.code, "This reference holds %s, and is stored in the clear. Keep that at the agent.", found.what)
			ok = false
		}
	case isPlain:
		if doubt := Doubt(opened.Value); doubt.Code != "" {
			report.Fail(pointer, doubt.Code, "%s", doubt.Message+OrEncrypt)
			ok = false
		}
	}
	// One that was refused still counts as given, so that no rule asks for it.
	node.Text = model.EnvelopePrefix
	if ok {
		node.Text = opened.Value
	}
	return Secret{Pointer: pointer, Node: node, Binding: opened.Binding, Plain: isPlain && !isReference, IsReference: isReference}, ok
}

// openSecrets opens, in place, the values that isSecret picks, and makes sure
// that no other value holds a credential. Each Binding is the one that the
// value came with.
func openSecrets(stored *document.Node, isSecret map[*document.Node]bool, refused exposures, open Opener, report *model.Report) []Secret {
	if !stored.Any(func(node *document.Node) bool { return isSecret[node] || refused.doubts(node.Text) }) {
		return nil
	}
	var secrets []Secret
	declared := NotSecret(stored)
	stored.Strings("", func(pointer string, node *document.Node) {
		switch {
		case node.Text == "":
		case isSecret[node]:
			if secret, ok := readSecret(node, pointer, open, report); ok {
				secrets = append(secrets, secret)
			}
		case !refused.unless(declared[node] != "").allow(node.Text, pointer, report):
			node.Text = ""
		}
	})
	return secrets
}

// RefuseNewReferences is for an editor who may not decide what agents read of their own. It lets
// references go, and stay if isApproved finds that they are stored with the same text and destination.
func RefuseNewReferences(secrets []Secret, isApproved func(Secret) bool) error {
	var report model.Report
	for _, secret := range secrets {
		if secret.IsReference && !isApproved(secret) {
			report.Fail(secret.Pointer, api.CodeCode, "%s", ReferenceNeedsRights)
		}
	}
	return report.ErrOf(model.Forbidden)
}

// ReferenceNeedsRights is the refusal of RefuseNewReferences.
const ReferenceNeedsRights = "A reference has the agent read a secret of its own and send it to the source. " +
	"So adding or changing one, or where it is sent, needs an admin, a token made with allowCode (--allow-code), or with single sign-on the role code."

// bind ties each secret to its field and destination, and refuses one that
// was read back from another.
func bind(secrets []Secret, destination []string, report *model.Report) {
	for i := range secrets {
		secret := &secrets[i]
		came := secret.Binding
		secret.Binding = model.Bind(secret.Pointer, destination)
		if secret.Pointer == export.MaskKeyPointer {
			secret.Binding = model.Bind(secret.Pointer, nil) // it never leaves the agent, so a new host need not know it
		}
		if came != (model.Binding{}) && came != secret.Binding {
			report.Fail(secret.Pointer, api.CodeEnvelopeBound,
				"This secret was stored for another field, or for another host, port, URL or certificate check. Enter the credential again.")
		}
	}
}
