// Package instruction turns a definition, a slot and the export's state into
// what an agent executes. It is handed the time and does no I/O.
package instruction

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// Export is a definition together with its connection.
type Export struct {
	*api.Definition
	Source   model.Source
	Operator *operator.Operator
	Zone     *time.Location
	Schedule schedule.Schedule
	// Resolution is what the catalog has decided, if anything.
	Resolution api.Resolution
	// Templates are the fields in which tokens resolve, the suffix first.
	Templates []Template
	// DefaultWindow is set if AME has added a window to the FilterCondition of a file export.
	DefaultWindow bool

	// window is worked out when it is first needed.
	window *window
}

// Place is the kind of field that a token stands in.
type Place uint8

// The places.
const (
	InSuffix Place = iota
	InSQL
	InFilePath
	InName // a file name or an API path
	InValue
)

// Template is a field in which tokens resolve.
type Template struct {
	Pointer string
	Place   Place
	Text    string
	// Tokens resolve; Misfits look like tokens and are refused at save time.
	Tokens, Misfits []timetoken.Token
	// lexemes are set for SQL that has tokens, and code are those that are no comments.
	lexemes, code []sqltext.Lexeme
}

// New prepares a definition whose schedule was first saved at scheduledSince.
func New(definition *api.Definition, source model.Source, scheduledSince time.Time) *Export {
	zone, ok := schedule.Zone(source.ZoneName(definition))
	if !ok {
		zone = time.UTC // only while a definition with a refused zone is being checked
	}
	e := &Export{
		Definition: definition, Source: source, Operator: operator.ByID(source.Operator),
		Zone: zone, Schedule: schedule.Of(definition, zone, scheduledSince), Templates: make([]Template, 0, 3),
	}
	e.add("/suffix", InSuffix, e.Suffix)
	if e.Operator.Type == api.TypeDB {
		e.addSQL()
		return e
	}
	switch e.Operator.Type {
	case api.TypeAPI:
		e.add("/apiPath", InName, e.APIPath)
	case api.TypeFile:
		e.add("/filePath", InFilePath, e.FilePath)
		e.add("/fileName", InName, e.FileName)
		e.add("/filePattern", InName, e.FilePattern)
		e.addDefaultWindow()
	}
	for _, key := range slices.Sorted(maps.Keys(e.FilterCondition)) {
		e.add(document.Member("/filterCondition", key), InValue, e.FilterCondition[key])
	}
	// These are kept in the document, but mean nothing here.
	e.SyncMode = ""
	if e.Operator.Type != api.TypeAPI || !e.SelectsBy(timetoken.LastFilterValue) {
		e.FilterColumn = ""
	}
	return e
}

func (e *Export) addSQL() {
	if e.SQLOverride != "" {
		e.add("/sqlOverride", InSQL, e.SQLOverride)
		return
	}
	e.add("/fromClause", InSQL, e.FromClause)
	e.add("/whereClause", InSQL, e.WhereClause)
	for i, column := range e.InclColumns {
		if len(timetoken.Find(column)) > 0 {
			e.add(document.Index("/inclColumns", i), InSQL, column)
		}
	}
}

func (e *Export) add(pointer string, place Place, text string) {
	if text != "" || place == InSuffix || place == InValue {
		e.Templates = append(e.Templates, e.template(pointer, place, text))
	}
}

func (e *Export) template(pointer string, place Place, text string) Template {
	t := Template{Pointer: pointer, Place: place, Text: text}
	tokens := timetoken.Find(text)
	if place == InSQL && len(tokens) > 0 {
		t.lexemes, _ = e.Operator.Dialect.Scan(text) // validation reports what is left open
		t.code = sqltext.Code(t.lexemes)
	}
	for _, token := range tokens {
		within := t.Around(token)
		switch {
		case within.Comment():
		case token.Bare && place == InSQL && !t.Quotes(token): // a quoted name
		case token.Bare && token.Fix != "" && (place == InSQL || place == InValue):
		case token.Fix != "" || token.Bare && (place == InSQL || place == InValue):
			t.Misfits = append(t.Misfits, token)
		default:
			t.Tokens = append(t.Tokens, token)
		}
	}
	return t
}

// Around gives the piece of SQL in which a token starts.
func (t Template) Around(token timetoken.Token) sqltext.Lexeme {
	i := sort.Search(len(t.lexemes), func(i int) bool { return t.lexemes[i].End() > token.Start })
	if i == len(t.lexemes) {
		return sqltext.Lexeme{}
	}
	return t.lexemes[i]
}

// Quotes reports whether a token stands inside an SQL string.
func (t Template) Quotes(token timetoken.Token) bool {
	kind := t.Around(token).Kind
	return kind == sqltext.String || kind == sqltext.OddString
}

// Comparison gives the condition of SQL in which a token is the value.
func (t Template) Comparison(token timetoken.Token) (sqltext.Comparison, bool) {
	return sqltext.ComparisonOf(t.code, sqltext.Span{Start: token.Start, End: token.End})
}

// Format is the format that tokens with none of their own inherit.
func (e *Export) Format() timetoken.Format { return timetoken.Format(e.DateTimeFormat) }

// WatermarkType says how the export's filter values compare.
func (e *Export) WatermarkType() watermark.Type {
	named := cmp.Or(e.FilterType, e.Resolution.FilterType)
	if e.Mode().FollowsChanges() || e.HasCursor() && named == "" {
		return watermark.Opaque
	}
	return watermark.TypeOf(named)
}

// Selecting gives the tokens that decide what is read: all but the suffix's.
func (e *Export) Selecting() []timetoken.Token {
	var tokens []timetoken.Token
	for _, t := range e.Templates[1:] {
		tokens = append(tokens, t.Tokens...)
	}
	return tokens
}

// SelectsBy reports whether one of the moments decides what is read.
func (e *Export) SelectsBy(moments ...timetoken.Moment) bool {
	return slices.ContainsFunc(e.Selecting(), func(t timetoken.Token) bool { return slices.Contains(moments, t.Moment) })
}

// Windowed reports whether any time decides what is read.
func (e *Export) Windowed() bool {
	return e.SelectsBy(timetoken.ScheduledTime, timetoken.ExecutionTime, timetoken.LastExecution)
}

// ReadsState reports whether a run's data depends on the runs before it.
func (e *Export) ReadsState() bool {
	return e.KeepsWatermark() || e.SelectsBy(timetoken.LastExecution)
}

// CatchesUpAll reports whether every missed slot runs, or only the newest.
func (e *Export) CatchesUpAll() bool {
	return e.CatchUp == operator.CatchUpAll || e.CatchUp == "" && e.SelectsBy(timetoken.ScheduledTime)
}

// AllowsGaps reports whether the definition says that some data may stay unread.
func (e *Export) AllowsGaps() bool { return e.AllowGaps || e.CatchUp == operator.CatchUpLatest }
