package instruction

import (
	"slices"
	"strings"

	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
)

// One text serves both servers: only MariaDB reads what stands in /*M! */, and only MySQL what stands
// in /*!50700 */. The export's own SQL stands outside of both, where nothing in it can end a comment.
//
// A locking read waits for a row that is not yet committed. It also waits for each row that is
// appended meanwhile, so it must stop at the highest value, which it can do only along an index.
//
// MariaDB can run a block. It sums the values up as committed and then as written: if the sums agree,
// no row is on its way, and no lock or index was needed. If the second is lower, rows are being changed
// and the sums may never agree. It then reads with locks, a second at a time, and gives each back at once.
//
// MySQL has only one SET, in which every read takes locks that last until it ends. The lock on the highest
// row keeps inserts out, so a first read waits for the oldest open transaction before that one is taken.
const (
	mariaDBStart = `/*M! SET STATEMENT max_statement_time = 600 FOR BEGIN NOT ATOMIC DECLARE busy BOOL DEFAULT TRUE; DECLARE settled, written DECIMAL(40);
DECLARE patience INT DEFAULT @@innodb_lock_wait_timeout; DECLARE deadline DATETIME DEFAULT UTC_TIMESTAMP() + INTERVAL ` + longestWait + ` SECOND; COMMIT; */ `
	// In a block, a strict mode would fail on what is only a warning in the query. The mode ends with the block.
	mariaDBLenient = ` /*M! ; SET sql_mode = REGEXP_REPLACE(@@sql_mode, 'STRICT_[A-Z_]+|TRADITIONAL', ''); */ /*!50700 , */ `
	mariaDBDirty   = `/*M! SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; */ `
	mariaDBLoop    = `/*M! COMMIT; SET innodb_lock_wait_timeout = 1;
WHILE busy AND UTC_TIMESTAMP() < deadline DO BEGIN DECLARE CONTINUE HANDLER FOR 1205, 1213 SET busy = TRUE; SET busy = FALSE; */ `
	mariaDBSumStart = `/*M! SET written = NULL; SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
REPEAT SET settled = written; IF settled IS NOT NULL THEN SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; END IF; SELECT */ /*!50700 @ame_sum = */ `
	mariaDBSumEnd = ` /*!50700 , */ /*M! INTO written; COMMIT; UNTIL settled IS NOT NULL END REPEAT; */ `
	mariaDBLock   = `/*M! IF written > settled THEN SET busy = TRUE; DO SLEEP(0.05); ELSEIF written IS NULL OR written < settled THEN
SET TRANSACTION ISOLATION LEVEL READ COMMITTED; START TRANSACTION; SET */ @ame_waited = `
	mariaDBEnd = ` /*M! ; COMMIT; END IF; END; END WHILE; SET innodb_lock_wait_timeout = patience;
IF busy THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = '` + writerStillOpen + `'; END IF; END */ /*!50700 , autocommit = 1 */`

	noRow = "RAND() < 0"
)

func (q *query) mySQLSetup() string {
	settings := q.mySQLSettings()
	if !q.waits() {
		if len(settings) == 0 {
			return ""
		}
		return "SET " + strings.Join(settings, ", ")
	}
	variable := "@ame_" + q.boundName()
	sql := mariaDBStart + "SET " + strings.Join(append(settings, variable+"_set = TRUE"), ", ") + mariaDBLenient
	source, order := q.candidates(noMore)
	switch {
	case q.notesHighest():
	case q.SQLOverride == "" && (q.filter.SQL != "" || q.windowColumn != ""):
		variable = "@ame_newest"
		sql += mariaDBDirty // a window must also wait for a row that is newer than all that are committed
	default:
		return sql + mariaDBLoop + q.lockingRead(noRow)
	}
	early := "(SELECT 1" + q.candidatesWith("/*M! FALSE AND */ SYSDATE() > NOW() + INTERVAL 1 SECOND") + " LIMIT 1)"
	highest := "(SELECT " + order + source + " ORDER BY " + order + " DESC LIMIT 1)"
	sql += "/*M! SELECT */ /*!50700 @ame_early = */ " + early + ", /*!50700 " + variable + " = */ " + highest +
		" /*M! INTO @ame_early, " + variable + "; */ /*!50700 , */ "

	sum := "(SELECT COALESCE(SUM(CRC32(" + order + ") + 1), 0)" + q.candidatesWith("/*!50700 FALSE AND */ "+order+" <= "+variable) + ")"
	// MySQL assigns a variable only when the whole SET has been worked out.
	bounded := "(" + order + " <= /*M! " + variable + " OR FALSE AND NULL <= */ " + highest + ") AND " + noRow
	return sql + mariaDBLoop + mariaDBSumStart + sum + mariaDBSumEnd + q.lockingRead(bounded)
}

// lockingRead ends the setup with a read that waits for each row that it has to test.
func (q *query) lockingRead(condition string) string {
	return mariaDBLock + "(SELECT COUNT(*)" + q.candidatesWith(condition) + " LOCK IN SHARE MODE)" + mariaDBEnd
}

func (q *query) candidatesWith(condition string) string {
	source, _ := q.candidates(func(string) []string { return []string{condition} })
	return source
}

// comparedWithTime gives what whereClause compares with a time, if that can also be written outside it. Otherwise it gives "".
func (q *query) comparedWithTime() string {
	where, w := q.templateAt("/whereClause"), q.timeWindow()
	if slices.ContainsFunc(where.code, func(l sqltext.Lexeme) bool { return l.Is("select") }) {
		return ""
	}
	bounds := slices.Concat(w.starts, w.partitions, w.ends)
	isOnOther := func(b bound) bool {
		return b.pointer != where.Pointer || b.column == "" || b.column != bounds[0].column
	}
	if len(bounds) == 0 || slices.ContainsFunc(bounds, isOnOther) {
		return ""
	}
	return bounds[0].comparison.Operand.In(where.Text)
}

func (q *query) mySQLSettings() (settings []string) {
	if q.reliesOnWait() {
		settings = append(settings, mySQLFailIf("@@read_only", writersUnseen))
	}
	if q.ordersNumbers() {
		source, filter := q.candidates(func(string) []string { return []string{"FALSE"} })
		settings = append(settings, mySQLFailIf("(SELECT CHARSET(MAX("+filter+"))"+source+") <> 'binary'", textAsNumber))
	}
	for _, column := range q.mustHoldTimes() {
		holdsDates := "EXISTS (SELECT 1 FROM information_schema.columns WHERE " + q.mySQLTableRows() +
			" AND column_name = " + q.dialect.Literal(column) + " AND data_type = 'date')"
		settings = append(settings, mySQLFailIf(holdsDates, TimeOnDates))
	}
	// A TIMESTAMP column is read in the session's zone. A watermark was written in that zone, so it then stays.
	if (q.hasLocalTimes() || q.timeFormats()[timetoken.RFC3339]) && !q.readsByFilter() {
		zone := q.dialect.Literal(q.Zone.String())
		offset := "'" + q.run.Execution.In(q.Zone).Format("-07:00") + "'"
		settings = append(settings, "time_zone = CASE WHEN CONVERT_TZ(NOW(), @@time_zone, "+zone+") IS NOT NULL THEN "+zone+
			" WHEN CONVERT_TZ(NOW(), @@time_zone, "+offset+") = NOW() THEN @@time_zone ELSE "+offset+" END")
	}
	return settings
}

// mySQLFailIf gives a setting that fails. Neither server can raise an error in a SET, but both quote a value that they refuse.
func mySQLFailIf(condition, message string) string {
	return "sql_mode = IF(" + condition + ", '" + message + "', @@sql_mode)"
}

// mySQLTableRows picks the rows of information_schema that tell of the export's table.
func (q *query) mySQLTableRows() string {
	parts := q.table().Parts
	return "table_schema = " + q.dialect.Literal(parts[0].Name) + " AND table_name = " + q.dialect.Literal(parts[len(parts)-1].Name)
}

func (q *query) mySQLBound(operand string) []string {
	variable := "@ame_" + q.boundName()
	// A variable that was never set is NULL, and the run would quietly read nothing. A value of two rows fails it.
	return []string{operand + " <= " + variable, "IF(" + variable + "_set, TRUE, (SELECT 'run setupSql first' UNION SELECT '') = '')"}
}
