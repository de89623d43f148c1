package main

import (
	"context"
	"database/sql"
	"encoding/hex"
	"net"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/client/agent"
)

// mySQL is for MariaDB too. It keeps to one connection, since setupSql leaves its result in the session.
type mySQL struct {
	pool *sql.DB
	conn *sql.Conn
}

func connectToMySQL(ctx context.Context, db *api.DBConnection) (session, error) {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = db.User, db.Password, db.Database
	config.Net, config.Addr = "tcp", net.JoinHostPort(strings.Trim(db.Host, "[]"), db.Port)
	if strings.HasPrefix(db.Host, "/") {
		config.Net, config.Addr = "unix", db.Host
	}
	config.Timeout = 10 * time.Second
	switch {
	case db.Encrypted == "no":
	case db.TrustCertificate == "yes":
		config.TLSConfig = "skip-verify"
	default:
		config.TLSConfig = "true"
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, client.Permanent(err)
	}
	m := mySQL{pool: sql.OpenDB(connector)}
	if m.conn, err = m.pool.Conn(ctx); err != nil {
		m.pool.Close()
	}
	return m, err
}

func (m mySQL) close() {
	m.conn.Close()
	m.pool.Close()
}

// mySQLTypes has those that are not text.
var mySQLTypes = map[string]agent.Type{
	"TINYINT": agent.Integer, "SMALLINT": agent.Integer, "MEDIUMINT": agent.Integer, "INT": agent.Integer, "BIGINT": agent.Integer, "YEAR": agent.Integer,
	"UNSIGNED TINYINT": agent.Integer, "UNSIGNED SMALLINT": agent.Integer, "UNSIGNED MEDIUMINT": agent.Integer, "UNSIGNED INT": agent.Integer,
	"UNSIGNED BIGINT": agent.Decimal, "DECIMAL": agent.Decimal, "FLOAT": agent.Float, "DOUBLE": agent.Float,
	"DATETIME": agent.Timestamp, "TIMESTAMP": agent.Timestamp, "JSON": agent.JSON,
	"BINARY": agent.Binary, "VARBINARY": agent.Binary, "BIT": agent.Binary, "GEOMETRY": agent.Binary, "VECTOR": agent.Binary,
	"TINYBLOB": agent.Binary, "BLOB": agent.Binary, "MEDIUMBLOB": agent.Binary, "LONGBLOB": agent.Binary,
}

func (m mySQL) read(ctx context.Context, job *agent.Job) error {
	// Under READ COMMITTED, setupSql holds no lock on the rows that it has passed.
	for _, statement := range []string{"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", job.Instruction.SetupSQL} {
		if statement == "" {
			continue
		}
		if _, err := m.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	// Only a prepared query gives every digit of a FLOAT.
	query, err := m.conn.PrepareContext(ctx, job.Instruction.SQL)
	if err != nil {
		return err
	}
	defer query.Close()
	// Without this, closing a result after an error would first read all the rest of it.
	ctx, abandon := context.WithCancel(ctx)
	rows, err := query.QueryContext(ctx)
	if err != nil {
		abandon()
		return err
	}
	defer rows.Close()
	defer abandon()
	return copyRows(rows, job)
}

func copyRows(rows *sql.Rows, job *agent.Job) error {
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	columns, values, targets := make([]agent.Column, len(types)), make([][]byte, len(types)), make([]any, len(types))
	for i, column := range types {
		columns[i] = agent.Column{Name: column.Name(), Type: mySQLTypes[column.DatabaseTypeName()]}
		targets[i] = &values[i]
	}
	write, err := job.Rows(columns)
	if err != nil {
		return err
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, column := range columns {
			if column.Type == agent.Binary && values[i] != nil {
				values[i] = hex.AppendEncode([]byte{}, values[i])
			}
		}
		if err := write(values); err != nil {
			return err
		}
	}
	return rows.Err()
}
