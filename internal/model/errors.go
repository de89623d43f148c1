// Package model holds the names, coded errors and small values that every
// layer shares. It does no I/O.
package model

import (
	"errors"
	"fmt"
	"runtime/debug"

	"example.com/ame/api"
)

// Kind is the class of an Error. Each interface maps it to its own status.
type Kind int

// The kinds of error.
const (
	Internal Kind = iota
	Unreadable
	Unauthenticated
	Forbidden
	NotFound
	WrongMethod
	Conflict
	Gone
	StaleRevision
	TooLarge
	Invalid
	Busy
	Unavailable
)

// Error is a failure whose text is safe to show to the caller.
type Error struct {
	Kind   Kind
	Detail string
	Faults []api.Fault
	// Line is where in its text an unreadable document goes wrong, if that is known.
	Line int
	// Cause is for the log only.
	Cause error
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Detail + " (" + e.Cause.Error() + ")"
	}
	return (&api.Problem{Detail: e.Detail, Errors: e.Faults}).Error()
}

func (e *Error) Unwrap() error { return e.Cause }

// Errorf makes an Error with one fault that concerns the whole request.
func Errorf(kind Kind, code, format string, args ...any) *Error {
	return ErrorAt(kind, "", code, format, args...)
}

// ErrorAt makes an Error with one fault at a JSON pointer.
func ErrorAt(kind Kind, pointer, code, format string, args ...any) *Error {
	message := fmt.Sprintf(format, args...)
	return &Error{Kind: kind, Detail: message, Faults: []api.Fault{{Pointer: pointer, Code: code, Message: message}}}
}

// KindOf gives the class of err: Internal unless it wraps an Error.
func KindOf(err error) Kind {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Kind
	}
	return Internal
}

// Detail gives an error's text without the pointers of its faults.
func Detail(err error) string {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Detail
	}
	return err.Error()
}

// Panicked makes an Internal error of a recovered panic. Call it in the deferred
// function, where the stack is still the panic's.
func Panicked(reason any) error { return fmt.Errorf("panic: %v\n%s", reason, debug.Stack()) }

// Below gives an error with each of its pointers below another. It gives any other error, and nil, as it is.
func Below(pointer string, err error) error {
	coded, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	var report Report
	report.Include(pointer, Report{Errors: coded.Faults})
	return report.ErrOf(coded.Kind)
}
