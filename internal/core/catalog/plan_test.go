package catalog_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/validate"
)

const (
	everything   = `{"tables":["public.*"]}`
	maskedPeople = `{"tables":["public.*",{"name":"public.people","masks":[{"column":"email","algorithm":"hash"}]}]}`
	people       = "people: id int, email text"
)

// system keeps tables and exports between plans, as the database does.
type system struct {
	t         *testing.T
	selection *catalog.Selection
	tables    []*catalog.Table
	exports   map[string]*export.Export
	protected *protection.Registry
	report    model.Report
	// catalogs counts the reports.
	catalogs int64
}

// newSystem has an export for each selected table, and each has run.
func newSystem(t *testing.T, selection string, tables ...string) *system {
	s := &system{t: t, exports: map[string]*export.Export{}, protected: new(protection.Registry)}
	s.choose(selection)
	s.discover(tables...)
	for _, e := range s.exports {
		e.LastExecution = coretest.Noon
	}
	return s
}

// tableOf reads "name: column type, column type".
func tableOf(text string) api.Table {
	name, columns, _ := strings.Cut(text, ": ")
	table := api.Table{Schema: "public", Name: name, Kind: api.TableKind}
	for column := range strings.SplitSeq(columns, ", ") {
		name, columnType, _ := strings.Cut(column, " ")
		table.Columns = append(table.Columns, api.Column{Name: name, Type: columnType})
	}
	return table
}

func (s *system) choose(selection string) []string {
	var report model.Report
	_, s.selection = validate.Selection(coretest.Parse(s.t, selection), coretest.Source, coretest.Noon, &report)
	if err := report.Err(); err != nil {
		s.t.Fatal(err)
	}
	return s.carryOut(s.planner(catalog.SelectionEdited))
}

func (s *system) discover(tables ...string) []string {
	var reported []api.Table
	for _, text := range tables {
		reported = append(reported, tableOf(text))
	}
	s.catalogs++
	intake := catalog.IntakeOf(reported)
	intake.Revision = s.catalogs
	return s.carryOut(s.plannerWith(intake, catalog.Routine))
}

func (s *system) resolve(kind api.DriftKind, to string) ([]string, error) {
	return s.resolveFor("", kind, to)
}

// resolveFor decides a drift of the table with a name, or with "" of any table.
func (s *system) resolveFor(name string, kind api.DriftKind, to string) ([]string, error) {
	id := "none"
	for _, table := range s.tables {
		if name != "" && table.Name != name {
			continue
		}
		if i := slices.IndexFunc(table.Drift, func(d api.Drift) bool { return d.Kind == kind }); i >= 0 {
			id = table.Drift[i].ID
		}
	}
	planner := s.plannerWith(&catalog.Intake{DriftIDs: map[string]bool{id: true}}, catalog.DriftResolved)
	_, decisions, err := planner.Decide(api.DriftDecision{ID: id, To: to})
	if err != nil {
		return nil, err
	}
	s.selection.Decisions = catalog.WithDecisions(s.selection.Decisions, decisions)
	return s.carryOut(planner), nil
}

func (s *system) planner(cause catalog.Cause) *catalog.Planner {
	return s.plannerWith(new(catalog.Intake), cause)
}

func (s *system) plannerWith(intake *catalog.Intake, cause catalog.Cause) *catalog.Planner {
	for _, table := range s.tables {
		loaded := *table // so that a refusal changes nothing
		loaded.Drift = slices.Clone(table.Drift)
		intake.Add(&loaded)
	}
	s.report = model.Report{}
	summaries := map[string]*catalog.Summary{}
	for key, e := range s.exports {
		summaries[key] = catalog.Summarize(e)
	}
	return &catalog.Planner{
		System: coretest.Source.System, Dialect: sqltext.PostgreSQL, Selection: s.selection, Tables: intake.Tables(),
		Exports: summaries, Cause: cause, Choice: export.Reset, Report: &s.report,
		Protected: protection.NewReview(s.protected, protection.Unmask{}, s.catalogs > 0),
	}
}

var actionNames = map[catalog.Action]string{catalog.Keep: "keep", catalog.Save: "save", catalog.Resync: "resync", catalog.Delete: "delete"}

// carryOut takes the steps, and gives each as its table, action and hold, sorted.
func (s *system) carryOut(planner *catalog.Planner) (steps []string) {
	s.tables = nil
	for step := range planner.Steps() {
		if step.Table != nil {
			s.tables = append(s.tables, new(*step.Table))
			step.Table.Shed()
		}
		if step.Action == catalog.Pass {
			continue
		}
		s.take(step)
		steps = append(steps, strings.TrimSpace(strings.TrimPrefix(step.Alias, "Shop.public.")+" "+actionNames[step.Action]+" "+string(step.Hold.Reason)))
	}
	s.protected = planner.Protected.Registry
	slices.Sort(steps)
	return steps
}

func (s *system) take(step catalog.Step) {
	key := model.NameKey(step.Alias)
	if step.Action == catalog.Delete {
		delete(s.exports, key)
		return
	}
	if s.exports[key] == nil {
		s.exports[key] = new(export.Export)
	}
	if step.Action == catalog.Save {
		edit := coretest.EditOf(s.t, step.Alias, step.Generated.Definition, coretest.Noon)
		edit.Resolution = step.Generated.Resolution
		edit.Choice = step.Choice
		if _, err := s.exports[key].Apply(edit, new(model.Report)); err != nil {
			s.t.Fatal(err)
		}
	}
	s.exports[key].Hold = step.Hold
}

func (s *system) drifts() (kinds []api.DriftKind) {
	for _, table := range s.tables {
		for _, drift := range table.Drift {
			kinds = append(kinds, drift.Kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s differ (-want +got):\n%s", what, diff)
	}
}

func TestWhatANewCatalogDoes(t *testing.T) {
	const locked = `{"tables":["public.*"],"defaults":{"schemaPolicy":["lock"]}}`
	type kinds = []api.DriftKind
	for name, c := range map[string]struct {
		selection string
		after     []string
		steps     []string
		drifts    kinds
	}{
		"nothing changes":           {everything, []string{people}, []string{"people save"}, nil},
		"a table comes":             {everything, []string{people, "pets: id int"}, []string{"people save", "pets save"}, nil},
		"a table goes":              {everything, nil, []string{"people keep drifted"}, kinds{api.TableRemoved}},
		"a column comes":            {everything, []string{people + ", age int"}, []string{"people save"}, nil},
		"a column comes, locked":    {locked, []string{people + ", age int"}, []string{"people keep drifted"}, kinds{api.ColumnAdded}},
		"a type widens":             {everything, []string{"people: id bigint, email text"}, []string{"people save"}, nil},
		"a type narrows":            {everything, []string{"people: id smallint, email text"}, []string{"people keep drifted"}, kinds{api.TypeChanged}},
		"a column goes":             {everything, []string{"people: id int"}, []string{"people save"}, nil},
		"a masked column's renamed": {maskedPeople, []string{"people: id int, mail text"}, []string{"people keep drifted"}, kinds{api.ColumnRemoved}},
		"a masked table is renamed": {maskedPeople, []string{"staff: id int, email text"}, []string{"people keep drifted", "staff save drifted"}, kinds{api.TableAdded, api.TableRemoved}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t, c.selection, people)
			equal(t, "the steps", s.discover(c.after...), c.steps)
			equal(t, "the drifts", s.drifts(), c.drifts)
			equal(t, "the steps of a repeat", len(s.discover(c.after...)), len(c.steps))
			equal(t, "the drifts after a repeat", s.drifts(), c.drifts)
		})
	}
}

func TestWhatADecisionDoes(t *testing.T) {
	for name, c := range map[string]struct {
		after  string
		kind   api.DriftKind
		to     string
		code   string
		steps  []string
		reads  string
		masked []string
	}{
		"a column is mapped":    {"people: id int, mail text", api.ColumnRemoved, "mail", "", []string{"people save"}, "public.people", []string{"mail"}},
		"a column is let go":    {"people: id int", api.ColumnRemoved, "", "", []string{"people save"}, "public.people", nil},
		"a table is mapped":     {"staff: id int, email text", api.TableRemoved, "staff", "", []string{"people save", "staff delete"}, "public.staff", []string{"email"}},
		"no such column":        {"people: id int, mail text", api.ColumnRemoved, "post", api.CodeUnknown, nil, "public.people", []string{"email"}},
		"no such table":         {"staff: id int, email text", api.TableRemoved, "crew", api.CodeUnknown, nil, "public.people", []string{"email"}},
		"a new table is mapped": {"staff: id int, email text", api.TableAdded, "people", api.CodeConflict, nil, "public.people", []string{"email"}},
		"no such drift":         {people, api.TableRemoved, "", api.CodeNotFound, nil, "public.people", []string{"email"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t, maskedPeople, people)
			s.discover(c.after)
			steps, err := s.resolve(c.kind, c.to)
			equal(t, "the codes", coretest.Code(err), c.code)
			equal(t, "the steps", steps, c.steps)
			plan := s.exports["shop.public.people"].Plan
			var masked []string
			for _, mask := range plan.Masks {
				masked = append(masked, mask.Column)
			}
			equal(t, "the tables read", strings.ReplaceAll(plan.FromClause, `"`, ""), c.reads)
			equal(t, "the masked columns", masked, c.masked)
		})
	}
}

func TestAMaskIsNotMappedPastWhatCameInItsPlace(t *testing.T) {
	const pets, nicknamed = "pets: id int, email text", people + ", nick text"
	type tables = []string
	for name, c := range map[string]struct {
		selection     string
		before, after tables
		kind          api.DriftKind
		to, code      string
	}{
		"to an old column, beside a new one": {maskedPeople, tables{nicknamed}, tables{"people: id int, mail text, nick text"}, api.ColumnRemoved, "NICK", api.CodeConflict},
		"to an old column, with no new one":  {maskedPeople, tables{nicknamed}, tables{"people: id int, nick text"}, api.ColumnRemoved, "nick", ""},
		"to the new column":                  {maskedPeople, tables{nicknamed}, tables{"people: id int, mail text, nick text"}, api.ColumnRemoved, "mail", ""},
		"a column with no mask": {
			`{"tables":["public.*"],"defaults":{"schemaPolicy":["add"]}}`,
			tables{nicknamed}, tables{"people: id int, mail text, nick text"}, api.ColumnRemoved, "nick", "",
		},
		"to an old table, beside a new one": {maskedPeople, tables{people, pets}, tables{"staff: id int, email text", pets}, api.TableRemoved, "pets", api.CodeConflict},
		"to an old table, with no new one":  {maskedPeople, tables{people, pets}, tables{pets}, api.TableRemoved, "pets", ""},
		"to the new table":                  {maskedPeople, tables{people, pets}, tables{"staff: id int, email text", pets}, api.TableRemoved, "staff", ""},
		"a table with no mask":              {everything, tables{people, pets}, tables{"staff: id int, email text", pets}, api.TableRemoved, "pets", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t, c.selection, c.before...)
			if pets := s.exports["shop.public.pets"]; pets != nil {
				pets.LastExecution = time.Time{} // so that it has no watermark to lose
			}
			s.discover(c.after...)
			_, err := s.resolve(c.kind, c.to)
			equal(t, "the codes", coretest.Code(err), c.code)
		})
	}
}

func TestAMaskIsMappedToAnOldTableOnceTheNewOneIsAccepted(t *testing.T) {
	const pets = "pets: id int, email text"
	s := newSystem(t, maskedPeople, people, pets)
	s.exports["shop.public.pets"].LastExecution = time.Time{}
	s.discover(pets, "toys: id int")
	_, err := s.resolve(api.TableAdded, "")
	equal(t, "the codes of the acceptance", coretest.Code(err), "")
	steps, err := s.resolve(api.TableRemoved, "pets")
	equal(t, "the codes of the mapping", coretest.Code(err), "")
	equal(t, "the steps", steps, []string{"people save", "pets delete", "toys save"})
}

func TestAnExportWithNoMaskCannotTakeAMaskedTablesSuccessor(t *testing.T) {
	s := newSystem(t, maskedPeople, people, "pets: id int")
	s.discover("staff: id int, email text", "animals: id int")
	_, err := s.resolveFor("pets", api.TableRemoved, "staff")
	equal(t, "the codes of the slip", coretest.Code(err), api.CodeConflict)
	for _, renamed := range [][2]string{{"people", "staff"}, {"pets", "animals"}} {
		_, err = s.resolveFor(renamed[0], api.TableRemoved, renamed[1])
		equal(t, "the codes for "+renamed[0], coretest.Code(err), "")
	}
	equal(t, "the drifts", s.drifts(), nil)
}

func TestATableWithAWatermarkSucceedsOnlyOneThatItNeverStoodBeside(t *testing.T) {
	const pets = "pets: id int"
	type catalogs = [][]string
	for name, c := range map[string]struct {
		catalogs catalogs
		code     string
	}{
		"it came before the other went":  {catalogs{{people, pets}, {pets}}, api.CodeConflict},
		"it came as the other went":      {catalogs{{pets}}, ""},
		"it came after the other went":   {catalogs{{}, {pets}}, ""},
		"the other came back, then went": {catalogs{{pets}, {people, pets}, {pets}}, api.CodeConflict},
		"it came back as the other went": {catalogs{{people, pets}, {people}, {pets}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t, everything, people)
			for _, tables := range c.catalogs {
				s.discover(tables...)
			}
			s.exports["shop.public.pets"].CreatedAt = coretest.Noon.Add(time.Hour)
			s.exports["shop.public.pets"].LastExecution = coretest.Noon.Add(2 * time.Hour)
			_, err := s.resolve(api.TableRemoved, "pets")
			equal(t, "the codes", coretest.Code(err), c.code)
		})
	}
}

func TestForATableThatWentUnderAnEarlierReleaseTheExportsTellWhetherTheyOverlapped(t *testing.T) {
	for name, c := range map[string]struct {
		created, lastRun time.Duration
		code             string
	}{
		"both were made together":           {0, -time.Hour, api.CodeConflict},
		"it was made first":                 {-time.Hour, -time.Hour, api.CodeConflict},
		"the other ran after it was made":   {time.Hour, 2 * time.Hour, api.CodeConflict},
		"it was made after the other's run": {time.Hour, time.Minute, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t, everything, people, "pets: id int")
			s.discover("pets: id int")
			for _, table := range s.tables {
				table.Went = 0 // as an earlier release stored it
			}
			s.exports["shop.public.people"].LastExecution = coretest.Noon.Add(c.lastRun)
			s.exports["shop.public.pets"].CreatedAt = coretest.Noon.Add(c.created)
			_, err := s.resolve(api.TableRemoved, "pets")
			equal(t, "the codes", coretest.Code(err), c.code)
		})
	}
}

func TestATableThatIsLetGoComesBackAsNew(t *testing.T) {
	s := newSystem(t, everything, people)
	s.discover()
	steps, err := s.resolve(api.TableRemoved, "")
	equal(t, "the codes", coretest.Code(err), "")
	equal(t, "the steps", steps, []string{"people delete"})
	equal(t, "the presences", s.tables[0].Presence, catalog.Dismissed)
	equal(t, "the steps while it is gone", s.discover(), nil)
	equal(t, "the steps once it is back", s.discover(people), []string{"people save"})
	equal(t, "the presences", s.tables[0].Presence, catalog.Present)
}

func TestASlipInASelectionCostsNoWatermark(t *testing.T) {
	s := newSystem(t, everything, people)
	s.discover(people, "pets: id int")
	equal(t, "the steps", s.choose(`{"tables":["pubic.*"]}`), []string{"people keep unselected", "pets delete"})
	equal(t, "the warnings", coretest.Codes(s.report.Warnings), []string{api.CodeNotInCatalog, api.CodeUnselected})
	equal(t, "the steps once it is mended", s.choose(everything), []string{"people save", "pets save"})
	s.selection = new(catalog.Selection)
	equal(t, "the steps of a deletion", s.carryOut(s.planner(catalog.SelectionDeleted)), []string{"people delete", "pets delete"})
}

func TestAnEditorIsToldOfAMaskThatMissesItsTable(t *testing.T) {
	s := newSystem(t, everything, people)
	s.choose(strings.Replace(maskedPeople, "public.people", "public.peeple", 1))
	equal(t, "the errors", coretest.Codes(s.report.Errors), []string{api.CodeNotInCatalog})
}

func TestAPostedDefinitionIsHeldWhenItsMasksLoseTheirColumn(t *testing.T) {
	posted := api.Definition{
		FromClause: "public.people", Suffix: "[__SCHEDULEDTIME__]", InclColumns: []string{"id", "email"},
		Masks: []api.Mask{{Column: "email", Algorithm: "hash"}},
	}
	for after, want := range map[string]string{
		people:                      "mine resync",
		"people: id int, mail text": "mine resync columnMissing",
		"staff: id int, email text": "mine keep tableMissing",
	} {
		s := newSystem(t, `{"tables":["other.*"]}`, people)
		s.exports["mine"] = new(export.Export)
		if _, err := s.exports["mine"].Apply(coretest.EditOf(t, "mine", posted, coretest.Noon), new(model.Report)); err != nil {
			t.Fatal(err)
		}
		equal(t, "the steps after "+after, s.discover(after), []string{want})
	}
}

func TestAnUpgradeSuspectsWhatAPostedDefinitionHasLost(t *testing.T) {
	posted := api.Definition{
		FromClause: "public.people", Suffix: "[__SCHEDULEDTIME__]", InclColumns: []string{"id", "email"},
		Masks: []api.Mask{{Column: "email", Algorithm: "redact"}},
	}
	const pets = "pets: id int, email text"
	for after, want := range map[string][]string{
		people:                         nil,
		"people: id int, contact text": {"public.people.contact"},
		"staff: id int, email text":    {"public.staff.email"},
	} {
		// With no column protected, these are the steps of an earlier release.
		s := newSystem(t, `{"tables":["other.*"]}`, people, pets)
		s.exports["mine"] = new(export.Export)
		if _, err := s.exports["mine"].Apply(coretest.EditOf(t, "mine", posted, coretest.Noon), new(model.Report)); err != nil {
			t.Fatal(err)
		}
		s.discover(after, pets)

		planner := s.planner(catalog.Routine)
		planner.Protected.Declare(protection.Declared(s.exports["mine"].Plan)[0])
		planner.Inherited()
		planner.Survey()
		var suspects []string
		for _, column := range planner.Protected.Where(protection.Column.IsSuspect) {
			suspects = append(suspects, column.FullName())
		}
		equal(t, "the suspects after "+after, suspects, want)
	}
}

func TestARefusedDefinitionIsAnEditorsMistakeOrElseAHold(t *testing.T) {
	refusal := model.Errorf(model.Invalid, api.CodeInvalid, "No.")
	for cause, want := range map[catalog.Cause]string{catalog.SelectionEdited: api.CodeTable, catalog.Routine: string(export.Unfit)} {
		planner := newSystem(t, everything, people).planner(cause)
		instead, err := planner.Refused(slices.Collect(planner.Steps())[0], refusal)
		got := coretest.Code(err)
		if instead != nil {
			got = string(instead.Hold.Reason)
		}
		equal(t, "the outcomes", got, want)
	}
}

// The masked table is renamed, vanishes and returns among others, and nobody reviews anything.
func TestNoCatalogLetsTheMaskedTableOutUnderANewName(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := newSystem(t, maskedPeople, people)
		for range rapid.IntRange(1, 5).Draw(r, "catalogs") {
			name := rapid.SampledFrom([]string{"people", "People", "staff", "crew"}).Draw(r, "name")
			others := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"pets: id int", "toys: id int"}), rapid.ID).Draw(r, "others")
			s.discover(append(others, name+": id int, email text")...)
			for alias, e := range s.exports {
				readsIt := strings.Trim(strings.TrimPrefix(strings.ReplaceAll(e.Plan.FromClause, `"`, ""), "public."), " ") == name
				if readsIt && !e.Hold.Active() && len(e.Plan.Masks) == 0 {
					r.Fatalf("%s reads %s unmasked", alias, name)
				}
			}
		}
	})
}
