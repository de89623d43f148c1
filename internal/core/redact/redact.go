// Package redact takes secrets out of the text that agents report.
package redact

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	placeholder = "[redacted]"
	// minPart is the shortest piece of a longer secret that is removed by itself.
	minPart = 8
	// maxLayers of escaping are seen through, as in a URL inside JSON inside a URL.
	maxLayers = 3
)

// Of a failure's text maxFailureBytes are kept. The rest of what is read
// lets a secret that straddles the cut be recognised.
const (
	maxFailureBytes  = 8 << 10
	readFailureBytes = 32 << 10
)

var (
	urlPassword = regexp.MustCompile(`://[^/?#\s:]*:([^/\s@]+)@`)
	// separators split a connection string, a URL, a header or a PEM block into its parts.
	separators = regexp.MustCompile(`[\s;:@=&"]+`)
)

// Failure is Text for a text of any length. It gives the start of it.
func Failure(text string, secrets []string) string {
	cut := len(text)
	if cut > maxFailureBytes {
		text = text[:min(cut, readFailureBytes)]
		cut = maxFailureBytes
	}
	cleaned := strings.ToValidUTF8(clean(text, cut, secrets), "")
	if cut < len(text) {
		cleaned += "…"
	}
	return cleaned
}

// Text removes each secret from text, whether it stands plain, quoted, URL-encoded, escaped or in
// base64, and also the parts of a compound one. It removes what is a token by its shape too.
func Text(text string, secrets []string) string { return clean(text, len(text), secrets) }

// clean gives what is left of the text before cut.
func clean(text string, cut int, secrets []string) string {
	needles, short := forms(secrets)
	hidden := make([]bool, len(text))
	views := viewsOf(text)
	for _, v := range views {
		v.hide(needles, hidden)
		v.hideTokens(hidden)
	}
	// The most decoded first, where what introduces a secret is plain to see.
	for _, v := range slices.Backward(views) {
		for _, secret := range short {
			if !v.hideShort(secret, hidden) {
				return Withheld
			}
		}
	}
	var out strings.Builder
	for i := range cut {
		switch {
		case !hidden[i]:
			out.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString(placeholder)
		}
	}
	return out.String()
}

// viewsOf gives a text, and each that some layers of decoding make of it.
func viewsOf(text string) []view {
	views := []view{identity(text)}
	seen := map[string]bool{text: true}
	for layer, done := 0, 0; layer < maxLayers; layer++ {
		fresh := views[done:]
		done = len(views)
		for _, v := range fresh {
			for _, decode := range []decoder{percent, percentOrPlus, backslash, entity} {
				if next := v.decoded(decode); !seen[next.text] {
					seen[next.text] = true
					views = append(views, next)
				}
			}
		}
	}
	return views
}

// forms gives the texts to look for, with those apart that could be ordinary words.
func forms(secrets []string) (needles, short []string) {
	add := func(secret string) {
		switch {
		case secret == "":
		case isShort(secret):
			short = append(short, secret)
		default:
			needles = append(needles, quotings(secret)...)
		}
	}
	for _, secret := range secrets {
		wholes := []string{secret, strings.TrimSpace(secret)}
		if login := urlPassword.FindStringSubmatch(secret); login != nil {
			wholes = append(wholes, login[1])
		}
		for _, whole := range wholes {
			add(whole)
			add(identity(whole).decoded(percent).text)
		}
		if len(secret) >= minPart/2 {
			needles = append(needles, base64.RawStdEncoding.EncodeToString([]byte(secret)))
		}
		for _, part := range separators.Split(secret, 1000) {
			if len(part) >= minPart && part != strings.TrimSpace(secret) {
				needles = append(needles, part, identity(part).decoded(percent).text)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(needles))), slices.Compact(short)
}

// quoteEscapes are how SQL, ODBC, CSV and shells write a quote within quotes.
var quoteEscapes = [][]string{{"'", "''", `'\''`, `'"'"'`}, {"}", "}}"}, {`"`, `""`}, {"]", "]]"}, {"`", "``"}}

// quotings gives a secret as each mix of those would write it.
func quotings(secret string) []string {
	all := []string{secret}
	for _, escapes := range quoteEscapes {
		if !strings.Contains(secret, escapes[0]) {
			continue
		}
		for _, text := range slices.Clone(all) {
			for _, escape := range escapes[1:] {
				all = append(all, strings.ReplaceAll(text, escapes[0], escape))
			}
		}
	}
	return all
}

// view is the text after some decoding. origin maps each of its bytes, and its
// end, to an offset in the text as it came.
type view struct {
	text   string
	origin []int
}

func identity(text string) view {
	v := view{text, make([]int, len(text)+1)}
	for i := range v.origin {
		v.origin[i] = i
	}
	return v
}

func (v view) hide(needles []string, hidden []bool) {
	for _, needle := range needles {
		for from, marked := 0, 0; needle != ""; from++ {
			skipped := strings.Index(v.text[from:], needle)
			if skipped < 0 {
				break
			}
			from += skipped
			v.mark(max(from, marked), from+len(needle), hidden)
			marked = from + len(needle)
		}
	}
}

// mark hides what a part of the view came from.
func (v view) mark(from, end int, hidden []bool) {
	for i := v.origin[from]; i < v.origin[end]; i++ {
		hidden[i] = true
	}
}

// decoder reads the escape that text starts with; a length of 0 means none.
type decoder func(text string) (plain string, length int)

func (v view) decoded(decode decoder) view {
	var text strings.Builder
	var origin []int
	for i := 0; i < len(v.text); {
		plain, length := decode(v.text[i:])
		if length == 0 {
			plain, length = v.text[i:i+1], 1
		}
		text.WriteString(plain)
		for range len(plain) {
			origin = append(origin, v.origin[i])
		}
		i += length
	}
	return view{text.String(), append(origin, v.origin[len(v.text)])}
}

func percent(text string) (string, int) {
	if len(text) >= 3 && text[0] == '%' {
		if plain, err := hex.DecodeString(text[1:3]); err == nil {
			return string(plain), 3
		}
	}
	return "", 0
}

func percentOrPlus(text string) (string, int) {
	if text[0] == '+' {
		return " ", 1
	}
	return percent(text)
}

// surrogatePair is how JSON in ASCII writes an emoji.
var surrogatePair = regexp.MustCompile(`^\\u(?i:d[89ab][\da-f]{2})\\u(?i:d[c-f][\da-f]{2})`)

func backslash(text string) (string, int) {
	if len(text) < 2 || text[0] != '\\' {
		return "", 0
	}
	if strings.IndexByte(`'"/`, text[1]) >= 0 {
		return text[1:2], 2
	}
	if pair := surrogatePair.FindString(text); pair != "" {
		high, _ := strconv.ParseUint(pair[2:6], 16, 16) // the pattern has checked both
		low, _ := strconv.ParseUint(pair[8:], 16, 16)
		return string(utf16.DecodeRune(rune(high), rune(low))), len(pair)
	}
	r, multibyte, rest, err := strconv.UnquoteChar(text, 0)
	switch {
	case err != nil:
		return "", 0
	case multibyte:
		return string(r), len(text) - len(rest)
	default:
		return string([]byte{byte(r)}), len(text) - len(rest)
	}
}

// longestEntity is that of &#x10FFFF;.
const longestEntity = 10

// entity reads one of XML or HTML, such as &amp; or &#39;.
func entity(text string) (string, int) {
	if text[0] != '&' {
		return "", 0
	}
	end := strings.IndexByte(text[:min(len(text), longestEntity)], ';') + 1
	if plain := html.UnescapeString(text[:end]); utf8.RuneCountInString(plain) == 1 {
		return plain, end
	}
	return "", 0
}
