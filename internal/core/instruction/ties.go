package instruction

import (
	"strings"

	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/watermark"
)

// A later row can have the watermark's own value, unless the filter is a key. A definition
// seldom says whether it is, so the query asks the source, and rows keyed by a sequence land once.

// tiesCheck gives a condition that holds if the rows with the value that the run starts at must be read again.
// It gives "" where it cannot ask.
func (q *query) tiesCheck() string {
	if q.from == "" || q.inclusive || q.unique {
		return ""
	}
	several := q.severalRows()
	// Two rows share a fraction of a second only if one job has stamped both. A range leaves no watermark.
	if several == "" || q.WatermarkType() == watermark.Timestamp || q.run.UpTo != "" {
		return several
	}
	noKey := q.noKey()
	if noKey == "" {
		return ""
	}
	return "(" + noKey + " OR " + several + ")"
}

// severalRows gives a condition that holds if more than one row has the value that the run starts at.
func (q *query) severalRows() string {
	if q.SQLOverride == "" {
		return "(SELECT COUNT(*)" + q.source(q.tableHint(), q.filter.SQL+" = "+q.watermarkLiteral(q.from)) + ") > 1"
	}
	if !q.canCountOverride() {
		return ""
	}
	tied, _ := q.dialect.Nested(q.resolve(q.templateAt("/sqlOverride"), func(o operand) string { return o.sql + " = " + o.from }))
	return "(SELECT COUNT(*) FROM (" + tied + ") ame_ties) > 1"
}

// noKey gives a condition that holds if the source knows the filter to have neither a sequence nor a
// unique index. A lone row may then be another than the one that was read. It gives "" where it cannot ask.
func (q *query) noKey() string {
	if q.filter.Source == "" {
		return ""
	}
	column := q.dialect.Literal(q.filter.Source)
	switch {
	case q.dialect == sqltext.PostgreSQL && q.notesHighest():
		return "current_setting('ame." + q.boundName() + "_keyed') = 'false'"
	case q.dialect == sqltext.MySQL:
		table := q.mySQLTableRows()
		return "EXISTS (SELECT 1 FROM information_schema.tables WHERE " + table + " AND table_type <> 'VIEW')" +
			" AND NOT EXISTS (SELECT 1 FROM information_schema.columns WHERE " + table + " AND column_name = " + column +
			" AND (column_key IN ('PRI', 'UNI') OR extra LIKE '%auto_increment%' OR column_default LIKE 'nextval%'))"
	case q.dialect == sqltext.SQLServer:
		return strings.NewReplacer("TABLE", "OBJECT_ID(N"+q.dialect.Literal(q.table().SQL())+")", "COLUMN", "N"+column).Replace(sqlServerNoKey)
	default:
		return ""
	}
}

const sqlServerNoKey = "OBJECTPROPERTY(TABLE, 'IsUserTable') = 1 AND NOT EXISTS (SELECT 1 FROM sys.columns c WHERE c.object_id = TABLE AND c.name = COLUMN" +
	" AND (c.is_identity = 1 OR EXISTS (SELECT 1 FROM sys.index_columns k JOIN sys.indexes i ON i.object_id = k.object_id AND i.index_id = k.index_id" +
	" WHERE i.is_unique = 1 AND k.object_id = c.object_id AND k.column_id = c.column_id AND k.key_ordinal > 0)))"
