package store

import (
	"strings"
	"testing"
	"time"
)

// waitingWrites reads "a b! a,c!": writes to those systems, with their own transaction where there is a !.
func waitingWrites(text string, arrived time.Time) (writes []*write) {
	for _, word := range strings.Fields(text) {
		systems, own := strings.CutSuffix(word, "!")
		writes = append(writes, &write{scope: Scope{Systems: strings.Split(systems, ","), OwnTransaction: own}, arrived: arrived})
	}
	return writes
}

func TestWhichWritesStartNext(t *testing.T) {
	for name, c := range map[string]struct {
		underWay []string
		resting  string
		waiting  string
		justCame bool
		want     string
	}{
		"a lone write waits for nobody":                 {waiting: "a", justCame: true, want: "a"},
		"short writes share a commit":                   {waiting: "a b a", want: "a b a"},
		"a long write shares none":                      {waiting: "a! b", want: "a!"},
		"a system is in one transaction at a time":      {underWay: []string{"a"}, waiting: "a b", want: "b"},
		"a few wait for the commit under way":           {underWay: []string{"a a a"}, waiting: "b c", justCame: true},
		"many do not":                                   {underWay: []string{"a"}, waiting: strings.Repeat("b ", worthACommit), justCame: true, want: strings.Repeat("b ", worthACommit-1) + "b"},
		"and none waits for long":                       {underWay: []string{"a a a"}, waiting: "b c", want: "b c"},
		"short writes do not starve a long one":         {underWay: []string{"a"}, waiting: "a,b! b c", want: "c"},
		"one behind a long write reserves nothing":      {underWay: []string{"a!"}, waiting: "a,b! b c", want: "b c"},
		"nor does one behind another replica":           {resting: "a", waiting: "a,b! a b", want: "b"},
		"long writes that wait take no slot":            {resting: "a", waiting: "a! a! a! a! a! b!", want: "b!"},
		"short writes go on when long ones fill theirs": {underWay: []string{"a!", "b!", "c!", "d!"}, waiting: "e! e", want: "e"},
		"and long ones when short ones do":              {underWay: []string{"a", "b", "c", "d"}, waiting: "e f!", want: "f!"},
	} {
		t.Run(name, func(t *testing.T) {
			now := time.Now().Add(time.Hour) // so that no alarm rings
			s := newScheduler(nil)
			for _, transaction := range c.underWay {
				s.begin(waitingWrites(transaction, now))
			}
			s.rests[c.resting] = rest{until: now.Add(time.Second)}
			s.waiting = waitingWrites(c.waiting, now.Add(-sharingPatience))
			if c.justCame {
				s.waiting = waitingWrites(c.waiting, now)
			}
			var chosen []string
			for _, w := range s.choose(now) {
				chosen = append(chosen, strings.Join(w.scope.Systems, ",")+map[bool]string{true: "!"}[w.scope.OwnTransaction])
			}
			equal(t, "the writes", strings.Join(chosen, " "), c.want)
		})
	}
}

func TestAnItemNeverJoinsARunThatHasBegun(t *testing.T) {
	runs, proceed := make(chan string), make(chan struct{})
	b := batcher[string]{run: func(items []string) {
		runs <- strings.Join(items, "")
		<-proceed
	}}
	b.add("a")
	first := receive(t, runs)
	b.add("b")
	b.add("c")
	close(proceed)
	equal(t, "the runs", []string{first, receive(t, runs)}, []string{"a", "bc"})
}
