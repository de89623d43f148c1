package dispatch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Group is one round of a group: the time since it last completed.
type Group struct {
	Name  string
	Round int64
	// CompletedAt is when the round before ended.
	CompletedAt time.Time
	// FailuresTold is the highest count of a member's failures that the feed has told of.
	FailuresTold int64
	Members      []Member
}

// Member is an export of a group.
type Member struct {
	Name      model.ExportName
	Scheduled bool
	Health    api.Health
	// DeliveredIn and FailedIn are the last rounds in which it did so. Failures counts those of FailedIn.
	DeliveredIn, FailedIn, Failures int64
}

// Counts reports whether a notice is a member's delivery or failure. A backfill or a fill is neither.
func (n Notice) Counts() bool {
	return (n.Type == api.RunSucceeded || n.Type == api.RunFailed) && Run{Run: api.Run{Trigger: n.Data.Trigger}}.movesState()
}

// Describe gives the group as a caller sees it. It waits for its scheduled members or, if it has none, for all.
func (g *Group) Describe() api.Group {
	described := api.Group{Name: g.Name, CompletedAt: g.CompletedAt}
	anyScheduled := slices.ContainsFunc(g.Members, func(m Member) bool { return m.Scheduled })
	for _, m := range g.Members {
		member := api.GroupMember{System: m.Name.System.Text, Alias: m.Name.Alias.Text, State: m.Health, Awaited: m.Scheduled || !anyScheduled}
		member.Delivered = m.DeliveredIn == g.Round
		member.Failed = m.FailedIn == g.Round && !member.Delivered
		described.Members = append(described.Members, member)
		if member.Awaited && !member.Delivered {
			described.WaitingFor = append(described.WaitingFor, m.Name.String())
			described.Failed = described.Failed || member.Failed
		}
	}
	return described
}

// Settle ends the round if nobody is waited for, and gives what to tell of. Many members
// that fail are one failure of the group, and it fails anew when one of them fails again.
func (g *Group) Settle(now time.Time) (Notice, bool) {
	described := g.Describe()
	data := api.EventData{Group: g.Name}
	if len(g.Members) > 0 && len(described.WaitingFor) == 0 {
		g.Round++
		g.CompletedAt = now
		g.FailuresTold = 0
		data.Message = "Each member that it waits for has delivered."
		return Notice{Type: api.GroupCompleted, Data: data}, true
	}
	told := g.FailuresTold
	for i, member := range described.Members {
		if member.Awaited && member.Failed {
			data.Failed = append(data.Failed, g.Members[i].Name.String())
			g.FailuresTold = max(g.FailuresTold, g.Members[i].Failures)
		}
	}
	if g.FailuresTold == told {
		return Notice{}, false
	}
	const mostNamed = 3
	data.Message = fmt.Sprintf("It cannot complete until its failed members have delivered: %s.", strings.Join(data.Failed[:min(len(data.Failed), mostNamed)], ", "))
	return Notice{Type: api.GroupFailed, Data: data}, true
}
