package profile

import (
	"fmt"
	"regexp"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/watermark"
)

// Judge completes a profile that Prepare has begun, with the figures that an agent has reported. e is the export as it is now.
func Judge(begun api.Profile, figures *api.Figures, e *export.Export) (api.Profile, error) {
	if err := check(begun, figures); err != nil {
		return begun, err
	}
	judged := begun
	judged.Figures = *figures
	judged.Findings = keyFindings(judged)
	// Without a filter nothing is to be shown, and one that is protected by now must not be.
	if begun.Filter == "" || !e.Exists() || e.Hold.Reason == export.Exposing || e.Plan.FilterColumn != begun.Filter {
		judged.Lowest = ""
		judged.Highest = ""
		return judged, nil
	}
	if message := watermarkFinding(judged, e); message != "" {
		judged.Findings = append(judged.Findings, api.Fault{Pointer: "/watermark", Code: api.CodeWatermarkAhead, Message: message})
	}
	return judged, nil
}

// check refuses figures that lack one which the query gives, or that cannot be of one result.
func check(begun api.Profile, figures *api.Figures) error {
	if figures == nil {
		return model.ErrorAt(model.Invalid, "/profile", api.CodeRequired, "This run is a profile. Send the one row of its SQL as profile, with each value under its column's name.")
	}
	var report model.Report
	need := func(name string, count *int64) {
		switch {
		case count == nil:
			report.Fail("/profile/"+name, api.CodeRequired, "%s is required. Send each column of the profile's SQL.", name)
		case *count > figures.Rows:
			report.Fail("/profile/"+name, api.CodeConflict, "%s is more than rows. Send the values of the profile's SQL as they are.", name)
		}
	}
	if len(begun.Key) > 0 {
		need("distinctKeys", figures.DistinctKeys)
		need("nullKeys", figures.NullKeys)
	}
	if begun.Filter != "" {
		need("nullFilters", figures.NullFilters)
	}
	return report.Err()
}

func keyFindings(p api.Profile) (findings []api.Fault) {
	if len(p.Key) == 0 {
		return nil
	}
	key := strings.Join(p.Key, ", ")
	if keyed := p.Rows - *p.NullKeys; *p.DistinctKeys < keyed {
		findings = append(findings, api.Fault{Pointer: "/key", Code: api.CodeKeyNotUnique, Message: fmt.Sprintf(
			"The key %s is not unique: %d rows have %d values of it, so a merge would lose %d. Add columns to the key, or load with append.",
			key, keyed, *p.DistinctKeys, keyed-*p.DistinctKeys)})
	}
	if *p.NullKeys > 0 {
		findings = append(findings, api.Fault{Pointer: "/key", Code: api.CodeKeyNull, Message: fmt.Sprintf(
			"The key %s is null in %d of the rows, which a merge cannot tell apart. Choose another key, or load with append.", key, *p.NullKeys)})
	}
	return findings
}

func watermarkFinding(p api.Profile, e *export.Export) string {
	const fix = "New rows up to it would be skipped. If the source was emptied or restored, ask for a full run."
	switch {
	case p.Watermark == "":
		return ""
	case p.Highest == "" && e.Plan.Windowed(): // its window may just be empty now
		return ""
	case p.Highest == "":
		return fmt.Sprintf("The watermark is %s, and the source has no value of %s. %s", p.Watermark, p.Filter, fix)
	case isAbove(p.Watermark, p.Highest, e):
		return fmt.Sprintf("The watermark %s is above the source's highest value, %s. %s", p.Watermark, p.Highest, fix)
	default:
		return ""
	}
}

var hexDigits = regexp.MustCompile(`^(?:0x)?[0-9a-f]+$`)

// isAbove is false where AME cannot order two values, as with infinity, or with opaque ones that are no row versions.
func isAbove(mark, highest string, e *export.Export) bool {
	kind := e.Plan.WatermarkType()
	if kind == watermark.Opaque {
		mark, highest = strings.ToLower(mark), strings.ToLower(highest)
		return len(mark) == len(highest) && hexDigits.MatchString(mark) && hexDigits.MatchString(highest) && mark > highest
	}
	mark, markFix := kind.Tidy(mark)
	highest, highestFix := kind.Tidy(highest)
	return markFix == "" && highestFix == "" && kind.Compare(mark, highest, e.Plan.Zone) > 0
}
