package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/ame/internal/model"
)

// Limits on one document.
const (
	MaxBytes = 1 << 20
	MaxDepth = 32
)

var (
	errTooDeep = model.Errorf(model.TooLarge, "too_deep", "The document is nested more than %d levels deep. Flatten it.", MaxDepth)

	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
)

// DecodeText reads UTF-8, or UTF-16 with a byte order mark, and repairs nothing.
func DecodeText(body []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	// IndexRune finds both invalid UTF-8 and what the UTF-16 decoder replaced.
	if at := bytes.IndexRune(text, utf8.RuneError); err != nil || at >= 0 && !utf8.Valid(body) {
		return nil, model.Errorf(model.Unreadable, "encoding",
			"The text is not valid UTF-8 at %s: it may be Latin-1 (Windows-1252), or UTF-16 that was cut. Save the file as UTF-8; with curl, use --data-binary.",
			position(text, max(at, 0)))
	}
	return text, nil
}

// Parse reads one JSON value. Its errors never quote the input, which may
// hold a password.
func Parse(body []byte) (*Node, error) {
	text, err := DecodeText(body)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, model.Errorf(model.Unreadable, "empty", "The document is empty. Send JSON, for example with curl --data-binary @file.json.")
	}
	return parseUTF8(text)
}

func parseUTF8(text []byte) (*Node, error) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(text))
	root, err := readNode(decoder)
	if err != nil {
		return nil, explain(text, err)
	}
	if rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return nil, syntaxError(text, len(text)-len(rest), "More text follows the document. Send one document at a time.")
	}
	return root, nil
}

func readNode(decoder *jsontext.Decoder) (*Node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return readItems(decoder, Object, '}')
	case '[':
		return readItems(decoder, Array, ']')
	case '"':
		return &Node{Kind: String, Text: token.String()}, nil
	case '0':
		return &Node{Kind: Number, Text: token.String()}, nil
	case 'n':
		return &Node{}, nil
	default:
		return &Node{Kind: Bool, Text: token.String()}, nil
	}
}

func readItems(decoder *jsontext.Decoder, kind Kind, end jsontext.Kind) (*Node, error) {
	if decoder.StackDepth() > MaxDepth {
		return nil, errTooDeep
	}
	parent := &Node{Kind: kind}
	for decoder.PeekKind() != end {
		var key string
		if kind == Object {
			token, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			key = token.String()
		}
		item, err := readNode(decoder)
		if err != nil {
			return nil, err
		}
		item.Key = key
		parent.Items = append(parent.Items, item)
	}
	_, err := decoder.ReadToken()
	return parent, err
}

// explain replaces the decoder's error, which quotes the input.
func explain(text []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	at := min(int(syntax.ByteOffset), len(text))
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return model.ErrorAt(model.Unreadable, string(syntax.JSONPointer), "duplicate",
			"The key at %s is in its object twice. Keep one.", position(text, at))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return syntaxError(text, at, "The document ends early. Close every quote, brace and bracket.")
	}
	return syntaxError(text, at, hint(text[at:]))
}

func hint(rest []byte) string {
	switch first, _ := utf8.DecodeRune(rest); first {
	case 0:
		return "It holds NUL bytes, as UTF-16 without a byte order mark does. Save the file as UTF-8."
	case '\\':
		return `Inside a string, write each backslash as \\.`
	case '\'', '“', '”', '‘', '’':
		return `Put names and strings in straight double quotes (").`
	case '/', '#':
		return "JSON has no comments. Put notes in metadata."
	case ',', '}', ']':
		return "Remove the extra comma, or add the missing value."
	case '\n', '\r', '\t':
		return `Close the string, or write a line break in it as \n and a tab as \t.`
	case '\u00a0', '\u200b', '\ufeff':
		return "There is an invisible character, often from a pasted web page. Replace it with a space."
	case '`':
		return "Remove the Markdown fence around the document."
	case '@':
		return "To send a file, use curl --data-binary @file.json."
	default:
		return "Look for a missing comma, colon or double quote."
	}
}

func syntaxError(text []byte, at int, fix string) error {
	return model.Errorf(model.Unreadable, "syntax", "The JSON is not valid at %s. %s", position(text, at), fix)
}

func position(text []byte, at int) string {
	before := text[:at]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(before[lineStart:])+1)
}
