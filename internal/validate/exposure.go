package validate

import (
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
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
	// Neither is the wildcard of a LIKE pattern or a regular expression, and a password is no port.
	urlUser     = `(?:[^/?#\s:'"\[*(+%](?:[^/?#\s:'"\[*(+]|\+\w)*)?`
	urlPassword = `(?:\d+|(?:\d+[^\d/?#\s'"]|[^\d/\s'"])[^\s'"]*)`
	sasKey      = `sig=[\w%+/]{20}`

	connectionString = "a connection string with a password or key"
	// shortestKey is less than any private key takes to write.
	shortestKey = 48
)

var secretHints = []string{"password", "pwd", "accountkey", "sharedaccess", "sig="}

// inAnyText are the exposures that can be told from SQL and from patterns.
var inAnyText = exposures{
	{api.CodePasswordInURL, "a URL with a password", []string{"://", "jdbc:"}, regexp.MustCompile(`(?i)://` + urlUser + `:` + urlPassword + `@(?:[\pL\d_/]|\[[\da-f:])|` +
		`://[^\s'"]*[?&](?:` + secretKey + `=` + valueStart + `|` + sasKey + `)|jdbc:oracle:\w+:\w+/[^\s@]+@`)},
	{api.CodeCredential, connectionString, secretHints, regexp.MustCompile(`(?i)` +
		`[\w}];\s*` + secretKey + `\s*=\s*` + valueStart + `|(?:^|['"])` + secretKey + `=` + valueStart + `[^;'"]*;\s*\w[\w ]*=|` + // ODBC, ADO.NET and Azure
		`\b` + placeKey + `=\S+(?:\s+|&)password=` + valueStart + `|\bpassword=` + valueStart + `\S*(?:\s+|&)` + placeKey + `=`)}, // libpq
	{api.CodeCredential, "a private key", []string{"private key", "putty", "mii", "b3blbnn"}, regexp.MustCompile(
		`PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])*(?:[A-Z][\w-]+: |[\w+/]{40})|PuTTY-User-Key-File-\d: .{30}|` +
			`\bMII[\w+/]{3}IBA[AD][\w+/]{40}|\bb3BlbnNzaC1rZXktdjE[\w+/]{40}`)}, // the body of an RSA or an OpenSSH key
}

// inConnections can doubt more, since a connection has no SQL and no patterns.
var inConnections = append(slices.Clone(inAnyText),
	exposure{api.CodeCredential, connectionString, secretHints, regexp.MustCompile(`(?i)\b` + secretKey + `\s*=\s*[^\s;,]|\b` + sasKey)})

type exposures []exposure

// find gives the credential in text that is not meant to be one, or nil.
func (all exposures) find(text string) *exposure {
	if len(text) < shortestKey && !strings.ContainsAny(text, "=@") {
		return nil
	}
	lower := strings.ToLower(text)
	for i, e := range all {
		if slices.ContainsFunc(e.hints, func(hint string) bool { return strings.Contains(lower, hint) }) && e.pattern.MatchString(text) {
			return &all[i]
		}
	}
	return nil
}

// doubts reports whether allow would refuse a text.
func (all exposures) doubts(text string) bool {
	return model.HoldsEnvelope(text) || model.MentionsReference(text) || strings.Contains(text, removed) || all.find(text) != nil
}

// unless gives no exposures for a value that its document says is no secret.
func (all exposures) unless(isDeclared bool) exposures {
	if isDeclared {
		return nil
	}
	return all
}

// allow checks text that is stored and shown as it is.
func (all exposures) allow(text, pointer string, report *model.Report) bool {
	switch e := all.find(text); {
	case model.HoldsEnvelope(text):
		report.Fail(pointer, api.CodeEnvelope, "This field is not a secret, so nothing would open the envelope in it. Enter the plain value.")
	case model.MentionsReference(text):
		report.Fail(pointer, api.CodeReference, "This field is not a secret, so no agent would resolve the reference in it. Enter the plain value.")
	case strings.Contains(text, removed):
		report.Fail(pointer, api.CodeMasked, "This held a credential, which would be stored in the clear, where it says %s. Write that part without it.", removed)
	case e != nil:
		report.Fail(pointer, e.code, "This holds %s, which would be stored in the clear. Move the credential to a secret field, or keep it at the agent or the source.%s", e.what, orNotSecret(pointer))
	default:
		return true
	}
	return false
}

// removed stands where a credential was. It is refused too, so it is never saved by oversight.
const removed = "[credential removed]"

// literalEnd matches the quote that ends a string in SQL.
var literalEnd = regexp.MustCompile(`'(?:[\s,)]|$)`)

// Concealed gives a value as a form may show it again: as it is, unless a save
// would refuse it for a credential.
func Concealed(kind api.DocumentKind, node *document.Node) string {
	text, refused := node.Text, inAnyText
	if kind == api.ConnectionDocument {
		if refused = inConnections; strings.HasPrefix(node.Key, string(api.TypeDB)) && operator.HoldsLogin(text) {
			return removed
		}
	}
	for _, e := range refused {
		found := e.pattern.FindAllStringIndex(text, -1)
		if found == nil {
			continue
		}
		rest := text[found[len(found)-1][1]:]
		end := append(literalEnd.FindStringIndex(rest), len(rest))[0]
		text = text[:found[0][0]] + removed + rest[end:]
	}
	return text
}

// Harmless reports whether a value shows no sign of holding a credential. It
// is for documents that nobody has checked, so it doubts more than a save does.
func Harmless(kind api.DocumentKind, text string) bool {
	if kind == api.ConnectionDocument && (inConnections.find(text) != nil || operator.HoldsLogin(text)) {
		return false
	}
	return !inAnyText.doubts(text) && !hasCredentialInQuery(text) && !holdsCredential(text) && !doubtful.MatchString(text)
}

var doubtful = regexp.MustCompile(`PRIVATE KEY|(?i);\s*(password|pwd|\w*key|\w*signature)\s*=\s*[^\s'"]`)
