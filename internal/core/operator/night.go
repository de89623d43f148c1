package operator

import (
	"math"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/schedule"
)

// MaxPriority bounds a priority on both sides of 0.
const MaxPriority = 1000

const longestRunSeconds = 30 * 24 * 60 * 60

var maxConcurrentRuns = field.Field{Name: "maxConcurrentRuns", Kind: field.Integer, Min: 1, Max: 100_000, Sparse: true, Mistaken: []string{"concurrency", "maxActiveRuns"},
	Help: "The most runs of this system at one time, across all agents. Left out, there is no limit."}

var blackouts = field.Field{Name: "blackouts", Kind: field.Objects, Sparse: true,
	Help: "Times of the week at which no run starts, in the connection's zone.", Fields: field.List{
		{Name: "days", Kind: field.Names, Sparse: true, Tidy: tidyWeekdays, Help: "The days on which it starts, such as mon or mon-fri. Left out, every day."},
		{Name: "from", Kind: field.Text, Sparse: true, Tidy: tidyMinute, Help: "Its start, as HH:MM. Left out, the start of the day."},
		{Name: "to", Kind: field.Text, Sparse: true, Tidy: tidyMinute, Help: "Its end, which may be on the next day. Left out, the end of the day."},
	}}

var nightFields = field.List{
	{Name: "maxRunSeconds", Kind: field.Integer, Min: 1, Max: longestRunSeconds, Sparse: true, Mistaken: []string{"timeout", "timeoutSeconds"},
		Help: "An attempt that takes longer is ended as failed."},
	{Name: "priority", Kind: field.Integer, Min: -MaxPriority, Max: MaxPriority, Default: "0", Sparse: true,
		Help: "Higher is claimed first. Each point counts as ten minutes of waiting, so a lower one gets its turn."},
	{Name: "after", Kind: field.Names, Sparse: true, Tidy: tidyExportName, Mistaken: []string{"dependsOn", "depends_on", "dependencies", "upstream"},
		Help: "Exports, as an alias or System/alias, that must have succeeded for each slot up to this one's before it runs."},
	{Name: "groups", Kind: field.Names, Sparse: true, Tidy: TidyGroupName, Help: "Groups to belong to. One completes when each of its scheduled members has delivered."},
	{Name: "expect", Kind: field.Object, Sparse: true, Help: "What a healthy source delivers. With less, the export's state is stalled.", Fields: field.List{
		{Name: "minRows", Kind: field.Integer, Max: math.MaxInt64, Sparse: true, Help: "The fewest rows that each run should deliver."},
		{Name: "newRowsWithin", Kind: field.Text, Sparse: true, Tidy: tidySpan, Help: "The longest time without new rows, such as 6h or 2d."},
	}},
}

var loadFields = field.List{
	{Name: "refreshType", Kind: field.Keyword, Sparse: true, Synonyms: map[string]string{"keyed": "key", "timeseries": "timestamp"},
		Choices: keywords(api.RefreshFull, api.RefreshKey, api.RefreshTimestamp, api.RefreshSequence, api.RefreshNone, api.RefreshCustom),
		Help:    "A shorthand for how the export is read and loaded."},
	{Name: "load", Kind: field.Object, Sparse: true, Help: "What a loader is told to do with each delivery. Left out, it follows from the sync mode and the key.", Fields: field.List{
		{Name: "strategy", Kind: field.Keyword, Sparse: true, Choices: keywords(api.LoadReplace, api.LoadAppend, api.LoadMerge, api.LoadDeleteInsert),
			Synonyms: map[string]string{"delete+insert": "deleteInsert", "delete_insert": "deleteInsert", "upsert": "merge", "overwrite": "replace"},
			Help:     "How the rows are written to the target."},
		{Name: "key", Kind: field.Names, Sparse: true, Help: "The landed columns that identify a row. Left out, the primary key."},
		{Name: "deletes", Kind: field.Keyword, Sparse: true, Choices: []string{api.DeletesPhysical, api.DeletesLogical},
			Help: "Whether a row that the change log says is deleted is removed from the target, or only marked."},
		{Name: "window", Kind: field.Text, Sparse: true, Help: "The landed column by whose values deleteInsert deletes. Left out, the filter column."},
		{Name: "partitionColumns", Kind: field.Names, Sparse: true, Help: "The landed columns by which the target is partitioned."},
	}},
}

func keywords[T ~string](values ...T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}

func tidyWeekdays(text string) (stored, fix string) {
	days, ok := schedule.ReadWeekdays(text)
	if !ok {
		return "", "takes mon, tue, wed, thu, fri, sat and sun, or a range such as mon-fri."
	}
	return strings.Join(days, ","), ""
}

func tidyMinute(text string) (stored, fix string) {
	if text == "24:00" || text == "24:00:00" {
		return "24:00", ""
	}
	clock, fix := tidyClock(text)
	minute, isWhole := strings.CutSuffix(clock, ":00")
	if fix != "" || !isWhole && clock != "23:59:59" {
		return "", "must be a time of day in whole minutes on the 24-hour clock, such as 08:00 or 17:30."
	}
	return minute[:len("15:04")], ""
}

func tidySpan(text string) (stored, fix string) {
	stored = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if span, ok := model.ParseSpan(stored); !ok || span < time.Second || strings.HasSuffix(text, "M") {
		return "", "must be a length of time with its unit, such as 90m, 6h or 2d."
	}
	return stored, ""
}

func tidyExportName(text string) (stored, fix string) {
	name, ok := model.ReadExportName(text, model.Name{})
	if !ok {
		return "", "takes an alias of this system, such as Shop.Orders, or one of another as System/alias."
	}
	return name.String(), ""
}

// TidyGroupName checks the name of a group.
func TidyGroupName(text string) (stored, fix string) {
	name, err := model.GroupName(text)
	if err != nil {
		return "", "takes names of letters, digits, spaces, _, - and dots, such as nightly. Give each its own item."
	}
	return name.Text, ""
}
