package operator

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/timetoken"
)

const condition = "filterCondition/"

var fileExport = field.List{
	{Name: "filePath", Kind: field.Text, Tidy: tidyFilePath, Help: "The directory below the connection's base path. It may hold time values, Hive ones too."},
	{Name: "fileName", Kind: field.Text, Sparse: true, Tidy: tidyFileName, Help: "Text that the file's name must contain. Give this or filePattern."},
	{Name: "filePattern", Kind: field.Text, Sparse: true, Tidy: tidyFilePattern,
		Help: "A glob for the paths below filePath, with *, ?, [a-z], {a,b} and **/ for any directories. It may hold time values."},
	{Name: "filterCondition", Kind: field.Pairs, Help: "Which files are read, and how they are parsed."},
}

var fileConditions = slices.Concat(field.List{
	{Name: "delete", Kind: field.BoolText, Default: "false", Help: "Removes each source file after it is copied. There is no undo."},
	{Name: "use_filename_timestamps", Kind: field.BoolText, Default: "false", Help: "Selects by the time in a file's name, not by when it was last changed."},
	{Name: "file_timestamp_format", Kind: field.Verbatim, Default: "[YYYY][MM][DD]", Tidy: timetoken.TidyPattern,
		Help: "How that time is written. The source is listed once for each period of its finest part."},
	{Name: "start_timestamp", Kind: field.Text, Help: "The start of the window: an ISO time or a time value. Left out, it is LASTEXECUTION, or with use_filename_timestamps now."},
	{Name: "end_timestamp", Kind: field.Text, Help: "The end of the window. Left out, it is now, or SCHEDULEDTIME if the start is LASTEXECUTION by default."},
	{Name: "find_partitions", Kind: field.BoolText, Default: "false", Help: "Searches each prefix under the base path."},
}, readerKeys)

// readerKeys are passed to DuckDB, whose limits they have.
var readerKeys = field.List{
	{Name: "excel_sheet", Kind: field.Verbatim, Help: "The sheet to read."},
	{Name: "excel_range", Kind: field.Text, Tidy: tidyRange, Help: "The cells to read, such as A1:F100."},
	{Name: "file_encoding", Kind: field.Text, Default: "utf-8", Tidy: tidyEncoding, Help: "A CSV file's encoding: utf-8, utf-16 or latin-1."},
	{Name: "csv_has_header", Kind: field.BoolText, Default: "true", Help: "Whether the first row names the columns."},
	sampleSize("csv_sample_size"),
	{Name: "csv_delimiter", Kind: field.Verbatim, Tidy: atMostBytes(4, `must be at most 4 bytes, such as ; or \t.`), Help: "Separates fields. Left out, it is detected."},
	oneByte("csv_quote", "Wraps fields."),
	oneByte("csv_escape", "Escapes a quote inside a field."),
	oneByte("csv_comment", "Starts a line to skip."),
	{Name: "csv_decimal_separator", Kind: field.Keyword, Choices: []string{".", ","}, Help: "Set it for decimal commas, which are not detected."},
	{Name: "csv_null_string", Kind: field.Verbatim, Help: "The text that means NULL, such as NA."},
	{Name: "csv_skip_rows", Kind: field.IntegerText, Max: math.MaxInt32, Default: "0", Help: "The rows to skip before the header."},
	sampleSize("json_sample_size"),
	{Name: "json_format", Kind: field.Keyword, Choices: []string{"auto", "array", "newline_delimited", "nd", "unstructured"}, Default: "auto",
		Help: "How records are laid out."},
	{Name: "json_union_by_name", Kind: field.BoolText, Default: "true", Help: "Lets the files have different columns."},
}

func sampleSize(name string) field.Field {
	return field.Field{Name: name, Kind: field.IntegerText, Min: -1, Max: math.MaxInt32, Default: "10000",
		Tidy: matching(`^-?[1-9]`, "must be at least 1, or -1 for all rows."), Help: "The rows sampled to find types; -1 samples all."}
}

func oneByte(name, help string) field.Field {
	return field.Field{Name: name, Kind: field.Verbatim, Tidy: atMostBytes(1, "must be one ASCII character."), Help: help + " Left out, it is detected."}
}

func atMostBytes(limit int, fix string) func(string) (string, string) {
	return func(text string) (string, string) {
		if len(text) > limit {
			return "", fix
		}
		return text, ""
	}
}

var unknownEncoding = regexp.MustCompile(`^(?:(utf)_?(8|16)(?:-sig|le)?|(utf)-(8|16)(?:-sig|le)|(latin)_?(1)|windows-?(\d+))$`)

func tidyEncoding(text string) (stored, fix string) {
	lower := strings.ToLower(text)
	parts := unknownEncoding.FindStringSubmatch(lower)
	switch {
	case isBuiltInEncoding(lower):
		return lower, ""
	case parts == nil:
		return text, ""
	case parts[7] != "":
		return "", "is not a name that DuckDB knows. Write CP" + parts[7] + "."
	default:
		return "", "is not a name that DuckDB knows. Write " + parts[1] + parts[3] + parts[5] + "-" + parts[2] + parts[4] + parts[6] + "."
	}
}

func isBuiltInEncoding(name string) bool {
	return name == "utf-8" || name == "utf-16" || name == "latin-1"
}

var cellRange = regexp.MustCompile(`^([A-Z]{0,3})([1-9]\d{0,6})?:([A-Z]{0,3})([1-9]\d{0,6})?$`)

func tidyRange(text string) (stored, fix string) {
	parts := cellRange.FindStringSubmatch(text)
	if parts == nil || parts[1]+parts[2] == "" || parts[3]+parts[4] == "" {
		return "", "must look like A1:F100, A:F or 2:9: capitals and a colon, with no $. The sheet goes in excel_sheet."
	}
	backwards := func(start, end string) bool {
		return end != "" && cmp.Or(cmp.Compare(len(start), len(end)), cmp.Compare(start, end)) > 0
	}
	if backwards(parts[1], parts[3]) || backwards(parts[2], parts[4]) {
		return "", "must go from the upper left cell to the lower right, as in A1:F100."
	}
	return text, ""
}

// clash refuses a CSV option that is part of another, as DuckDB does.
func clash(part, whole string) Rule {
	get := func(v Values, key string) string {
		if key == "csv_delimiter" {
			return strings.ReplaceAll(v.Get(condition+key), `\t`, "\t")
		}
		return v.Get(condition + key)
	}
	return refuses(condition+part, func(v Values) bool { return get(v, part) != "" && strings.Contains(get(v, whole), get(v, part)) },
		part+" also appears in "+whole+", so the file could be read in two ways. Change one of them.")
}

var fileRules = slices.Concat([]Rule{
	clash("csv_quote", "csv_delimiter"), clash("csv_escape", "csv_delimiter"), clash("csv_comment", "csv_delimiter"), clash("csv_comment", "csv_quote"),
	clash("csv_delimiter", "csv_null_string"), clash("csv_quote", "csv_null_string"), clash("csv_escape", "csv_null_string"),
	warns(condition+"file_encoding", func(v Values) bool { return !isBuiltInEncoding(cmp.Or(v.Get(condition+"file_encoding"), "utf-8")) },
		"DuckDB reads this only with its encodings extension, and by its ICU name. Check that the agent has it."),
	warns(condition+"file_timestamp_format", func(v Values) bool {
		return v.Has(condition+"file_timestamp_format") && v.Get(condition+"use_filename_timestamps") != "true"
	}, "file_timestamp_format is kept, but has no effect unless use_filename_timestamps is true."),
	{Holds: func(v Values) bool { return !v.Has("filePattern") }, When: "without filePattern", Needs: []string{"fileName"}, Instead: "filePattern"},
	refuses("filePattern", func(v Values) bool { return v.Has("filePattern") && v.Has("fileName") },
		"filePattern takes the place of fileName. Keep one of the two."),
	refuses("stopAtRow", func(v Values) bool {
		return v.Get(condition+"delete") == "true" && v.Get("stopAtRow") != "-1" && v.Get("outputFormat") != "binary"
	}, "With delete, the rows that stopAtRow leaves behind would be removed unread. Set stopAtRow to -1."),
}, binaryRules())

// binaryRules warn of what has no effect on files that are copied as they are.
func binaryRules() []Rule {
	const copied = " is kept, but the binary format copies files without reading them."
	rules := []Rule{warns("enableCDC", is("enableCDC", "1"), "enableCDC"+copied)}
	for _, key := range readerKeys.Names() {
		rules = append(rules, warns(condition+key, isSet(condition+key), key+copied))
	}
	return onlyIf(is("outputFormat", "binary"), rules...)
}
