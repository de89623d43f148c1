package catalog

import (
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/ame/internal/syntax/sqltext"
)

// family is a kind of type. "" is one that AME does not know.
type family string

const (
	text       family = "string"
	binary     family = "binary"
	bits       family = "bits"
	boolean    family = "boolean"
	integer    family = "int"
	long       family = "long"
	decimal    family = "decimal"
	float      family = "float"
	double     family = "double"
	date       family = "date"
	timestamp  family = "timestamp"
	zoned      family = "zoned timestamp"
	clock      family = "time"
	zonedClock family = "zoned time"
	guid       family = "uuid"
	oneOf      family = "enum"
	someOf     family = "set"
	array      family = "array"
)

const (
	unbounded = math.MaxInt32
	// mostDigits is PostgreSQL's limit for a numeric, and the highest of any database.
	mostDigits = 1000
)

// columnType is what a type can hold. Each family uses only some of the fields.
type columnType struct {
	family family
	name   string
	// lowest and highest bound a number, unless they are nil.
	lowest, highest *big.Rat
	// size is a length, or the bits of a floating number's digits. scale is the decimals of a number or of a second.
	size, scale int
	// unicode is set for text that takes any character, and inBytes if its size counts bytes.
	unicode, inBytes    bool
	firstYear, lastYear int
	// values are those of an enum or a set.
	values []string
	// sizes are the numbers in the type's parentheses.
	sizes   []int
	element *columnType
}

func number(digits string) *big.Rat {
	value, _ := new(big.Rat).SetString(digits) // the tables have only numbers
	return value
}

var (
	listOfValues = regexp.MustCompile(`(?i)^\s*(enum|set)\s*\(`)
	quotedValue  = regexp.MustCompile(`'(?:[^']|'')*'`)
	parentheses  = regexp.MustCompile(`\(([^)]*)\)`)
	arrayMarks   = regexp.MustCompile(`(?i)(?:\s*\[\d*\])+\s*$|\s+array\s*$`)
	// attributes say nothing of which type it is.
	attributes = regexp.MustCompile(`\b(?:unsigned|signed|zerofill|identity)\b|\b(?:character set|charset|collate) .*`)
)

func readType(dialect *sqltext.Dialect, written string) columnType {
	if listed := listOfValues.FindStringSubmatch(written); listed != nil {
		name := strings.ToLower(listed[1])
		return columnType{family: typesOf[dialect][name].family, name: name, values: quotedValue.FindAllString(written, -1)}
	}
	if mark := arrayMarks.FindStringIndex(written); mark != nil {
		return columnType{family: array, name: "array", element: new(readScalarType(dialect, written[:mark[0]]))}
	}
	return readScalarType(dialect, written)
}

func readScalarType(dialect *sqltext.Dialect, written string) columnType {
	written = strings.ToLower(written)
	name := strings.Join(strings.Fields(attributes.ReplaceAllString(parentheses.ReplaceAllString(written, " "), " ")), " ")
	t := typesOf[dialect][name]
	t.name = name
	for _, inside := range parentheses.FindAllStringSubmatch(written, -1) {
		for part := range strings.SplitSeq(inside[1], ",") {
			t.sizes = append(t.sizes, readSize(part))
		}
	}
	if len(t.sizes) > 0 {
		t.takeSizes(dialect)
	}
	t.inBytes = t.inBytes && !strings.Contains(written, " char)")
	if strings.Contains(written, "unsigned") || strings.Contains(written, "zerofill") {
		t.dropSign()
	}
	return t
}

// readSize takes max, and Oracle's *, for no limit.
func readSize(part string) int {
	digits, _, _ := strings.Cut(strings.TrimSpace(part), " ")
	size, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return unbounded
	}
	return int(size)
}

// takeSizes narrows a type by its parentheses. Those of an integer are only MySQL's display width.
func (t *columnType) takeSizes(dialect *sqltext.Dialect) {
	first := t.sizes[0]
	switch t.family {
	case text, binary, bits:
		if t.size = first; first < 0 { // SQL Server's catalog has -1 for max
			t.size = unbounded
		}
	case timestamp, zoned, clock, zonedClock:
		t.scale = first
	case decimal:
		t.takeDigits()
	case float, double:
		switch {
		case len(t.sizes) > 1:
			t.takeDigits()
		case dialect == sqltext.Oracle:
			t.size = first
		case first <= singleBits:
			t.family, t.size = float, singleBits
		default:
			t.family, t.size = double, doubleBits
		}
	}
}

// takeDigits reads a precision and a scale, which may be negative.
func (t *columnType) takeDigits() {
	precision, scale := t.sizes[0], 0
	switch {
	case len(t.sizes) > 1:
		scale = max(-mostDigits, min(t.sizes[1], mostDigits))
	case precision == unbounded:
		return
	}
	if precision == unbounded {
		precision = len(oracleInteger)
	}
	t.scale = scale
	t.highest = number(strings.Repeat("9", max(1, min(precision, mostDigits))) + "e" + strconv.Itoa(-scale))
	t.lowest = new(big.Rat).Neg(t.highest)
}

// dropSign gives an integer twice the room above zero, and any other number only none below.
func (t *columnType) dropSign() {
	if t.family == integer || t.family == long {
		t.highest = new(big.Rat).Sub(t.highest, t.lowest)
	}
	t.lowest = new(big.Rat)
}

// Widens reports whether a column's new type holds every value of its old one.
func Widens(dialect *sqltext.Dialect, from, to string) bool {
	return readType(dialect, to).holds(readType(dialect, from))
}

func (t columnType) holds(old columnType) bool {
	switch t.family {
	case text:
		return t.holdsAsText(old)
	case boolean, integer, long, decimal:
		return old.isExact() && t.spans(old) && t.scale >= old.scale
	case float, double:
		return t.holdsAsFloating(old)
	case timestamp, zoned:
		sameKind := old.family == t.family || old.family == date
		return sameKind && t.scale >= old.scale && t.firstYear <= old.firstYear && t.lastYear >= old.lastYear
	case oneOf, someOf:
		return (old.family == t.family || old.family == oneOf) && includes(t.values, old.values)
	case array:
		return old.family == array && t.element.holds(*old.element)
	case "":
		return t.name == old.name && slices.EqualFunc(t.sizes, old.sizes, func(size, oldSize int) bool { return size >= oldSize })
	default:
		return old.family == t.family && t.size >= old.size && t.scale >= old.scale
	}
}

func includes(all, some []string) bool {
	known := make(map[string]bool, len(all))
	for _, value := range all {
		known[value] = true
	}
	return !slices.ContainsFunc(some, func(value string) bool { return !known[value] })
}

func (t columnType) isExact() bool {
	return t.family == boolean || t.family == integer || t.family == long || t.family == decimal
}

// spans reports whether a number's bounds lie at or outside those of another.
func (t columnType) spans(old columnType) bool {
	return (t.lowest == nil || old.lowest != nil && t.lowest.Cmp(old.lowest) <= 0) &&
		(t.highest == nil || old.highest != nil && t.highest.Cmp(old.highest) >= 0)
}

func (t columnType) holdsAsFloating(old columnType) bool {
	// MySQL's float(7,4) rounds to its scale.
	if !t.spans(old) || t.highest != nil && t.scale < old.scale {
		return false
	}
	switch old.family {
	case float, double:
		return t.size >= old.size
	case boolean, integer:
		return old.highest.Num().BitLen() <= t.size
	default:
		return old.family == decimal && t.family == double // the manual lets this one flow, though it may round
	}
}

// bytesPerCharacter is the most that UTF-8 takes.
const bytesPerCharacter = 4

func (t columnType) holdsAsText(old columnType) bool {
	needed := old.longestText()
	isWorded := old.family == text || old.family == oneOf || old.family == someOf
	if isWorded && t.inBytes && !old.inBytes {
		needed = min(needed, unbounded/bytesPerCharacter) * bytesPerCharacter
	}
	return (t.unicode || !old.unicode) && t.size >= needed
}

// longestText gives the characters that a value can take when it is written out.
func (t columnType) longestText() int {
	// A value that AME cannot measure is taken to fit where a document would.
	const document = 1<<16 - 1
	fraction := 0
	if t.scale > 0 {
		fraction = len(".") + min(t.scale, mostDigits)
	}
	switch t.family {
	case text, binary, bits:
		return t.size
	case boolean:
		return len("false")
	case integer, long, decimal:
		if t.highest == nil {
			return document
		}
		return max(len(t.lowest.FloatString(max(0, t.scale))), len(t.highest.FloatString(max(0, t.scale))))
	case float, double:
		return len("-1.7976931348623157e+308")
	case date:
		return len("2026-08-12")
	case timestamp:
		return len("2026-08-12 14:30:45") + fraction
	case zoned:
		return len("2026-08-12 14:30:45 +02:00") + fraction
	case clock, zonedClock:
		return len("14:30:45+02:00") + fraction
	case guid:
		return len("0198a2c4-6f10-7a3e-9d52-3b1e8c7f4a60")
	case oneOf:
		longest := 0
		for _, value := range t.values {
			longest = max(longest, len(value)-len("''"))
		}
		return longest
	case someOf:
		return len(strings.Join(t.values, ""))
	default:
		return document
	}
}
