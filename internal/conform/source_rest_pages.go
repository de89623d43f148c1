package conform

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/ame/api"
)

const (
	pageSize    = 2
	recordsPath = "result.items"
	// cursorStart has characters that an agent must encode in a query.
	cursorStart = "a+b/c=&"
)

// page is the answer of a table that pages.
type page struct {
	Result struct {
		Items []record `json:"items"`
	} `json:"result"`
	NextLink string `json:"@odata.nextLink,omitzero"`
	Meta     struct {
		Next *string `json:"next"`
	} `json:"meta"`
}

// writePage answers a request at an address. Its links lead to some server.
func (t *restTable) writePage(w http.ResponseWriter, server string, address url.URL) {
	query := address.Query()
	rows := t.matching(query)
	if t.paging.Type == "" {
		writeJSON(w, http.StatusOK, recordsOf(rows))
		return
	}
	var answer page
	position, _ := strconv.Atoi(strings.TrimPrefix(query.Get(t.paging.Parameter)+query.Get("step"), cursorStart)) // left out, it is the first
	switch {
	case t.paging.Type == api.PagingOffset:
		rows = pageAt(rows, position)
	case t.paging.Type == api.PagingPage:
		rows = pageAt(rows, (position-int(*t.paging.Start))*pageSize)
	case t.paging.RecordField != "":
		rows = pageAt(rows, 1+slices.IndexFunc(rows, func(r row) bool { return r.id == query.Get(t.paging.Parameter) }))
	default:
		var hasNext bool
		if rows, hasNext = pageAtStep(rows, position); hasNext {
			query.Set("step", strconv.Itoa(position+1))
			t.leadOn(w, &answer, server+address.Path+"?"+query.Encode(), cursorStart+strconv.Itoa(position+1))
		}
	}
	answer.Result.Items = recordsOf(rows)
	writeJSON(w, http.StatusOK, answer)
}

func pageAt(rows []row, offset int) []row {
	rows = rows[max(0, min(offset, len(rows))):]
	return rows[:min(pageSize, len(rows))]
}

// pageAtStep has an empty page as the second, which is not the last. An API that filters after it has paged gives those.
func pageAtStep(rows []row, step int) (_ []row, hasNext bool) {
	switch step {
	case 0:
		return pageAt(rows, 0), len(rows) > pageSize
	case 1:
		return nil, true
	default:
		return pageAt(rows, (step-1)*pageSize), len(rows) > step*pageSize
	}
}

func (t *restTable) leadOn(w http.ResponseWriter, answer *page, link, cursor string) {
	switch t.paging.Type {
	case api.PagingLink:
		w.Header().Set("Link", `<`+strings.Replace(link, "step=", "step=9", 1)+`>; rel="last", <`+link+`>; rel="next"`)
	case api.PagingNextURL:
		answer.NextLink = link
	default:
		answer.Meta.Next = &cursor
	}
}
