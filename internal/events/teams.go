package events

import "strings"

// teamsPayload is what the Workflows trigger "When a Teams webhook request is received" takes: one Adaptive Card.
type teamsPayload struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string `json:"contentType"`
	// ContentURL must be there, and null.
	ContentURL *string      `json:"contentUrl"`
	Content    adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Schema  string       `json:"$schema"`
	Type    string       `json:"type"`
	Version string       `json:"version"`
	Body    []richText   `json:"body"`
	Actions []cardAction `json:"actions"`
}

// richText is used in place of a TextBlock, because its runs are not read as Markdown.
type richText struct {
	Type    string    `json:"type"`
	Inlines []textRun `json:"inlines"`
}

type textRun struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Weight string `json:"weight,omitzero"`
}

type cardAction struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// teamsEscaper keeps text from being taken for a mention, or for a date that a card formats.
var teamsEscaper = strings.NewReplacer("<", "‹", ">", "›", "{{", "{ {")

func teamsMessage(digest Digest) teamsPayload {
	paragraph := func(text, weight string) richText {
		return richText{Type: "RichTextBlock", Inlines: []textRun{{Type: "TextRun", Text: teamsEscaper.Replace(text), Weight: weight}}}
	}
	card := adaptiveCard{
		Schema:  "http://adaptivecards.io/schemas/adaptive-card.json",
		Type:    "AdaptiveCard",
		Version: "1.2",
		Body:    []richText{paragraph(digest.Summary, "bolder")},
		Actions: []cardAction{{Type: "Action.OpenUrl", Title: "Open in AME", URL: digest.Link}},
	}
	for _, line := range digest.Lines {
		card.Body = append(card.Body, paragraph(line.Heading, ""))
		if line.Detail != "" {
			card.Body = append(card.Body, paragraph(line.Detail, "lighter"))
		}
	}
	return teamsPayload{Type: "message", Attachments: []teamsAttachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: card}}}
}
