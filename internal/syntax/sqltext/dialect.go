// Package sqltext reads just enough SQL to tell code from strings, names and
// comments, and writes names and literals in each database's dialect.
package sqltext

import "strings"

// Dialect is one database's lexical rules.
type Dialect struct {
	Title string
	// nameQuotes are the characters that open a quoted name; AME writes the first.
	nameQuotes string
	// nameSymbols may follow the first character of a bare name.
	nameSymbols string
	reserved    map[string]bool

	backslashEscapes bool
	nestedComments   bool
}

// The dialects.
var (
	PostgreSQL = &Dialect{Title: "PostgreSQL", nameQuotes: `"`, nameSymbols: "$", reserved: postgresWords, nestedComments: true}
	SQLServer  = &Dialect{Title: "SQL Server", nameQuotes: `["`, nameSymbols: "$#@", reserved: sqlServerWords, nestedComments: true}
	Oracle     = &Dialect{Title: "Oracle", nameQuotes: `"`, nameSymbols: "$#", reserved: oracleWords}
	MySQL      = &Dialect{Title: "MySQL", nameQuotes: "`", nameSymbols: "$", reserved: mySQLWords, backslashEscapes: true}
	// Generic reads every style of quoted name and writes the standard one.
	Generic = &Dialect{Title: "standard SQL", nameQuotes: "\"[`", reserved: commonWords}
)

// Escape makes text safe between single quotes.
func (d *Dialect) Escape(text string) string {
	// A generic database may read backslashes as MySQL does.
	if d.backslashEscapes || d == Generic {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return strings.ReplaceAll(text, "'", "''")
}

// Literal writes text as a string literal.
func (d *Dialect) Literal(text string) string { return "'" + d.Escape(text) + "'" }

func closerOf(opener byte) byte {
	if i := strings.IndexByte("[({<", opener); i >= 0 {
		return "])}>"[i]
	}
	return opener
}
