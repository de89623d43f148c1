package service

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/model"
)

func TestWhichRevisionAWriteExpects(t *testing.T) {
	for _, c := range []struct {
		options WriteOptions
		exists  bool
		want    string
	}{
		{WriteOptions{}, false, ""},
		{WriteOptions{IfMatch: `"3"`}, true, ""},
		{WriteOptions{IfMatch: `"2", W/"3.digest"`}, true, ""},
		{WriteOptions{IfMatch: `*`}, true, ""},
		{WriteOptions{IfMatch: `"33"`}, true, api.CodeStale},
		{WriteOptions{IfMatch: `"3"`}, false, api.CodeStale},
		{WriteOptions{MustBeNew: true}, false, ""},
		{WriteOptions{MustBeNew: true}, true, api.CodeExists},
	} {
		if got := coretest.Code(c.options.checkRevision(c.exists, 3)); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

func TestAPagesCursorLeadsBackToItsLastItem(t *testing.T) {
	position := func(id string) string { return timePosition(coretest.Noon, id) }
	page := pageOf(Paging{Limit: 2}, []string{"a", "b", "c"}, same, position)
	at, id, err := Paging{Cursor: page.Next}.afterTime()
	if !cmp.Equal(page.Items, []string{"a", "b"}) || !at.Equal(coretest.Noon) || id != "b" || err != nil {
		t.Errorf("the page is %+v, and its cursor gives %v %q %v", page, at, id, err)
	}
	if last := pageOf(Paging{Limit: 2}, []string{"a", "b"}, same, position); last.Next != "" {
		t.Errorf("the last page has the cursor %q", last.Next)
	}
	for _, cursor := range []string{"not base64!", "AA", "_w", "YWJj"} {
		_, _, timeErr := Paging{Cursor: cursor}.afterTime()
		_, numberErr := Paging{Cursor: cursor}.beforeNumber()
		if !errors.Is(timeErr, errCursor) || !errors.Is(numberErr, errCursor) {
			t.Errorf("%q gave %v and %v", cursor, timeErr, numberErr)
		}
	}
}

func TestWhichRefusalAnswersForSeveral(t *testing.T) {
	of := func(kind model.Kind) error { return model.Errorf(kind, api.CodeInvalid, "No.") }
	for _, c := range []struct {
		errors []error
		want   model.Kind
	}{
		{[]error{nil, of(model.Conflict)}, model.Conflict},
		{[]error{of(model.Conflict), of(model.Invalid)}, model.Invalid},
		{[]error{of(model.Invalid), of(model.Conflict)}, model.Invalid},
		{[]error{of(model.Invalid), of(model.Unavailable)}, model.Unavailable},
		{[]error{of(model.Invalid), errors.New("a bug")}, model.Internal},
	} {
		var all faults
		for _, err := range c.errors {
			all.add("/part", err)
		}
		if err := all.err(); err == nil || model.KindOf(err) != c.want {
			t.Errorf("%v gave %v", c.errors, err)
		}
	}
}

func TestWhichVisitsOfAnAgentAreStored(t *testing.T) {
	visits := newAgentVisits()
	for _, c := range []struct {
		after    time.Duration
		supports *model.Features
		stored   bool
	}{
		{0, new(model.Masks), true},
		{time.Second, new(model.Masks), false},
		{2 * time.Second, nil, false},
		{3 * time.Second, new(model.Probe), true},
		{3*time.Second + visitPrecision, nil, true},
	} {
		now := coretest.Noon.Add(c.after)
		visits.note("shop", "agent", c.supports, now)
		if stored := visits.takeUnstored(now); (len(stored) == 1) != c.stored {
			t.Errorf("after %v these are stored: %+v", c.after, stored)
		}
	}
}
