// Package api holds AME's OpenAPI description and the types that travel on
// the wire. It imports the standard library only.
package api

import _ "embed" // for the specification

// Spec is the OpenAPI description, the source of truth for every route.
//
//go:embed openapi.yaml
var Spec []byte

// Problem is an RFC 9457 error answer.
type Problem struct {
	Title     string  `json:"title"`
	Status    int     `json:"status"`
	Detail    string  `json:"detail"`
	Errors    []Fault `json:"errors"`
	RequestID string  `json:"requestId,omitzero"`
}

// Error gives the detail followed by one line for each fault.
func (p *Problem) Error() string {
	text := p.Detail
	for _, fault := range p.Errors {
		if fault.Message != p.Detail {
			text += "\n  " + fault.Pointer + ": " + fault.Message
		} else if fault.Pointer != "" {
			text = fault.Pointer + ": " + text
		}
	}
	return text
}

// Fault is one error or warning: where it is, its kind, and how to fix it.
type Fault struct {
	Pointer string `json:"pointer"`
	// Code is one of the Code constants.
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Page is part of a list. Next, when set, is the cursor of the page after it.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitzero"`
}
