package main

import (
	"context"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/client/agent"
)

type postgres struct{ conn *pgx.Conn }

func connectToPostgres(ctx context.Context, db *api.DBConnection) (session, error) {
	tls := "verify-full"
	switch {
	case db.Encrypted == "no":
		tls = "disable"
	case db.TrustCertificate == "yes":
		tls = "require"
	}
	settings := url.Values{
		"host": {strings.Trim(db.Host, "[]")}, "port": {db.Port}, "dbname": {db.Database}, "user": {db.User}, "sslmode": {tls},
		"connect_timeout": {"10"}, "default_transaction_read_only": {"on"}, "DateStyle": {"ISO"}, "client_encoding": {"UTF8"},
	}
	config, err := pgx.ParseConfig("postgres://?" + strings.ReplaceAll(settings.Encode(), "+", "%20"))
	if err != nil {
		return nil, client.Permanent(err)
	}
	config.Password = db.Password
	conn, err := pgx.ConnectConfig(ctx, config)
	return postgres{conn}, err
}

func (p postgres) close() { p.conn.Close(context.Background()) }

// postgresTypes has those that are not text.
var postgresTypes = map[uint32]agent.Type{
	pgtype.Int2OID: agent.Integer, pgtype.Int4OID: agent.Integer, pgtype.Int8OID: agent.Integer,
	pgtype.NumericOID: agent.Decimal, pgtype.Float4OID: agent.Float, pgtype.Float8OID: agent.Float,
	pgtype.TimestampOID: agent.Timestamp, pgtype.TimestamptzOID: agent.Timestamp,
	pgtype.BoolOID: agent.Boolean, pgtype.ByteaOID: agent.Binary, pgtype.BPCharOID: agent.PaddedText, pgtype.JSONBOID: agent.JSON,
}

// read takes each value as PostgreSQL's own text.
func (p postgres) read(ctx context.Context, job *agent.Job) error {
	if _, err := p.conn.Exec(ctx, job.Instruction.SetupSQL); err != nil {
		return err
	}
	query, err := p.conn.PgConn().Prepare(ctx, "", job.Instruction.SQL, nil)
	if err != nil {
		return err
	}
	var columns []agent.Column
	for _, field := range query.Fields {
		columns = append(columns, agent.Column{Name: field.Name, Type: postgresTypes[field.DataTypeOID]})
	}
	write, err := job.Rows(columns)
	if err != nil {
		return err
	}
	result := p.conn.PgConn().ExecPrepared(ctx, "", nil, nil, nil)
	for result.NextRow() {
		if err := write(result.Values()); err != nil {
			return err
		}
	}
	_, err = result.Close()
	return err
}
