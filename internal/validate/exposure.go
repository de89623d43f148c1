package validate

import (
	"regexp"
	"slices"
	"strings"

	"example.com/ame/internal/model"
)

// exposure is a shape in which people paste a credential along with something else.
type exposure struct {
	code, what string
	// Only text with one of the hints, in lower case, can match. That spares most text the pattern.
	hints   []string
	pattern *regexp.Regexp
}

const (
	secretKey = `(?:password|pwd|accountkey|sharedaccess(?:key|signature))`
	placeKey  = `(?:host|dbname|user|port)`
	// A value does not start as a LIKE pattern, a regular expression or a concatenation would.
	valueStart = `['"]?[^\s;&'"%(\[.\\*|+,)]`
)

var exposures = []exposure{
	{"password_in_url", "a URL with a password", []string{"://", "jdbc:"}, regexp.MustCompile(`(?i)://[^/?#\s:'"]*:[^/\s@'"]+@|` +
		`://[^\s'"]*[?&](?:` + secretKey + `=` + valueStart + `|sig=[\w%+/]{20})|jdbc:oracle:\w+:\w+/[^\s@]+@`)},
	{"credential", "a connection string with a password or key", []string{"password", "pwd", "accountkey", "sharedaccess"}, regexp.MustCompile(`(?i)` +
		`[\w}];\s*` + secretKey + `\s*=\s*` + valueStart + `|(?:^|['"])` + secretKey + `=` + valueStart + `[^;'"]*;\s*\w[\w ]*=|` + // ODBC, ADO.NET and Azure
		`\b` + placeKey + `=\S+(?:\s+|&)password=` + valueStart + `|\bpassword=` + valueStart + `\S*(?:\s+|&)` + placeKey + `=`)}, // libpq
	{"credential", "a private key", []string{"private key"}, regexp.MustCompile(`PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])*(?:[A-Z][\w-]+: |[A-Za-z0-9+/]{40})`)},
}

// exposureIn finds the credential in text that is not meant to be one, or gives nil.
func exposureIn(text string) *exposure {
	if !strings.ContainsAny(text, "=@") && !strings.Contains(text, "-----") {
		return nil
	}
	lower := strings.ToLower(text)
	for i, e := range exposures {
		if slices.ContainsFunc(e.hints, func(hint string) bool { return strings.Contains(lower, hint) }) && e.pattern.MatchString(text) {
			return &exposures[i]
		}
	}
	return nil
}

// public checks text that is stored and shown as it is.
func public(text, pointer string, report *model.Report) bool {
	switch e := exposureIn(text); {
	case model.HoldsEnvelope(text):
		report.Fail(pointer, "envelope", "This field is not a secret, so nothing would open the envelope in it. Enter the plain value.")
	case e != nil:
		report.Fail(pointer, e.code, "This holds %s, which would be stored in the clear. Move the credential to a secret field, or keep it at the agent or the source.", e.what)
	default:
		return true
	}
	return false
}

// Harmless reports whether a value shows no sign of holding a credential. It
// is for documents that nobody has checked, so it doubts more than a save does.
func Harmless(text string) bool {
	var report model.Report
	publicQuery(text, "", &report)
	return public(text, "", &report) && report.Err() == nil && !holdsCredential(text) && !doubtful.MatchString(text)
}

var doubtful = regexp.MustCompile(`PRIVATE KEY|(?i);\s*(password|pwd|\w*key|\w*signature)\s*=\s*[^\s'"]`)
