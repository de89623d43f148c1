package api

// PagingType is how an API leads from one page to the next.
type PagingType string

// The types of paging.
const (
	// PagingLink follows the Link header's rel="next".
	PagingLink PagingType = "link"
	// PagingNextURL follows a URL in the answer.
	PagingNextURL PagingType = "nextUrl"
	// PagingCursor sends back a value of the answer, or of its last record.
	PagingCursor PagingType = "cursor"
	// PagingOffset counts records, and PagingPage pages, until one is empty.
	PagingOffset PagingType = "offset"
	PagingPage   PagingType = "page"
)

// Paging tells an agent how to read all of an API's answer.
type Paging struct {
	Type PagingType `json:"type"`
	// NextPath leads to the next URL or cursor in the answer. RecordField, in its place, is the cursor in the page's last record.
	NextPath    string `json:"nextPath,omitzero"`
	RecordField string `json:"recordField,omitzero"`
	// Parameter carries the cursor, the offset or the page's number.
	Parameter string `json:"parameter,omitzero"`
	// Start is the first offset, or the number of the first page.
	Start *int64 `json:"start,omitzero"`
}
