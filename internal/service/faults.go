package service

import (
	"cmp"
	"errors"

	"example.com/ame/internal/model"
)

// faults gathers the refusals of a request's parts.
type faults struct {
	model.Report
	kind model.Kind
	// failure is an error that is not the request's.
	failure error
}

// add records err under the pointer of its part, and reports whether there was none.
func (f *faults) add(pointer string, err error) bool {
	coded, refusal := errors.AsType[*model.Error](err)
	switch {
	case err == nil:
		return true
	case !refusal || coded.Kind == model.Unavailable:
		f.failure = cmp.Or(f.failure, err)
	default:
		f.Include(pointer, model.Report{Errors: coded.Faults})
		// A conflict with state is the answer only if the documents themselves are sound.
		if f.kind == model.Internal || f.kind == model.Conflict {
			f.kind = coded.Kind
		}
	}
	return false
}

func (f *faults) err() error { return cmp.Or(f.failure, f.ErrOf(f.kind)) }

// addAt records a refusal whose own pointers are into a document that the request does not have.
func (f *faults) addAt(pointer string, err error) {
	if coded, refusal := errors.AsType[*model.Error](err); refusal {
		for _, fault := range coded.Faults {
			f.add(pointer, model.Errorf(coded.Kind, fault.Code, "%s", fault.Message))
		}
	}
}
