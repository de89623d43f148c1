package instruction

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// HasCursor reports whether this is an API export whose requests carry its watermark.
func (e *Export) HasCursor() bool { return e.Operator.Type == api.TypeAPI && e.FilterColumn != "" }

func isCursor(token timetoken.Token) bool { return token.Moment == timetoken.LastFilterValue }

func (r *resolver) addRequest(out *api.Instruction) {
	web := r.Source.Connection.API
	out.Method = strings.ToUpper(cmp.Or(web.Headers["method"], "get"))
	out.Parameters = r.parameters()
	out.FilterOutput = r.FilterColumn
	out.RecordsPath = r.RecordsPath
	out.Paging = r.Paging
	if route := r.route(); route == "" || strings.HasPrefix(route, "?") {
		out.URL = web.URL + route
	} else {
		out.URL = strings.TrimRight(web.URL, "/") + "/" + strings.TrimPrefix(route, "/")
	}
}

// cursor gives the value to send, or "" before there is one.
func (r *resolver) cursor() string {
	switch mark := r.run.Watermark; {
	case mark == "":
		return ""
	case r.WatermarkType() == watermark.Timestamp:
		return r.ResumesAt(r.run)
	case r.Overlaps():
		return watermark.Before(mark, r.FilterOverlap)
	default:
		return mark
	}
}

// route resolves apiPath. Before there is a cursor, the part of its query that would hold one is left out.
func (r *resolver) route() string {
	t := r.templateAt("/apiPath")
	cursor := r.cursor()
	// No URL holds a line break, so this marks the parameters to drop.
	const missing = "\n"
	route := timetoken.Replace(t.Text, t.Tokens, func(token timetoken.Token) string {
		if isCursor(token) {
			return cmp.Or(escapeInURL(cursor), missing)
		}
		return escapeInURL(r.spell(t, token))
	})
	if !strings.Contains(route, missing) {
		return route
	}
	path, query, _ := strings.Cut(route, "?")
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool { return strings.Contains(parameter, missing) })
	return strings.TrimSuffix(strings.ReplaceAll(path, missing, "")+"?"+strings.Join(kept, "&"), "?")
}

func escapeInURL(value string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	if strings.Trim(escaped, ".") == "" {
		return strings.ReplaceAll(escaped, ".", "%2E") // or a cursor of two dots would lead to another route
	}
	return escaped
}

// renderValue resolves a parameter. It is not ready if it holds a cursor that there is no value for yet.
func (r *resolver) renderValue(t Template) (text string, ready bool) {
	if !slices.ContainsFunc(t.Tokens, isCursor) {
		return r.render(t), true
	}
	cursor := r.cursor()
	if strings.Contains(t.Text, "{") && strings.Contains(t.Text, "}") { // agents read it as JSON
		quoted := document.AppendString(nil, cursor)
		cursor = string(quoted[1 : len(quoted)-1])
	}
	return timetoken.Replace(t.Text, t.Tokens, func(token timetoken.Token) string {
		if isCursor(token) {
			return cursor
		}
		return r.spell(t, token)
	}), cursor != ""
}

// cursorInPath reports whether the route itself holds the cursor, where it cannot be left out.
func (e *Export) cursorInPath() bool {
	t := e.templateAt("/apiPath")
	path, _, _ := strings.Cut(t.Text, "?")
	return slices.ContainsFunc(t.Tokens, func(token timetoken.Token) bool { return isCursor(token) && token.Start < len(path) })
}

// RecordMasks gives the masks of an export's records. One that may lack its field, and whose name starts with
// recordsPath, may have been written from the top of the answer, and would then never apply. So it is there both ways.
func (e *Export) RecordMasks() []api.Mask {
	if e.RecordsPath == "" {
		return e.Masks
	}
	masks := slices.Clip(e.Masks)
	for _, m := range e.Masks {
		below, startsAbove := strings.CutPrefix(strings.ToLower(m.Column), strings.ToLower(e.RecordsPath)+".")
		if !startsAbove || !m.IsOptional() {
			continue
		}
		if _, isMasked := e.MaskOf(below); !isMasked {
			m.Column = below
			masks = append(masks, m)
		}
	}
	return masks
}
