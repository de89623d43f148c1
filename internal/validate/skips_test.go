package validate

import (
	"strings"
	"testing"

	"example.com/ame/internal/model"
)

func TestWhatWouldSkipDataIsRefused(t *testing.T) {
	const (
		inStockholm = "/timezone=Europe/Stockholm & "
		byID        = "/timezone=UTC & /filterColumn=id & "
		twoHours    = "/whereClause=WHERE t > '[__SCHEDULEDTIME_MINUS_2_HOURS__]'"
		newRows     = "/sqlOverride=SELECT * FROM t WHERE id > [__LASTFILTERVALUE__]"
	)
	mySQL := strings.Replace(postgres, "5432", "3306", 1)
	oracle := strings.Replace(postgres, "5432", "1521", 1)
	for _, c := range []struct{ connection, base, changes, want string }{
		{postgres, table, twoHours, "error /whereClause allowGaps"},
		{postgres, table, twoHours + " & /allowGaps=true", ""},
		{postgres, table, twoHours + " & /catchUp=latest", ""},
		{postgres, table, "/sqlOverride=SELECT * FROM f('[__EXECUTIONTIME_MINUS_2_HOURS__]')", "error /sqlOverride 24 hours"},
		{rest, route, "C/since=[__SCHEDULEDTIME_MINUS_2_HOURS__]", "error C/since 24 hours"},
		{s3, files, "C/start_timestamp=[__SCHEDULEDTIME_MINUS_2_HOURS__]", "error C/start_timestamp 24 hours"},
		{postgres, table, "/lastExecution=2207-01-01T00:00:00Z", "error /lastExecution future"},

		{postgres, table, byID + newRows + " LIMIT 9", "error /sqlOverride Remove the limit"},
		{postgres, table, byID + newRows + " ORDER BY id LIMIT 9", "error /sqlOverride primaryKey"},
		{postgres, table, byID + newRows + " ORDER BY id LIMIT 9 & /primaryKey=id", ""},
		{postgres, table, byID + newRows + " AND t < '[__SCHEDULEDTIME__]'", "error /sqlOverride watermark may have passed"},
		{postgres, table, byID + strings.Replace(newRows, "SELECT", "SET x = 1; SELECT", 1), "error /sqlOverride one SELECT"},
		{sqlServer, table, byID + "/whereClause=WITH (NOLOCK) WHERE a = 1", "error /whereClause NOLOCK"},
		{postgres, table, "/filterColumn=f & " + newRows, "error /sqlOverride compared with id"},
		{postgres, table, "/filterColumn=f & " + strings.Replace(newRows, "*", "GREATEST(a, id) AS f", 1), ""},
		{postgres, table, byID + "/sqlOverride=SELECT * FROM (SELECT id, id n FROM t) x WHERE n > [__LASTFILTERVALUE__]", ""},
		{postgres, table, byID + strings.Replace(newRows, "*", "a * 2, count(*)", 1), "error /filterColumn does not select it"},
		{postgres, table, "/whereClause=WHERE t > now() - interval '1 day'", "error /whereClause source's clock"},
		{postgres, table, "/whereClause=WHERE t > now() - interval '7 days'", ""},
		{postgres, table, "/filterColumn=id.", "error /filterColumn"},

		{mySQL, table, "/whereClause=WHERE t > '[__LASTEXECUTION_AS_ISO__]'", "error /whereClause _AS_RFC3339"},
		{sqlServer, table, inStockholm + "/whereClause=WHERE t > '[__LASTEXECUTION_AS_ISO__]'", "error /whereClause _AS_RFC3339"},
		{oracle, table, "/whereClause=WHERE t > '[__LASTEXECUTION_AS_UTC__]'", "error /whereClause _AS_DATETIME"},
		{postgres, table, "/whereClause=WHERE t > '[__LASTEXECUTION_AS_ISO__]'", ""},
		{rest, route, "C/$filter=changed gt [__LASTEXECUTION_AS_ISO__]", "error C/$filter _AS_RFC3339"},
		{rest, route, inStockholm + "C/since=[__LASTEXECUTION__]Z", "error C/since _AS_UTC"},
		{rest, route, inStockholm + "/apiPath=/x?since=[__LASTEXECUTION__].000%2B01:00", "error /apiPath _AS_RFC3339"},
		{rest, route, inStockholm + "C/since=[__LASTEXECUTION_AS_DATE__]T00:00:00Z", "error C/since timezone to UTC"},
		{rest, route, "C/since=[__LASTEXECUTION_AS_UTC__]Z", "error C/since Remove the Z"},
		{rest, route, "C/since=[__LASTEXECUTION__]Z", ""},

		{s3, files, `/fileName=\.csv$`, "error /fileName filePattern"},
		{s3, files, "/fileName=abc_{YYYY}-{MM}-{DD}.csv", "error /fileName time value"},
		{s3, files, "/fileName=abc_{{ ds }}.csv", "error /fileName time value"},
		{s3, files, "/fileName=Budget (final) [v2].xlsx", ""},
		{s3, files, "/filePath=in/%Y/%m", "error /filePath time value"},
		{s3, files, "/filePath=in/*/orders", "error /filePath filePattern"},
		{s3, files, "/fileName= & /filePattern=**/a_[0-9]*.{csv,tsv}", ""},
		{s3, files, `/fileName= & /filePattern=^a.*\.csv$`, "error /filePattern no regular expression"},
		{s3, files, "/fileName= & /filePattern=../*.csv", "error /filePattern below filePath"},
		{s3, files, "/fileName= & /filePattern=.csv", "error /filePattern *.csv"},
		{s3, files, "/fileName= & /filePattern=*.csv,*.tsv", "error /filePattern braces"},
		{s3, files, "/fileName= & /filePattern=*.{csv, tsv}", "error /filePattern no space"},
		{s3, files, "/fileName= & /filePattern=Sales, net *.csv", ""},
		{s3, files, "/filePattern=*.csv", "error /filePattern fileName"},

		{rest, route, "/filterColumn=id & C/after=[__LASTFILTERVALUE__]", ""},
		{rest, route, "C/after=[__LASTFILTERVALUE__]", "error C/after filterColumn"},
		{rest, route, "/filterColumn=id & C/q=a eq 1 and id gt [__LASTFILTERVALUE__]", "warning C/q other conditions"},
		{rest, route, "/filterColumn=id", "warning /filterColumn no effect"},
		{postgres, table, "/scheduleStartDate=2027/01/03", ""},
		{postgres, table, "/scheduleStartDate=3 Jan 2027", ""},
		{postgres, table, "/scheduleStartDate=03/01/2027", "error /scheduleStartDate"},
	} {
		t.Run(c.changes, func(t *testing.T) {
			var report model.Report
			Definition(edited(t, c.base, c.changes), alias, sourceOf(t, c.connection), noKeys, now, &report)
			expect(t, &report, c.want)
		})
	}
}
