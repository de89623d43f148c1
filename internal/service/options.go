package service

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// WriteOptions qualify a save or a delete.
type WriteOptions struct {
	// PreviewQuery picks the slots that the dry run of a definition shows.
	PreviewQuery
	DryRun    bool   `json:"dryRun"`
	Watermark string `json:"watermark"`
	// IfMatch lists the ETags of which one must be at the document's revision.
	IfMatch string `json:"-"`
	// MustBeNew refuses to replace a document.
	MustBeNew bool `json:"-"`

	// selected is set when it is the selection that saves a definition.
	selected *api.Resolution
}

func (o WriteOptions) check(exists bool, revision int64) error {
	if o.MustBeNew && exists {
		return model.Errorf(model.StaleRevision, api.CodeExists, "This already exists, at revision %d. Choose another name, or edit that one.", revision)
	}
	if o.IfMatch == "" {
		return nil
	}
	if !exists {
		return model.Errorf(model.StaleRevision, api.CodeStale, "If-Match was given, but the document does not exist. Someone may have deleted it.")
	}
	for tag := range strings.SplitSeq(o.IfMatch, ",") {
		tagged, _, _ := strings.Cut(strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`), ".")
		if tagged == "*" || tagged == strconv.FormatInt(revision, 10) {
			return nil
		}
	}
	return model.Errorf(model.StaleRevision, api.CodeStale, "Someone has saved revision %d since you read this. Read it again and reapply your change.", revision)
}

// Paging picks a page of a list.
type Paging struct {
	Cursor string `json:"cursor"`
	Limit  int    `json:"limit"`
}

// DefaultPageSize is the Limit of a Paging that has none.
const DefaultPageSize = 100

var errCursor = model.Errorf(model.Invalid, api.CodeCursor, "The cursor is not one that this list gave. Pass the last page's next value, or leave it out.")

func (p Paging) size() int {
	if p.Limit <= 0 {
		return DefaultPageSize
	}
	return p.Limit
}

// after gives the position that the cursor stands for; "" is the start.
func (p Paging) after() (string, error) {
	position, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil || !utf8.Valid(position) || strings.ContainsRune(string(position), 0) {
		return "", errCursor
	}
	return string(position), nil
}

// afterTime reads a position that timePosition wrote.
func (p Paging) afterTime() (at time.Time, id string, err error) {
	position, err := p.after()
	if position == "" {
		return at, "", err
	}
	written, id, _ := strings.Cut(position, " ")
	if at, err = time.Parse(time.RFC3339Nano, written); err != nil {
		return at, "", errCursor
	}
	return at, id, nil
}

func timePosition(at time.Time, id string) string { return at.Format(time.RFC3339Nano) + " " + id }

// pageOf makes a page from rows that were read with a limit of size()+1: the
// extra row shows that there is a next page.
func pageOf[R, T any](p Paging, rows []R, item func(R) T, position func(R) string) api.Page[T] {
	page := api.Page[T]{Items: make([]T, 0, len(rows))}
	if len(rows) > p.size() {
		rows = rows[:p.size()]
		page.Next = base64.RawURLEncoding.EncodeToString([]byte(position(rows[len(rows)-1])))
	}
	for _, row := range rows {
		page.Items = append(page.Items, item(row))
	}
	return page
}
