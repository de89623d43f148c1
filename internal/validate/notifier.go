package validate

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

const (
	// SigningPrefix starts a secret that is written as Standard Webhooks says.
	SigningPrefix = "whsec_"
	// shortestSigningKey is the least that Standard Webhooks allows, in bytes.
	shortestSigningKey = 24
	maxNotifierBody    = 64 << 10
)

var notifierFields = field.List{
	{Name: "name", Kind: field.Text, Sparse: true},
	{Name: "type", Kind: field.Keyword, Use: field.Required, Choices: []string{string(api.Webhook), string(api.Slack), string(api.Teams)}, Help: "Use webhook, slack or teams."},
	{Name: "url", Kind: field.Text, Use: field.Required, Help: "Give the address to post to."},
	{Name: "secret", Kind: field.Verbatim, Sparse: true},
	{Name: "headers", Kind: field.Pairs, Open: true, Sparse: true},
	{Name: "body", Kind: field.Unread, Sparse: true},
	{Name: "events", Kind: field.Names, Sparse: true, Tidy: TidyEventType},
	{Name: "systems", Kind: field.Names, Sparse: true, Tidy: tidySystemName},
	{Name: "groups", Kind: field.Names, Sparse: true, Tidy: operator.TidyGroupName},
	{Name: "state", Kind: field.Free, Sparse: true},
}

// TidyEventType gives the spelling of a type of event, or else how to fix it.
func TidyEventType(text string) (stored, fix string) {
	var names []string
	for _, kind := range api.EventTypes {
		if document.SameKey(text, string(kind)) {
			return string(kind), ""
		}
		names = append(names, string(kind))
	}
	if strings.Contains(text, ",") {
		return "", `takes one type in each item, as in ["run.failed", "export.missed"].`
	}
	return "", "names a type of event that there is not. " + field.DidYouMean(text, names) + "The types are " + strings.Join(names, ", ") + "."
}

func tidySystemName(text string) (stored, fix string) {
	name, err := model.SystemName(text)
	if err != nil {
		return "", "takes the names of systems, one in each item."
	}
	return name.Text, ""
}

// CheckedNotifier is a notifier in its stored form, but with its secrets open.
type CheckedNotifier struct {
	Document *document.Node
	Secrets  []Secret
}

// Notifier checks a notifier.
func Notifier(typed *document.Node, name model.Name, open Opener, report *model.Report) CheckedNotifier {
	stored := notifierFields.Read(typed, report)
	matchName(stored.Get("name"), "/name", name, report)
	stored.Remove("name", "state")
	keepEmptyBody(typed, stored)

	isSecret := map[*document.Node]bool{stored.Get("url"): true, stored.Get("secret"): true}
	for _, header := range stored.Get("headers").Children() {
		isSecret[header] = true
	}
	secrets := openSecrets(stored, isSecret, inAnyText, open, report)
	for _, secret := range secrets {
		if secret.IsReference {
			report.Fail(secret.Pointer, api.CodeReference, `AME posts this itself, and resolves no reference. Give the value, or in a file for ame notifier write {"fromEnv":"NAME"}.`)
		}
	}
	address := checkReceiver(stored.Get("url").Value(), report)
	bindToReceiver(secrets, address, report)
	checkNotifierHeaders(stored.Get("headers"), report)
	refuseEmptyHeaders(typed.Get("headers"), report)
	if stored.Get("type").Value() == string(api.Webhook) {
		checkWebhook(stored, report)
	} else {
		checkChat(stored, report)
	}
	return CheckedNotifier{Document: stored, Secrets: secrets}
}

// keepEmptyBody keeps a body of {}, which any other field would take for none.
func keepEmptyBody(typed, stored *document.Node) {
	if body := typed.Get("body"); body != nil && body.Empty() && body.Kind >= document.Array {
		stored.Items = append(stored.Items, &document.Node{Kind: body.Kind, Key: "body"})
	}
}

// checkReceiver gives the scheme and the host of a notifier's URL.
func checkReceiver(text string, report *model.Report) (origin string) {
	if report.Failed("/url") {
		return ""
	}
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Hostname() == "" || strings.ContainsAny(text, "{}<> "):
		report.Fail("/url", api.CodeInvalid, "url must be a whole URL with no space or placeholder, such as https://hooks.example.test/ame.")
	case model.MayBeLinkLocal(address.Hostname()):
		report.Fail("/url", api.CodeInvalid, "The host is a link-local address, or a spelling that could be one. A cloud hands out its credentials there, so AME posts to none. Use the receiver's name.")
	default:
		return strings.ToLower(address.Scheme + "://" + address.Host)
	}
	return ""
}

// bindToReceiver keeps a header's envelope from being sent to another host. The URL and the signing secret are never sent.
func bindToReceiver(secrets []Secret, origin string, report *model.Report) {
	for i, secret := range secrets {
		switch {
		case !strings.HasPrefix(secret.Pointer, "/headers/"):
			bind(secrets[i:i+1], nil, report)
		case origin != "":
			bind(secrets[i:i+1], []string{origin}, report)
		}
	}
}

// ownHeaders are those that AME or HTTP itself sets.
var ownHeaders = []string{"webhook-id", "webhook-timestamp", "webhook-signature", "host", "content-length", "transfer-encoding"}

func checkNotifierHeaders(headers *document.Node, report *model.Report) {
	checkHeaders(headers, "/headers", report)
	for _, header := range headers.Children() {
		switch pointer := document.Member("/headers", header.Key); {
		case slices.Contains(ownHeaders, strings.ToLower(header.Key)):
			report.Fail(pointer, api.CodeConflict, "AME sets this header itself. Remove it.")
		case strings.ContainsFunc(header.Text, unicode.IsControl) && !report.Failed(pointer):
			report.Fail(pointer, api.CodeInvalid, "A header's value cannot hold a control character. Remove it.")
		}
	}
}

// refuseEmptyHeaders names none, since a whole header with its secret may have been typed as the name.
func refuseEmptyHeaders(typed *document.Node, report *model.Report) {
	if typed != nil && typed.Kind == document.Object && slices.ContainsFunc(typed.Items, (*document.Node).Empty) {
		report.Fail("/headers", api.CodeRequired, `A header has no value. Write each as "Name": "value", or remove it.`)
	}
}

// SigningKey gives the bytes that a webhook's secret stands for, and reports whether it is written as Standard Webhooks says.
// Any other text is its own key.
func SigningKey(secret string) (key []byte, isStandard bool) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, SigningPrefix))
	if err != nil || len(key) == 0 {
		return []byte(secret), false
	}
	return key, true
}

func checkWebhook(stored *document.Node, report *model.Report) {
	const orLeaveOut = " Leave secret out, and AME makes one."
	secret := stored.Get("secret").Value()
	switch key, isStandard := SigningKey(secret); {
	case secret == "" || report.Failed("/secret"):
	case !isStandard && strings.HasPrefix(secret, SigningPrefix):
		report.Fail("/secret", api.CodeInvalid, "What follows whsec_ must be base64, with its padding."+orLeaveOut)
	case !isStandard:
		report.Warn("/secret", api.CodeCheck, "This is not whsec_ and base64, so its own bytes are the key, and the receiver must verify with it as a raw key."+orLeaveOut)
	case len(key) < shortestSigningKey:
		report.Warn("/secret", api.CodeCheck, "A key this short can be guessed."+orLeaveOut)
	}
	body := stored.Get("body")
	switch {
	case body == nil:
		return
	case len(body.JSON()) > maxNotifierBody:
		report.Fail("/body", api.CodeTooLarge, "body is at most 64 KiB.")
	case stored.Get("events").Empty():
		report.Warn("/events", api.CodeCheck, "The body is posted for every event, each run's too. Name those that should set it off, such as group.completed.")
	}
	eachCredential(body, "/body", func(pointer string, _ *document.Node) {
		report.Fail(pointer, api.CodeCredential, "This looks like a credential, and body is stored in the clear. Send it in headers or in the URL, which are sealed.")
	})
}

func checkChat(stored *document.Node, report *model.Report) {
	if stored.Get("body") != nil {
		report.Fail("/body", api.CodeConflict, "AME writes a chat message itself. Remove body, or use the type webhook.")
	}
	if stored.Get("secret") != nil {
		report.Warn("/secret", api.CodeIgnored, "secret is kept, but only a webhook is signed.")
	}
}
