package model

import (
	"errors"
	"fmt"
	"testing"

	"example.com/ame/api"
)

func TestKindAndDetailSurviveWrapping(t *testing.T) {
	err := fmt.Errorf("load the export: %w", ErrorAt(NotFound, "/alias", api.CodeNotFound, "There is no %s.", "Orders"))

	if kind := KindOf(err); kind != NotFound {
		t.Errorf("the kind is %d", kind)
	}
	if detail := Detail(err); detail != "There is no Orders." {
		t.Errorf("the detail is %q", detail)
	}
}

func TestAnErrorWithNoKindIsInternal(t *testing.T) {
	if kind := KindOf(errors.New("disk failure")); kind != Internal {
		t.Errorf("the kind is %d", kind)
	}
}

func TestACauseIsForTheLogAndNotForTheCaller(t *testing.T) {
	err := &Error{Kind: Unavailable, Detail: "Try again.", Cause: errors.New("connection refused")}

	if logged := err.Error(); logged != "Try again. (connection refused)" {
		t.Errorf("the log has %q", logged)
	}
	if shown := Detail(err); shown != "Try again." {
		t.Errorf("the caller sees %q", shown)
	}
}
