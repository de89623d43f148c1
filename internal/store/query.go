package store

import (
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// query gathers the conditions of a filtered list, so that PostgreSQL sees
// only those that apply and can pick the index for them.
type query struct {
	conditions []string
	values     []any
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

// arguments has the statement planned for its values: whether a filter is
// rare or common decides which index is right.
func (q *query) arguments() []any { return append([]any{pgx.QueryExecModeCacheDescribe}, q.values...) }

// whereAny limits a column to some values, if there are any. One value is
// written with =, which lets an index also give the order.
func (q *query) whereAny(column string, values []string) {
	if len(values) == 1 {
		q.where(column+" = ?", values[0])
	}
	q.whereIf(len(values) > 1, column+" = ANY (?)", values)
}

// whereExport limits rows to some systems and to an alias. Every index has the
// system first, so an alias alone is looked up in each system.
func (q *query) whereExport(systemKeys []string, aliasKey string) {
	q.whereAny("system_key", systemKeys)
	q.whereIf(aliasKey != "", "alias_key = ?", aliasKey)
	q.whereIf(aliasKey != "" && len(systemKeys) == 0,
		"system_key = ANY (ARRAY(SELECT key FROM systems, LATERAL (SELECT FROM export_states WHERE system_key = key AND alias_key = ? LIMIT 1) found))", aliasKey)
}
