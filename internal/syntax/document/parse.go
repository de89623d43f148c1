package document

import (
	"bytes"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Limits on one document.
const (
	MaxBytes = 1 << 20
	MaxDepth = 32
)

// Limits on a request with many documents.
const (
	MaxFrameBytes = 64 << 20
	maxFrameNodes = 500_000
)

var (
	errTooDeep = model.Errorf(model.TooLarge, api.CodeTooDeep, "The document is nested more than %d levels deep. Flatten it.", MaxDepth)

	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
)

// Parse reads one JSON value. Its errors never quote the input, which may
// hold a password.
func Parse(body []byte) (*Node, error) { return parse(body, nil) }

// ParseFrame is Parse for a body that holds many documents. A value that isPart
// picks, by the depth of its container and its key, stays Raw for ParsePart: a
// tree of the whole could be many times the size of its text.
func ParseFrame(body []byte, isPart func(depth int, key string) bool) (*Node, error) {
	return parse(body, isPart)
}

// ParseList is Parse for an array of documents, each of which may be as deep as one alone.
func ParseList(body []byte) (*Node, error) {
	list, err := ParseFrame(body, func(depth int, _ string) bool { return depth > 0 })
	for i := 0; err == nil && i < len(list.Items); i++ {
		list.Items[i], err = newParser(list.Items[i].Text).document()
	}
	return list, err
}

// ParsePart parses the text of a Raw node, under the limits of one document.
func ParsePart(text string) (*Node, error) {
	if len(text) > MaxBytes {
		return nil, TooLarge(MaxBytes)
	}
	return newParser(text).document()
}

func parse(body []byte, isPart func(int, string) bool) (*Node, error) {
	text, err := DecodeText(body)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, model.Errorf(model.Unreadable, api.CodeEmpty, "The document is empty. Send JSON, for example with curl --data-binary @file.json.")
	}
	p := &parser{text: text, isPart: isPart}
	if isPart == nil {
		p.whole = string(text)
	}
	return p.document()
}

type parser struct {
	*jsontext.Decoder
	text   []byte
	isPart func(depth int, key string) bool
	// lineBreaks counts those before the offset counted.
	lineBreaks, counted int
	// whole is text as a string, which keys and values share. A frame has none,
	// or a name that is kept would keep all of it.
	whole string
	// spare is room for nodes, which are allocated many at a time.
	spare []Node
	// open holds the items read so far of each unfinished container.
	open  []*Node
	nodes int
}

func newParser(text string) *parser { return &parser{text: []byte(text), whole: text} }

func (p *parser) document() (*Node, error) {
	p.Decoder = decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(p.Decoder)
	defer p.Reset(new(bytes.Buffer)) // so that the pool does not keep the text
	p.Reset(bytes.NewBuffer(p.text))
	p.open = make([]*Node, 0, 32)
	root, err := p.value("")
	if err != nil {
		return nil, explain(p.text, err)
	}
	if rest := bytes.TrimLeft(p.text[p.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return nil, syntaxError(p.text, len(p.text)-len(rest), "More text follows the document. Send one document at a time.")
	}
	return root, nil
}

func (p *parser) node(kind Kind, key, text string) *Node {
	if len(p.spare) == 0 {
		p.spare = make([]Node, min(2+(len(p.text)-p.counted)/24, 32))
	}
	node, offset := &p.spare[0], int(p.InputOffset())
	p.lineBreaks, p.counted = p.lineBreaks+bytes.Count(p.text[p.counted:offset], []byte("\n")), offset
	*node, p.spare = Node{Kind: kind, Line: int32(p.lineBreaks + 1), Key: key, Text: text}, p.spare[1:]
	return node
}

func (p *parser) value(key string) (*Node, error) {
	if p.nodes++; p.isPart != nil && p.nodes > maxFrameNodes {
		return nil, model.Errorf(model.TooLarge, api.CodeTooLarge, "The request has more than %d parts. Split it.", maxFrameNodes)
	}
	switch kind := p.PeekKind(); {
	case p.isPart != nil && p.isPart(p.StackDepth(), key) && kind != 'n':
		raw, err := p.literal()
		return p.node(Raw, key, raw), err
	case kind == '{':
		return p.container(Object, key, '}')
	case kind == '[':
		return p.container(Array, key, ']')
	case kind == '"':
		text, err := p.unquoted()
		return p.node(String, key, text), err
	case kind == 'n':
		_, err := p.literal()
		return p.node(Null, key, ""), err
	case kind == '0':
		text, err := p.literal()
		return p.node(Number, key, text), err
	default:
		text, err := p.literal()
		return p.node(Bool, key, text), err
	}
}

// literal reads the next value as it is written.
func (p *parser) literal() (string, error) {
	raw, err := p.ReadValue()
	if p.whole == "" {
		return string(raw), err
	}
	end := int(p.InputOffset())
	return p.whole[end-len(raw) : end], err
}

func (p *parser) unquoted() (string, error) {
	quoted, err := p.literal()
	switch {
	case err != nil:
		return "", err
	case !strings.Contains(quoted, `\`):
		return quoted[1 : len(quoted)-1], nil
	}
	text, err := jsontext.AppendUnquote(nil, quoted)
	return string(text), err
}

func (p *parser) container(kind Kind, key string, end jsontext.Kind) (*Node, error) {
	if _, err := p.ReadToken(); err != nil {
		return nil, err
	}
	if p.StackDepth() > MaxDepth {
		return nil, errTooDeep
	}
	parent, first := p.node(kind, key, ""), len(p.open)
	for p.PeekKind() != end {
		var name string
		var err error
		if kind == Object {
			if name, err = p.unquoted(); err != nil {
				return nil, err
			}
		}
		item, err := p.value(name)
		if err != nil {
			return nil, err
		}
		p.open = append(p.open, item)
	}
	parent.Items, p.open = append(parent.Items, p.open[first:]...), p.open[:first]
	_, err := p.ReadToken()
	return parent, err
}
