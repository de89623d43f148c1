package web

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/model"
	"example.com/ame/internal/service"
	"example.com/ame/internal/syntax/document"
)

const firstSelection = `{"schemaRefresh":"1D","defaults":{"scheduleCycle":"daily","scheduleDoNotStartBeforeTime":"02:00:00"},"tables":[],"views":[],"exclude":[]}`

type tablesView struct {
	workspace
	Tables api.Page[*catalog.Table]
	Drift  api.Page[api.Drift]
	// Schemas are those of the tables on this page.
	Schemas []string
	// Selection is as it is stored, or as it was typed if that was refused. Tag is "" for a new one.
	Selection, Tag string
}

func (s *site) tablesPage(v *visit) (err error) {
	var t tablesView
	if t.workspace, err = s.workspace(v); err != nil {
		return err
	}
	system := v.path("system")
	if t.Tables, err = s.use.Tables(v.ctx, v.Caller, system, service.SystemQuery{Search: v.Value("find"), Paging: service.Paging{Limit: pageSize, Cursor: v.Value("cursor")}}); err != nil {
		return err
	}
	if t.Drift, err = s.use.Drift(v.ctx, v.Caller, system, service.Paging{Limit: pageSize}); err != nil {
		return err
	}
	for _, table := range t.Tables.Items {
		t.Schemas = append(t.Schemas, table.Schema)
	}
	stored, tag, err := s.selection(v)
	if err != nil {
		return err
	}
	t.Schemas, t.Selection, t.Tag = slices.Compact(t.Schemas), cmp.Or(v.Value("selection"), string(document.Indent(stored))), cmp.Or(v.Value("tag"), tag)
	return v.render("tables", "Tables", t)
}

func (s *site) selection(v *visit) (stored []byte, tag string, err error) {
	answer, err := s.use.Selection(v.ctx, v.Caller, v.path("system"))
	switch {
	case err == nil:
		return answer.Body, answer.ETag, nil
	case model.KindOf(err) == model.NotFound:
		return []byte(firstSelection), "", nil
	default:
		return nil, "", err
	}
}

func (s *site) editTables(v *visit) (err error) {
	system, done := v.path("system"), "updated"
	switch action := v.Value("action"); action {
	case "discover":
		_, err = s.use.TriggerSystem(v.ctx, v.Caller, system, api.KindDiscover, service.WriteOptions{})
		done = "queued"
	case api.ActionAccept, api.ActionMap, api.ActionMask:
		_, err = s.use.ResolveDrift(v.ctx, v.Caller, v.Value("id"), api.DriftDecision{Action: action, To: v.Value("to")}, service.WriteOptions{Unmask: v.unmask()})
		done = "resolved"
	case "save":
		err = s.saveSelection(v, []byte(v.Value("selection")), v.Value("tag"))
	default:
		err = s.pick(v, action)
	}
	return v.act(err, done, s.tablesPage)
}

func (s *site) saveSelection(v *visit, body []byte, tag string) error {
	_, err := s.use.SaveSelection(v.ctx, v.Caller, v.path("system"), body, service.WriteOptions{IfMatch: tag, MustBeNew: tag == "", Watermark: v.watermarkChoice(), Unmask: v.unmask()})
	return err
}

// pick adds the ticked tables to the selection, or to its exclusions.
func (s *site) pick(v *visit, action string) error {
	stored, tag, err := s.selection(v)
	if err != nil {
		return err
	}
	selection, err := document.Parse(stored)
	if err != nil {
		return err
	}
	for _, ticked := range v.r.Form["pick"] {
		kind, name, _ := strings.Cut(ticked, " ")
		entries, exclude := selection.Get(kind+"s"), selection.Get("exclude")
		if entries == nil || entries.Kind != document.Array {
			continue
		}
		excluded := len(exclude.Items)
		exclude.Items = slices.DeleteFunc(exclude.Items, func(item *document.Node) bool { return item.Text == name })
		switch named := slices.ContainsFunc(entries.Items, func(item *document.Node) bool { return item.Get("name").Value() == name }); {
		case action == "exclude":
			exclude.Items = append(exclude.Items, document.NewString("", name))
		// A bare entry for a table that a wildcard covers would take that one's settings from it.
		case !named && len(exclude.Items) == excluded && !covered(entries, name):
			entries.Items = append(entries.Items, document.NewString("", name))
		}
	}
	return s.saveSelection(v, selection.JSON(), tag)
}

func covered(entries *document.Node, name string) bool {
	return slices.ContainsFunc(entries.Items, func(item *document.Node) bool {
		prefix, wild := strings.CutSuffix(strings.Replace(item.Get("name").Value(), "*.*", "*", 1), "*")
		return wild && catalog.Pattern{Text: prefix, Wild: true}.Covers(name)
	})
}
