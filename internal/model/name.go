package model

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.com/ame/api"
)

const (
	maxSystemBytes = 128
	// maxAliasBytes leaves room for a suffix within a 255-byte file name.
	maxAliasBytes = 200
)

// Name is a checked system name or alias.
type Name struct {
	// Text is the spelling to show.
	Text string
	// Key is the same for every spelling. It is stored, and envelopes are
	// bound to it, so the way it is made cannot change.
	Key string
}

// SystemName checks the name of a source system.
func SystemName(text string) (Name, error) {
	name := newName(text)
	foreign := func(r rune) bool {
		return r != '_' && r != '-' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	}
	if name.Text == "" || len(name.Text) > maxSystemBytes || strings.ContainsFunc(name.Text, foreign) {
		return Name{}, ErrorAt(Invalid, "/sourceSystem", api.CodeInvalidName,
			"A system name is one word of letters, digits, _ and -, at most %d bytes long, such as Sales_EU.", maxSystemBytes)
	}
	return name, nil
}

// AliasName checks the alias of an export.
func AliasName(text string) (Name, error) {
	name := newName(text)
	foreign := func(r rune) bool {
		return !unicode.IsPrint(r) || r == utf8.RuneError || strings.ContainsRune(`/\:*?"<>|%`, r)
	}
	if name.Text == "" || len(name.Text) > maxAliasBytes || strings.ContainsFunc(name.Text, foreign) ||
		strings.HasPrefix(name.Text, ".") || strings.HasSuffix(name.Text, ".") {
		return Name{}, ErrorAt(Invalid, "/alias", api.CodeInvalidName,
			`An alias is a file name of at most %d bytes: use printable characters other than / \ : * ? " < > | %%, and do not start or end it with a dot.`,
			maxAliasBytes)
	}
	return name, nil
}

func newName(text string) Name {
	text = norm.NFC.String(strings.TrimSpace(text))
	return Name{Text: text, Key: NameKey(text)}
}

// NameKey gives the key under which any spelling of a name is found.
func NameKey(text string) string {
	text = strings.TrimSpace(text)
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(text)))
}

// ExportName names an export of any system.
type ExportName struct{ System, Alias Name }

// ReadExportName reads System/alias, or an alias alone, which is then of the system own.
func ReadExportName(text string, own Name) (name ExportName, ok bool) {
	name.System = own
	var systemErr, aliasErr error
	if system, alias, hasSystem := strings.Cut(text, "/"); hasSystem {
		name.System, systemErr = SystemName(system)
		text = alias
	}
	name.Alias, aliasErr = AliasName(text)
	return name, systemErr == nil && aliasErr == nil
}

// String gives System/alias, or the alias alone if the system is not known.
func (n ExportName) String() string { return strings.TrimPrefix(n.System.Text+"/"+n.Alias.Text, "/") }

// Key is the same for every spelling.
func (n ExportName) Key() string { return n.System.Key + "/" + n.Alias.Key }

// GroupName checks the name of a group.
func GroupName(text string) (Name, error) { return labelName(text, "group") }

// NotifierName checks the name of a notifier.
func NotifierName(text string) (Name, error) { return labelName(text, "notifier") }

func labelName(text, of string) (Name, error) {
	name := newName(text)
	foreign := func(r rune) bool {
		return !strings.ContainsRune("_-. ", r) && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	}
	if strings.Trim(name.Text, ".") == "" || len(name.Text) > maxSystemBytes || strings.ContainsFunc(name.Text, foreign) {
		return Name{}, Errorf(Invalid, api.CodeInvalidName,
			"The name of a %s is letters, digits, spaces, _, - and dots, at most %d bytes long, such as nightly.", of, maxSystemBytes)
	}
	return name, nil
}
