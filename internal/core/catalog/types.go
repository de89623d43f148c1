package catalog

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/ame/internal/syntax/sqltext"
)

// family is a type as the compatibility table knows it. "" is any other type.
type family string

const (
	text      family = "string"
	boolean   family = "boolean"
	integer   family = "int"
	long      family = "long"
	decimal   family = "decimal"
	float     family = "float"
	double    family = "double"
	date      family = "date"
	timestamp family = "timestamp"
	zoned     family = "zoned timestamp"
)

// upcasts gives the families that hold all of a family's values, besides text.
var upcasts = map[family][]family{
	boolean: {decimal, integer, long, float, double},
	integer: {decimal, long, double},
	long:    {decimal},
	decimal: {double},
	float:   {double},
	date:    {timestamp, zoned},
}

var families = func() map[string]family {
	byName := map[string]family{}
	for f, names := range map[family]string{
		text:      "char,character,character varying,varchar,varchar2,nchar,nvarchar,nvarchar2,bpchar,text,ntext,tinytext,mediumtext,longtext,clob,nclob,citext",
		boolean:   "boolean,bool",
		integer:   "tinyint,smallint,mediumint,int,integer,int2,int4,smallserial,serial",
		long:      "bigint,int8,bigserial",
		decimal:   "decimal,numeric,number,money,smallmoney",
		float:     "real,float4,binary_float",
		double:    "double,double precision,float8,binary_double,float",
		date:      "date",
		timestamp: "timestamp,timestamp without time zone,datetime,datetime2,smalldatetime",
		zoned:     "timestamptz,timestamp with time zone,timestamp with local time zone,datetimeoffset",
	} {
		for name := range strings.SplitSeq(names, ",") {
			byName[name] = f
		}
	}
	return byName
}()

// dialectFamilies has the names that one database reads its own way.
var dialectFamilies = map[*sqltext.Dialect]map[string]family{
	sqltext.SQLServer: {"bit": boolean, "timestamp": ""}, // its timestamp is a rowversion
	sqltext.Oracle:    {"date": timestamp, "integer": decimal, "int": decimal},
	sqltext.MySQL: {"float": float, "real": double, "tinyint unsigned": integer, "smallint unsigned": integer, "mediumint unsigned": integer,
		"int unsigned": long, "bigint unsigned": decimal},
}

// impliedSizes are those of types that state none: digits, characters, or decimals of a second.
var impliedSizes = map[string]int{
	"tinyint": 3, "smallint": 5, "int2": 5, "smallserial": 5, "mediumint": 7, "int": 10, "integer": 10, "int4": 10, "serial": 10,
	"bigint": 19, "int8": 19, "bigserial": 19, "tinytext": 255, "smalldatetime": -1, "datetime": 3, "date": 0,
}

const unbounded = math.MaxInt32

type columnType struct {
	family family
	name   string
	// size is the length, or the digits before the point; scale those after it.
	size, scale int
}

var sizePattern = regexp.MustCompile(`\(\s*(\d{1,9})?[^,)]*(?:,\s*(\d{1,9}))?[^)]*\)`)

func readType(dialect *sqltext.Dialect, written string) columnType {
	written = strings.ToLower(written)
	t := columnType{name: strings.Join(strings.Fields(sizePattern.ReplaceAllString(written, " ")), " "), size: unbounded, scale: unbounded}
	var special bool
	if t.family, special = dialectFamilies[dialect][t.name]; !special {
		t.family = families[t.name]
	}
	if size, implied := impliedSizes[strings.TrimSuffix(t.name, " unsigned")]; implied {
		t.size, t.scale = size, 0
	}
	// On MySQL's integers the number is only a display width.
	if sizes := sizePattern.FindStringSubmatch(written); sizes != nil && sizes[1] != "" && t.family != integer && t.family != long {
		t.size, _ = strconv.Atoi(sizes[1])
		t.scale, _ = strconv.Atoi(sizes[2]) // absent is 0
		t.size -= t.scale
	}
	return t
}

// Widens reports whether a column's new type holds every value of its old one.
func Widens(dialect *sqltext.Dialect, from, to string) bool {
	old, next := readType(dialect, from), readType(dialect, to)
	fits := next.size >= old.size && next.scale >= old.scale
	switch {
	case old.family == next.family && (old.family != "" || old.name == next.name):
		return fits
	case next.family == decimal && (old.family == integer || old.family == long):
		return fits
	default:
		return next.family == text || slices.Contains(upcasts[old.family], next.family)
	}
}
