package sealing

import (
	"cmp"
	"errors"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Changes compares two documents whose secrets are masked.
func Changes(before, after *document.Node, changedSecrets []string) []api.Change {
	var changes []api.Change
	for _, difference := range document.Diff(before, after) {
		change := api.Change{Pointer: difference.Pointer}
		switch {
		case difference.To.Value() == model.Mask && api.IsReference(difference.From.Value()):
			change.Note = "a stored secret replaces " + difference.From.Text
		case difference.To.Value() == model.Mask:
			change.Note = "secret added"
		case difference.From.Value() == model.Mask && api.IsReference(difference.To.Value()):
			change.Note = "secret replaced by " + difference.To.Text
		case difference.From.Value() == model.Mask:
			change.Note = "secret removed"
		default:
			change.From = encodeIfSet(difference.From)
			change.To = encodeIfSet(difference.To)
		}
		changes = append(changes, change)
	}
	for _, pointer := range changedSecrets {
		changes = append(changes, api.Change{Pointer: pointer, Note: "secret changed"})
	}
	return changes
}

func encodeIfSet(node *document.Node) []byte {
	if node == nil {
		return nil
	}
	return node.JSON()
}

const howToGiveASecret = " by this pointer: under secrets, or with ame rollback --secret."

// Restore fills the masks of a revision: from given, which is by pointer, else from the present document.
func Restore(revision, present string, given map[string]string) (*document.Node, error) {
	typed, revisionErr := ParseStored(revision)
	current, err := ParseStored(present)
	if err := cmp.Or(revisionErr, err); err != nil {
		return nil, err
	}
	// Hashes depend on the key, whatever revision of the connection they are made under.
	if key := current.Get("maskKey"); key != nil && typed.Get("maskKey") == nil {
		typed.Put("/maskKey", cmp.Or(given["/maskKey"], key.Text))
	}
	envelopes := maskEnvelopes(current, present)
	var report model.Report
	typed.Strings("", func(pointer string, node *document.Node) {
		// Elsewhere a row of asterisks is only text.
		if node.Text != model.Mask || !operator.MayBeSecret(pointer) {
			return
		}
		node.Text = cmp.Or(given[pointer], envelopes[pointer])
		if node.Text == "" {
			report.Fail(pointer, api.CodeRequired, "History holds no secrets, and this one is not stored now. Give it"+howToGiveASecret)
		}
	})
	for pointer := range given {
		if _, exact := typed.Nearest(pointer); !exact || !strings.HasPrefix(pointer, "/") {
			report.Fail("/secrets", api.CodeUnknown, "The revision has no secret at %s. Give its whole pointer, such as /DB/DBUsrPwd.", pointer)
		}
	}
	return typed, report.Err()
}

// ExplainRestored rewords the refusal of an envelope that Restore put in, and the caller never sent.
func ExplainRestored(err error, given map[string]string) error {
	refusal, ok := errors.AsType[*model.Error](err)
	if !ok || refusal.Kind != model.Invalid {
		return err
	}
	var report model.Report
	for _, fault := range refusal.Faults {
		if fault.Code == api.CodeEnvelopeBound && given[fault.Pointer] == "" {
			fault.Message = "The revision has another host, port, URL or certificate check, so the present secret is not sent there. Give it again" + howToGiveASecret
		}
		report.Fail(fault.Pointer, fault.Code, "%s", fault.Message)
	}
	return report.Err()
}
