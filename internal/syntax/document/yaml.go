package document

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// maxYAMLNodes keeps aliases from multiplying a small file.
const maxYAMLNodes = MaxBytes / 4

// ParseYAML reads one YAML document. A scalar keeps the text that was typed,
// so 007, no and 02:00:00 stay what they look like.
func ParseYAML(body []byte) (*Node, error) {
	text, err := DecodeText(body)
	if err != nil {
		return nil, err
	}
	var root, more yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err = decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil, yamlError(1, "The file is empty.")
	}
	if err != nil {
		return nil, explainYAML(text, err)
	}
	if err = decoder.Decode(&more); !errors.Is(err, io.EOF) && (err != nil || more.Content[0].Tag != "!!null") {
		return nil, yamlError(max(more.Line, 1), "A second document follows. Give each its own file.")
	}
	converter := yamlConverter{text: string(text)}
	return converter.convert(root.Content[0], "", 1)
}

func yamlError(line int, fix string) error {
	failure := model.Errorf(model.Unreadable, api.CodeSyntax, "The YAML is not valid at line %d. %s", line, fix)
	failure.Line = line
	return failure
}

type yamlConverter struct {
	text  string
	nodes int
}

func (c *yamlConverter) convert(source *yaml.Node, key string, depth int) (*Node, error) {
	node := &Node{Key: key, Line: int32(source.Line)}
	switch c.nodes++; {
	case depth > MaxDepth+1 || c.nodes > maxYAMLNodes:
		return nil, errTooDeep
	case source.Kind == yaml.AliasNode:
		return c.convert(source.Alias, key, depth+1)
	case !strings.HasPrefix(source.Tag, "!!") || source.Anchor != "" && !strings.Contains(c.text, "*"+source.Anchor):
		return nil, yamlError(source.Line, "YAML takes a word that starts with ! or & for markup, and drops it. Put quotes around the value.")
	case hasStraySpace(source):
		return nil, yamlError(source.Line, noBreakSpace)
	case source.Kind == yaml.ScalarNode:
		node.Kind, node.Text = yamlScalar(source)
		return node, nil
	case isUnquotedToken(source, key):
		node.Kind, node.Text = String, "["+source.Content[0].Value+"]"
		return node, nil
	case source.Kind == yaml.MappingNode:
		node.Kind = Object
		return node, c.addMembers(node, source, depth)
	}
	node.Kind = Array
	for _, content := range source.Content {
		item, err := c.convert(content, "", depth+1)
		if err != nil {
			return nil, err
		}
		item.Line = int32(content.Line)
		node.Items = append(node.Items, item)
	}
	return node, nil
}

func hasStraySpace(source *yaml.Node) bool {
	return source.Kind == yaml.ScalarNode && source.Style == 0 && strayNoBreakSpace.MatchString(source.Value)
}

// addMembers gives an object the keys of a mapping, and then those that it merges in with << and does not have itself.
func (c *yamlConverter) addMembers(object *Node, source *yaml.Node, depth int) error {
	seen := map[string]bool{}
	var merged []*Node
	for i := 0; i < len(source.Content); i += 2 {
		key := source.Content[i]
		switch {
		case seen[key.Value]:
			return yamlError(key.Line, "This key is in its mapping twice. Keep one.")
		case hasStraySpace(key):
			return yamlError(key.Line, noBreakSpace)
		}
		seen[key.Value] = true
		item, err := c.convert(source.Content[i+1], key.Value, depth+1)
		if err != nil {
			return err
		}
		item.Line = int32(key.Line)
		switch {
		case key.Tag != "!!merge":
			object.Items = append(object.Items, item)
		case item.Kind == Array:
			merged = item.Items
		default:
			merged = []*Node{item}
		}
	}
	for _, mapping := range merged {
		if mapping.Kind != Object {
			return yamlError(int(mapping.Line), "<< merges a mapping, or a list of them, and this is neither.")
		}
		for _, member := range mapping.Items {
			if !seen[member.Key] {
				seen[member.Key] = true
				object.Items = append(object.Items, member)
			}
		}
	}
	return nil
}

func yamlScalar(source *yaml.Node) (Kind, string) {
	switch literal := jsontext.Value(source.Value); {
	case source.Tag == "!!null":
		return Null, ""
	case source.Tag == "!!bool" && literal.IsValid():
		return Bool, source.Value
	case (source.Tag == "!!int" || source.Tag == "!!float") && literal.IsValid() && literal.Kind() == '0':
		return Number, source.Value
	default:
		return String, strings.ToValidUTF8(source.Value, "")
	}
}

// isUnquotedToken recognises suffix: [__SCHEDULEDTIME__], which YAML reads as a list.
func isUnquotedToken(source *yaml.Node, key string) bool {
	if source.Kind != yaml.SequenceNode || source.Style&yaml.FlowStyle == 0 || len(source.Content) != 1 || source.Content[0].Kind != yaml.ScalarNode || source.Content[0].Style != 0 {
		return false
	}
	inner := source.Content[0].Value
	return strings.HasPrefix(inner, "__") && strings.HasSuffix(inner, "__") || SameKey(key, "suffix") || SameKey(key, "filePath")
}
