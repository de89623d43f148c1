package export

import (
	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// RefuseNewCode is for an editor who may not write what agents evaluate. It lets
// transforms stay or go, and refuses each that is added or changed.
func RefuseNewCode(before, after []api.Substitution) error {
	approved := map[api.Substitution]int{}
	for _, substitution := range before {
		approved[substitution]++
	}
	var report model.Report
	for i, substitution := range after {
		approved[substitution]--
		if substitution.Type == api.SubstitutionTransform && approved[substitution] < 0 {
			report.Fail(document.Index("/substitutions", i), api.CodeCode,
				"Agents run a transform as code, so adding or changing one needs an admin, or a token made with allowCode.")
		}
	}
	return report.ErrOf(model.Forbidden)
}
