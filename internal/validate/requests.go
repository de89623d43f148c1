package validate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/schedule"
)

// EncryptFields are those of an api.EncryptRequest.
var EncryptFields = field.List{
	{Name: "sourceSystem", Kind: field.Text, Use: field.Required, Help: "Name the system that may use the envelope."},
	{Name: "value", Kind: field.Verbatim, Use: field.Required, Help: "Give the secret to encrypt."},
}

var positionFields = field.List{
	{Name: "lastFilterValue", Kind: field.Verbatim},
	{Name: "lastExecution", Kind: field.Text},
	{Name: "stateVersion", Kind: field.Integer, Max: math.MaxInt64, Sparse: true},
}

var advanceFields = slices.Concat(positionFields, landedFields, field.List{{Name: "scheduledTime", Kind: field.Text}, errorField, expiredField})

// Reason checks why someone stepped in.
func Reason(text string) (string, error) { return readAlone(reasonField, text) }

// Description checks what a system is said to be.
func Description(text string) (string, error) { return readAlone(descriptionField, text) }

func readAlone(f field.Field, text string) (string, error) {
	var report model.Report
	stored := field.List{f}.Read(&document.Node{Kind: document.Object, Items: []*document.Node{document.NewString(f.Name, text)}}, &report)
	return stored.Get(f.Name).Value(), report.Err()
}

var descriptionField = field.Field{Name: "description", Kind: field.Text, Tidy: note(10_000)}

var reasonField = field.Field{Name: "reason", Kind: field.Text, Tidy: note(1000), Help: "Say why, for the watermark's history."}

// OverrideFields are those of an api.WatermarkOverride.
var OverrideFields = append(field.List{reasonField}, positionFields...).
	With(func(f *field.Field) { f.Use = field.Required }, "reason")

// DismissalFields are those of an api.Dismissal.
var DismissalFields = field.List{{Name: "reason", Kind: field.Text, Use: field.Required, Tidy: note(1000), Help: "Say why this period may stay unread, for the audit log."}}

// RenameFields are those of an api.Rename.
var RenameFields = field.List{{Name: "to", Kind: field.Text, Use: field.Required, Help: "Give the new alias."}}

// note checks free text that is stored and shown as it is.
func note(maxCharacters int) func(string) (stored, fix string) {
	return func(text string) (stored, fix string) {
		switch {
		case utf8.RuneCountInString(text) > maxCharacters:
			return "", fmt.Sprintf("must be at most %d characters.", maxCharacters)
		case model.HoldsEnvelope(text) || strings.Contains(text, removed) || inAnyText.find(text) != nil:
			return "", "holds an envelope or a credential, and is no place for a secret. Remove it."
		}
		return text, ""
	}
}

// label checks the name of a token or an agent.
func label(text string) (stored, fix string) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "", "must be one line, with no control characters."
	}
	return note(200)(text)
}

var systemFields = field.List{
	{Name: "system", Kind: field.Text},
	{Name: "sourceSystem", Kind: field.Text},
	descriptionField,
	{Name: "masks", Kind: field.Objects, Sparse: true, Fields: protectionFields},
	// What GET adds, so that its answer can be posted back.
	{Name: "type", Kind: field.Text},
	{Name: "operator", Kind: field.Text},
	{Name: "exports", Kind: field.Text},
	{Name: "paused", Kind: field.Text},
	{Name: "env", Kind: field.Text},
}

// SystemDocument is what a system's own document says.
type SystemDocument struct {
	Description string
	// Masks are columns to protect, besides those that other documents mask.
	Masks []api.Protection
}

// SystemRequest reads the body that creates or describes a system.
func SystemRequest(body []byte, system model.Name) (SystemDocument, error) {
	typed, err := document.Parse(body)
	if err != nil {
		return SystemDocument{}, err
	}
	var report model.Report
	read := System(typed, system, &report)
	return read, report.Err()
}

// System checks a system's document.
func System(typed *document.Node, system model.Name, report *model.Report) SystemDocument {
	stored := systemFields.Read(typed, report)
	matchName(stored.Get("system"), "/system", system, report)
	matchName(stored.Get("sourceSystem"), "/sourceSystem", system, report)
	description := strings.Clone(stored.Get("description").Value()) // it outlives its document
	return SystemDocument{Description: description, Masks: protections(stored.Get("masks"), report)}
}

var tokenFields = field.List{
	{Name: "name", Kind: field.Text, Use: field.Required, Tidy: label, Help: "Name who holds the token, for the audit log."},
	{Name: "role", Kind: field.Keyword, Use: field.Required, Help: "Use viewer, editor, admin or agent.",
		Choices: []string{string(api.RoleViewer), string(api.RoleEditor), string(api.RoleAdmin), string(api.RoleAgent)}},
	{Name: "systems", Kind: field.Names},
	{Name: "allowCode", Kind: field.Bool, Default: "false"},
	{Name: "expires", Kind: field.Text},
}

// TokenRequest reads a request for a token, and tells all of its faults.
func TokenRequest(body []byte, now time.Time) (api.TokenRequest, error) {
	typed, err := document.Parse(body)
	if err != nil {
		return api.TokenRequest{}, err
	}
	request, _, err := readToken(typed, now)
	return request, err
}

// Token gives the token that a request asks for, if it is made at now.
func Token(request api.TokenRequest, now time.Time) (api.Token, error) {
	typed, err := treeOf(request)
	if err != nil {
		return api.Token{}, err
	}
	_, token, err := readToken(typed, now)
	return token, err
}

func readToken(typed *document.Node, now time.Time) (request api.TokenRequest, token api.Token, err error) {
	var report model.Report
	decode(tokenFields.Read(typed, &report), &request, &report)
	token = api.Token{Name: request.Name, Role: request.Role, Systems: []string{}, AllowCode: request.AllowCode, CreatedAt: now}
	for i, system := range request.Systems {
		name, err := model.SystemName(system)
		if pointer := document.Index("/systems", i); err != nil && !report.Failed(pointer) {
			report.Fail(pointer, api.CodeInvalidName, "%s", model.Detail(err))
		}
		token.Systems = append(token.Systems, name.Text)
	}
	if token.Role == api.RoleAgent && len(token.Systems) == 0 {
		report.Fail("/systems", api.CodeRequired, "An agent's token must be limited to systems. Name at least one.")
	}
	if token.AllowCode && (token.Role == api.RoleViewer || token.Role == api.RoleAgent) {
		report.Fail("/allowCode", api.CodeConflict, "Only an editor or an admin saves definitions, so allowCode means nothing for the %s role. Leave it out.", token.Role)
	}
	if request.Expires != "" {
		token.ExpiresAt = expiry(request.Expires, now, &report)
	}
	return request, token, report.Err()
}

func expiry(text string, now time.Time, report *model.Report) *time.Time {
	at, _ := schedule.ParseTime(text, time.UTC)
	if span, ok := model.ParseSpan(text); ok {
		at = now.Add(span)
	}
	if !at.After(now) {
		report.Fail("/expires", api.CodeInvalid, "expires must be a span such as 12h or 90d, or a time in the future such as 2030-01-31.")
	}
	// A JWT counts whole seconds.
	at = at.UTC().Add(time.Second - 1).Truncate(time.Second)
	return &at
}
