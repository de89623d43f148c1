package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// errStandby refuses a server that may lag behind the primary.
var errStandby = errors.New("this server is a standby, and AME uses only a primary")

// requirePrimary has pgx pass over each of a URL's hosts that is a standby. Of
// the others it prefers one that takes writes, since a former primary may only have been
// made read-only. asked is the check for the URL's target_session_attrs, or nil.
func requirePrimary(asked pgconn.ValidateConnectFunc) pgconn.ValidateConnectFunc {
	return func(ctx context.Context, conn *pgconn.PgConn) error {
		results, err := conn.Exec(ctx, `SELECT pg_is_in_recovery(), current_setting('transaction_read_only')`).ReadAll()
		if err != nil {
			return err
		}
		row := results[0].Rows[0]
		switch inRecovery, readOnly := string(row[0]) == "t", string(row[1]) == "on"; {
		case inRecovery:
			return errStandby
		case asked != nil:
			return asked(ctx, conn)
		case readOnly:
			// For a primary this gives a NotPreferredError, which only pgconn can make.
			return pgconn.ValidateConnectTargetSessionAttrsPreferStandby(ctx, conn)
		default:
			return nil
		}
	}
}

// refuseStandby fails a batch if a query, whose only column is pg_is_in_recovery(), says true.
// A check at connection time is not enough: a pooler can change servers behind an open connection.
func refuseStandby(query *pgx.QueuedQuery) {
	query.QueryRow(func(row pgx.Row) error {
		var inRecovery bool
		if err := row.Scan(&inRecovery); err != nil {
			return err
		}
		if inRecovery {
			return errStandby
		}
		return nil
	})
}
