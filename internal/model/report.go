package model

import (
	"fmt"
	"slices"

	"example.com/ame/api"
)

// maxFaults keeps the answer to a megabyte of mistakes readable.
const maxFaults = 500

// Report gathers every error and warning of one request.
type Report struct {
	Errors   []api.Fault
	Warnings []api.Fault
	// Repairs gives, by pointer, the text that mends a fault with only one right fix.
	Repairs map[string]string
	omitted int
}

// Fail records an error.
func (r *Report) Fail(pointer, code, format string, args ...any) {
	if r.Full() {
		r.omitted++
		return
	}
	r.Errors = appendFault(r.Errors, pointer, code, format, args...)
}

// Warn records a warning.
func (r *Report) Warn(pointer, code, format string, args ...any) {
	if len(r.Warnings) < maxFaults {
		r.Warnings = appendFault(r.Warnings, pointer, code, format, args...)
	}
}

func appendFault(faults []api.Fault, pointer, code, format string, args ...any) []api.Fault {
	fault := api.Fault{Pointer: pointer, Code: code, Message: fmt.Sprintf(format, args...)}
	if slices.Contains(faults, fault) {
		return faults
	}
	return append(faults, fault)
}

// Repair offers the text that mends the fault at pointer.
func (r *Report) Repair(pointer, text string) {
	if r.Repairs == nil {
		r.Repairs = map[string]string{}
	}
	r.Repairs[pointer] = text
}

// Include adds the faults of a part of the request that stands at pointer.
func (r *Report) Include(pointer string, part Report) {
	for _, fault := range part.Errors {
		r.Fail(pointer+fault.Pointer, fault.Code, "%s", fault.Message)
	}
	r.omitted += part.omitted
	for _, fault := range part.Warnings {
		r.Warn(pointer+fault.Pointer, fault.Code, "%s", fault.Message)
	}
}

// Withdraw takes back the errors at some pointers, which were judged on too little.
func (r *Report) Withdraw(pointers ...string) {
	r.Errors = slices.DeleteFunc(r.Errors, func(f api.Fault) bool { return slices.Contains(pointers, f.Pointer) })
}

// WithdrawWarnings takes back the warnings at a pointer.
func (r *Report) WithdrawWarnings(pointer string) {
	r.Warnings = slices.DeleteFunc(r.Warnings, func(f api.Fault) bool { return f.Pointer == pointer })
}

// FailedOnlyAt reports whether every error, if there is any, is at one of some pointers.
func (r *Report) FailedOnlyAt(pointers ...string) bool {
	return !slices.ContainsFunc(r.Errors, func(f api.Fault) bool { return !slices.Contains(pointers, f.Pointer) })
}

// Full reports whether further errors are only counted.
func (r *Report) Full() bool { return len(r.Errors) >= maxFaults }

// Failed reports whether pointer has an error, so that a rule need not add
// one that merely follows from it.
func (r *Report) Failed(pointer string) bool {
	return slices.ContainsFunc(r.Errors, func(f api.Fault) bool { return f.Pointer == pointer })
}

// Err gives the errors as one Invalid error, or nil if there are none.
func (r *Report) Err() error { return r.ErrOf(Invalid) }

// ErrOf is Err for another kind of error.
func (r *Report) ErrOf(kind Kind) error {
	if len(r.Errors) == 0 {
		return nil
	}
	detail := r.Errors[0].Message
	switch {
	case r.omitted > 0:
		detail = fmt.Sprintf("The request has %d faults; the first %d are listed.", maxFaults+r.omitted, maxFaults)
	case len(r.Errors) > 1:
		detail = fmt.Sprintf("The request has %d faults, each listed with its fix.", len(r.Errors))
	}
	return &Error{Kind: kind, Detail: detail, Faults: r.Errors}
}
