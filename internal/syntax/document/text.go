package document

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// DecodeText reads UTF-8, or UTF-16 with a byte order mark, and repairs nothing.
func DecodeText(body []byte) ([]byte, error) {
	if len(body) > 0 && body[0] < utf8.RuneSelf && utf8.Valid(body) {
		return body, nil // nothing to copy
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	// IndexRune finds both invalid UTF-8 and what the UTF-16 decoder replaced.
	if at := bytes.IndexRune(text, utf8.RuneError); err != nil || at >= 0 && !utf8.Valid(body) {
		return nil, errorAt(text, max(at, 0), "", api.CodeEncoding,
			"The text is not valid UTF-8 at %s: it may be Latin-1 (Windows-1252), or UTF-16 that was cut. Save the file as UTF-8; with curl, use --data-binary.")
	}
	return text, nil
}

// TextOf is DecodeText for a value that is used as it is.
func TextOf(content []byte) (string, error) {
	text, err := DecodeText(content)
	return string(text), err
}

// ValueOf reads a value from a file or a pipe. One line loses the line break
// that editors and echo add to it; several lines, such as a PEM block, stay whole.
func ValueOf(content []byte) (string, error) {
	text, err := TextOf(content)
	if line, ended := strings.CutSuffix(text, "\n"); ended && !strings.Contains(line, "\n") {
		text = strings.TrimSuffix(line, "\r")
	}
	return text, err
}

// ReadUpTo reads all of source, or refuses it once it is past limit.
func ReadUpTo(source io.Reader, limit int64) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, 2<<10))
	size, err := content.ReadFrom(io.LimitReader(source, limit+1))
	if size > limit {
		return nil, TooLarge(limit)
	}
	return content.Bytes(), err
}

// TooLarge is the refusal of more than limit bytes.
func TooLarge(limit int64) error {
	return model.Errorf(model.TooLarge, api.CodeTooLarge, "This is over the limit of %d MiB. Make it smaller, or split it.", limit>>20)
}

// Indent lays out JSON that an encoder wrote, and leaves its numbers and the order of its members alone.
func Indent(compact []byte) []byte {
	text := jsontext.Value(slices.Clone(compact))
	_ = text.Indent(jsontext.WithIndent("  ")) // what an encoder wrote is valid
	return append(text, '\n')
}
