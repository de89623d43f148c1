package repo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Severity says whether a finding stops an apply.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is a fault at its place in a file. Line is 0 for a folder.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	api.Fault
}

// Errors counts the findings that stop an apply.
func Errors(findings []Finding) (count int) {
	for _, finding := range findings {
		if finding.Severity == Error {
			count++
		}
	}
	return count
}

// Sorted puts findings in the order of their files and lines.
func Sorted(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return findings
}

func (r *Repo) fail(file string, line int, code, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{file, line, Error, api.Fault{Code: code, Message: fmt.Sprintf(format, args...)}})
}

func (r *Repo) unreadable(file string, err error) {
	if coded, ok := errors.AsType[*model.Error](err); ok {
		r.Findings = append(r.Findings, Finding{file, max(coded.Line, 1), Error, coded.Faults[0]})
		return
	}
	r.fail(file, 1, api.CodeUnreadable, "The file cannot be read: %s.", err)
}

// Place finds the lines of faults that the server has found in a document that was sent alone.
func (d *Document) Place(severity Severity, faults []api.Fault) (findings []Finding) {
	for _, fault := range faults {
		findings = append(findings, d.finding(severity, fault))
	}
	return findings
}

// finding places a fault at its value, or at the nearest object around a missing one.
func (d *Document) finding(severity Severity, fault api.Fault) Finding {
	node, _ := d.Tree.Nearest(fault.Pointer)
	found := Finding{cmp.Or(d.overlaid[node], d.File), 1, severity, fault}
	if node != nil {
		found.Line = max(int(node.Line), 1)
	}
	return found
}

// Bundle gives the documents as the apply route takes them.
func (r *Repo) Bundle() api.Bundle {
	bundle := api.Bundle{Systems: map[string]*api.BundledSystem{}}
	for _, system := range r.Systems {
		bundled := &api.BundledSystem{Definitions: map[string]json.RawMessage{}}
		for _, d := range system.Documents {
			switch d.Kind {
			case api.SystemDocument:
				bundled.System = d.Tree.JSON()
			case api.ConnectionDocument:
				bundled.Connection = d.Tree.JSON()
			case api.SelectionDocument:
				bundled.Selection = d.Tree.JSON()
			default:
				bundled.Definitions[d.Alias.Text] = d.Tree.JSON()
			}
		}
		bundle.Systems[system.Name.Text] = bundled
	}
	return bundle
}

// Place finds the files of faults that the server gave for r's Bundle.
func (r *Repo) Place(severity Severity, faults []api.Fault) (findings []Finding) {
	if len(faults) == 0 {
		return nil
	}
	documents := map[string]*Document{}
	for _, system := range r.Systems {
		for _, d := range system.Documents {
			documents[document.BundlePointer(system.Name.Text, d.Kind, d.Alias.Text)] = d
		}
	}
	for _, fault := range faults {
		prefix := fault.Pointer
		for documents[prefix] == nil && prefix != "" {
			prefix = prefix[:max(strings.LastIndexByte(prefix, '/'), 0)]
		}
		if d := documents[prefix]; d != nil {
			fault.Pointer = fault.Pointer[len(prefix):]
			findings = append(findings, d.finding(severity, fault))
		} else {
			findings = append(findings, Finding{Severity: severity, Fault: fault})
		}
	}
	return Sorted(findings)
}
