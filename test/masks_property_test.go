package test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store/testdb"
)

var (
	tableNames  = []string{"people", "staff", "pets", "people_old"}
	columnNames = []string{"email", "mail", "phone", "note", "email_old"}
)

// maskTrial is one random history. Its source is a real database in which each column has a
// value of its own, so that what an instruction exposes is seen by running it, whatever the names.
type maskTrial struct {
	*world
	random *rand.Rand
	agent  *user
	source *pgx.Conn
	// values counts the columns that have been made.
	values int
	// masked has the values of the columns that a save has masked. named has the names in unmask, and their values.
	masked, named map[string]bool
	// bearers has, by schema.table.column, the value of each column that has ever had this name.
	bearers map[string][]string
	// checked counts the masked values that an instruction has read.
	checked int
}

func TestNoHistoryExposesAMaskedColumn(t *testing.T) {
	t.Parallel()
	histories := must(strconv.ParseUint(cmp.Or(os.Getenv("AME_TEST_MASK_HISTORIES"), "12"), 10, 64))
	for history := range histories {
		t.Run(fmt.Sprint(history), func(t *testing.T) {
			t.Parallel()
			m := newMaskTrial(t, rand.New(rand.NewPCG(testSeed(), history)))
			steps := []func(){
				m.saveDefinition, m.saveDefinition, m.saveDefinition, m.saveSelection, m.saveSelection, m.rollBack, m.renameExport, m.deleteDocument,
				m.alterSource, m.alterSource, m.alterSource, m.decideDrift, m.decideDrift, m.decideDrift, m.runAll, m.moveToNewServer,
			}
			for range 70 {
				oneOf(m.random, steps)()
				m.checkPreviews()
			}
			m.runAll()
			if m.checked == 0 {
				t.Error("no instruction has read a masked column")
			}
		})
	}
}

func oneOf[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func (m *maskTrial) oneIn(n int) bool { return m.random.IntN(n) == 0 }

func newMaskTrial(t *testing.T, random *rand.Rand) *maskTrial {
	m := &maskTrial{
		world: newWorld(t), random: random, source: testdb.Connect(t, testdb.New(t)),
		masked: map[string]bool{}, named: map[string]bool{}, bearers: map[string][]string{},
	}
	m.admin.post(shopConnection, dbConnection()).is(201)
	m.agent = m.as(api.RoleAgent)
	m.createTable("people")
	m.createTable("pets")
	m.reportCatalog()
	m.admin.post(shopExports+"/A", dailyExport("people", "email")).is(201)
	m.noteMasked("people", "email")
	m.checkPreviews()
	return m
}

func dailyExport(table string, masked ...string) object {
	return object{"fromClause": "public." + table, "suffix": "[__SCHEDULEDTIME__]", "scheduleCycle": "daily", "masks": redacted(masked...)}
}

func redacted(columns ...string) []object {
	masks := []object{}
	for _, column := range columns {
		masks = append(masks, object{"column": column, "algorithm": "redact"})
	}
	return masks
}

func (m *maskTrial) alter(format string, names ...any) {
	m.t.Logf(format, names...)
	must(m.source.Exec(m.t.Context(), fmt.Sprintf(format, names...)))
}

func (m *maskTrial) texts(query string, arguments ...any) []string {
	rows, _ := m.source.Query(m.t.Context(), query, append([]any{pgx.QueryExecModeSimpleProtocol}, arguments...)...) // the rows carry the error
	return must(pgx.CollectRows(rows, pgx.RowTo[string]))
}

func (m *maskTrial) tables() []string {
	return m.texts(`SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' ORDER BY 1`)
}

// columns gives those of a table but its key, in their order.
func (m *maskTrial) columns(table string) []string {
	return m.texts(`SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 1 AND NOT attisdropped ORDER BY attnum`, table)
}

// valueOf gives "" if there is no such column.
func (m *maskTrial) valueOf(table, column string) string {
	if !slices.Contains(m.columns(table), column) {
		return ""
	}
	return m.texts("SELECT " + column + " FROM " + table)[0]
}

func (m *maskTrial) createTable(name string) {
	m.alter("CREATE TABLE %s AS SELECT 1 AS id", name)
	m.addColumn(name, "email")
	m.addColumn(name, "phone")
}

func (m *maskTrial) addColumn(table, name string) {
	m.values++
	m.alter("ALTER TABLE %s ADD %s text DEFAULT '<value %d>'", table, name, m.values)
	// unmask goes by the name, so it covers a column that is made under it.
	m.named[m.valueOf(table, name)] = m.named["public."+table+"."+name]
}

func (m *maskTrial) unused(names, used []string) string {
	free := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(used, name) })
	return oneOf(m.random, append(free, fmt.Sprint("new_", m.random.Uint32())))
}

func (m *maskTrial) alterSource() {
	name := oneOf(m.random, m.tables())
	columns := m.columns(name)
	column, newColumn, newTable := oneOf(m.random, columns), m.unused(columnNames, columns), m.unused(tableNames, m.tables())
	switch change := m.random.IntN(8); {
	case change < 3:
		m.alter("ALTER TABLE %s RENAME %s TO %s", name, column, newColumn)
		if change == 0 {
			m.addColumn(name, column)
		}
	case change == 3 && len(columns) > 1:
		m.alter("ALTER TABLE %s DROP %s", name, column)
	case change == 4:
		m.alter("ALTER TABLE %s RENAME TO %s", name, newTable)
	case change == 5:
		m.createTable(newTable)
	default:
		m.addColumn(name, newColumn)
	}
	m.reportCatalog()
}

func (m *maskTrial) reportCatalog() {
	var tables []object
	for _, name := range m.tables() {
		described := "id int"
		for _, column := range m.columns(name) {
			described += ", " + column + " text"
			fullName := "public." + name + "." + column
			m.bearers[fullName] = append(m.bearers[fullName], m.valueOf(name, column))
		}
		tables = append(tables, table(name, described))
	}
	m.agent.reports(tables...)
}

// try sends an edit that AME may refuse. If it is refused for a protected column, it is now and then sent again with unmask.
func (m *maskTrial) try(method, path string, body any) (isTaken bool) {
	got := m.admin.send(method, path+"?watermark=reset", body)
	if strings.Contains(got.body, "In the query") {
		got = m.admin.send(method, path, body) // this route moves no watermark
	}
	m.t.Logf("%s %s %s: %d %.300s", method, path, jsonText(body), got.status, got.body)
	if got.status >= 500 {
		m.t.Fatal(got.body)
	}
	_, after, offersUnmask := strings.Cut(got.body, "?unmask=")
	if got.status != 409 || !offersUnmask || !m.oneIn(6) {
		return got.status < 300
	}
	name := strings.TrimSuffix(after[:strings.IndexAny(after, `" `)], ".")
	m.named[name] = true
	for _, value := range m.bearers[name] {
		m.named[value] = true
	}
	got = m.admin.send(method, path+"?unmask="+name, body)
	m.t.Logf("with unmask=%s: %d %.300s", name, got.status, got.body)
	return got.status < 300
}

func (m *maskTrial) noteMasked(table, column string) {
	if value := m.valueOf(table, column); value != "" {
		m.masked[value] = true
	}
}

func (m *maskTrial) someOf(names []string, oneIn int) []string {
	return slices.DeleteFunc(slices.Clone(names), func(string) bool { return !m.oneIn(oneIn) })
}

// someAlias is often one that the selection keeps, which a save takes over.
func (m *maskTrial) someAlias() string {
	return oneOf(m.random, []string{"A", "B", "C", "Shop.public." + oneOf(m.random, m.tables())})
}

// storedAlias is mostly that of an export, and else may be that of a deleted one.
func (m *maskTrial) storedAlias() string {
	return oneOf(m.random, append(aliasesIn(m.admin.get(shopExports)), m.someAlias()))
}

func (m *maskTrial) saveDefinition() {
	name := oneOf(m.random, m.tables())
	columns := m.columns(name)
	masked, column := m.someOf(columns, 3), oneOf(m.random, columns)
	definition := with(dailyExport(name, masked...), oneOf(m.random, []object{
		{}, {}, {},
		{"inclColumns": append(m.someOf(columns, 2), "id")},
		{"inclColumns": append(slices.Clone(masked), "upper(lower("+column+")) AS other")},
		{"exclColumns": []string{column}},
		{"whereClause": "CROSS JOIN " + oneOf(m.random, m.tables()) + " other", "inclColumns": []string{"other." + column}, "masks": nil},
		{"inclColumns": append(slices.Clone(masked), "to_jsonb("+name+") AS whole")},
		{"sqlOverride": "SELECT * FROM (SELECT " + column + " AS other FROM public." + name + ") inside"},
	}))
	if m.try("POST", shopExports+"/"+m.someAlias(), definition) && definition["masks"] != nil {
		for _, column := range masked {
			m.noteMasked(name, column)
		}
	}
}

func (m *maskTrial) saveSelection() {
	var entries []object
	wide := m.someOf(columnNames, 8)
	if !m.oneIn(4) {
		entries = append(entries, object{"name": "public.*", "masks": redacted(wide...)})
	} else {
		wide = nil
	}
	own := map[string][]string{}
	for _, name := range m.someOf(m.tables(), 2) {
		own[name] = m.someOf(m.columns(name), 5)
		entries = append(entries, object{"name": "public." + name, "masks": redacted(own[name]...), "maxAttempts": 2})
	}
	if !m.try("POST", shopSelection, object{"defaults": object{"scheduleCycle": "daily"}, "tables": entries}) {
		return
	}
	for _, name := range m.tables() {
		for _, column := range slices.Concat(wide, own[name]) {
			m.noteMasked(name, column)
		}
	}
}

func (m *maskTrial) rollBack() {
	export := shopExports + "/" + m.storedAlias()
	if history := m.admin.get(export + "/history"); history.count("items") > 0 {
		m.try("POST", export+"/rollback", object{"revision": history.at(fmt.Sprint("items/", m.random.IntN(history.count("items")), "/revision"))})
	}
}

func (m *maskTrial) renameExport() {
	m.try("POST", shopExports+"/"+m.storedAlias()+"/rename", object{"to": m.someAlias()})
}

func (m *maskTrial) deleteDocument() {
	m.try("DELETE", oneOf(m.random, []string{shopSelection, shopExports + "/" + m.storedAlias()}), nil)
}

// decideDrift accepts or masks blindly. A mapping is a statement about the source, so it is made only if it is true.
func (m *maskTrial) decideDrift() {
	open := must(m.admin.Drift(m.t.Context(), "Shop")).Items
	if len(open) == 0 {
		return
	}
	drift := oneOf(m.random, open)
	m.t.Log(drift.Message)
	decision := object{"action": oneOf(m.random, []string{api.ActionAccept, api.ActionAccept, api.ActionMask})}
	if to := m.presentName(drift); to != "" && m.oneIn(2) {
		decision = object{"to": to}
	}
	m.try("POST", ingest+"/drift/"+drift.ID+"/resolve", decision)
}

// presentName gives what a drift's missing table or column is called now, or "".
func (m *maskTrial) presentName(drift api.Drift) string {
	wasCalled := func(value, prefix string) bool {
		for name, values := range m.bearers {
			if strings.HasPrefix(name+".", prefix) && values[len(values)-1] == value {
				return true
			}
		}
		return false
	}
	for _, name := range m.tables() {
		for _, column := range m.columns(name) {
			switch value := m.valueOf(name, column); {
			case drift.Kind == api.TableRemoved && wasCalled(value, drift.Table+"."):
				return "public." + name
			case drift.Kind == api.ColumnRemoved && wasCalled(value, drift.Table+"."+drift.Column+"."):
				return column
			}
		}
	}
	return ""
}

// moveToNewServer rebuilds the system from its files, and goes on there.
func (m *maskTrial) moveToNewServer() {
	directory := m.t.TempDir()
	stdout(m.t, m.admin.command("export", directory))
	next := newWorld(m.t, func(s *settings.Settings) { s.Keys = m.settings.Keys })
	output, err := next.admin.command("apply", directory).CombinedOutput()
	m.t.Logf("export, and apply to a new server: %.600s", output)
	if err != nil {
		holds(m.t, "the refusal", string(output), "--unmask ")
		return
	}
	check(m.t, m.server.Stop()) // or the servers of one history use up the database's connections
	m.world = next
	m.agent = next.as(api.RoleAgent)
	m.checkPreviews()
	m.reportCatalog()
}

func aliasesIn(list *answer) (aliases []string) {
	for _, definition := range list.is(200).at("").([]any) {
		aliases = append(aliases, definition.(object)["alias"].(string))
	}
	return aliases
}

// checkPreviews is for the exports that an agent is given.
func (m *maskTrial) checkPreviews() {
	for _, alias := range aliasesIn(m.agent.get(shopExports + "?supports=masks")) {
		m.checkInstruction(alias, &must(m.admin.Preview(m.t.Context(), "Shop", alias)).Slots[0].Instruction)
	}
}

// runAll also asks for runs of the exports that are held.
func (m *maskTrial) runAll() {
	for _, alias := range aliasesIn(m.admin.get(shopExports)) {
		m.admin.post(ingest+"/run/for/Shop/"+url.PathEscape(alias), nil)
	}
	for _, run := range must(m.agent.Claim(m.t.Context(), "Shop", api.Claim{Max: 50, Supports: []string{"masks"}})) {
		m.checkInstruction(run.Alias, run.Instruction)
		m.agent.report(run, "complete").is(200)
	}
}

func (m *maskTrial) checkInstruction(alias string, instruction *api.Instruction) {
	results, err := m.source.PgConn().Exec(m.t.Context(), instruction.SQL).ReadAll()
	if err != nil {
		holds(m.t, "the source's error", err.Error(), "does not exist") // so nothing lands
		return
	}
	for i, field := range results[0].FieldDescriptions {
		isMasked := slices.ContainsFunc(instruction.Masks, func(mask api.Mask) bool { return mask.Column == field.Name })
		for value := range m.masked {
			switch {
			case !strings.Contains(strings.ToLower(string(results[0].Rows[0][i])), value):
			case isMasked:
				m.checked++
			case !m.named[value]:
				m.t.Fatalf("%s lands %s in clear as %s: %s\n%s", alias, value, field.Name, instruction.SQL, m.admin.get(shopMasks).body)
			}
		}
	}
}
