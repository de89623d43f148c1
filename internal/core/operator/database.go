package operator

import (
	"example.com/ame/api"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// GenericDB is the operator of a database that no port or name identifies.
const GenericDB = "generic-db"

var databases = []*Operator{
	database("postgresql", sqltext.PostgreSQL, "5432", databaseSection),
	database("sqlserver", sqltext.SQLServer, "1433", databaseSection.
		With(helped(`The server's host name or address; a named instance is host\instance.`), "DBServerAddr")),
	database("oracle", sqltext.Oracle, "1521", databaseSection.
		With(helped("The service name, not a schema."), "DBNm")),
	database("mysql", sqltext.MySQL, "3306", databaseSection),
	database(GenericDB, sqltext.Generic, "", databaseSection),
}

func database(id string, dialect *sqltext.Dialect, port string, fields field.List) *Operator {
	o := &Operator{
		ID: id, Title: dialect.Title, Type: api.TypeDB, Dialect: dialect, Port: port,
		Summary:     "Reads a table, view or function with SQL written for " + dialect.Title + ".",
		Section:     fields,
		Destination: []string{"DBServerAddr", "DBServerPort", "DBEncryptedConnection", "DBTrustCertificate"},
		Export: export(databaseExport, timetoken.DateTime).
			With(helped("The select list: names, expressions with AS, or *."), "inclColumns").
			With(helped("The columns to leave out of *. It needs a catalog, from which AME lists the others."), "exclColumns"),
		Cycles:  schedule.Cycles,
		Formats: []string{"json", "csv", Parquet},
		RowUnit: "chunks of 25,000 rows",
	}
	if id == GenericDB {
		o.Title = "Other database"
		return o
	}
	o.Presets = []Preset{{
		ID: id, Title: o.Title, StillNeeded: left("DBServerAddr DBNm DBUsr DBUsrPwd"),
		Values: []Entry{{"DBServerPort", port}, {"DBEncryptedConnection", "yes"}, {"DBTrustCertificate", "no"}, {"ColumnDelimiter", "|"}, {"LineDelimiter", `\n`}},
	}}
	return o
}

var databaseSection = section(
	field.Field{Name: "DBNm", Kind: field.Text, Use: field.Required, Tidy: withoutLogin, Help: "The name of the database."},
	field.Field{Name: "DBAlias", Kind: field.Text, Tidy: withoutLogin, Help: "A label for people; it plays no part in connecting."},
	field.Field{Name: "DBServerAddr", Kind: field.Text, Use: field.Required, Tidy: hostBeside("DBServerPort"),
		Help: "The server's host name or IP address."},
	field.Field{Name: "DBServerPort", Kind: field.IntegerText, Use: field.Required, Min: 1, Max: 65535,
		Help: "The server's port: usually 5432 for PostgreSQL, 1433 for SQL Server, 1521 for Oracle and 3306 for MySQL."},
	field.Field{Name: "DBUsr", Kind: field.Text, Use: field.Required, Tidy: withoutLogin, Help: "The user to sign in as."},
	field.Field{Name: "DBUsrPwd", Kind: field.Verbatim, Use: field.Required, Secret: true,
		Help: "The user's password, as plaintext or as an envelope."},
	field.Field{Name: "DBEncryptedConnection", Kind: field.YesNo, Default: "yes", Help: "Whether to connect over TLS."},
	field.Field{Name: "DBTrustCertificate", Kind: field.YesNo, Default: "no",
		Help: "yes takes the server's certificate unchecked, for one that is self-signed."},
)

var filterTypes = []string{string(watermark.Number), string(watermark.Timestamp), string(watermark.Opaque)}

var databaseExport = field.List{
	{Name: "databaseName", Kind: field.Text, Help: "Served from the connection's DBNm."},
	{Name: "fromClause", Kind: field.Verbatim, Use: field.Required,
		Help: "The table, view or function to read, with its schema: dbo.Customers."},
	{Name: "inclTables", Kind: field.Names, Help: "The tables whose column types the agent looks up; by default the one in fromClause."},
	{Name: "whereClause", Kind: field.Verbatim, Help: "A filter that starts with WHERE, or with a name for the table and joins. It may hold time values."},
	{Name: "sqlOverride", Kind: field.Verbatim,
		Help: "A whole query in place of the generated one. To read only what is new, give it a condition such as id > [__LASTFILTERVALUE__]."},
	{Name: "filterColumn", Kind: field.Text, Help: "A column, an alias or an expression that is higher in each new or changed row. Each run reads the rows beyond the watermark."},
	{Name: "filterType", Kind: field.Keyword, Default: string(watermark.Number), Sparse: true,
		Choices: filterTypes,
		Help:    "What filterColumn holds: a number, a timestamp, or an opaque value such as an LSN. With a catalog it follows the column."},
	{Name: "filterOverlap", Kind: field.Text, Sparse: true,
		Help: "How much to read again, for rows that are written long after they got their value: an amount, or for a time seconds or a span such as 2h. Unless this is 0, times from the 5 minutes before the last run are read again."},
	{Name: "syncMode", Kind: field.Keyword, Sparse: true,
		Choices: []string{string(api.SyncFull), string(api.SyncIncremental), string(api.SyncCT), string(api.SyncCDC), string(api.SyncAuto)},
		Help:    "How to find the rows to read. auto picks from the catalog. Left out: incremental with a filterColumn, else full."},
	{Name: "primaryKey", Kind: field.Names, Sparse: true, Help: "The columns that identify a row, in place of the catalog's key."},
	{Name: "noKeyStrategy", Kind: field.Keyword, Sparse: true, Choices: []string{"full", "truncate_reload", "drop_recreate"},
		Help: "Tells the loader how to replace a table that has no key."},
}
