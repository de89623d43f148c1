package sealing

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Reveal opens every envelope in a document or a list of them, for an agent.
// A list loses the documents whose key is missing, so that the others can still run.
func (s Sealer) Reveal(text []byte) ([]byte, error) {
	parse := document.Parse
	if bytes.HasPrefix(text, []byte("[")) {
		parse = document.ParseList
	}
	tree, err := parse(text)
	if err != nil {
		return nil, err
	}
	if tree.Kind == document.Array {
		tree.Items = slices.DeleteFunc(tree.Items, func(item *document.Node) bool { return s.openAll(item) != nil })
	} else if err := s.openAll(tree); err != nil {
		return nil, err
	}
	return append(tree.JSON(), '\n'), nil
}

func (s Sealer) openAll(tree *document.Node) error {
	var report model.Report
	eachEnvelope(tree, func(pointer string, node *document.Node) {
		secret, err := s.Open(node.Text)
		if missing, ok := errors.AsType[crypto.UnknownKeyError](err); ok {
			report.Fail(pointer, api.CodeKeyMissing, "This secret is sealed under key %s, which is not in AME_KEYS. Add that key, or enter the secret again.", missing.KeyID)
		} else if err != nil {
			report.Fail(pointer, api.CodeEnvelope, "The stored envelope is damaged. Enter the secret again.")
		}
		node.Text = secret.Value
	})
	return report.ErrOf(model.Conflict)
}

// RevealInstruction gives a copy with its secrets open.
func (s Sealer) RevealInstruction(instruction *api.Instruction) *api.Instruction {
	return withParameters(instruction, func(value string) string {
		if secret, err := s.Open(value); err == nil {
			return secret.Value
		}
		return value
	})
}

// ResealInstruction gives a copy with its secrets under the sealing key.
func (s Sealer) ResealInstruction(instruction *api.Instruction) *api.Instruction {
	return withParameters(instruction, s.Reseal)
}

// withParameters replaces the only values of an instruction that can be secrets.
func withParameters(instruction *api.Instruction, replace func(string) string) *api.Instruction {
	if instruction == nil {
		return nil
	}
	changed := *instruction
	changed.Parameters = maps.Clone(instruction.Parameters)
	for key, value := range changed.Parameters {
		changed.Parameters[key] = replace(value)
	}
	return &changed
}
