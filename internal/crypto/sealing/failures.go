package sealing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/ame/internal/core/redact"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// keptFormerSecrets is how many replaced secrets a system remembers.
const keptFormerSecrets = 32

// Remember adds the envelopes that a save replaces to a system's former ones. An
// agent may have read them, and a failure that quotes one must still be cleaned.
func (s Sealer) Remember(former, before, after string) string {
	if before == after || !strings.Contains(before, model.EnvelopePrefix) {
		return former
	}
	readable := s.nowReadable(before, after)
	replaced := slices.DeleteFunc(s.openable(former+before), func(envelope string) bool { return readable[envelope] || strings.Contains(after, envelope) })
	var kept strings.Builder
	for _, envelope := range replaced[max(0, len(replaced)-keptFormerSecrets):] {
		kept.WriteString(strconv.Quote(envelope))
	}
	return kept.String()
}

// nowReadable gives the envelopes whose value a save keeps in its place as no secret.
func (s Sealer) nowReadable(before, after string) map[string]bool {
	readable := map[string]bool{}
	was, _ := ParseStored(before) // what cannot be read stays a secret
	is, _ := ParseStored(after)
	if was == nil || is == nil {
		return nil
	}
	was.Strings("", func(pointer string, node *document.Node) {
		if now, exact := is.Nearest(pointer); exact && model.HoldsEnvelope(node.Text) && !model.HoldsEnvelope(now.Text) {
			secret, err := s.Open(node.Text)
			readable[node.Text] = err == nil && secret.Value == now.Text
		}
	})
	return readable
}

// openable leaves out the envelopes whose key is gone, which would withhold every message for good.
func (s Sealer) openable(text string) []string {
	return slices.DeleteFunc(envelopesIn(text), func(envelope string) bool {
		_, err := s.Open(envelope)
		return err != nil
	})
}

// CleanFailure makes an agent's failure text fit to store. It takes out a system's
// former secrets, and those in the stored texts that the agent could have been given.
func (s Sealer) CleanFailure(message, former string, given ...string) string {
	var secrets []string
	for _, envelope := range append(envelopesIn(strings.Join(given, " ")), s.openable(former)...) {
		secret, err := s.Open(envelope)
		if err != nil {
			return "The agent's message is withheld, because it could not be checked for secrets: " + err.Error() + "."
		}
		secrets = append(secrets, secret.Value)
	}
	message = strings.ReplaceAll(redact.Failure(message, secrets), "\x00", "\uFFFD")
	return cmp.Or(strings.TrimSpace(message), "The agent gave no reason.")
}
