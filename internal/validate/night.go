package validate

import (
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/schedule"
)

const (
	maxBlackouts = 100
	maxAfter     = 100
	maxGroups    = 20
)

// checkBlackouts gives each day of a connection's blackouts an item of its own, and refuses those under which nothing could run.
func checkBlackouts(typed, list *document.Node, report *model.Report) {
	isUnread := func(fault api.Fault) bool { return strings.HasPrefix(fault.Pointer, "/blackouts") }
	if list == nil && len(typed.Children()) > 0 && !slices.ContainsFunc(report.Errors, isUnread) {
		report.Fail("/blackouts/0", api.CodeRequired, "A blackout needs days or times. Fill them in, or remove it.")
	}
	if len(list.Children()) > maxBlackouts {
		report.Fail("/blackouts", api.CodeTooMany, "A connection has at most %d blackouts. One can name several days.", maxBlackouts)
		return
	}
	var windows []api.Blackout
	for i, item := range list.Children() {
		spellOutDays(item.Get("days"))
		var window api.Blackout
		decode(item, &window, report)
		windows = append(windows, window)
		switch pointer := document.Index("/blackouts", i); {
		case window.From == "24:00":
			report.Fail(pointer+"/from", api.CodeInvalid, "A blackout cannot start at 24:00. Write 00:00, and name the next day.")
		case window.From == window.To && window.From != "" && window.From != "00:00":
			report.Fail(pointer+"/to", api.CodeInvalid, "from and to are the same, which could mean no time or 24 hours. For a whole day, leave both out.")
		}
	}
	if !slices.ContainsFunc(report.Errors, isUnread) && schedule.BlackoutsOf(windows, time.UTC).CoverTheWeek() {
		report.Fail("/blackouts", api.CodeConflict, "These blackouts cover the whole week, so no run could ever start. Leave some time free, or pause the system.")
	}
}

func spellOutDays(list *document.Node) {
	if list == nil {
		return
	}
	var named []string
	for _, item := range list.Items {
		named = append(named, strings.Split(item.Text, ",")...)
	}
	list.Items = nil
	for _, day := range schedule.Weekdays {
		if slices.Contains(named, day) {
			list.Items = append(list.Items, document.NewString("", day))
		}
	}
}

// explainMisplaced says where a setting goes that an editor has put in the wrong place.
func explainMisplaced(typed *document.Node, report *model.Report) {
	for i, fault := range report.Errors {
		switch {
		case fault.Pointer == "/blackouts" || fault.Pointer == "/maxConcurrentRuns":
			report.Errors[i].Message = "This field holds for a whole system. Put it at the top level of the connection."
		case fault.Pointer == "/scheduleCycle" && strings.ContainsAny(typed.Get("scheduleCycle").Value(), "*@"):
			report.Errors[i].Message = "A cron line goes in scheduleCron, and scheduleCycle is then cron."
		}
	}
}

// impliedCycle gives a definition that has only a cron line the cycle for it.
func impliedCycle(typed, stored *document.Node) {
	if typed.Get("scheduleCycle").Empty() && !stored.Get("scheduleCron").Empty() {
		stored.Put("/scheduleCycle", schedule.Cron)
	}
}

func (c definitionCheck) cron() {
	const pointer = "/scheduleCron"
	switch isCron := c.ScheduleCycle == schedule.Cron; {
	case c.report.Failed(pointer), c.ScheduleCron == "" && !isCron:
	case c.ScheduleCron == "":
		c.report.Fail(pointer, api.CodeRequired, "The cron cycle needs scheduleCron, such as 0 6,18 * * mon-fri for weekdays at 06:00 and 18:00.")
	case c.ScheduleCycle == schedule.Never:
		c.report.Warn(pointer, api.CodeIgnored, "scheduleCron is kept, but the export has no slots until scheduleCycle is cron.")
	case !isCron:
		c.report.Fail(pointer, api.CodeConflict, "scheduleCycle is %s, so this line would not be used. Set scheduleCycle to cron, or remove scheduleCron.", c.ScheduleCycle)
	default:
		c.besideCron()
	}
}

func (c definitionCheck) besideCron() {
	if c.ScheduleInterval > 1 {
		c.report.Warn("/scheduleCycleInterval", api.CodeIgnored, "scheduleCycleInterval is kept, but scheduleCron alone decides the slots.")
	}
	if c.ScheduleStartTime != "00:00:00" {
		c.report.Warn("/scheduleDoNotStartBeforeTime", api.CodeIgnored, "scheduleDoNotStartBeforeTime is kept, but scheduleCron alone decides the slots.")
	}
	if schedule.NamesDayTwice(c.ScheduleCron) {
		c.report.Warn("/scheduleCron", api.CodeCheck, "The line names both a day of month and a weekday, so it runs on either. For a month's first Monday, write * * mon#1 as the last three fields.")
	}
	if schedule.HasUnevenStep(c.ScheduleCron) {
		c.report.Warn("/scheduleCron", api.CodeCheck, "A step starts afresh each hour or day, so */45 is at :00 and :45. For an even pace, use the cycle minute or hourly with an interval.")
	}
	if c.Schedule.ShortestGap() < frequentRuns {
		c.report.Warn("/scheduleCron", api.CodeFrequent, "Runs less than 15 minutes apart put a steady load on the source. If you mean once an hour or a day, give the first field one minute, such as 0.")
	}
}

// links checks what after and groups can be faulted for without the other exports.
func (c definitionCheck) links(alias model.Name) {
	if len(c.After) > maxAfter {
		c.report.Fail("/after", api.CodeTooMany, "after names at most %d exports. Let one of them wait for others in turn.", maxAfter)
		return
	}
	if len(c.Groups) > maxGroups {
		c.report.Fail("/groups", api.CodeTooMany, "An export is in at most %d groups.", maxGroups)
	}
	own := model.ExportName{System: c.Source.System, Alias: alias}
	for i, upstream := range c.Upstreams() {
		if upstream.Key() == own.Key() {
			c.report.Fail(document.Index("/after", i), api.CodeCycle, "This is the export itself, so it would wait for ever: a cycle. Take it out of after.")
		}
	}
	if len(c.After) > 0 && c.ScheduleCycle == schedule.Never {
		c.report.Warn("/after", api.CodeIgnored, "after holds back scheduled runs and starts none, so it does nothing until this export has a schedule.")
	}
}

func (c definitionCheck) expectation() {
	within, expected := model.ParseSpan(c.Expect.NewRowsWithin)
	if gap := c.Schedule.LongestGap(); expected && within <= gap {
		c.report.Warn("/expect/newRowsWithin", api.CodeCheck, "%s can lie between two runs, so the export will stall while it waits for the next. Expect new rows within a longer time.", inWords(gap))
	}
}

// cyclesIn refuses entries that wait for each other. No export shows that until a catalog has their tables.
func (c selectionCheck) cyclesIn(selection catalog.Selection) {
	selection.Index(nil)
	system := c.source.System
	var links dispatch.Links
	pointers := map[string]string{}
	// Each export of a cycle is named in an after.
	for _, naming := range selection.Entries {
		for _, text := range naming.Template.After {
			named, _ := model.ReadExportName(text, system)
			table, isSelected := strings.CutPrefix(named.Alias.Key, system.Key+".")
			if _, seen := pointers[named.Key()]; seen || !isSelected || named.System.Key != system.Key {
				continue
			}
			entry := selection.EntryFor(table)
			if entry == nil {
				continue
			}
			pointers[named.Key()] = entry.Pointer
			for _, text := range entry.AfterFor(named) {
				upstream, _ := model.ReadExportName(text, system)
				links.Add(named, upstream)
			}
		}
	}
	if cycle := links.Cycle(); cycle != nil {
		c.report.Fail(pointers[cycle[0].Key()]+"/after", api.CodeCycle, "%s", cycle.Sentence())
	}
}
