package catalog

import (
	"maps"
	"strings"

	"example.com/ame/internal/syntax/sqltext"
)

// These tables say what each type holds when it is written with no size. The figures are those of each database's manual.

// typeTable gives a type by its name in lower case. A key may list several names with commas between.
type typeTable map[string]columnType

func whole(f family, lowest, highest string) columnType {
	return columnType{family: f, lowest: number(lowest), highest: number(highest)}
}

func money(lowest, highest string, scale int) columnType {
	return columnType{family: decimal, lowest: number(lowest), highest: number(highest), scale: scale}
}

func floating(f family, bits int) columnType { return columnType{family: f, size: bits} }

func unicodeText(size int) columnType { return columnType{family: text, size: size, unicode: true} }

func textOfBytes(size int) columnType {
	return columnType{family: text, size: size, unicode: true, inBytes: true}
}

func bytesOf(size int) columnType { return columnType{family: binary, size: size} }

// moment is a type of time, with its decimals of a second and the years that it spans.
func moment(f family, scale, firstYear, lastYear int) columnType {
	return columnType{family: f, scale: scale, firstYear: firstYear, lastYear: lastYear}
}

// The bits of a floating number's digits.
const (
	singleBits = 24
	doubleBits = 53
)

// commonTypes are PostgreSQL's, and the names of other databases where those mean one thing.
var commonTypes = typeTable{
	"boolean,bool":                        whole(boolean, "0", "1"),
	"tinyint":                             whole(integer, "-128", "127"),
	"smallint,int2,smallserial":           whole(integer, "-32768", "32767"),
	"mediumint":                           whole(integer, "-8388608", "8388607"),
	"int,integer,int4,serial":             whole(integer, "-2147483648", "2147483647"),
	"bigint,int8,bigserial":               whole(long, "-9223372036854775808", "9223372036854775807"),
	"decimal,numeric,number,dec":          {family: decimal, scale: unbounded},
	"money":                               money("-92233720368547758.08", "92233720368547758.07", 2),
	"smallmoney":                          money("-214748.3648", "214748.3647", 4),
	"real,float4,binary_float":            floating(float, singleBits),
	"double,double precision,float8":      floating(double, doubleBits),
	"binary_double,float":                 floating(double, doubleBits),
	"char,character,bpchar,nchar":         unicodeText(unbounded),
	"varchar,character varying,varchar2":  unicodeText(unbounded),
	"nvarchar,nvarchar2,text,ntext":       unicodeText(unbounded),
	"clob,nclob,citext":                   unicodeText(unbounded),
	"tinytext":                            textOfBytes(1<<8 - 1),
	"mediumtext":                          textOfBytes(1<<24 - 1),
	"longtext":                            textOfBytes(unbounded),
	"bytea,binary,varbinary,raw,long raw": bytesOf(unbounded),
	"blob,longblob,image":                 bytesOf(unbounded),
	"tinyblob":                            bytesOf(1<<8 - 1),
	"mediumblob":                          bytesOf(1<<24 - 1),
	"bit,bit varying,varbit":              {family: bits, size: unbounded},
	"uuid,uniqueidentifier":               {family: guid},
	"enum":                                {family: oneOf},
	"set":                                 {family: someOf},

	"date":                                  moment(date, 0, 1, 9999),
	"timestamp,timestamp without time zone": moment(timestamp, 6, 1, 9999),
	"datetime":                              moment(timestamp, 3, 1, 9999),
	"datetime2":                             moment(timestamp, 7, 1, 9999),
	"smalldatetime":                         moment(timestamp, -1, 1900, 2079),
	"timestamptz,timestamp with time zone":  moment(zoned, 6, 1, 9999),
	"timestamp with local time zone":        moment(zoned, 6, 1, 9999),
	"datetimeoffset":                        moment(zoned, 7, 1, 9999),
	"time,time without time zone":           moment(clock, 6, 0, 0),
	"timetz,time with time zone":            moment(zonedClock, 6, 0, 0),
}

const oracleInteger = "99999999999999999999999999999999999999"

// typesOf has, for each database, the common types and those that it reads its own way.
var typesOf = map[*sqltext.Dialect]typeTable{
	sqltext.Generic:    withCommon(nil),
	sqltext.PostgreSQL: withCommon(nil),
	sqltext.SQLServer: withCommon(typeTable{
		"bit":                  whole(boolean, "0", "1"),
		"tinyint":              whole(integer, "0", "255"),
		"money":                money("-922337203685477.5808", "922337203685477.5807", 4),
		"decimal,numeric,dec":  whole(decimal, "-999999999999999999", "999999999999999999"),
		"char,varchar,text":    {family: text, size: unbounded},
		"sysname":              unicodeText(128),
		"datetime":             moment(timestamp, 3, 1753, 9999),
		"time":                 moment(clock, 7, 0, 0),
		"timestamp,rowversion": bytesOf(8),
	}),
	sqltext.Oracle: withCommon(typeTable{
		"integer,int,smallint,decimal,numeric": whole(decimal, "-"+oracleInteger, oracleInteger),
		"float,double precision":               floating(double, 126),
		"real":                                 floating(double, 63),
		"char,varchar,varchar2":                textOfBytes(unbounded),
		"long":                                 unicodeText(unbounded),
		"date":                                 moment(timestamp, 0, 1, 9999),
	}),
	sqltext.MySQL: withCommon(typeTable{
		"decimal,numeric,dec,fixed": whole(decimal, "-9999999999", "9999999999"),
		"serial":                    whole(long, "0", "18446744073709551615"),
		"year":                      whole(integer, "0", "2155"),
		"float":                     floating(float, singleBits),
		"real":                      floating(double, doubleBits),
		"text":                      textOfBytes(1<<16 - 1),
		"blob":                      bytesOf(1<<16 - 1),
		"bit":                       {family: bits, size: 1},
		"date":                      moment(date, 0, 1000, 9999),
		"datetime":                  moment(timestamp, 0, 1000, 9999),
		"timestamp":                 moment(timestamp, 0, 1970, 2038),
		"time":                      moment(clock, 0, 0, 0),
	}),
}

func withCommon(own typeTable) typeTable {
	all := byEachName(commonTypes)
	maps.Copy(all, byEachName(own))
	return all
}

func byEachName(table typeTable) typeTable {
	byName := typeTable{}
	for names, t := range table {
		for name := range strings.SplitSeq(names, ",") {
			byName[name] = t
		}
	}
	return byName
}
