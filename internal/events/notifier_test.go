package events

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
)

var noon = time.Date(2026, time.August, 12, 12, 0, 0, 0, time.UTC)

func TestTheWaitAfterAFailureDoublesOrIsAsAsked(t *testing.T) {
	var p Progress
	for _, c := range []struct{ asked, want time.Duration }{{0, time.Second}, {0, 2 * time.Second}, {time.Minute, time.Minute}, {48 * time.Hour, time.Hour}} {
		if p.Record(7, true, Outcome{Status: 429, Error: "no", RetryAfter: c.asked}, noon) || p.RetryAt.Sub(noon) != c.want || p.Position != 0 {
			t.Fatalf("asked for %s, it is %+v", c.asked, p)
		}
	}
	p.Failures = 1000
	if p.Record(7, true, Outcome{Error: "no"}, noon); p.RetryAt.Sub(noon) != longestBackOff {
		t.Fatalf("after many failures it is %+v", p)
	}
	if !p.Record(7, true, Outcome{Status: 200}, noon) || *p.State() != (api.NotifierState{LastDeliveredAt: noon}) || p.Position != 7 {
		t.Fatalf("after a success it is %+v", p)
	}
}

func TestAnEventThatIsRefusedIsPutAsideAndNotLost(t *testing.T) {
	var p Progress
	refusal := Outcome{Status: 422, Error: "no"}
	var wentOn []bool
	for range 3 {
		wentOn = append(wentOn, p.Record(7, true, refusal, noon))
	}
	p.Record(8, true, Outcome{}, noon)
	if !slices.Equal(wentOn, []bool{false, false, true}) || p.LastError == "" || p.Reoffer(noon) != nil || !slices.Equal(p.Reoffer(noon.Add(time.Hour)), []int64{7}) {
		t.Fatalf("it went on as %v, and is %+v", wentOn, p)
	}
	if p.Record(7, true, Outcome{}, noon); len(p.Rejected) > 0 || p.Position != 8 || p.LastError != "" {
		t.Fatalf("once it is taken, it is %+v", p)
	}
}

func TestADigestWaitsForQuietButNotForEver(t *testing.T) {
	for _, c := range []struct{ first, last, wantWait time.Duration }{
		{-3 * time.Second, -time.Second, 9 * time.Second},
		{-time.Minute, -10 * time.Second, 0},
		{-5*time.Minute + time.Second, 0, time.Second},
		{-5 * time.Minute, 0, 0},
		{24 * time.Hour, 24 * time.Hour, 0},
	} {
		var p Progress
		waits := p.Gather([]Placed{{Event: api.Event{Time: noon.Add(c.first)}}, {Event: api.Event{Time: noon.Add(c.last)}}}, noon)
		if waits != (c.wantWait > 0) || waits && p.RetryAt.Sub(noon) != c.wantWait {
			t.Errorf("%+v waits until %s", c, p.RetryAt)
		}
	}
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	for header, want := range map[string]time.Duration{"30": 30 * time.Second, "Wed, 12 Aug 2026 12:02:00 GMT": 2 * time.Minute, "soon": 0, "-1": 0} {
		if got := outcomeOf(&http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}}, noon); got.RetryAfter != want {
			t.Errorf("%q gives %s", header, got.RetryAfter)
		}
	}
}

// The dialer's check is called as a function, so no connection is made.
func TestAResolvedAddressIsCheckedBeforeItIsDialled(t *testing.T) {
	for address, want := range map[string]error{"169.254.169.254:80": errLinkLocal, "[fe80::1%eth0]:443": errLinkLocal, "127.0.0.1:80": nil} {
		if err := refuseLinkLocal("tcp", address, nil); !errors.Is(err, want) {
			t.Errorf("%s gives %v", address, err)
		}
	}
}

func failures(count int, system, alias, message string) (batch []api.Event) {
	for i := range count {
		fact := Fact{Type: api.RunFailed, System: system, Alias: fmt.Sprint(i, alias), Data: api.EventData{Message: message}}
		batch = append(batch, fact.At(Cursor{Position: int64(i), At: noon}).Event)
	}
	return batch
}

func TestManyFailuresAreOneLine(t *testing.T) {
	digest := DigestOf(append(failures(800, "Shop", "t", "wrong\npassword"), failures(1, "Shop", "u", "other")...), "https://ame.example.test/")
	want := []DigestLine{{"Shop: 801 exports failed (0t, 0u, 100t and 798 more)", "wrong password (1 with another message)"}}
	if digest.Summary != "AME: 801 exports failed" || !slices.Equal(digest.Lines, want) || digest.Link != "https://ame.example.test/tasks" {
		t.Errorf("the digest is %+v", digest)
	}
	if link := DigestOf(failures(1, "Shop", " a#b", ""), "http://h").Link; link != "http://h/tasks/Shop/0%20a%23b" {
		t.Errorf("the link to one export is %s", link)
	}
}

// Slack takes 50 blocks with 1 to 3,000 characters each, and Teams a message of 28 KB.
func TestAChatMessageMentionsNobodyAndFitsItsLimits(t *testing.T) {
	for _, hostile := range []string{"<!channel> <@U1> @here <at>All</at> [a](https://b.example.test) {{DATE(x)}} ", "&", `"`, "語", "<"} {
		var batch []api.Event
		for system := range 100 {
			batch = append(batch, failures(5, fmt.Sprint(strings.Repeat("s", 120), system), strings.Repeat(hostile, 200), strings.Repeat(hostile, 5000))...)
		}
		digest := DigestOf(batch, "https://ame.example.test")
		slack := slackMessage(digest)
		for _, block := range slack.Blocks {
			text := block.Text.Text
			isOwn := strings.HasPrefix(text, "*AME: ") || strings.HasSuffix(text, "|Open in AME>")
			if length := utf8.RuneCountInString(text); length == 0 || length > 3000 || !isOwn && (block.Text.Type != "plain_text" || strings.ContainsAny(text, "<>")) {
				t.Fatalf("Slack gets %d characters of %s: %.200s", length, block.Text.Type, text)
			}
		}
		teams, err := json.Marshal(teamsMessage(digest))
		if err != nil || len(slack.Blocks) > 50 || len(teams) > 28_000 || strings.Contains(string(teams), "<at>") || strings.Contains(string(teams), `"TextBlock"`) {
			t.Fatalf("Slack gets %d blocks, and Teams %d bytes: %.200s, %v", len(slack.Blocks), len(teams), teams, err)
		}
	}
}

func FuzzCursor(f *testing.F) {
	f.Add(Cursor{Position: 41, At: noon}.String())
	f.Add("0-0")
	f.Fuzz(func(t *testing.T, text string) {
		if cursor, ok := ReadCursor(text); ok && (cursor.String() != text || cursor.Position < 0 || cursor.At.Year() > 9999) {
			t.Fatalf("%q is read as %+v", text, cursor)
		}
	})
}
