package validate

import (
	"fmt"
	"strings"
	"testing"

	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

const (
	table = `{"fromClause":"dbo.Orders","suffix":"[__SCHEDULEDTIME__]","scheduleCycle":"daily"}`
	route = `{"apiPath":"/orders","suffix":"[__SCHEDULEDTIME__]","scheduleCycle":"daily"}`
	files = `{"fileName":".csv","filterCondition":{"start_timestamp":"1900-01-01"},"suffix":"[__SCHEDULEDTIME__]","scheduleCycle":"daily"}`
	drain = `{"suffix":"[__SCHEDULEDTIME__]","scheduleCycle":"daily"}`
)

func TestDefinitions(t *testing.T) {
	const incremental = "/filterColumn=id & "
	for _, c := range []struct{ connection, base, changes, want string }{
		{postgres, table, "/fromClause=Orders", "error /fromClause schema"},
		{postgres, table, `/fromClause="dbo.Orders"`, "error /fromClause schema"},
		{postgres, table, "/fromClause=[dbo].[Orders]", `error /fromClause "Order Details"`},
		{postgres, table, "/fromClause=dbo.a JOIN dbo.b ON a.x = b.x", "error /fromClause one name"},
		{postgres, table, "/fromClause=SELECT * FROM dbo.a", "error /fromClause sqlOverride"},
		{postgres, table, "/inclColumns=count(", "error /inclColumns/0 never closed"},
		{sqlServer, table, "/inclColumns=TOP 10 id", "warning /inclColumns/0 [TOP 10 id]"},
		{sqlServer, table, "/inclColumns=TOP 10 *", ""},
		{sqlServer, table, incremental + "/inclColumns=TOP 10 *", "error /inclColumns/0 skipped for good"},
		{sqlServer, table, incremental + "/inclColumns=TOP (10) id AS id", "error /inclColumns/0 skipped for good"},
		{rest, route, "/apiPath=/users?has_password=true&next_token=", ""},
		{rest, route, "/apiPath=/users?key=name&page_token=&sort_key=created_at&auth=basic", ""},
		{rest, route, "/apiPath=/users?key=marker0Zq8X2mN4pR7sT", "error /apiPath notSecret"},
		{rest, route, "/apiPath=/users?api_key=marker", "error /apiPath notSecret"},
		{rest, route, "/apiPath=/users?api_key=public & /notSecret=/apiPath", ""},
		{rest, route, "/metadata/client_secret=marker", "error /metadata/client_secret notSecret"},
		{rest, route, "/apiPath=/users?pass=marker", "error /apiPath notSecret"},
		{rest, route, "/metadata/note=log in with password=marker", "error /metadata/note notSecret"},
		{rest, route, "/metadata/note=curl -H 'Authorization: Bearer 0marker0123456789abcdef'", "error /metadata/note notSecret"},
		{rest, route, "/metadata/note=The bearer token is in the vault, as is the password.", ""},
		{rest, route, "/metadata/key=id & /metadata/password_owner=finance", ""},
		{postgres, table, "/exclColumns=ssn", ""},
		{postgres, table, "/exclColumns=ssn & /inclColumns=ssn", "error /exclColumns would land it"},
		{postgres, table, "/apiPath=/x & /outputFormat=binary", "warning /apiPath does not use & warning /outputFormat json"},
		{postgres, table, incremental + "/inclColumns=total", ""},
		{postgres, table, incremental + "/whereClause=WHERE a='N' OR a='S'", "error /whereClause WHERE (a='N' OR a='S')"},
		{postgres, table, incremental + "/whereClause=WHERE note='A OR B'", ""},
		{postgres, table, "/whereClause=WHERE a='N' OR a='S' ORDER BY 1;", ""},
		{postgres, table, incremental + "/whereClause=a = 1", "error /whereClause WHERE a = 1"},
		{postgres, table, "/whereClause=a = 1", "error /whereClause WHERE a = 1"},
		{postgres, table, incremental + "/whereClause=WHERE a = 1;", "error /whereClause Remove the ;"},
		{postgres, table, incremental + "/whereClause=WHERE a = 1 ORDER BY a", "error /whereClause ORDER"},
		{postgres, table, incremental + "/whereClause=WHERE a = 1 -- why", "error /whereClause /* */"},
		{postgres, table, "/whereClause=WHERE a = 'x", "error /whereClause never closed"},
		{postgres, table, "/whereClause=WHERE a; DELETE FROM t", "error /whereClause second statement"},
		{postgres, table, "/whereClause=WHERE\u00a0a = ‘x’", "error /whereClause non-breaking space"},
		{postgres, table, "/whereClause=WHERE a AND", "error /whereClause Complete it"},
		{postgres, table, incremental + "/sqlOverride=SELECT 1 & /whereClause=WHERE a", "warning /sqlOverride LASTFILTERVALUE & warning /whereClause"},
		{postgres, table, incremental + "/sqlOverride=SELECT * FROM t WHERE id > [__LASTFILTERVALUE__]", ""},
		{postgres, table, incremental + "/sqlOverride=SELECT $$[__LASTFILTERVALUE__]$$", "error /sqlOverride single quotes"},
		{postgres, table, "/sqlOverride=SELECT [__LASTFILTERVALUE__]", "error /sqlOverride filterColumn"},
		{postgres, table, incremental + "/enableCDC=1", "error /enableCDC deletes"},
		{postgres, table, "/whereClause=WHERE t > '[__LASTEXECUTION__]' & /enableCDC=1", "error /enableCDC deletes"},
		{postgres, table, incremental + "/stopAtRow=5", "error /stopAtRow for good"},
		{postgres, table, "/whereClause=WHERE t > '[__LASTEXECUTION__]' & /stopAtRow=5", "error /stopAtRow for good"},
		{postgres, table, "/stopAtRow=100", "warning /stopAtRow 25,000"},
		{postgres, table, "/substitutions/column=a & /substitutions/type=transform", "error /substitutions/0/replace expression"},

		{sqlServer, table, "/whereClause=WHERE [SCHEDULEDTIME] > 1 AND [__$operation] = 2", ""},
		{sqlServer, table, "/whereClause=WHERE t > '[SCHEDULEDTIME]'", "error /whereClause [__SCHEDULEDTIME__]"},
		{sqlServer, table, "/whereClause=WHERE t > '[__LASTEXECUTIONTIME__]'", "warning /whereClause [__LASTEXECUTION__] & warning /timezone UTC"},
		{postgres, table, "/whereClause=WHERE t > [__LASTEXECUTION__]", "error /whereClause single quotes"},
		{postgres, table, "/whereClause=WHERE t > [__LASTEXECUTION_AS_EPOCH__]", ""},
		{postgres, table, "/whereClause=WHERE t > '[__YESTERDAY__]'", "error /whereClause SCHEDULEDTIME"},
		{postgres, table, "/whereClause=WHERE t > '[__SCHEDULEDTIME_AS_HIVE__]'", "error /whereClause filePath"},
		{postgres, table, "/whereClause=WHERE t > '[__SCHEDULEDTIME_MINUS_2_HOURS__]'", "error /whereClause 24 hours"},
		{postgres, table, "/whereClause=WHERE t > '[__SCHEDULEDTIME_MINUS_1_HOURS__]' & /scheduleCycle=hourly & /scheduleDoNotStartBeforeTime=02:00", "error /whereClause 3 hours"},
		{postgres, table, "/suffix=[SCHEDULEDTIME_MINUS_1_DAYS_AS_DATE]", ""},
		{postgres, table, "/suffix=../x", "error /suffix path"},
		{postgres, table, "/dateTimeFormat=[YYYY]/[MM]", "error /suffix path"},
		{postgres, table, "/suffix=[__SCHEDULEDTIME_AS_HIVE__]", "error /suffix filePath"},
		{postgres, table, "/suffix=[__SCHEDULEDTIME_AS_DATE__] & /scheduleCycle=hourly", "warning /suffix overwrites"},
		{postgres, table, "/dateTimeFormat=yyyy-MM-dd", "error /dateTimeFormat [YYYY]"},
		{postgres, table, "/scheduleCycle=hourly & /scheduleCycleInterval=25", "error /scheduleCycleInterval daily"},
		{postgres, table, "/scheduleCycleInterval=0 & /scheduleDoNotStartBeforeTime=24:00", "error /scheduleCycleInterval & error /scheduleDoNotStartBeforeTime"},
		{postgres, table, "/scheduleCycle=", "warning /scheduleCycle only when asked"},

		{rest, route, "/scheduleCycle=monthly & /outputFormat=csv", "warning /outputFormat json"},
		{rest, route, "/outputFormat=Parquet & /recordsPath=$.result.items[*] & /paging/type=LINK", ""},
		{rest, route, "/recordsPath=data[0].items & /paging/type=token", "error /recordsPath into a list & error /paging/type cursor"},
		{rest, route, "/recordsPath=$ & /pagination=link", "error /recordsPath Leave it out & error /pagination paging"},
		{rest, route, "/paging/type=nextUrl & /paging/nextPath=@odata.nextLink", ""},
		{rest, route, "/paging/type=nextUrl & /paging/parameter=p", "error /paging/nextPath required & error /paging/parameter only with"},
		{rest, route, "/recordsPath=data.0 & /paging/type=nextUrl & /paging/nextPath=meta/next", "error /recordsPath into a list & error /paging/nextPath slashes"},
		{rest, route, `/paging/type=nextUrl & /paging/nextPath=@odata\.nextLink`, "error /paging/nextPath backslashes"},
		{rest, route, "/recordsPath=data & /filterColumn=data.id & C/after=[__LASTFILTERVALUE__]", "warning /filterColumn each record"},
		{rest, route, "/paging/type=cursor", "error /paging/nextPath recordField & error /paging/parameter required"},
		{rest, route, "/paging/type=cursor & /paging/parameter=after & /paging/recordField=id", ""},
		{rest, route, "/paging/type=cursor & /paging/parameter=after & /paging/recordField=id & /paging/nextPath=next", "error /paging/recordField Keep one"},
		{rest, route, "/paging/type=page & /paging/parameter=page", "error /paging/start 0 or 1"},
		{rest, route, "/paging/type=page & /paging/parameter=page=1 & /paging/start=0", "error /paging/parameter name alone"},
		{rest, route, "/paging/type=offset & /paging/parameter=$skip & C/$skip=0", "error /paging/parameter Remove it there"},
		{rest, route, "/paging/type=offset & /paging/parameter=skip & /apiPath=/x?a=1&skip=5", "error /paging/parameter Remove it there"},
		{postgres, table, "/recordsPath=data & /paging/type=link", "warning /recordsPath another type & warning /paging another type"},
		{rest, route, "/apiPath=.evil.test/x", "error /apiPath host"},
		{rest, route, "/apiPath=@evil.test/", "error /apiPath host"},
		{rest, route, "/apiPath=:8443/x", "error /apiPath port"},
		{rest, route, "/apiPath=//evil.test/x", "error /apiPath host"},
		{rest, route, "/apiPath=https://evil.test/x", "error /apiPath scheme"},
		{rest, route, "/apiPath=/root:/a b:/children?$filter=x eq 'https://y'", ""},
		{rest, route, "/apiPath=/x?api_key=marker", "error /apiPath filterCondition"},
		{rest, route, `C/range={"from":"[__LASTEXECUTION__]","to":[__SCHEDULEDTIME_AS_EPOCH__]}`, ""},
		{rest, route, "C/query={a}", "error C/query JSON"},
		{rest, route, "C/api_key=marker{[__x__]}", ""},
		{rest, route, `C/body={"password":"marker","from":"[__LASTEXECUTION__]"}`, "error C/body a parameter each"},
		{rest, route, "C/since=[LASTEXECUTION]", "error C/since underscores"},

		{s3, files, "/filePath=web/[SCHEDULEDTIME_AS_HIVE] & C/csv_delimiter=\\t & C/csv_quote=\" & C/csv_escape=\" & C/excel_range=A2:F", ""},
		{s3, files, "/filePath=../x & /fileName=*.csv", "error /filePath base path & error /fileName plain text"},
		{s3, files, "C/csv_delimeter=;", "error C/csv_delimeter csv_delimiter"},
		{s3, files, "C/csv_delimiter=€€ & C/csv_quote=« & C/csv_sample_size=0", "error C/csv_delimiter 4 bytes & error C/csv_quote & error C/csv_sample_size"},
		{s3, files, `C/csv_escape=\ & C/csv_null_string=\N`, "error C/csv_escape csv_null_string"},
		{s3, files, "C/file_encoding=UTF8", "error C/file_encoding utf-8"},
		{s3, files, "C/file_encoding=windows-1252", "error C/file_encoding CP1252"},
		{s3, files, "C/file_encoding=CP1252", "warning C/file_encoding extension"},
		{s3, files, "C/excel_range=$A$1:$F$9", "error C/excel_range"},
		{s3, files, "C/excel_range=AA1:F9", "error C/excel_range upper left"},
		{s3, files, "C/end_timestamp=[__SCHEDULEDTIME_AS_EPOCH__]", "error C/end_timestamp ISO"},
		{s3, files, "C/start_timestamp=[__SCHEDULEDTIME__] & C/end_timestamp=[__LASTEXECUTION__]", "error C/start_timestamp Swap"},
		{s3, files, "C/start_timestamp=", ""},
		{s3, files, "C/delete=yes & /stopAtRow=9", "error /stopAtRow removed unread"},
		{s3, files, "/outputFormat=binary & C/csv_delimiter=;", "warning C/csv_delimiter binary"},
		{adls, files, "C/find_partitions=true", "warning C/find_partitions S3"},

		{sqs, drain, "C/max_batch_bytes=0 & C/receive_batch_size=5", "error C/max_batch_bytes & error C/receive_batch_size"},
		{sqs, drain, "/enableCDC=1", "warning /enableCDC"},
	} {
		t.Run(c.changes, func(t *testing.T) {
			var report model.Report
			Definition(edited(t, c.base, c.changes), alias, sourceOf(t, c.connection), noKeys, now, &report)
			expect(t, &report, c.want)
		})
	}
}

func FuzzDefinition(f *testing.F) {
	sources := []model.Source{sourceOf(f, postgres), sourceOf(f, rest), sourceOf(f, s3), sourceOf(f, sqs)}
	for i, seed := range []string{usual(5), route, files, drain} {
		f.Add(uint8(i), seed)
	}
	for _, sql := range []string{
		`"sqlOverride":"SELECT f(a) AS id FROM t WHERE a > [__LASTFILTERVALUE__] AND d > now() - interval '9 days'"`,
		`"whereClause":"o JOIN s.u u ON 1=1 WHERE d BETWEEN '[__LASTEXECUTION__]' AND '[__SCHEDULEDTIME__]'"`,
	} {
		f.Add(uint8(0), strings.Replace(table, "{", `{"filterColumn":"id",`+sql+",", 1))
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		typed, err := document.Parse([]byte(text))
		if err != nil {
			return
		}
		var report model.Report
		source := sources[int(which)%len(sources)]
		checked := Definition(typed, alias, source, noKeys, now, &report)
		if report.Err() != nil {
			return
		}
		checked.Export.Preview(now, 2, instruction.Run{})
		stored := string(checked.Document.JSON())
		if again := Definition(edited(t, stored, ""), alias, source, noKeys, now, &report); report.Err() != nil || string(again.Document.JSON()) != stored {
			t.Fatalf("%s cannot be posted back: %v", stored, report.Err())
		}
	})
}

func usual(columns int) string {
	names := make([]string, columns)
	for i := range names {
		names[i] = fmt.Sprintf([]string{`"column_%d"`, `"total_%d as amount"`, `"Order Date %d"`}[i%3], i)
	}
	return `{"sourceSystem":"Shop","databaseName":"d","fromClause":"sales.orders","inclTables":[],"alias":"Shop.Orders",
		"suffix":"[__SCHEDULEDTIME__]","dateTimeFormat":"DATETIME","outputFormat":"json","inclColumns":[` + strings.Join(names, ",") + `],
		"exclColumns":[],"whereClause":"WHERE (region = 'N' OR region = 'S') AND placed < '[__SCHEDULEDTIME__]'","sqlOverride":"",
		"filterColumn":"column_0","lastFilterValue":"","stopAtRow":-1,"substitutions":[],"enableCDC":0,"scheduleCycle":"daily",
		"scheduleCycleInterval":1,"scheduleDoNotStartBeforeTime":"02:00:00"}`
}

// BenchmarkDefinition goes from the request's bytes to the stored form.
func BenchmarkDefinition(b *testing.B) {
	source := sourceOf(b, postgres)
	for _, columns := range []int{5, 500, 5000, 50_000} {
		b.Run(fmt.Sprintf("%d columns", columns), func(b *testing.B) {
			body := []byte(usual(columns))
			b.ReportAllocs()
			for b.Loop() {
				var report model.Report
				typed, _ := document.Parse(body)
				if Definition(typed, alias, source, noKeys, now, &report).Document.JSON(); report.Err() != nil {
					b.Fatal(report.Err())
				}
			}
		})
	}
}
