package events

import "strings"

// slackPayload is the body of an incoming webhook. Text is what a notification shows.
type slackPayload struct {
	Text   string       `json:"text"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Verbatim keeps Slack from making mentions and links of bare words. Only mrkdwn takes it, and only plain_text Emoji.
	Verbatim bool  `json:"verbatim,omitzero"`
	Emoji    *bool `json:"emoji,omitzero"`
}

// slackEscaper escapes the three characters that Slack reads as control characters.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackMessage(digest Digest) slackPayload {
	markup := func(text string) slackBlock {
		return slackBlock{Type: "section", Text: slackText{Type: "mrkdwn", Text: text, Verbatim: true}}
	}
	payload := slackPayload{Text: digest.Summary, Blocks: []slackBlock{markup("*" + digest.Summary + "*")}}
	for _, line := range digest.Lines {
		text := slackEscaper.Replace(strings.TrimSpace(line.Heading + "\n" + line.Detail))
		payload.Blocks = append(payload.Blocks, slackBlock{Type: "section", Text: slackText{Type: "plain_text", Text: text, Emoji: new(false)}})
	}
	payload.Blocks = append(payload.Blocks, markup("<"+slackEscaper.Replace(digest.Link)+"|Open in AME>"))
	return payload
}
