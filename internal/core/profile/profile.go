// Package profile writes the SQL that measures an export's source, and judges the figures that come back. It does no I/O.
package profile

import (
	"fmt"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/loading"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/sqltext"
)

// Prepare gives the instruction that profiles an export, and a profile that says what its figures will be of.
// table is the export's in the catalog, or nil.
func Prepare(e *export.Export, table *catalog.Table, now time.Time) (api.Instruction, api.Profile, error) {
	refuse := func(message string) (api.Instruction, api.Profile, error) {
		return api.Instruction{}, api.Profile{}, model.Errorf(model.Conflict, api.CodeNoProfile, "%s", message)
	}
	switch {
	case !e.Exists():
		return refuse("The export was deleted or renamed before its profile began.")
	case e.Plan.Operator.Type != api.TypeDB:
		return refuse("A profile is a query, so only an export of a database has one.")
	case e.Hold.Reason == export.Exposing:
		return refuse("The export is held because it would expose a protected column, which its figures could show. See its status.")
	}
	plan := e.Plan
	setup, rows, ok := plan.WholeQuery(now)
	if !ok {
		return refuse("A profile counts all rows of one SELECT. This export's SQL has a limit, needs a watermark, or cannot stand inside another query.")
	}
	var tableKey []string
	if table != nil {
		tableKey = table.PrimaryKey
	}
	begun := api.Profile{Key: loading.Key(plan, tableKey)}
	query := query{dialect: plan.Operator.Dialect, rows: rows}
	for _, column := range begun.Key {
		query.key = append(query.key, spell(plan, table, column))
	}
	if plan.Mode() == api.SyncIncremental && plan.Filter().Output != "" {
		begun.Filter = plan.FilterColumn
		begun.Watermark = e.Watermark
		query.filter = query.dialect.QuoteExact(plan.Filter().Output)
	}
	return api.Instruction{OutputFormat: "json", SetupSQL: setup, SQL: query.sql()}, begun, nil
}

// spell writes a landed column, which an editor may have named in another letter case.
func spell(plan *instruction.Export, table *catalog.Table, column string) string {
	known := plan.Outputs()
	if table != nil {
		known = append(known, table.ColumnNames()...)
	}
	i := sqltext.FindAmong(known, column)
	if i < 0 {
		return plan.Operator.Dialect.Quote(column)
	}
	return plan.Operator.Dialect.QuoteExact(known[i])
}

// query has its names as SQL writes them.
type query struct {
	dialect *sqltext.Dialect
	rows    string
	key     []string
	filter  string
}

// sql groups the rows by their key and then sums the groups up, so that all figures are of one scan.
// Its columns have the names of api.Figures.
func (q query) sql() string {
	count := "COUNT"
	if q.dialect == sqltext.SQLServer {
		count = "COUNT_BIG" // its COUNT ends at 2³¹
	}
	perGroup := []string{count + "(*) AS ame_count"}
	figures := []string{q.figure("rows", "COALESCE(SUM(ame_count), 0)")}
	var grouping string
	if len(q.key) > 0 {
		perGroup = append(perGroup, "CASE WHEN "+strings.Join(q.key, " IS NULL OR ")+" IS NULL THEN 0 ELSE 1 END AS ame_whole")
		figures = append(figures,
			q.figure("distinctKeys", count+"(NULLIF(ame_whole, 0))"),
			q.figure("nullKeys", "COALESCE(SUM(ame_count * (1 - ame_whole)), 0)"))
		grouping = " GROUP BY " + strings.Join(q.key, ", ")
	}
	if q.filter != "" {
		perGroup = append(perGroup, fmt.Sprintf("%s(%s) AS ame_filled, MIN(%[2]s) AS ame_lowest, MAX(%[2]s) AS ame_highest", count, q.filter))
		figures = append(figures,
			q.figure("nullFilters", "COALESCE(SUM(ame_count - ame_filled), 0)"),
			q.figure("lowest", "MIN(ame_lowest)"),
			q.figure("highest", "MAX(ame_highest)"))
	}
	groups := "SELECT " + strings.Join(perGroup, ", ") + " FROM (" + q.rows + ") ame_rows" + grouping
	return "SELECT " + strings.Join(figures, ", ") + " FROM (" + groups + ") ame_groups"
}

func (q query) figure(name, value string) string { return value + " AS " + q.dialect.QuoteExact(name) }
