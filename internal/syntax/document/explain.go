package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// explain replaces the decoder's error, which quotes the input.
func explain(text []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	at := min(int(syntax.ByteOffset), len(text))
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return errorAt(text, at, string(syntax.JSONPointer), api.CodeDuplicate, "The key at %s is in its object twice. Keep one.")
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
	return errorAt(text, at, "", api.CodeSyntax, "The JSON is not valid at %s. "+fix)
}

// errorAt puts the line and column of an offset in place of the %s of message.
func errorAt(text []byte, at int, pointer, code, message string) error {
	before := text[:at]
	line, column := bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])+1
	failure := model.ErrorAt(model.Unreadable, pointer, code, message, fmt.Sprintf("line %d, column %d", line, column))
	failure.Line = line
	return failure
}
