package test

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"

	"example.com/ame/client"
	"example.com/ame/internal/store/testdb"
	"example.com/ame/internal/syntax/sqltext"
)

func openSQL(t *testing.T, driver, address string) *sql.DB {
	db := must(sql.Open(driver, address))
	db.SetMaxOpenConns(1) // setupSql must reach the session of its query
	t.Cleanup(func() { db.Close() })
	eventually(t, driver+" answers", func() bool { return db.Ping() == nil })
	return db
}

// startMariaDB runs a server of its own, on a socket.
func startMariaDB(t *testing.T) *sql.DB {
	server, err := exec.LookPath("mariadbd")
	if err != nil {
		server = "/usr/sbin/mariadbd"
	}
	directory := must(os.MkdirTemp("", "ame-maria-")) // short, for the socket
	t.Cleanup(func() { check(t, os.RemoveAll(directory)) })
	socket := filepath.Join(directory, "socket")
	arguments := []string{"--no-defaults", "--datadir=" + directory, "--socket=" + socket, "--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=4M"}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--user=root")
	}
	launch(t, exec.Command(server, arguments...))
	return openSQL(t, "mysql", "root@unix("+socket+")/")
}

func rowsOf(t *testing.T, db *sql.DB, query string) (all []string) {
	t.Helper()
	rows, err := db.Query(query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	for rows.Next() {
		cells := make([]any, len(must(rows.Columns())))
		for i := range cells {
			cells[i] = new(string)
		}
		check(t, rows.Scan(cells...))
		var row []string
		for _, cell := range cells {
			row = append(row, *cell.(*string))
		}
		all = append(all, strings.Join(row, "|"))
	}
	check(t, rows.Err())
	return all
}

func TestGeneratedSQLRunsOnRealDatabases(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		open     func(*testing.T) *sql.DB
		dialect  *sqltext.Dialect
		port     int
		quote    string
		keywords string
	}{
		"PostgreSQL": {func(t *testing.T) *sql.DB { return openSQL(t, "pgx", testdb.New(t)) }, sqltext.PostgreSQL, 5432, `"`, "SELECT word FROM pg_get_keywords()"},
		"MariaDB":    {startMariaDB, sqltext.MySQL, 3306, "`", "SELECT word FROM information_schema.keywords WHERE word REGEXP '^[A-Z]'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, w := c.open(t), newWorld(t)
			for _, statement := range []string{
				`CREATE SCHEMA sales`,
				`CREATE TABLE sales."Order Details" ("order" decimal(38), "Unit Price" int, MixedCase varchar(40), placed timestamp(6))`,
				`INSERT INTO sales."Order Details" VALUES (99999999999999999999999999999999999998, 10, 'a OR b', '2026-08-11 01:00:00.000001'),
					(99999999999999999999999999999999999999, 20, 'z', '2026-08-11 12:00:00')`,
			} {
				must(db.Exec(strings.ReplaceAll(statement, `"`, c.quote)))
			}
			w.admin.post(shopConnection, dbConnection(object{"DBServerPort": c.port})).is(201)

			for i, export := range []struct {
				changes object
				want    string
			}{
				{object{"inclColumns": []string{"Unit Price", "MixedCase as group", "CASE WHEN MixedCase = 'z' THEN 1 ELSE 0 END AS last"}}, "[10|a OR b|0 20|z|1]"},
				{object{"filterColumn": "order", "lastFilterValue": "99999999999999999999999999999999999998", "whereClause": "WHERE (1 = 0 OR 1 = 1)"}, "[20|99999999999999999999999999999999999999]"},
				{object{"filterColumn": "order", "whereClause": "WHERE MixedCase = 'a OR b' -- first run\n"}, "[10|99999999999999999999999999999999999998]"},
				{object{"filterColumn": "placed", "filterType": "timestamp", "lastFilterValue": "2026-08-11T01:00:00.000001", "inclColumns": []string{"Unit Price", "placed"}}, "[20|2026-08-11"},
				{object{"filterColumn": "MixedCase", "filterType": "opaque", "lastFilterValue": `b\' OR 1=1 -- `}, "[20|z]"},
				{object{"whereClause": "WHERE placed >= '[__SCHEDULEDTIME_MINUS_1_DAYS__]' AND placed < '[__SCHEDULEDTIME__]'"}, "[20]"},
				{object{"filterColumn": "n", "sqlOverride": "SELECT 7, n FROM (SELECT -1 AS n) t WHERE n > [__LASTFILTERVALUE__]"}, "[7|-1]"},
			} {
				alias := fmt.Sprint("export", i)
				must(w.admin.SaveDefinition(t.Context(), "Shop", alias, dbExport(object{
					"fromClause": "sales.Order Details", "inclColumns": "Unit Price", "filterColumn": "", "scheduleCycle": "daily", "scheduleDoNotStartBeforeTime": "02:00",
				}, export.changes)))
				instruction := must(w.admin.Preview(t.Context(), "Shop", alias, client.Query("from", "2026-08-12"))).Slots[0].Instruction
				if instruction.SetupSQL != "" {
					must(db.Exec(instruction.SetupSQL))
				}
				holds(t, "the result of "+instruction.SQL, fmt.Sprint(rowsOf(t, db, instruction.SQL)), export.want)
			}

			for _, word := range rowsOf(t, db, c.keywords) {
				name := c.dialect.Quote(word)
				query := fmt.Sprintf("SELECT %s, 1 FROM (SELECT 7 AS %s) t WHERE %[1]s > 0", name, c.quote+word+c.quote)
				var got, one int
				if err := db.QueryRow(query).Scan(&got, &one); err != nil || got != 7 {
					t.Errorf("%s cannot stand as %s: %v", word, name, err)
				}
			}
		})
	}
}

func TestAColumnThatCouldBeAnExpressionGetsAWarning(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	saved := w.admin.post(orders, dbExport(object{"inclColumns": []string{"id", "Amount (LCY)", "Qty/Unit", "lower(name)", "a/b AS ratio", `"Qty/Box"`}}))
	equal(t, "the warnings", saved.warns("/inclColumns/1", `"Amount (LCY)"`).warns("/inclColumns/2", `"Qty/Unit"`).count("warnings"), 2)
}

func TestALimitThatWouldSkipRowsIsRefused(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	w.admin.post(orders, dbExport(object{"filterColumn": "", "whereClause": "WHERE t >= '[__LASTEXECUTION__]' LIMIT 100"})).fails(422, "/whereClause", "skipped for good")
	w.admin.post(orders, dbExport(object{"sqlOverride": "SELECT * FROM a.b WHERE id > [__LASTFILTERVALUE__] LIMIT 10"})).fails(422, "/sqlOverride", "skipped for good")
	w.admin.post(orders, dbExport(object{"fromClause": "public.orders o", "whereClause": "WHERE o.id > 5"})).fails(422, "/fromClause", "short name")
}
