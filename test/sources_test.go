package test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/sqltext"
)

// sourceDB is a database server with the schema s, and with a reader who may only select from that.
type sourceDB struct {
	t *testing.T
	// name is PostgreSQL, MariaDB or MySQL.
	name          string
	dialect       *sqltext.Dialect
	port          int
	owner, reader *sql.DB
	// connection leads an agent there, as the reader.
	connection object
}

// onEachSource runs a test on PostgreSQL and MariaDB, and with AME_TEST_MYSQLD on MySQL too.
func onEachSource(t *testing.T, test func(*testing.T, *sourceDB)) {
	t.Parallel()
	servers := map[string]func(*testing.T) *sourceDB{"PostgreSQL": startPostgresSource, "MariaDB": startMariaDB}
	if os.Getenv("AME_TEST_MYSQLD") != "" {
		servers["MySQL"] = startMySQL
	}
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func awaitDB(t *testing.T, db *sql.DB) *sql.DB {
	t.Cleanup(func() { db.Close() })
	eventually(t, "the source answers", func() bool { return db.Ping() == nil })
	return db
}

func startPostgresSource(t *testing.T) *sourceDB {
	server := &node{t: t, dataDir: t.TempDir()}
	server.start()
	s := postgresSourceAt(t, server.URL)
	s.exec(`CREATE ROLE reader LOGIN`, `CREATE SCHEMA s`, `GRANT USAGE ON SCHEMA s TO reader`, `ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader`)
	s.connection = connectionTo(server.URL)
	s.connection["DB"].(object)["DBUsr"] = "reader"
	return s
}

func postgresSourceAt(t *testing.T, url string) *sourceDB {
	asReader := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET ROLE reader; SET default_transaction_read_only = on`)
		return err
	})
	config := must(pgx.ParseConfig(url))
	s := &sourceDB{t: t, name: "PostgreSQL", dialect: sqltext.PostgreSQL, port: 5432, owner: awaitDB(t, stdlib.OpenDB(*config)), reader: stdlib.OpenDB(*config, asReader)}
	s.reader.SetMaxIdleConns(0)
	return s
}

func startMariaDB(t *testing.T) *sourceDB {
	server, err := exec.LookPath("mariadbd")
	if err != nil {
		server = "/usr/sbin/mariadbd"
	}
	return startMySQLKind(t, "MariaDB", server, []string{"mariadb-install-db", "--auth-root-authentication-method=normal", "--skip-test-db"}, "--innodb-log-file-size=8M")
}

func startMySQL(t *testing.T) *sourceDB {
	server := os.Getenv("AME_TEST_MYSQLD")
	return startMySQLKind(t, "MySQL", server, []string{server, "--initialize-insecure"}, "--mysqlx=0")
}

// startMySQLKind runs a server of its own, on a socket.
func startMySQLKind(t *testing.T, name, server string, install []string, flag string) *sourceDB {
	directory := must(os.MkdirTemp("", "ame-mysql-")) // short, for the socket
	t.Cleanup(func() { check(t, os.RemoveAll(directory)) })
	socket := filepath.Join(directory, "socket")
	// A server that starts deletes the temporary tables that it finds, so each needs its own place for them.
	shared := []string{"--no-defaults", "--datadir=" + filepath.Join(directory, "data"), "--tmpdir=" + directory, "--innodb-flush-log-at-trx-commit=0", flag}
	if os.Geteuid() == 0 {
		shared = append(shared, "--user=root")
	}
	stdout(t, exec.Command(install[0], slices.Concat(shared, install[1:])...))
	launch(t, exec.Command(server, append(shared, "--socket="+socket, "--skip-networking", "--default-time-zone=+00:00")...))
	s := &sourceDB{t: t, name: name, dialect: sqltext.MySQL, port: 3306, owner: awaitDB(t, must(sql.Open("mysql", "root@unix("+socket+")/")))}
	s.exec(`CREATE SCHEMA s`, `CREATE USER reader@localhost IDENTIFIED BY '`+shopPassword+`'`, `GRANT SELECT ON s.* TO reader@localhost`)
	s.reader = must(sql.Open("mysql", "reader:"+shopPassword+"@unix("+socket+")/"))
	s.connection = dbConnection(object{"DBNm": "s", "DBServerAddr": socket, "DBServerPort": s.port, "DBUsr": "reader", "DBEncryptedConnection": "no"})
	s.reader.SetMaxIdleConns(0)
	return s
}

func (s *sourceDB) isPostgres() bool { return s.dialect == sqltext.PostgreSQL }

// spell writes the few things that differ between the servers, from PostgreSQL's way.
func (s *sourceDB) spell(statement string) string {
	if s.isPostgres() {
		return statement
	}
	return strings.NewReplacer(`"`, "`", "bigserial", "bigint AUTO_INCREMENT", "timestamptz", "timestamp(6) NULL", "timestamp(6)", "datetime(6)", "now()", "now(6)").Replace(statement)
}

func (s *sourceDB) exec(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		if _, err := s.owner.Exec(s.spell(statement)); err != nil {
			s.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// begin opens a transaction that has run some statements.
func (s *sourceDB) begin(statements ...string) *sql.Tx {
	tx := must(s.owner.Begin())
	s.t.Cleanup(func() { _ = tx.Rollback() }) // most have been committed
	for _, statement := range statements {
		must(tx.Exec(s.spell(statement)))
	}
	return tx
}

// resultRow has a row's values as text by their column. NULL is "".
type resultRow map[string]string

// read runs setupSql and then sql in one session of the reader, and does nothing else that an agent could.
func (s *sourceDB) read(in *api.Instruction, before ...string) (all []resultRow, err error) {
	ctx := context.Background()
	conn, err := s.reader.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	for _, statement := range append(before, in.SetupSQL) {
		if statement == "" {
			continue
		}
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return nil, err
		}
	}
	rows, err := conn.QueryContext(ctx, in.SQL)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names := must(rows.Columns())
	for rows.Next() {
		cells := make([]any, len(names))
		for i := range cells {
			cells[i] = &cell{postgresType: must(rows.ColumnTypes())[i].DatabaseTypeName()}
		}
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		row := resultRow{}
		for i, name := range names {
			row[name] = cells[i].(*cell).text
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// cell takes a value as the source writes it.
type cell struct{ postgresType, text string }

func (c *cell) Scan(value any) error {
	layouts := map[string]string{"DATE": "2006-01-02", "TIMESTAMP": "2006-01-02 15:04:05.000000", "TIMESTAMPTZ": "2006-01-02 15:04:05.000000Z07:00"}
	switch v := value.(type) {
	case nil:
	case interface{ Format(string) string }:
		c.text = v.Format(layouts[c.postgresType])
	case []byte:
		c.text = string(v)
	default:
		c.text = fmt.Sprint(v)
	}
	return nil
}

// highestOf orders whole numbers as such, and all else as text.
func highestOf(rows []resultRow, column string) (highest string) {
	for _, row := range rows {
		value, valueErr := strconv.ParseInt(row[column], 10, 64)
		top, topErr := strconv.ParseInt(highest, 10, 64)
		if valueErr == nil && topErr == nil && value > top || (valueErr != nil || topErr != nil) && row[column] > highest {
			highest = row[column]
		}
	}
	return highest
}

// pipeline is one export from a source, with a plain agent.
type pipeline struct {
	*sourceDB
	w     *world
	agent *user
	// landed counts how often each id has been delivered.
	landed map[string]int
}

// pipeline makes the export Shop.Orders of the table s.t, in a world of its own.
func (s *sourceDB) pipeline(t *testing.T, changes ...object) *pipeline {
	w := newWorld(t)
	w.admin.post(shopConnection, dbConnection(object{"DBServerPort": s.port})).is(201)
	w.admin.post(orders, dbExport(append([]object{{"fromClause": "s.t", "suffix": "[__EXECUTIONTIME_AS_EPOCHMS__]"}}, changes...)...)).is(201)
	source := *s
	source.t = t
	return &pipeline{sourceDB: &source, w: w, agent: w.as(api.RoleAgent), landed: map[string]int{}}
}

func (p *pipeline) claim(request ...api.RunRequest) api.ClaimedRun {
	p.t.Helper()
	must(p.w.admin.Trigger(p.t.Context(), "Shop", "Shop.Orders", append(request, api.RunRequest{})[0]))
	return p.agent.claim("timestamp", "opaque", "overlap")
}

// complete reports a run's rows, and gives their ids in order.
func (p *pipeline) complete(run api.ClaimedRun, rows []resultRow) (ids []string) {
	p.t.Helper()
	p.agent.report(run, "complete", at(highestOf(rows, run.Instruction.FilterOutput))).is(200)
	for _, row := range rows {
		ids = append(ids, row["id"])
		p.landed[row["id"]]++
	}
	slices.Sort(ids)
	return ids
}

// run does one run, and gives the ids that it has read.
func (p *pipeline) run(request ...api.RunRequest) string {
	p.t.Helper()
	run := p.claim(request...)
	rows, err := p.read(run.Instruction)
	if err != nil {
		p.t.Fatalf("%v\n%s\n%s", err, run.Instruction.SetupSQL, run.Instruction.SQL)
	}
	return strings.Join(p.complete(run, rows), " ")
}

// failedRun wants the source to refuse a run with some words.
func (p *pipeline) failedRun(words string, before ...string) {
	p.t.Helper()
	run := p.claim()
	_, err := p.read(run.Instruction, before...)
	holds(p.t, "the source's answer", fmt.Sprint(err), words)
	p.agent.report(run, "fail", object{"error": err.Error(), "retryable": false}).is(200)
}
