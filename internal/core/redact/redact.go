// Package redact takes secrets out of the text that agents report.
package redact

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
)

const (
	placeholder = "[redacted]"
	// minPart is the shortest piece of a longer secret that is removed by itself.
	minPart = 8
	// maxLayers of escaping are seen through, as in a URL inside JSON inside a URL.
	maxLayers = 3
)

var (
	urlPassword = regexp.MustCompile(`(://[^/?#\s:]*:)[^/\s@]+@`)
	basicLogin  = regexp.MustCompile(`(?i)(\bbasic )[A-Za-z0-9+/]{12,}={0,2}`)
	// separators split a connection string, a URL, a header or a PEM block into its parts.
	separators = regexp.MustCompile(`[\s;:@=&"]+`)
)

// Text removes each secret from text, whether it stands plain, URL-encoded,
// backslash-escaped or in base64, and also the parts of a compound one.
func Text(text string, secrets []string) string {
	needles := forms(secrets)
	hidden := make([]bool, len(text))
	views := []view{identity(text)}
	for range maxLayers + 1 {
		var deeper []view
		for _, v := range views {
			v.hide(needles, hidden)
			for _, decode := range []decoder{percent, percentOrPlus, backslash} {
				if next := v.decoded(decode); next.text != v.text {
					deeper = append(deeper, next)
				}
			}
		}
		views = deeper
	}
	var out strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			out.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString(placeholder)
		}
	}
	return basicLogin.ReplaceAllString(urlPassword.ReplaceAllString(out.String(), "${1}"+placeholder+"@"), "${1}"+placeholder)
}

func forms(secrets []string) []string {
	var needles []string
	for _, secret := range secrets {
		needles = append(needles, secret, strings.TrimSpace(secret))
		if len(secret) >= minPart/2 {
			needles = append(needles, base64.RawStdEncoding.EncodeToString([]byte(secret)))
		}
		if login := urlPassword.FindStringSubmatch(secret); login != nil {
			needles = append(needles, strings.TrimSuffix(strings.TrimPrefix(login[0], login[1]), "@"))
		}
		for _, part := range separators.Split(secret, 1000) {
			if len(part) >= minPart {
				needles = append(needles, part)
			}
		}
	}
	for _, needle := range needles {
		needles = append(needles, identity(needle).decoded(percent).text)
	}
	return needles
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
			for marked = max(marked, v.origin[from]); marked < v.origin[from+len(needle)]; marked++ {
				hidden[marked] = true
			}
		}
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

func backslash(text string) (string, int) {
	if len(text) < 2 || text[0] != '\\' {
		return "", 0
	}
	if strings.IndexByte(`'"/`, text[1]) >= 0 {
		return text[1:2], 2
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
