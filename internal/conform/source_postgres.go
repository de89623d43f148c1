package conform

import (
	"context"
	"strconv"
	"sync"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// postgresSource is a database with a user who may only select.
type postgresSource struct {
	owner  *pgx.Conn
	config *pgx.ConnConfig
	port   int
}

// startPostgres makes the source in the server of AME's own database. Names and secrets here are the grader's, so they need no quoting.
func startPostgres(ctx context.Context, serverURL string, port int, password string) (*postgresSource, error) {
	server, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return nil, err
	}
	defer server.Close(ctx)
	for _, statement := range []string{
		`CREATE DATABASE source`,
		`CREATE ROLE reader LOGIN PASSWORD '` + password + `'`,
		`REVOKE CONNECT ON DATABASE postgres FROM PUBLIC`,
	} {
		if _, err := server.Exec(ctx, statement); err != nil {
			return nil, err
		}
	}
	s := &postgresSource{config: server.Config(), port: port}
	s.config.Database = "source"
	s.owner, err = pgx.ConnectConfig(ctx, s.config)
	return s, err
}

func (s *postgresSource) close() { s.owner.Close(context.Background()) }

func (s *postgresSource) connection(secret string) api.Connection {
	return api.Connection{Type: api.TypeDB, Operator: "postgresql", DB: &api.DBConnection{
		Database: "source", Host: "127.0.0.1", Port: strconv.Itoa(s.port), User: "reader", Password: secret, Encrypted: "no",
	}}
}

func (s *postgresSource) unreachable() api.Connection { return s.connection("a wrong password") }

func (s *postgresSource) exec(ctx context.Context, statements string) error {
	_, err := s.owner.Exec(ctx, statements)
	return err
}

func qualified(table string) string { return pgx.Identifier{"public", table}.Sanitize() }

func (s *postgresSource) create(ctx context.Context, table string) (api.Definition, error) {
	definition := baseDefinition()
	definition.FromClause = qualified(table)
	definition.FilterColumn = "id"
	return definition, s.exec(ctx, `CREATE TABLE `+qualified(table)+` (id bigint PRIMARY KEY, name text, amount numeric, email text, code text, changed timestamptz);
		GRANT SELECT ON `+qualified(table)+` TO reader`)
}

func (s *postgresSource) add(ctx context.Context, table string, rows []row) error {
	return insert(ctx, s.owner, table, rows)
}

func insert(ctx context.Context, conn *pgx.Conn, table string, rows []row) error {
	columns := make([][]string, len(columnNames))
	for _, r := range rows {
		for i, text := range r.texts() {
			columns[i] = append(columns[i], text)
		}
	}
	_, err := conn.Exec(ctx, `INSERT INTO `+qualified(table)+`
		SELECT id::bigint, nullif(name, ''), nullif(amount, '')::numeric, replace(nullif(email, ''), '`+emptyText+`', ''), code, changed::timestamptz
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[]) given (id, name, amount, email, code, changed)`,
		columns[0], columns[1], columns[2], columns[3], columns[4], columns[5])
	return err
}

// begin opens a transaction in a session of its own, and gives the function that commits it.
func (s *postgresSource) begin(ctx context.Context, write func(*pgx.Conn) error) (commit func(), err error) {
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return nil, err
	}
	commit = sync.OnceFunc(func() {
		_, _ = conn.Exec(context.WithoutCancel(ctx), `COMMIT`) // if it fails, its rows are missed and the check says so
		conn.Close(context.WithoutCancel(ctx))
	})
	if _, err = conn.Exec(ctx, `BEGIN`); err == nil {
		err = write(conn)
	}
	if err != nil {
		commit()
	}
	return commit, err
}

func (s *postgresSource) hold(ctx context.Context, table string) (release func(), err error) {
	return s.begin(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `LOCK `+qualified(table))
		return err
	})
}

func (s *postgresSource) spoil(ctx context.Context, _, secret string, definition *api.Definition) error {
	definition.WhereClause = "WHERE public.is_linked()"
	return s.exec(ctx, `CREATE FUNCTION is_linked() RETURNS boolean LANGUAGE plpgsql
		AS $$ BEGIN RAISE 'the linked server refused the login with "`+secret+`"'; END $$`)
}
