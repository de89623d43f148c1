package operator

import (
	"math"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/mask"
)

// The catch-up policies.
const (
	CatchUpAll    = "all"
	CatchUpLatest = "latest"
)

// Parquet is the outputFormat that an agent must name as a feature.
const Parquet = "parquet"

// What a definition that does not say gets.
const (
	DefaultMaxAttempts       = 3
	DefaultRetryDelaySeconds = 300
)

var (
	everyFormat = []string{"json", "csv", "binary", Parquet}
	jsonOnly    = []string{"json"}

	sourceSystem = field.Field{Name: "sourceSystem", Kind: field.Text,
		Help: "The system's name. It may be left out, and must otherwise match the path."}
	timezone = field.Field{Name: "timezone", Kind: field.Text, Sparse: true, Tidy: tidyZone,
		Help: "The IANA zone of schedules and time values, such as Europe/Stockholm."}
)

// section adds the fields that every connection has.
func section(own ...field.Field) field.List {
	return slices.Concat(field.List{sourceSystem}, own, field.List{
		{Name: "AddServiceColVal", Kind: field.Verbatim, Help: "If set, each record gets a __service column with this value."},
		{Name: "ColumnDelimiter", Kind: field.Verbatim, Default: "|", Help: "Separates fields when CDC writes CSV."},
		{Name: "LineDelimiter", Kind: field.Verbatim, Use: field.Ignored, Default: `\n`, Help: `Agents end each line with \n.`},
	})
}

const otherTypeHelp = "It belongs to another type of connection."

// export gives a definition's fields: those of its type, those that all types
// share, and, as ignored, those of the other types.
func export(own field.List, format timetoken.Format) field.List {
	fields := slices.Concat(field.List{
		sourceSystem,
		{Name: "alias", Kind: field.Text, Help: "The export's name, and the stem of its files. In a request it must match the path."},
		{Name: "formerAlias", Kind: field.Text, Sparse: true, Help: "An export to rename to this one, with its state, runs and history. It is passed over once that is done."},
	}, own, outputFields(format), scheduleFields, nightFields, loadFields, noteFields, stateFields)
	for _, other := range slices.Concat(databaseExport, webExport, fileExport) {
		if fields.Find(other.Name) < 0 {
			fields = append(fields, field.Field{Name: other.Name, Kind: other.Kind, Fields: other.Fields, Choices: other.Choices, Open: true, Use: field.Ignored, Sparse: true,
				Help: otherTypeHelp})
		}
	}
	return fields
}

func outputFields(format timetoken.Format) field.List {
	return field.List{
		{Name: "masks", Kind: field.Objects, Sparse: true, Fields: MaskFields,
			Help: "Columns whose values the agent hides before they land. No other export may then land them in clear."},
		{Name: "suffix", Kind: field.Text, Use: field.Required,
			Help: "Ends the file name: a time value such as [__SCHEDULEDTIME__], text, or both."},
		{Name: "dateTimeFormat", Kind: field.Verbatim, Default: string(format), Tidy: timetoken.TidyFormat,
			Help: "The format of time values that have no _AS_ part: a named format, or a pattern such as [YYYY]-[MM]-[DD]."},
		{Name: "outputFormat", Kind: field.Keyword, Choices: everyFormat, Default: "json",
			Help: "The format of the landed file."},
		{Name: "inclColumns", Kind: field.Expressions, Default: "*", Help: "The columns to keep; * keeps all."},
		{Name: "exclColumns", Kind: field.Expressions, Help: "The columns to drop, after inclColumns."},
		{Name: "stopAtRow", Kind: field.Integer, Min: -1, Max: math.MaxInt32, Default: "-1", Help: "Stops a run early; -1 reads everything."},
		{Name: "substitutions", Kind: field.Objects, Help: "Columns to default or derive while exporting.", Fields: field.List{
			{Name: "column", Kind: field.Text, Use: field.Required, Help: "Name the column to read."},
			{Name: "type", Kind: field.Keyword, Use: field.Required, Choices: []string{"null", api.SubstitutionTransform},
				Help: `Use "null", in quotes, to replace nulls, or "transform" to evaluate an expression.`},
			{Name: "replace", Kind: field.Verbatim, Help: "The value for nulls, or the Python expression that the agent evaluates."},
			{Name: "alias", Kind: field.Text, Sparse: true, Help: "The name of the resulting column."},
		}},
		{Name: "enableCDC", Kind: field.Flag, Default: "0",
			Help: "1 exports only the rows that differ from the baseline that the agent keeps."},
	}
}

// MaskFields are those of an api.Mask.
var MaskFields = field.List{
	{Name: "column", Kind: field.Verbatim, Use: field.Required, Help: "Name the column, without quotes."},
	{Name: "algorithm", Kind: field.Keyword, Use: field.Required, Choices: []string{mask.Hash, mask.Partial, mask.Redact, mask.Round},
		Help: "Use hash, partial, redact or round."},
	{Name: "keyed", Kind: field.Bool, Sparse: true, Help: "A hash is an HMAC under the connection's maskKey, unless this is false."},
	{Name: "param", Kind: field.Verbatim, Sparse: true, Help: "The hash's length, the characters to keep, the replacement, or the interval."},
	{Name: "ifPresent", Kind: field.Bool, Sparse: true,
		Help: "Whether the column may be missing. Left out, it may only in a selection's defaults and wildcards."},
}

// notSecret is the way out for a value that AME takes for a credential.
var notSecret = field.Field{Name: "notSecret", Kind: field.Names, Sparse: true, Tidy: tidyPointer,
	Help: "JSON pointers to values that look like credentials and are none. They are stored readable, which is audited."}

func tidyPointer(text string) (stored, fix string) { return "/" + strings.TrimPrefix(text, "/"), "" }

var scheduleFields = field.List{
	{Name: "scheduleCycle", Kind: field.Keyword, Choices: schedule.Cycles, Default: schedule.Never,
		Help: "The unit of the schedule; never keeps the export without running it."},
	{Name: "scheduleCron", Kind: field.Text, Sparse: true, Tidy: schedule.TidyCron, Mistaken: []string{"cron"},
		Help: "For the cron cycle: minute, hour, day of month, month and weekday, as in 0 6,18 * * mon-fri."},
	{Name: "scheduleCycleInterval", Kind: field.Integer, Min: 1, Max: 1440, Default: "1", Help: "How many units lie between runs."},
	{Name: "scheduleDoNotStartBeforeTime", Kind: field.Text, Default: "00:00:00", Tidy: tidyClock,
		Help: "The time of the day's first run, as HH:MM:SS."},
	{Name: "scheduleDayOfMonth", Kind: field.Integer, Min: 1, Max: 31, Default: "1", Sparse: true,
		Help: "The day of a monthly run; a shorter month uses its last day."},
	{Name: "scheduleStartDate", Kind: field.Text, Sparse: true, Tidy: tidyDate,
		Help: "The first day of the schedule, which intervals count from. Left out, they count from the day the schedule was saved."},
	timezone,
	{Name: "catchUp", Kind: field.Keyword, Choices: []string{CatchUpAll, CatchUpLatest}, Sparse: true,
		Help: "Which missed slots run after an outage. Left out: all if anything but the suffix uses SCHEDULEDTIME, else latest."},
	{Name: "allowGaps", Kind: field.Bool, Default: "false", Sparse: true,
		Help: "true lets time between two runs stay unread: AME then neither fills nor reports it. An explicit catchUp of latest says the same."},
	{Name: "onSourceChange", Kind: field.Keyword, Choices: []string{"keep", "reset"}, Sparse: true,
		Help: "What becomes of the watermark when this export or its connection comes to read other data. Left out, such a save must say."},
	{Name: "maxAttempts", Kind: field.Integer, Min: 1, Max: 100, Default: "3", Sparse: true, Help: "How many times a run is tried."},
	{Name: "retryDelaySeconds", Kind: field.Integer, Min: 0, Max: 86400, Default: "300", Sparse: true,
		Help: "The wait before the first retry. It doubles for each one after."},
}

var noteFields = field.List{
	{Name: "metadata", Kind: field.Free, Sparse: true, Help: "Your own notes, as any JSON object."},
	notSecret,
}

var stateFields = field.List{
	{Name: "lastFilterValue", Kind: field.Verbatim, Sparse: true, Help: "The watermark. Posted, it only seeds a new export."},
	{Name: "lastExecution", Kind: field.Text, Sparse: true, Help: "Seeds LASTEXECUTION for a new export."},
	{Name: "state", Kind: field.Free, Sparse: true, Help: "Served by AME, and passed over when posted."},
}

// ServedOnly names the fields of a definition that AME fills in when it serves
// one, and does not store in it.
var ServedOnly = []string{"sourceSystem", "alias", "databaseName", "apiUrl", "lastFilterValue", "lastExecution", "state"}

func helped(help string) func(*field.Field) {
	return func(f *field.Field) { f.Help = help }
}

func ignored(why string) func(*field.Field) {
	return func(f *field.Field) { f.Use, f.Help = field.Ignored, why }
}

func required(help string, tidy func(string) (string, string)) func(*field.Field) {
	return func(f *field.Field) { f.Use, f.Help, f.Tidy = field.Required, help, tidy }
}

func keys(known ...field.Field) func(*field.Field) {
	return func(f *field.Field) { f.Fields = known }
}

func secret(name, help string) field.Field {
	return field.Field{Name: name, Kind: field.Verbatim, Secret: true, Help: help}
}

// WithoutState takes out of a served definition what AME adds to it, but for its names.
func WithoutState(served *document.Node) *document.Node {
	isName := func(field string) bool { return field == "sourceSystem" || field == "alias" }
	served.Remove(slices.DeleteFunc(slices.Clone(ServedOnly), isName)...)
	return served
}
