package instruction

import (
	"cmp"
	"regexp"
	"strings"

	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// sql writes the query of a run. A run with no watermark has no incremental filter.
func (e *Export) sql(times timetoken.Times, mark string) string {
	resolve := func(t Template) string {
		return timetoken.Replace(t.Text, t.Tokens, func(token timetoken.Token) string {
			if token.Moment == timetoken.LastFilterValue {
				return e.watermarkIn(t, token, cmp.Or(mark, e.WatermarkType().Initial()))
			}
			return token.FormatOr(e.Format()).Render(times.At(token))
		})
	}
	if e.SQLOverride != "" {
		return resolve(e.templateAt("/sqlOverride"))
	}
	dialect := e.Operator.Dialect
	var sql strings.Builder
	separator := "SELECT "
	for i, text := range e.InclColumns {
		if strings.Contains(text, "[__") {
			text = resolve(e.template(document.Index("/inclColumns", i), InSQL, text))
		}
		// Each piece was checked when it was saved, so none of these has a fix.
		column, _ := dialect.ReadColumn(text)
		sql.WriteString(separator)
		sql.WriteString(column.SQL)
		separator = ", "
	}
	table, _ := dialect.ReadPath(resolve(e.templateAt("/fromClause")))
	sql.WriteString(" FROM " + table.SQL())
	joiner := " WHERE "
	if where := resolve(e.templateAt("/whereClause")); strings.TrimSpace(where) != "" {
		sql.WriteString(" " + where)
		joiner = " AND "
	}
	if e.FilterColumn != "" && mark != "" {
		column, _ := dialect.ReadColumn(e.FilterColumn)
		if column.Source.Name == "" {
			column.SQL = "(" + column.SQL + ")"
		}
		sql.WriteString(joiner + column.SQL + " > " + e.watermarkLiteral(mark))
	}
	return sql.String()
}

// watermarkIn writes a value that an agent reported so that it stays a value.
func (e *Export) watermarkIn(t Template, token timetoken.Token, mark string) string {
	if t.Quotes(token) {
		return e.Operator.Dialect.Escape(e.watermarkText(mark))
	}
	if strings.HasSuffix(t.Text[:token.Start], "-") {
		return " " + e.watermarkLiteral(mark) // or a negative number would start a comment
	}
	return e.watermarkLiteral(mark)
}

var (
	binaryLiteral = regexp.MustCompile(`^0x[0-9A-Fa-f]+$`)
	timestampText = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d)(:\d\d)?(?:(\.\d*[1-9])0*|\.0+)? ?([Zz+-].*)?$`)
)

func (e *Export) watermarkLiteral(mark string) string {
	dialect, kind := e.Operator.Dialect, e.WatermarkType()
	switch literal := dialect.Literal(e.watermarkText(mark)); {
	case kind == watermark.Number, kind == watermark.Opaque && dialect == sqltext.SQLServer && binaryLiteral.MatchString(mark):
		return mark
	case kind == watermark.Timestamp && dialect == sqltext.Oracle:
		return "TIMESTAMP " + literal
	default:
		return literal
	}
}

// watermarkText spells a timestamp so that no language setting can misread it.
// Trailing zeros go, because SQL Server's datetime takes only three decimals.
func (e *Export) watermarkText(mark string) string {
	if e.WatermarkType() != watermark.Timestamp {
		return mark
	}
	parts := timestampText.FindStringSubmatch(mark)
	if parts == nil { // a date alone
		parts = []string{"", mark, "00:00", "", "", ""}
	}
	separator, offset := " ", parts[5]
	switch digits := strings.ReplaceAll(offset, ":", "") + "00"; {
	case strings.EqualFold(offset, "z"):
		offset = "+00:00"
	case offset != "":
		offset = digits[:3] + ":" + digits[3:5]
	}
	switch {
	case e.Operator.Dialect == sqltext.SQLServer:
		separator = "T"
	case e.Operator.Dialect == sqltext.Oracle && offset != "":
		offset = " " + offset
	}
	return parts[1] + separator + parts[2] + cmp.Or(parts[3], ":00") + parts[4] + offset
}

// setupSQL makes the server read the query's times as they were written.
func (e *Export) setupSQL() string {
	uses := map[timetoken.Format]bool{}
	for _, token := range e.Selecting() {
		if token.Moment != timetoken.LastFilterValue {
			uses[token.FormatOr(e.Format())] = true
		} else if e.WatermarkType() == watermark.Timestamp && e.Operator.Dialect == sqltext.Oracle {
			uses[timetoken.DateTime] = true
		}
	}
	spaced := uses[timetoken.DateTime] || uses[timetoken.Date]
	switch dialect := e.Operator.Dialect; {
	case !spaced && !uses[timetoken.Timestamp]:
		return ""
	case dialect == sqltext.SQLServer && spaced:
		// Under a day-first language, datetime reads 2026-08-12 as 8 December.
		return "SET DATEFORMAT ymd"
	case dialect == sqltext.Oracle:
		mask := "YYYY-MM-DD HH24:MI:SS"
		if uses[timetoken.Timestamp] && !uses[timetoken.DateTime] {
			mask = `YYYY-MM-DD"T"HH24:MI:SS`
		}
		return "ALTER SESSION SET NLS_DATE_FORMAT = '" + mask + "' NLS_TIMESTAMP_FORMAT = '" + mask + ".FF' NLS_TIMESTAMP_TZ_FORMAT = '" + mask + ".FF TZH:TZM'"
	case dialect == sqltext.PostgreSQL:
		// Against a timestamptz column, a time with no offset is in the session's zone.
		return "SET TIME ZONE " + dialect.Literal(e.Zone.String())
	default:
		return ""
	}
}
