package model

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
)

func TestWarningsAloneAreNoError(t *testing.T) {
	var report Report
	report.Warn("/port", api.CodeCheck, "Check the port.")

	if err := report.Err(); err != nil {
		t.Errorf("the error is %v", err)
	}
}

func TestALoneFaultIsItsOwnDetail(t *testing.T) {
	var report Report
	report.Fail("/port", api.CodeInvalid, "Use at most %d.", 65535)

	want := &Error{
		Kind:   Invalid,
		Detail: "Use at most 65535.",
		Faults: []api.Fault{{Pointer: "/port", Code: "invalid", Message: "Use at most 65535."}},
	}
	if diff := cmp.Diff(want, report.Err()); diff != "" {
		t.Errorf("error (-want +got):\n%s", diff)
	}
	if kind := KindOf(report.ErrOf(Conflict)); kind != Conflict {
		t.Errorf("ErrOf(Conflict) has the kind %d", kind)
	}
}

func TestAReportListsAtMost500FaultsAndCountsTheRest(t *testing.T) {
	type outcome struct {
		Detail           string
		Errors, Warnings int
	}
	for count, want := range map[int]outcome{
		2:   {"The request has 2 faults, each listed with its fix.", 2, 2},
		500: {"The request has 500 faults, each listed with its fix.", 500, 500},
		503: {"The request has 503 faults; the first 500 are listed.", 500, 500},
	} {
		var part, report Report
		for i := range count {
			pointer := "/" + strconv.Itoa(i)
			part.Fail(pointer, api.CodeInvalid, "Mend it.")
			part.Warn(pointer, api.CodeCheck, "Check it.")
		}
		report.Include("/part", part)

		got := outcome{Detail(report.Err()), len(report.Errors), len(report.Warnings)}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%d faults (-want +got):\n%s", count, diff)
		}
	}
}

func TestTheSameFaultIsListedOnce(t *testing.T) {
	var report Report
	report.Fail("/host", api.CodeInvalid, "Remove the port.")
	report.Fail("/host", api.CodeInvalid, "Remove the port.")
	report.Fail("/host", api.CodeInvalid, "Remove the scheme.")

	want := []api.Fault{
		{Pointer: "/host", Code: "invalid", Message: "Remove the port."},
		{Pointer: "/host", Code: "invalid", Message: "Remove the scheme."},
	}
	if diff := cmp.Diff(want, report.Errors); diff != "" {
		t.Errorf("errors (-want +got):\n%s", diff)
	}
}

func TestTheFaultsOfAPartMoveBelowItsPointer(t *testing.T) {
	var part, whole Report
	// The percent signs show that a message is not formatted a second time.
	part.Fail("/alias", api.CodeInvalidName, "Remove the %% sign.")
	part.Warn("", api.CodeCheck, "It reads 100%% of the table.")

	whole.Include("/3", part)

	wantErrors := []api.Fault{{Pointer: "/3/alias", Code: "invalid_name", Message: "Remove the % sign."}}
	if diff := cmp.Diff(wantErrors, whole.Errors); diff != "" {
		t.Errorf("errors (-want +got):\n%s", diff)
	}
	wantWarnings := []api.Fault{{Pointer: "/3", Code: "check", Message: "It reads 100% of the table."}}
	if diff := cmp.Diff(wantWarnings, whole.Warnings); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
}

func TestOnlyAnErrorAtThatVeryPointerCountsAsFailed(t *testing.T) {
	var report Report
	report.Fail("/DB/DBNm", api.CodeRequired, "Fill it in.")
	report.Warn("/timezone", api.CodeCheck, "Check it.")

	for pointer, want := range map[string]bool{"/DB/DBNm": true, "/DB": false, "/timezone": false} {
		if got := report.Failed(pointer); got != want {
			t.Errorf("Failed(%q) is %t", pointer, got)
		}
	}
}
