package events

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
)

// These keep a message within what Slack and Teams take, and what a person reads.
const (
	mostDigestLines = 10
	mostNames       = 3
	longestName     = 80
	longestDetail   = 300
)

// Digest is a chat message in plain text.
type Digest struct {
	// Summary has no text that a user or an agent has written.
	Summary string
	Lines   []DigestLine
	Link    string
}

// DigestLine tells of the events of one type in one system or group.
type DigestLine struct{ Heading, Detail string }

// headlines say what an event of each type means, the worst first.
var headlines = []struct {
	kind api.EventType
	noun string
	what string
}{
	{api.GroupFailed, "group", "failed"},
	{api.RunFailed, "export", "failed"},
	{api.AgentSilent, "agent", "went silent"},
	{api.ExportMissed, "export", "missed a slot"},
	{api.ExportHeld, "export", "got held for review"},
	{api.ExportGap, "export", "left a gap"},
	{api.ExportStalled, "export", "stalled"},
	{api.SchemaChanged, "table", "changed"},
	{api.ExportRecovered, "export", "recovered"},
	{api.GroupCompleted, "group", "completed"},
	{api.RunSucceeded, "export", "delivered"},
	{api.NotifierTest, "test message", "arrived"},
}

// DigestOf sums up some events.
func DigestOf(batch []api.Event, siteURL string) Digest {
	digest := Digest{Link: linkFor(batch, siteURL)}
	var summary []string
	for _, headline := range headlines {
		bySystem, systems := groupBySystem(batch, headline.kind)
		total := 0
		for _, system := range systems {
			names := namesOf(bySystem[system])
			total += len(names)
			heading := counted(len(names), headline.noun) + " " + headline.what + listed(names)
			if system != "" {
				heading = system + ": " + heading
			}
			digest.Lines = append(digest.Lines, DigestLine{Heading: heading, Detail: detailOf(bySystem[system])})
		}
		if total > 0 {
			summary = append(summary, counted(total, headline.noun)+" "+headline.what)
		}
	}
	digest.Summary = "AME: " + strings.Join(summary, ", ")
	if more := len(digest.Lines) - mostDigestLines; more > 0 {
		digest.Lines = append(digest.Lines[:mostDigestLines], DigestLine{Heading: "And " + counted(more, "more line") + ", which ame events lists."})
	}
	return digest
}

func groupBySystem(batch []api.Event, kind api.EventType) (bySystem map[string][]api.Event, systems []string) {
	bySystem = map[string][]api.Event{}
	for _, event := range batch {
		if event.Type != kind {
			continue
		}
		if bySystem[event.System] == nil {
			systems = append(systems, event.System)
		}
		bySystem[event.System] = append(bySystem[event.System], event)
	}
	return bySystem, systems
}

// namesOf gives what some events are about, each once.
func namesOf(batch []api.Event) []string {
	var names []string
	for _, event := range batch {
		names = append(names, cmp.Or(event.Subject, event.Data.Agent))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func listed(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), mostNames)] {
		shown = append(shown, document.Shorten(name, longestName))
	}
	text := strings.Join(shown, ", ")
	if more := len(names) - mostNames; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// detailOf gives the commonest message of some events, and says how many have another.
func detailOf(batch []api.Event) string {
	counts := map[string]int{}
	var commonest string
	for _, event := range batch {
		message := Describe(event)
		if counts[message]++; counts[message] > counts[commonest] {
			commonest = message
		}
	}
	words := strings.FieldsFunc(commonest, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	detail := document.Shorten(strings.Join(words, " "), longestDetail)
	if others := len(batch) - counts[commonest]; others > 0 && batch[0].Type != api.RunSucceeded {
		if batch[0].Type == api.SchemaChanged {
			changed := batch[slices.IndexFunc(batch, func(event api.Event) bool { return Describe(event) == commonest })]
			detail = document.Shorten(changed.Alias, longestName) + ": " + detail
		}
		detail += fmt.Sprintf(" (%d with another message)", others)
	}
	return detail
}

// Describe says in words what an event tells beyond its type.
func Describe(event api.Event) string {
	switch data := event.Data; {
	case len(data.Changes) > 0:
		return strings.Join(data.Changes, ", ")
	case data.Rows != nil:
		return counted(int(*data.Rows), "row")
	default:
		return data.Message
	}
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// linkFor leads to the page of the one export that some events are about, or else to that of all.
func linkFor(batch []api.Event, siteURL string) string {
	link := strings.TrimRight(siteURL, "/") + "/tasks"
	first := batch[0]
	isAboutAnother := func(event api.Event) bool { return event.System != first.System || event.Alias != first.Alias }
	if first.Alias == "" || slices.ContainsFunc(batch, isAboutAnother) {
		return link
	}
	return link + "/" + url.PathEscape(first.System) + "/" + url.PathEscape(first.Alias)
}
