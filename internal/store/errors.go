package store

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// The SQLSTATE codes that the store acts on.
const (
	uniqueViolation     = "23505"
	readOnlyTransaction = "25006"
	deadlockDetected    = "40P01"
	undefinedTable      = "42P01"
	diskFull            = "53100"
	lockNotAvailable    = "55P03"
)

// outageClasses are connection, transaction state, resources, operator intervention and system error.
var outageClasses = []string{"08", "25", "53", "57", "58"}

func hasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, failure.Code)
}

// isUnavailable reports whether err means that the database cannot serve now,
// and not that a statement is wrong.
func isUnavailable(err error) bool {
	if err == nil {
		return false
	}
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.Contains(outageClasses, failure.Code[:2]) || failure.Code == lockNotAvailable
	}
	if _, ok := errors.AsType[net.Error](err); ok {
		return true
	}
	ends := []error{errStandby, io.EOF, io.ErrUnexpectedEOF, context.Canceled, pgconn.ErrConnClosed}
	return pgconn.SafeToRetry(err) || slices.ContainsFunc(ends, func(end error) bool { return errors.Is(err, end) })
}

// lostRace reports whether a transaction was refused only because another had
// the same rows, as when two replicas create one system. It can be run again.
func lostRace(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if ok && failure.Code == uniqueViolation {
		return failure.ConstraintName == "systems_pkey"
	}
	return hasCode(err, deadlockDetected, lockNotAvailable)
}

// classify words an outage for the caller, and leaves other errors as they are.
func classify(err error) error {
	if model.KindOf(err) != model.Internal || !isUnavailable(err) {
		return err
	}
	code := api.CodeDatabaseUnavailable
	message := "The database is not answering. Try again shortly."
	switch {
	case hasCode(err, diskFull):
		code = api.CodeDatabaseFull
		message = "The database's disk is full, so nothing was stored. Make room, and try again."
	case errors.Is(err, errStandby):
		message = "The database has no primary now, and a standby may be behind. Try again shortly."
	}
	unavailable := model.Errorf(model.Unavailable, code, "%s", message)
	unavailable.Cause = err
	return unavailable
}
