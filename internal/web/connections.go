package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/service"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// workspace is what the pages about one system share: the sidebar, and that system.
type workspace struct {
	Systems api.Page[api.System]
	// System has no name on a page that has none chosen.
	System api.System
}

func (s *site) workspace(v *visit) (w workspace, err error) {
	const listed = 200
	if w.Systems, err = s.use.Systems(v.ctx, v.Caller, service.SystemQuery{Paging: service.Paging{Limit: listed}, Search: v.Value("q")}); err != nil || v.path("system") == "" {
		return w, err
	}
	answer, err := s.use.System(v.ctx, v.Caller, v.path("system"))
	if err == nil {
		err = json.Unmarshal(answer.Body, &w.System)
	}
	return w, err
}

func (s *site) systemsPage(v *visit) error {
	w, err := s.workspace(v)
	if err != nil {
		return err
	}
	return v.render("systems", "Connections", w)
}

func (s *site) createSystem(v *visit) error {
	name := strings.TrimSpace(v.Value("sourceSystem"))
	if _, err := s.use.SaveSystem(v.ctx, v.Caller, name, validate.SystemDocument{Description: v.Value("description")}, service.WriteOptions{MustBeNew: true}); err != nil {
		v.refused(err)
		return s.systemsPage(v)
	}
	return v.redirect(link("/systems", name))
}

type connectionView struct {
	// AskWatermark is set when a save needs keep or reset.
	AskWatermark bool
	workspace
	editor
	Types []api.ConnectionType
	// Operator is nil until a type is chosen. Chosen is "" while it is detected.
	Operator     *operator.Operator
	Operators    []*operator.Operator
	Chosen, How  string
	StillNeeded  []api.Need
	History      api.Page[api.Revision]
	Probe        *api.Run
	NoProbeAgent bool
}

func (s *site) connectionPage(v *visit) error {
	var c connectionView
	d := &document.Node{Kind: document.Object}
	answer, err := s.use.Connection(v.ctx, v.Caller, v.path("system"))
	switch kind, known := operator.TypeField.Choose(v.Value("type")); {
	case err == nil:
		if d, err = document.Parse(answer.Body); err != nil {
			return err
		}
		c.Revision = revisionOf(answer)
	case model.KindOf(err) != model.NotFound:
		return err
	case known:
		d.Put("/Type", kind)
		if first := operator.ByID(operator.IDs(api.ConnectionType(kind))[0]); first.SelfNaming() {
			chooseOperator(d, first.ID)
		}
	}
	return s.renderConnection(v, c, d)
}

// chooseOperator records the picker's choice where the connection's type keeps it.
func chooseOperator(d *document.Node, id string) {
	if o := operator.ByID(id); o != nil && o.SelfNaming() {
		if named := valueAt(d, o.Pointer(o.NamingPath())); !named.Empty() || id != "custom" {
			d.Put(o.Pointer(o.NamingPath()), strings.ToUpper(id))
		}
		return
	}
	d.Set("/operator", document.NewString("", id))
}

func (s *site) editConnection(v *visit) error {
	system := v.path("system")
	action, presetID, _ := strings.Cut(v.Value("action"), " ")
	switch action {
	case "describe":
		_, err := s.use.SaveSystem(v.ctx, v.Caller, system, validate.SystemDocument{Description: v.Value("description")}, service.WriteOptions{})
		return v.act(err, "updated", s.connectionPage)
	case "rollback":
		_, err := s.use.RollBackConnection(v.ctx, v.Caller, system, v.rollback(), service.WriteOptions{Watermark: v.watermarkChoice()})
		return v.act(err, "restored", s.connectionPage)
	case "delete":
		if err := s.use.DeleteSystem(v.ctx, v.Caller, system, service.WriteOptions{}); err != nil {
			return v.act(err, "", s.connectionPage)
		}
		return v.redirect("/systems?done=deleted")
	case "test":
		queued, err := s.use.TriggerSystem(v.ctx, v.Caller, system, api.KindProbe, service.WriteOptions{})
		if err != nil {
			return v.act(err, "", s.connectionPage)
		}
		return v.redirect(v.With("probe", queued.ID))
	}

	d, err := readDraft(v.r.PostForm)
	if err != nil {
		return err
	}
	chooseOperator(d, v.Value("operator"))
	c := connectionView{editor: editor{Revision: v.Value("revision"), ShowJSON: action == "json"}}
	if o, preset := operator.PresetByID(presetID); preset != nil {
		d, c.StillNeeded = withPreset(d, o, preset, action == "reset")
	}
	if action == "save" {
		result, err := s.use.SaveConnection(v.ctx, v.Caller, system, d.JSON(), c.options(v))
		if err == nil {
			v.Notice, v.Warnings = notices[string(result.Result)], result.Warnings
			return s.connectionPage(v)
		}
		v.refused(err)
	}
	if s.conceal(v, api.ConnectionDocument, system, d, validate.ConnectionSecrets(d)); action == "download" {
		return v.download("connection", d)
	}
	return s.renderConnection(v, c, d)
}

// withPreset fills a draft's empty fields, or with reset starts it afresh.
func withPreset(d *document.Node, o *operator.Operator, preset *operator.Preset, reset bool) (_ *document.Node, stillNeeded []api.Need) {
	if reset {
		zone := d.Get("timezone")
		d = o.Document(preset)
		d.Set("/timezone", zone)
	}
	o.Document(preset).Strings("", func(pointer string, node *document.Node) {
		if valueAt(d, pointer).Empty() {
			d.Put(pointer, node.Text)
		}
	})
	return d, slices.DeleteFunc(o.Needs(preset), func(need api.Need) bool { return !valueAt(d, need.Pointer).Empty() })
}

func (s *site) renderConnection(v *visit, c connectionView, d *document.Node) (err error) {
	if c.workspace, err = s.workspace(v); err != nil {
		return err
	}
	c.Types = operator.Types
	c.AskWatermark = v.needsWatermarkChoice()
	if c.Operator = validate.OperatorOf(d); c.Operator == nil {
		return v.render("connection", c.System.System, c)
	}
	for _, id := range operator.IDs(c.Operator.Type) {
		c.Operators = append(c.Operators, operator.ByID(id))
	}
	c.explainOperator(d)
	if c.System.Type != "" || c.Revision != "" {
		if c.History, err = s.use.ConnectionHistory(v.ctx, v.Caller, c.System.System, service.Paging{Limit: shownRevisions}); err != nil {
			return err
		}
	}
	c.meet(v, c.History)
	c.show(d)
	c.Groups = connectionGroups(newFormMaker(v, d), c.Operator)
	if err := s.addProbe(v, &c); err != nil {
		return err
	}
	return v.render("connection", c.System.System, c)
}

const shownRevisions = 20

func (c *connectionView) explainOperator(d *document.Node) {
	detected, how := operator.Detect(c.Operator.Type, d.Get(string(c.Operator.Type)))
	clue := map[api.ConnectionType]string{api.TypeDB: "the port", api.TypeAPI: "the URL"}[c.Operator.Type]
	switch c.Chosen = d.Get("operator").Value(); {
	case c.Operator.SelfNaming():
		c.Chosen, c.How = c.Operator.ID, "Stored with the connection."
	case c.Chosen == "" && how == operator.ByDefault:
		c.How = "Nothing was detected from " + clue + ", so this is " + c.Operator.Title + ". Choose one if you know it."
	case c.Chosen == "":
		c.How = "Detected from " + clue + ": " + c.Operator.Title + "."
	case detected == c.Operator && how != operator.ByDefault:
		c.How = "Stored with the connection, and the same as is detected from " + clue + "."
	default:
		c.How = "Chosen by hand, and stored with the connection."
	}
}

func connectionGroups(m *formMaker, o *operator.Operator) []group {
	const required, optional, more = "Required", "Optional", "More settings"
	m.hidden = []string{"/Type", "/operator", o.Pointer("sourceSystem"), o.Pointer(o.NamingPath())}
	for _, path := range o.Needed(m.document) {
		m.needed = append(m.needed, o.Pointer(path))
	}
	m.add(o.Connection(), "")
	return m.groups([]string{required, optional, more}, func(c control) string {
		switch set := c.Stored || cmp.Or(c.Value, c.Placeholder) != c.Placeholder; {
		case c.Required || c.Key == "timezone":
			return required
		case set || c.Rows != nil || c.Key != "" && !c.Ignored && !slices.Contains([]string{"plainKeys", "notSecret", "AddServiceColVal", "ColumnDelimiter"}, c.Key):
			return optional
		default:
			return more
		}
	})
}

func (s *site) addProbe(v *visit, c *connectionView) error {
	if v.Value("probe") == "" {
		return nil
	}
	run, err := s.use.Run(v.ctx, v.Caller, v.Value("probe"))
	if err != nil {
		return err
	}
	c.Probe = &run
	c.NoProbeAgent, err = s.noAgentFor(v, c.System.System, api.KindProbe)
	return err
}

// noAgentFor reports that no agent that does a kind of work has asked for any lately.
func (s *site) noAgentFor(v *visit, system string, kind api.RunKind) (bool, error) {
	const absence = (validate.MaxWaitSeconds + 60) * time.Second
	agents, err := s.use.Agents(v.ctx, v.Caller, system)
	return !slices.ContainsFunc(agents, func(a api.Agent) bool {
		return slices.Contains(a.Supports, string(kind)) && time.Since(a.LastSeen) < absence
	}), err
}
