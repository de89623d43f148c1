package service

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// Period is a span of time, as a request gives it. Either end may be open.
type Period struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (p Period) read() (from, to time.Time, err error) {
	return schedule.ReadPeriod(p.From, p.To, time.UTC)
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

// beforeNumber reads the position in a list that counts down.
func (p Paging) beforeNumber() (int64, error) {
	position, err := p.after()
	if position == "" {
		return math.MaxInt64, err
	}
	number, err := strconv.ParseInt(position, 10, 64)
	if err != nil {
		return 0, errCursor
	}
	return number, nil
}

func same[T any](item T) T { return item }
