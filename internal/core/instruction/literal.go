package instruction

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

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
	hexDigits = regexp.MustCompile(`^(?:0[xX])?([0-9A-Fa-f]+)$`)
	// rowversion is how a driver writes one that no catalog has told of: eight bytes, of which the first are zero.
	rowversion    = regexp.MustCompile(`^0000[0-9A-Fa-f]{12}$`)
	timestampText = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d)(:\d\d)?(?:(\.\d*[1-9])0*|\.0+)? ?([Zz+-].*)?$`)
)

// isBinary reports whether a watermark stands for bytes on SQL Server.
func (e *Export) isBinary(mark string) bool {
	if e.Operator.Dialect != sqltext.SQLServer || e.WatermarkType() != watermark.Opaque || !hexDigits.MatchString(mark) {
		return false
	}
	unknownType := e.Resolution.FilterType == ""
	return e.Resolution.BinaryFilter || strings.HasPrefix(strings.ToLower(mark), "0x") || unknownType && rowversion.MatchString(mark)
}

// ValueFix says why the filter's column could not be compared with a value that fits its type, or gives "".
func (e *Export) ValueFix(mark string) string {
	if e.Resolution.BinaryFilter && e.Mode() == api.SyncIncremental && e.WatermarkType() == watermark.Opaque && !e.isBinary(mark) {
		return "must be hexadecimal, such as 0x00000000000007D1, because its column holds bytes."
	}
	return ""
}

func (e *Export) watermarkLiteral(mark string) string {
	dialect, kind := e.Operator.Dialect, e.WatermarkType()
	switch literal := dialect.Literal(e.watermarkText(mark)); {
	case kind == watermark.Number:
		return mark
	case e.isBinary(mark):
		return "0x" + hexDigits.FindStringSubmatch(mark)[1]
	case kind == watermark.Timestamp && dialect == sqltext.Oracle:
		return "TIMESTAMP " + literal
	case e.needsUnicode(mark):
		return "N" + literal
	default:
		return literal
	}
}

// needsUnicode reports whether SQL Server would lose letters of a value in a literal with no N.
// Other values get none, since with it a varchar column's index cannot be used.
func (e *Export) needsUnicode(mark string) bool {
	return e.Operator.Dialect == sqltext.SQLServer && strings.ContainsFunc(mark, func(r rune) bool { return r > unicode.MaxASCII })
}

// upperLiteral writes the end of a range. A T sorts after a space, so with it a column of text loses no row in either spelling.
func (e *Export) upperLiteral(mark string) string {
	literal, dialect := e.watermarkLiteral(mark), e.Operator.Dialect
	if e.WatermarkType() == watermark.Timestamp && (dialect == sqltext.PostgreSQL || dialect == sqltext.MySQL) {
		return strings.Replace(literal, " ", "T", 1)
	}
	return literal
}

// watermarkText spells a timestamp so that no language setting can misread it.
// Trailing zeros go, because SQL Server's datetime takes only three decimals.
// Where the source allows, nothing is added: in a column of text, a longer spelling comes after the watermark's own rows.
func (e *Export) watermarkText(mark string) string {
	if e.WatermarkType() != watermark.Timestamp {
		return mark
	}
	dialect := e.Operator.Dialect
	parts := timestampText.FindStringSubmatch(mark)
	if parts == nil { // a date alone
		if dialect != sqltext.SQLServer && dialect != sqltext.Oracle {
			return mark
		}
		parts = []string{"", mark, "00:00", "", "", ""}
	}
	date, minute, seconds, fraction, offset := parts[1], parts[2], parts[3], parts[4], parts[5]
	asWritten := minute + seconds + fraction
	inFull := minute + cmp.Or(seconds, ":00") + fraction
	switch {
	case dialect == sqltext.SQLServer:
		return date + "T" + inFull + fullOffset(offset)
	case dialect == sqltext.Oracle:
		return strings.TrimSpace(date + " " + inFull + " " + fullOffset(offset))
	case dialect == sqltext.PostgreSQL || offset == "":
		return date + " " + asWritten + strings.ToUpper(offset)
	default:
		return date + " " + inFull + fullOffset(offset)
	}
}

// fullOffset writes an offset from UTC, which may be "", with hours and minutes.
func fullOffset(offset string) string {
	switch {
	case offset == "":
		return ""
	case strings.EqualFold(offset, "z"):
		return "+00:00"
	default:
		digits := strings.ReplaceAll(offset, ":", "") + "00"
		return digits[:3] + ":" + digits[3:5]
	}
}
