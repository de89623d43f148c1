package validate

import (
	"cmp"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

// CheckedDefinition is a definition in its stored form, but with its secrets open.
type CheckedDefinition struct {
	Document *document.Node
	Secrets  []Secret
	// Export has masks in place of the secrets.
	Export *instruction.Export
	// Seed is the state that the document proposes.
	Seed export.Position

	now time.Time
}

// definitionCheck is what the rules for a definition share.
type definitionCheck struct {
	*instruction.Export
	report *model.Report
}

// Definition checks an export against its connection's operator.
func Definition(typed *document.Node, alias model.Name, source model.Source, open Opener, now time.Time, report *model.Report) *CheckedDefinition {
	o := operator.ByID(source.Operator)
	stored := o.Export.Read(typed, report)
	matchName(stored.Get("sourceSystem"), "/sourceSystem", source.System, report)
	matchName(stored.Get("alias"), "/alias", alias, report)
	checked := &CheckedDefinition{Document: stored}
	stored.Remove("state")
	isSecret := secretParameters(o, stored)
	checkNotSecret(stored, isSecret, report)
	checked.Secrets = openSecrets(stored, isSecret, inAnyText, open, report)
	bind(checked.Secrets, ParameterDestination(source), report)

	explainMisplaced(typed, report)
	impliedCycle(typed, stored)
	impliedFilterType(stored)
	spellKeyed(stored.Get("masks"), "/masks", report)
	definition := new(api.Definition)
	decode(stored, definition, report)
	hideSecrets(definition, checked.Secrets, report)
	stored.Remove(operator.ServedOnly...)
	definition.Alias = alias.Text
	namedFilter := definition.FilterColumn
	checked.Export = instruction.New(definition, source, now)

	c := definitionCheck{checked.Export, report}
	checkNotes(stored, report)
	c.copiedFields()
	c.offered()
	c.tokens()
	c.suffix()
	c.schedule(typed, now)
	c.cron()
	c.links(alias)
	c.expectation()
	c.rowSelection()
	c.substitutions()
	c.masks()
	applyRules(o.ExportRules, o.Export, operator.Values{Node: stored, Now: now}, "/", report)
	switch o.Type {
	case api.TypeDB:
		c.database()
		c.exclusions()
		c.syncMode()
		c.overlap()
		c.incrementalSQL()
		c.clockLookBack()
	case api.TypeAPI:
		c.webAPI()
		publicQuery(stored, "/apiPath", report)
		c.cursor(namedFilter)
		c.overlap()
	case api.TypeFile:
		c.fileWindow(now)
	}
	c.lookBack()
	c.refreshType()
	c.load()
	c.formerAlias(alias)
	checked.Seed = c.seed(now)
	checked.now = now
	return checked
}

// ParameterDestination lists the values that decide where an export's secrets go.
func ParameterDestination(source model.Source) []string {
	if web := source.Connection.API; web != nil {
		return []string{web.URL, cmp.Or(web.Properties["verify_ssl"], "true")}
	}
	return nil
}

// hideSecrets keeps secrets from the rules, whose messages quote what they read.
func hideSecrets(definition *api.Definition, secrets []Secret, report *model.Report) {
	for _, secret := range secrets {
		if secret.IsReference {
			continue
		}
		definition.FilterCondition[secret.Node.Key] = model.Mask
		if slices.ContainsFunc(timetoken.Find(secret.Node.Text), func(t timetoken.Token) bool { return t.Fix == "" && !t.Bare }) {
			report.Fail(secret.Pointer, api.CodeTimeValue, "This is stored as a secret, in which time values do not resolve. Give the credential and the time value a parameter each.%s", orNotSecret(secret.Pointer))
		}
	}
}

func (c definitionCheck) copiedFields() {
	if db := c.Source.Connection.DB; db != nil && c.DatabaseName != "" && c.DatabaseName != db.Database {
		c.report.Warn("/databaseName", api.CodeFromConnection, "databaseName comes from the connection, whose DBNm is %s. Change it there, or leave it out here.", db.Database)
	}
	if web := c.Source.Connection.API; web != nil && c.APIURL != "" && c.APIURL != web.URL {
		c.report.Warn("/apiUrl", api.CodeFromConnection, "apiUrl comes from the connection's APIUrl. Change it there, or leave it out here.")
	}
}

// rowSelection refuses the mixes of CDC, limits and filters that lose rows.
func (c definitionCheck) rowSelection() {
	const reportedAsDeletes = "would be reported as deletes. Set enableCDC to 0, or "
	switch {
	case c.EnableCDC == 0 || c.Operator.Queue || c.WrittenFormat() == "binary":
	case c.Operator.Type != api.TypeDB && c.Windowed() && !c.HasCursor():
		c.report.Warn("/enableCDC", api.CodeConflict, "If the time value narrows what is read, the records outside its window "+reportedAsDeletes+"remove the time value.")
	case c.FilterColumn != "":
		c.report.Fail("/enableCDC", api.CodeConflict, "With a filterColumn, the rows of earlier runs "+reportedAsDeletes+"remove filterColumn.")
	case c.Windowed():
		c.report.Fail("/enableCDC", api.CodeConflict, "With a time value in the query, the rows outside its window "+reportedAsDeletes+"remove the time value.")
	case c.StopAtRow > 0:
		c.report.Fail("/enableCDC", api.CodeConflict, "With stopAtRow, the rows left behind "+reportedAsDeletes+"set stopAtRow to -1.")
	}
	switch {
	case c.StopAtRow == 0:
		c.report.Fail("/stopAtRow", api.CodeInvalid, "stopAtRow 0 would read nothing. Use -1 to read everything.")
	case c.StopAtRow > 0 && c.ReadsState():
		c.report.Fail("/stopAtRow", api.CodeConflict,
			"With a filterColumn or a LASTEXECUTION window, the rows that stopAtRow leaves behind would be skipped for good. Set stopAtRow to -1.")
	case c.StopAtRow > 0 && c.ReadsPeriods() && !c.AllowsGaps():
		c.report.Fail("/stopAtRow", api.CodeSkipsData, "Each run reads its own period, so what stopAtRow leaves behind would be skipped for good. Set stopAtRow to -1. "+orAllowGaps)
	case c.StopAtRow > 0 && c.Operator.Type == api.TypeDB:
		c.report.Warn("/stopAtRow", api.CodeCountsChunks, "On a database stopAtRow counts %s, so %d stops after %d rows.", c.Operator.RowUnit, c.StopAtRow, c.StopAtRow*25000)
	}
}

func (c definitionCheck) substitutions() {
	for i, substitution := range c.Substitutions {
		pointer := document.Index("/substitutions", i) + "/replace"
		if substitution.Type == api.SubstitutionTransform && substitution.Replace == "" && !c.report.Failed(pointer) {
			c.report.Fail(pointer, api.CodeRequired, "A transform needs its expression in replace, such as str(SSN)[:4].")
		}
	}
}

// frequentRuns is the time between slots below which a save warns.
const frequentRuns = 15 * time.Minute

func (c definitionCheck) schedule(typed *document.Node, now time.Time) {
	step := c.Schedule.Step()
	switch {
	case c.ScheduleCycle == schedule.Never && typed.Get("scheduleCycle").Empty() && typed.Get("scheduleCron").Empty():
		c.report.Warn("/scheduleCycle", api.CodeUnscheduled, "With no scheduleCycle the export runs only when asked. Set one, or say never.")
	case step > 24*time.Hour:
		c.report.Fail("/scheduleCycleInterval", api.CodeInvalid, "The slots of a %s cycle restart each day, so the interval cannot exceed a day. Use the daily cycle.", c.ScheduleCycle)
		return
	case c.ScheduleCycle == schedule.Monthly && c.ScheduleInterval > 120:
		c.report.Fail("/scheduleCycleInterval", api.CodeInvalid, "A monthly interval is at most 120.")
		return
	case step > 0 && step < frequentRuns:
		c.report.Warn("/scheduleCycleInterval", api.CodeFrequent, "Runs less than 15 minutes apart put a steady load on the source. Use a longer interval if you can.")
	}
	if c.ScheduleDayOfMonth > 1 && c.ScheduleCycle != schedule.Monthly {
		c.report.Warn("/scheduleDayOfMonth", api.CodeIgnored, "scheduleDayOfMonth is kept, but only the monthly cycle uses it.")
	}
	c.distinctNames(now)
}

func (c definitionCheck) formerAlias(alias model.Name) {
	if c.FormerAlias == "" {
		return
	}
	former, err := model.AliasName(c.FormerAlias)
	if err != nil {
		c.report.Fail("/formerAlias", api.CodeInvalidName, "%s", model.Detail(err))
	} else if former.Text == alias.Text {
		c.report.Fail("/formerAlias", api.CodeConflict, "formerAlias is the alias that the export had before, and this is its present one. Rename the file or the alias, or remove formerAlias.")
	}
}

// seed reads the state in a definition. "0" and the first LASTEXECUTION are
// what AME serves before a first run, so they seed nothing.
func (c definitionCheck) seed(now time.Time) export.Position {
	value := c.LastFilterValue
	if (value == "0" || value == c.WatermarkType().Initial()) && !c.NeedsSeed() {
		value = ""
	}
	if value != "" && !c.KeepsWatermark() {
		c.report.Warn("/lastFilterValue", api.CodeIgnored, "lastFilterValue is passed over, because there is no filterColumn.")
		value = ""
	}
	if c.LastExecution == "0" {
		c.LastExecution = ""
	}
	return export.ReadPosition(c.Export, value, c.LastExecution, now, c.report)
}
