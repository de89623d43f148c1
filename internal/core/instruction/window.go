package instruction

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
)

// edge is what a time value means for the period that a run reads.
type edge int

const (
	// unknownEdge is that of a value whose meaning the definition's text does not show.
	unknownEdge edge = iota
	startEdge
	endEdge
	// partitionEdge names one minute, hour, day, month or year.
	partitionEdge
)

// bound is a time value that decides what is read.
type bound struct {
	timetoken.Token
	pointer string
	edge    edge
	grain   timetoken.Grain
	// strict is set if the value itself lies outside the period, as with < and >.
	strict bool
	// timeOfDay is a fixed time that the text adds after a date.
	timeOfDay time.Duration
	// local is set if the source must know the zone to read the value.
	local bool
	// exact is set if the source gets the instant itself, and no text that is cut to a grain.
	exact bool
	// comparison is set in SQL, and column if that compares the value with a plain one.
	comparison sqltext.Comparison
	column     string
}

type tokenPlace struct {
	pointer string
	start   int
}

// window is how an export's time values bound what it reads.
type window struct {
	bounds map[tokenPlace]bound
	// The bounds by their edge.
	starts, ends, partitions []bound
	// legible is set if the bounds make a period, which is then kept track of.
	legible bool
	// aggregates is set for a query whose figures a wider window would change.
	aggregates bool
}

func (e *Export) timeWindow() *window {
	if e.window != nil {
		return e.window
	}
	var bounds []bound
	for _, t := range e.Templates[1:] {
		bounds = append(bounds, e.boundsOf(t)...)
	}
	orderUnnamed(bounds)
	w := &window{bounds: map[tokenPlace]bound{}, aggregates: sqltext.Aggregates(e.templateAt("/sqlOverride").code)}
	for _, b := range bounds {
		w.bounds[tokenPlace{b.pointer, b.Start}] = b
		switch b.edge {
		case startEdge:
			w.starts = append(w.starts, b)
		case endEdge:
			w.ends = append(w.ends, b)
		case partitionEdge:
			w.partitions = append(w.partitions, b)
		}
	}
	allKnown := len(w.starts)+len(w.ends)+len(w.partitions) == len(bounds)
	w.legible = allKnown && len(w.starts)+len(w.partitions) > 0 && !e.KeepsWatermark() && e.EnableCDC == 0 && !e.namesSnapshots(w)
	e.window = w
	return w
}

// namesSnapshots reports whether the dates only name what is made for each slot, such
// as a weekly report, so that there is nothing to read for the dates between.
func (e *Export) namesSnapshots(w *window) bool {
	if len(w.partitions) == 0 || slices.ContainsFunc(w.partitions, func(b bound) bool { return b.Amount > 0 }) {
		return false
	}
	gap := e.Schedule.Rhythm()
	return gap == 0 || w.partitionGrain().Length() < gap
}

func (w *window) partitionGrain() timetoken.Grain {
	return slices.MinFunc(w.partitions, func(a, b bound) int { return int(a.grain - b.grain) }).grain
}

// sinceLastRun reports whether the period starts at LASTEXECUTION.
func (w *window) sinceLastRun() bool {
	return slices.ContainsFunc(w.starts, func(b bound) bool { return b.Moment == timetoken.LastExecution })
}

var fixedTime = regexp.MustCompile(`^(?:[T ]|%20)(\d\d:\d\d)(:\d\d)?`)

func (e *Export) boundsOf(t Template) (bounds []bound) {
	if strings.HasPrefix(t.Pointer, "/inclColumns") || e.Operator.Queue {
		return nil // a value in the select list only labels the rows
	}
	previousEnd := 0
	for _, token := range t.Tokens {
		before := t.Text[previousEnd:token.Start]
		previousEnd = token.End
		if isCursor(token) {
			continue
		}
		format := token.FormatOr(e.Format())
		b := bound{Token: token, pointer: t.Pointer, grain: format.Grain(), local: format.Local()}
		if clock := fixedTime.FindStringSubmatch(t.Text[token.End:]); clock != nil && b.grain == timetoken.Day {
			at, _ := time.Parse(time.TimeOnly, (clock[1] + clock[2] + ":00")[:len(time.TimeOnly)])
			b.timeOfDay = at.Sub(at.Truncate(24 * time.Hour))
		}
		switch {
		case b.grain == timetoken.NoGrain:
		case t.Place == InSQL && t.Pointer != "/fromClause":
			e.readSQLBound(t, &b)
		case e.Operator.Type == api.TypeFile:
			e.readFileBound(t, &b)
		default:
			readNamedBound(strings.TrimPrefix(t.Pointer, conditionPointer), before, &b)
		}
		bounds = append(bounds, b)
	}
	return bounds
}

func (e *Export) readSQLBound(t Template, b *bound) {
	comparison, found := t.Comparison(b.Token)
	if !found || comparison.Computed {
		return
	}
	column, _ := e.Operator.Dialect.ReadColumn(comparison.Operand.In(t.Text))
	b.comparison = comparison
	b.column = column.Source.Name
	b.strict = len(comparison.Operator) == 1
	// MariaDB passes over the offset in a time.
	b.local = b.local || e.Operator.Dialect == sqltext.MySQL && b.FormatOr(e.Format()) == timetoken.RFC3339
	switch {
	case comparison.Operator[0] == '>':
		b.edge = startEdge
	case comparison.Operator[0] == '<':
		b.edge = endEdge
	case b.grain >= timetoken.Hour:
		b.edge = partitionEdge
	}
}

func (e *Export) readFileBound(t Template, b *bound) {
	switch t.Pointer {
	case conditionPointer + windowStart:
		b.edge = startEdge
	case conditionPointer + windowEnd:
		b.edge = endEdge
		b.strict = true
	default:
		if b.grain >= timetoken.Minute {
			b.edge = partitionEdge
		}
		return
	}
	b.exact = e.isInstant(t)
	b.local = b.local && !b.exact
}

var (
	nameWords  = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|[<>]=?`)
	namedEdges = map[string]edge{
		"since": startEdge, "from": startEdge, "after": startEdge, "start": startEdge, "begin": startEdge, "min": startEdge,
		"gt": startEdge, "gte": startEdge, "ge": startEdge, ">": startEdge, ">=": startEdge,
		"until": endEdge, "till": endEdge, "to": endEdge, "before": endEdge, "end": endEdge, "max": endEdge,
		"lt": endEdge, "lte": endEdge, "le": endEdge, "<": endEdge, "<=": endEdge,
	}
)

// readNamedBound takes an edge from the last telling word in a parameter's name and in the text before its value.
func readNamedBound(name, before string, b *bound) {
	if strings.HasPrefix(name, "/") { // it is a path, and no parameter
		name = ""
		before = before[strings.LastIndexAny(strings.TrimRight(before, "/"), "/?&")+1:]
	}
	for _, word := range nameWords.FindAllString(name+" "+before, -1) {
		word = strings.ToLower(word)
		if edge := namedEdges[word]; edge != unknownEdge {
			b.edge = edge
			b.strict = word == "before" || word == "lt" || word == "<"
		}
	}
}

// orderUnnamed gives edges to the values of a request or a call whose names tell nothing.
// Of two, the earlier starts the period. One alone is a partition, or else a start if it lies in the past.
func orderUnnamed(bounds []bound) {
	var unnamed []*bound
	for i, b := range bounds {
		inRequest := b.pointer == "/apiPath" || b.pointer == "/fromClause" || strings.HasPrefix(b.pointer, conditionPointer)
		if b.edge == unknownEdge && b.grain != timetoken.NoGrain && inRequest {
			unnamed = append(unnamed, &bounds[i])
		}
	}
	slices.SortStableFunc(unnamed, func(a, b *bound) int { return int((b.reach() - a.reach()).Seconds()) })
	switch {
	case len(unnamed) == 2 && unnamed[0].reach() != unnamed[1].reach():
		unnamed[0].edge = startEdge
		unnamed[1].edge = endEdge
	case len(unnamed) != 1:
	case unnamed[0].grain >= timetoken.Hour && unnamed[0].Moment != timetoken.LastExecution:
		unnamed[0].edge = partitionEdge
	case unnamed[0].reach() > 0:
		unnamed[0].edge = startEdge
	}
}

// reach orders bounds by how far back they lie. LASTEXECUTION lies before all others.
func (b bound) reach() time.Duration {
	const beyondAnyLookBack = 250 * 365 * 24 * time.Hour
	if b.Moment == timetoken.LastExecution {
		return beyondAnyLookBack
	}
	return b.LookBack()
}

// ComparedColumns lists the columns that SQL compares with a time value.
func (e *Export) ComparedColumns() (columns []string) {
	for _, b := range e.timeWindow().bounds {
		if b.column != "" {
			columns = append(columns, b.column)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// otherEnds gives the bounds of SQL that keep rows out until a later run by something other than the filter.
// The watermark can pass those rows in the meantime.
func (e *Export) otherEnds() []bound {
	if e.FilterColumn == "" || !e.Windowed() {
		return nil
	}
	filter := e.Filter()
	return slices.DeleteFunc(slices.Concat(e.timeWindow().ends, e.timeWindow().partitions), func(b bound) bool {
		return b.comparison.Operator == "" || filter.Source != "" && strings.EqualFold(b.column, filter.Source)
	})
}

// EndsByOtherColumn reports whether a time value keeps rows out until a later run by something other than the filter.
func (e *Export) EndsByOtherColumn() bool { return len(e.otherEnds()) > 0 }
