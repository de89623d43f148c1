package store

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// query gathers the conditions of a filtered list, so that PostgreSQL sees
// only those that apply and can pick the index for them.
type query struct {
	conditions []string
	// values are the statement's arguments.
	values []any
}

// where adds a condition, with a ? for each value.
func (q *query) where(condition string, values ...any) {
	for _, value := range values {
		q.values = append(q.values, value)
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(q.values)), 1)
	}
	q.conditions = append(q.conditions, condition)
}

func (q *query) whereIf(applies bool, condition string, values ...any) {
	if applies {
		q.where(condition, values...)
	}
}

func (q *query) clause() string {
	if len(q.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(q.conditions, " AND ")
}

func (q *query) sql(selectFrom, order string, limit int) string {
	return selectFrom + q.clause() + " ORDER BY " + order + " LIMIT " + strconv.Itoa(limit)
}

// whereAny limits a column to some values, if there are any. One value is
// written with =, which lets an index also give the order.
func whereAny[T any](q *query, column string, values []T) {
	if len(values) == 1 {
		q.where(column+" = ?", values[0])
	}
	q.whereIf(len(values) > 1, column+" = ANY (?)", values)
}

// Place picks some systems, an alias, or both. The zero value picks everything.
type Place struct {
	SystemKeys []string
	AliasKey   string
}

// whereKeys limits a table with system_key and alias_key to a place. Every index
// has the system first, so an alias alone is looked up in each system.
func (q *query) whereKeys(place Place) {
	whereAny(q, "system_key", place.SystemKeys)
	q.whereIf(place.AliasKey != "", "alias_key = ?", place.AliasKey)
	q.whereIf(place.AliasKey != "" && len(place.SystemKeys) == 0,
		"system_key = ANY (ARRAY(SELECT key FROM systems, LATERAL (SELECT FROM definitions WHERE system_key = key AND alias_key = ? LIMIT 1) found))", place.AliasKey)
}

// queryByID starts a query on a table with system_id and export_id, limited to a place.
// It looks the ids up first, so that PostgreSQL can plan for them.
func (s *Store) queryByID(ctx context.Context, place Place) (q query, err error) {
	var lookup query
	var column, from string
	switch {
	case place.AliasKey != "":
		column, from = "export_id", "definitions"
		lookup.whereKeys(place)
	case len(place.SystemKeys) > 0:
		column, from = "system_id", "systems"
		whereAny(&lookup, "key", place.SystemKeys)
	default:
		return q, nil
	}
	ids, err := list(ctx, s, pgx.RowTo[int64], "SELECT id FROM "+from+lookup.clause(), lookup.values...)
	q.whereIf(len(ids) == 0, "false")
	whereAny(&q, column, ids)
	return q, err
}
