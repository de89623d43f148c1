package instruction

import (
	"cmp"
	"strconv"
	"strings"

	"example.com/ame/internal/syntax/watermark"
)

// postgresWait is the body of a DO block. It learns which tables a query reads, through views and
// partitions too, from the locks that running it takes, and gives those back at once so as to block
// nobody. A writer holds RowExclusiveLock on its table, and on a sequence that it has drawn from.
// Where a view or an expression has renamed the filter, any sequence of the tables may be behind it.
const postgresWait = `
BEGIN
EXECUTE probe INTO highest;
tables := ARRAY(SELECT c.oid FROM pg_locks l JOIN pg_class c ON c.oid = l.relation WHERE l.pid = pg_backend_pid() AND c.relkind IN ('r', 'p', 'f') AND c.relnamespace <> 'pg_catalog'::regnamespace);
RAISE SQLSTATE 'AMEOK';
EXCEPTION WHEN SQLSTATE 'AMEOK' THEN NULL;
WHEN cannot_coerce OR invalid_text_representation THEN RAISE '%. Check that filterType suits filterColumn: it is number, timestamp or opaque.', SQLERRM;
END;
renamed := NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = ANY (tables) AND lower(attname) = lower(filter));
sequences := ARRAY(SELECT s.seqrelid FROM pg_attribute a LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum),
LATERAL (SELECT refobjid FROM pg_depend WHERE classid = 'pg_attrdef'::regclass AND objid = d.oid UNION SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND (refobjid, refobjsubid) = (a.attrelid, a.attnum)) u (id)
JOIN pg_sequence s ON s.seqrelid = u.id WHERE a.attrelid = ANY (tables) AND (renamed OR lower(a.attname) = lower(filter)));
keyed := cardinality(sequences) > 0 OR EXISTS (SELECT FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
WHERE i.indrelid = ANY (tables) AND i.indisunique AND i.indnkeyatts = 1 AND i.indpred IS NULL AND (renamed OR lower(a.attname) = lower(filter)));
tables := tables || sequences;
IF exact AND (pg_is_in_recovery() OR EXISTS (SELECT FROM pg_foreign_table WHERE ftrelid = ANY (tables))) THEN RAISE '` + writersUnseen + `'; END IF;
IF exact AND EXISTS (SELECT FROM pg_sequence WHERE seqrelid = ANY (tables) AND seqcache > 1) THEN RAISE 'The sequence of filterColumn has a CACHE, so its values come out of order. Give it CACHE 1, or set filterOverlap.'; END IF;
LOOP
writers := ARRAY(SELECT virtualtransaction FROM pg_locks WHERE relation = ANY (tables) AND mode = 'RowExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
AND (pid IS NULL OR pid <> pg_backend_pid() AND (writers IS NULL OR virtualtransaction = ANY (writers))));
behind := CASE WHEN fresh AND pg_is_in_recovery() THEN coalesce(pg_last_xact_replay_timestamp() < now() - interval '1 minute', true)
AND (pg_last_wal_replay_lsn() < pg_last_wal_receive_lsn() OR NOT EXISTS (SELECT FROM pg_stat_wal_receiver)) ELSE false END;
EXIT WHEN cardinality(writers) = 0 AND NOT behind;
IF bound = '' AND frozen THEN RAISE '` + needsNewSnapshot + `'; END IF;
IF clock_timestamp() > deadline THEN RAISE USING MESSAGE = CASE WHEN behind THEN 'This standby is more than a minute behind its primary. Nothing was read or skipped.' ELSE '` + writerStillOpen + `' END; END IF;
PERFORM pg_sleep(0.02);
END LOOP;
IF bound <> '' THEN PERFORM set_config(bound, coalesce(highest, ''), false), set_config(bound || '_keyed', keyed::text, false); END IF;
IF bound <> '' AND frozen THEN PERFORM set_config(bound, '` + needsNewSnapshot + `', true); END IF;
END `

// needsNewSnapshot takes the place of the bound until the transaction ends, where the
// query would see the table as it was before the wait. Reading it as a value then fails.
const needsNewSnapshot = "AME needs READ COMMITTED, or a commit between setupSql and sql"

const postgresVariables = `highest text; tables oid[]; sequences oid[]; writers text[]; renamed boolean; keyed boolean; behind boolean;
frozen boolean := current_setting('transaction_isolation') IN ('repeatable read', 'serializable');
deadline timestamptz := clock_timestamp() + interval '` + longestWait + ` seconds';
BEGIN`

func (q *query) postgresSetup() string {
	var zone string
	if q.hasLocalTimes() {
		// Against a timestamptz column, a time with no offset is in the session's zone.
		zone = "SET TIME ZONE " + q.dialect.Literal(q.Zone.String())
	}
	if !q.waits() {
		return zone
	}
	if zone != "" {
		zone = "\n" + zone + ";"
	}
	var bound string
	if q.notesHighest() {
		bound = "ame." + q.boundName()
	}
	block := " DECLARE probe text := " + dollarQuoted("probe", q.postgresProbe()) + ";\n" +
		"filter text := " + dollarQuoted("filter", cmp.Or(q.filter.Source, q.filter.Output)) + "; bound text := '" + bound + "'; " +
		"exact boolean := " + strconv.FormatBool(q.reliesOnWait()) + "; fresh boolean := " + strconv.FormatBool(q.FilterOverlap == "") + ";\n" +
		postgresVariables + zone + q.postgresDateChecks() + postgresWait
	return "DO " + dollarQuoted("ame", block)
}

func (q *query) postgresDateChecks() (checks string) {
	for _, column := range q.mustHoldTimes() {
		checks += "\nIF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass(" + q.dialect.Literal(q.table().SQL()) + ")" +
			" AND lower(attname) = lower(" + q.dialect.Literal(column) + ") AND atttypid = 'date'::regtype) THEN RAISE '" + TimeOnDates + "'; END IF;"
	}
	return checks
}

// postgresProbe is a query that touches every table of the run's, and gives the highest filter value.
func (q *query) postgresProbe() string {
	source, filter := q.candidates(noMore)
	switch {
	case q.notesHighest() && q.WatermarkType() == watermark.Opaque:
		source, _ = q.candidates(func(filter string) []string { return []string{filter + " IS NOT NULL"} })
		return "SELECT " + filter + "::text AS ame_highest" + source + " ORDER BY " + filter + " DESC LIMIT 1"
	case q.notesHighest() && q.WatermarkType() == watermark.Number:
		// The message is no number, so the cast fails with it.
		zero := "(CASE WHEN pg_typeof(max(" + filter + ")) IN ('text', 'character') THEN '" + textAsNumber + "' ELSE '0' END)::numeric"
		return "SELECT max(" + filter + ")::numeric + " + zero + source
	case q.notesHighest():
		return "SELECT max(" + filter + ")::" + q.postgresType() + source
	case q.SQLOverride == "" && q.table().Rest != "":
		return "SELECT 1" + source + " LIMIT 1" // a function shows its tables only when it runs
	default:
		return "SELECT 1" + source + " LIMIT 0"
	}
}

func (q *query) postgresType() string {
	if q.WatermarkType() == watermark.Timestamp {
		return "timestamptz"
	}
	return "numeric"
}

func (q *query) postgresBound(operand string) string {
	setting := "current_setting('ame." + q.boundName() + "')"
	if q.WatermarkType() != watermark.Opaque {
		return "(" + operand + ")::" + q.postgresType() + " <= (SELECT nullif(" + setting + ", '')::" + q.postgresType() + ")"
	}
	// No cast can be written for a type that is not known, so the value is looked up again by its text.
	checked := "CASE WHEN " + setting + " = '" + needsNewSnapshot + "' THEN " + setting + "::int::text ELSE " + setting + " END"
	source, filter := q.candidates(func(filter string) []string { return []string{filter + "::text = (SELECT " + checked + ")"} })
	return operand + " <= (SELECT " + filter + source + " LIMIT 1)"
}

// dollarQuoted quotes text with a tag that it does not hold.
func dollarQuoted(tag, text string) string {
	for strings.Contains(text+"$", "$"+tag+"$") {
		tag += "_" + tag
	}
	return "$" + tag + "$" + text + "$" + tag + "$"
}
