package validate

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// DecisionFields are those of an api.DriftDecision whose drift the path names.
var DecisionFields = field.List{
	{Name: "action", Kind: field.Keyword, Choices: []string{api.ActionAccept, api.ActionMap, api.ActionMask}},
	{Name: "to", Kind: field.Verbatim},
}

// Decision checks what an editor makes of a drift.
func Decision(decision api.DriftDecision) (api.DriftDecision, error) {
	decision, err := Check(decision, DecisionFields)
	var report model.Report
	checkAction(decision, &report)
	return decision, cmp.Or(err, report.Err())
}

func checkAction(decision api.DriftDecision, report *model.Report) {
	maps := decision.Action == api.ActionMap || decision.Action == ""
	if maps != (decision.To != "") && !report.Failed("/action") {
		report.Fail("/action", api.CodeRequired, `Send {"action":"accept"}, {"action":"mask"}, or {"action":"map","to":"the new name"}.`)
	}
}

var (
	decisionsFields      = field.List{{Name: "decisions", Kind: field.Unread, Use: field.Required, Help: "List each with the id of its drift."}}
	listedDecisionFields = append(field.List{{Name: "id", Kind: field.Text, Use: field.Required, Help: "Give the drift's id."}}, DecisionFields...)
)

// Decisions reads what an editor makes of many drifts.
func Decisions(body []byte) (decisions []api.DriftDecision, err error) {
	var report model.Report
	_, list, err := listFrame(body, decisionsFields, "decisions", &report)
	if err != nil {
		return nil, err
	}
	err = list.each(&report, func(typed *document.Node, report *model.Report) {
		var decision api.DriftDecision
		decode(listedDecisionFields.Read(typed, report), &decision, report)
		checkAction(decision, report)
		decisions = append(decisions, decision)
	})
	return decisions, cmp.Or(err, report.Err())
}

// keptDecisionFields are those of an api.Decision.
var keptDecisionFields = field.List{
	{Name: "table", Kind: field.Verbatim, Use: field.Required, Tidy: sourceName, Help: "Name it as schema.table."},
	{Name: "column", Kind: field.Verbatim, Sparse: true},
	{Name: "to", Kind: field.Verbatim, Sparse: true},
	{Name: "accept", Kind: field.Keyword, Sparse: true, Choices: []string{
		string(api.TableAdded), string(api.TableRemoved), string(api.ColumnAdded), string(api.ColumnRemoved), string(api.TypeChanged), string(api.ViewOverMasks),
	}},
	{Name: "mask", Kind: field.Object, Sparse: true, Fields: operator.MaskFields},
	{Name: "columns", Kind: field.Expressions, Sparse: true},
	{Name: "protected", Kind: field.Expressions, Sparse: true},
}

// keptDecisions reads those in a selection.
func keptDecisions(list *document.Node, report *model.Report) (decisions []api.Decision) {
	for i, item := range list.Children() {
		pointer := document.Index("/decisions", i)
		if item.Get("mask") != nil {
			spellKeyedIn(item.Get("mask"), pointer+"/mask", report)
		}
		var decision api.Decision
		decode(item, &decision, report)
		decisions = append(decisions, decision)
		checkKept(decision, pointer, report)
	}
	return decisions
}

func checkKept(decision api.Decision, pointer string, report *model.Report) {
	given := slices.DeleteFunc([]bool{decision.To != "", decision.Accept != "", decision.Mask != nil}, func(isGiven bool) bool { return !isGiven })
	isOfColumn := decision.Accept == api.ColumnAdded || decision.Accept == api.ColumnRemoved || decision.Accept == api.TypeChanged
	switch {
	case report.Failed(pointer + "/accept"), report.Failed(pointer + "/table"):
	case len(given) != 1:
		report.Fail(pointer, api.CodeRequired, "A decision has one of to, accept and mask.")
	case !strings.Contains(decision.Table, "."):
		report.Fail(pointer+"/table", api.CodeInvalid, "Write schema.table.")
	case decision.Column == "" && decision.To != "" && !strings.Contains(decision.To, "."):
		report.Fail(pointer+"/to", api.CodeInvalid, "Write the table's new name as schema.table, or say which column this is about.")
	case decision.Accept != "" && isOfColumn != (decision.Column != ""):
		report.Fail(pointer+"/column", api.CodeConflict, "A decision names a column if it accepts a change to one, and else none.")
	case decision.Mask != nil:
		checkParam(*decision.Mask, pointer+"/mask", report)
	}
}
