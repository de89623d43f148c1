package instruction

import (
	"strings"

	"example.com/ame/internal/syntax/timetoken"
)

// A locking read waits for a row that is not yet committed. One text serves both servers: only
// MariaDB reads what stands in /*M! */, and only MySQL what stands in /*!50700 */. The export's
// own SQL stands outside of both, where nothing in it can end a comment.
//
// MariaDB can run a block. It reads under READ COMMITTED with a condition that no row meets, and
// so gives each lock back at once. It waits a second at a time, and lets go of all in between.
// MySQL has only one SET, whose locks last until it ends.
const (
	mariaDBStart = `/*M! BEGIN NOT ATOMIC DECLARE busy BOOL DEFAULT TRUE; DECLARE patience INT DEFAULT @@innodb_lock_wait_timeout;
DECLARE deadline DATETIME DEFAULT UTC_TIMESTAMP() + INTERVAL ` + longestWait + ` SECOND; COMMIT; */ `
	mariaDBLoop = ` /*M! COMMIT; SET innodb_lock_wait_timeout = 1;
WHILE busy AND UTC_TIMESTAMP() < deadline DO BEGIN DECLARE CONTINUE HANDLER FOR 1205, 1213 SET busy = TRUE;
SET busy = FALSE; SET TRANSACTION ISOLATION LEVEL READ COMMITTED; START TRANSACTION; SET */ `
	mariaDBEnd = ` /*M! ; COMMIT; END; END WHILE; SET innodb_lock_wait_timeout = patience;
IF busy THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = '` + writerStillOpen + `'; END IF; END */ /*!50700 , autocommit = 1 */`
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
	sql := mariaDBStart + "SET " + strings.Join(append(settings, variable+"_set = TRUE"), ", ") + " /*M! ; */ /*!50700 , */"
	if q.notesHighest() {
		source, filter := q.candidates(noMore)
		sql += " /*M! SELECT */ /*!50700 " + variable + " = */ (SELECT MAX(" + filter + ")" + source + ") /*M! INTO " + variable + "; */ /*!50700 , */"
	}
	source, _ := q.candidates(func(filter string) []string {
		if !q.notesHighest() {
			return []string{"RAND() < 0"}
		}
		// MySQL assigns a variable only when the whole SET has been worked out.
		return []string{"(" + filter + " <= " + variable + " /*!50700 OR TRUE */)", "RAND() < 0"}
	})
	return sql + mariaDBLoop + "@ame_waited = (SELECT COUNT(*)" + source + " LOCK IN SHARE MODE)" + mariaDBEnd
}

func (q *query) mySQLSettings() (settings []string) {
	if q.reliesOnWait() {
		// Neither server can raise an error in a SET, but both quote a value that they refuse.
		settings = append(settings, "sql_mode = IF(@@read_only, '"+writersUnseen+"', @@sql_mode)")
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

func (q *query) mySQLBound(operand string) []string {
	variable := "@ame_" + q.boundName()
	// A variable that was never set is NULL, and the run would quietly read nothing. A value of two rows fails it.
	return []string{operand + " <= " + variable, "IF(" + variable + "_set, TRUE, (SELECT 'run setupSql first' UNION SELECT '') = '')"}
}
