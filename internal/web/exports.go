package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/server/middleware"
	"example.com/ame/internal/service"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/validate"
)

const pageSize = 50

type exportsView struct {
	workspace
	Status api.Status
}

func (s *site) exportsPage(v *visit) (err error) {
	var e exportsView
	if e.workspace, err = s.workspace(v); err != nil {
		return err
	}
	switch {
	case e.System.Type == "":
	case v.r.Form.Has("new"):
		draft := &document.Node{}
		draft.Put("/suffix", timetoken.Token{Moment: timetoken.ScheduledTime, Format: timetoken.Epoch}.String())
		draft.Put("/scheduleCycle", schedule.Daily)
		draft.Put("/scheduleDoNotStartBeforeTime", "02:00:00")
		return s.renderExport(v, exportView{}, draft)
	default:
		e.Status, err = s.use.Status(v.ctx, v.Caller, service.StatusQuery{
			System: e.System.System, Search: v.Value("find"), Paging: service.Paging{Limit: pageSize, Cursor: v.Value("cursor")},
		})
	}
	if err != nil {
		return err
	}
	return v.render("exports", "Exports", e)
}

type exportView struct {
	workspace
	editor
	// Alias is "" for a new export.
	Alias   string
	Preview previewView
	// AskWatermark is set when a save needs keep or reset.
	AskWatermark bool
	Watermark    api.Watermark
	Moves        api.Page[api.WatermarkMove]
	History      api.Page[api.Revision]
	Units        []timetoken.Unit
	Formats      []timetoken.Format
}

type previewView struct {
	api.Preview
	// Faults say why there is no preview.
	Faults []api.Fault
}

// Local gives a slot's time in the export's zone.
func (p previewView) Local(slot api.Slot) string {
	zone, _ := schedule.Zone(p.Timezone) // the use case has just found it
	return slot.ScheduledTime.In(zone).Format("Mon 2 Jan 2006, 15:04 MST")
}

var shownSlots = service.PreviewQuery{Count: 3}

func (s *site) exportPage(v *visit) error { return s.storedExport(v, v.export()) }

func (s *site) storedExport(v *visit, ref service.ExportRef) error {
	answer, err := s.use.Definition(v.ctx, v.Caller, ref, service.ReadQuery{})
	if err != nil {
		return err
	}
	d, err := document.Parse(answer.Body)
	if err != nil {
		return err
	}
	e := exportView{editor: editor{Revision: revisionOf(answer)}, Alias: d.Get("alias").Value()}
	if e.Preview.Preview, err = s.use.Preview(v.ctx, v.Caller, ref, shownSlots); err != nil {
		return err
	}
	return s.renderExport(v, e, operator.WithoutState(d))
}

func (s *site) editExport(v *visit) error {
	ref, action := v.export(), v.Value("action")
	switch action {
	case "rollback":
		_, err := s.use.RollBackDefinition(v.ctx, v.Caller, ref, v.rollback(), service.WriteOptions{Watermark: v.watermarkChoice(), Unmask: v.unmask()})
		return v.act(err, "restored", s.exportPage)
	case "rewind":
		_, err := s.use.SetWatermark(v.ctx, v.Caller, ref, v.override())
		return v.act(err, "moved", s.exportPage)
	case "reset":
		_, err := s.use.ResetWatermark(v.ctx, v.Caller, ref, service.Reason{Reason: v.Value("reason")})
		return v.act(err, "moved", s.exportPage)
	case "delete":
		if err := s.use.DeleteDefinition(v.ctx, v.Caller, ref, service.WriteOptions{}); err != nil {
			return v.act(err, "", s.exportPage)
		}
		return v.redirect(link("/sourceexports", ref.System) + "?done=deleted")
	}

	d, err := readDraft(v.r.PostForm)
	if err != nil {
		return err
	}
	e := exportView{editor: editor{Revision: v.Value("revision"), ShowJSON: action == "json"}, Alias: ref.Alias}
	ref.Alias = cmp.Or(ref.Alias, d.Get("alias").Value())
	if action == "save" {
		result, err := s.use.SaveDefinition(v.ctx, v.Caller, ref, d.JSON(), e.options(v))
		if err == nil {
			v.Notice, v.Warnings = notices[string(result.Result)], result.Warnings
			v.r.URL = &url.URL{Path: "/sourceexports/" + ref.System + "/" + ref.Alias} // a new export now has a page of its own
			return s.storedExport(v, ref)
		}
		v.refused(err)
	}
	if e.Preview = s.preview(v, ref, d); action == "preview" {
		return v.renderPart("export", "preview", "", e)
	}
	if s.conceal(v, api.DefinitionDocument, ref.System, d, validate.ParameterSecrets(d)); action == "download" {
		return v.download(cmp.Or(ref.Alias, "export"), d)
	}
	return s.renderExport(v, e, d)
}

// override reads the form that moves a watermark.
func (v *visit) override() api.WatermarkOverride {
	override := api.WatermarkOverride{LastFilterValue: v.Value("lastFilterValue"), LastExecution: v.Value("lastExecution"), Reason: v.Value("reason")}
	if v.Value("stateVersion") != "" {
		override.StateVersion = new(v.number("stateVersion"))
	}
	return override
}

// preview is a dry run of the draft.
func (s *site) preview(v *visit, ref service.ExportRef, d *document.Node) previewView {
	ref.Alias = cmp.Or(ref.Alias, "alias")
	result, err := s.use.SaveDefinition(v.ctx, v.Caller, ref, d.JSON(), service.WriteOptions{DryRun: true, PreviewQuery: shownSlots, Watermark: export.Keep, Unmask: v.unmask()})
	if err != nil {
		return previewView{Faults: middleware.Describe(v.w, err).Errors}
	}
	return previewView{Preview: *result.Preview}
}

func (s *site) renderExport(v *visit, e exportView, d *document.Node) (err error) {
	if e.workspace, err = s.workspace(v); err != nil {
		return err
	}
	if e.System.Type == "" {
		return v.redirect(link("/sourceexports", e.System.System))
	}
	if e.Alias != "" {
		if err := s.addState(v, &e); err != nil {
			return err
		}
	}
	e.meet(v, e.History)
	e.show(d)
	e.AskWatermark = v.needsWatermarkChoice()
	e.Units, e.Formats = timetoken.Units, append(slices.Clone(timetoken.Formats), "HIVE", "HIVE_PADDED", "HIVE_HOUR", "HIVE_HOUR_PADDED")

	m := newFormMaker(v, d)
	for _, name := range operator.ServedOnly {
		if name != "alias" || e.Alias != "" {
			m.hidden = append(m.hidden, "/"+name)
		}
	}
	m.needed = []string{"/alias"}
	m.add(operator.ByID(e.System.Operator).Export, "")
	e.Groups = m.groups(operator.ExportGroups, func(c control) string { return c.group })
	return v.render("export", cmp.Or(e.Alias, "New export"), e)
}

func (s *site) addState(v *visit, e *exportView) (err error) {
	ref := service.ExportRef{System: e.System.System, Alias: e.Alias}
	if e.History, err = s.use.DefinitionHistory(v.ctx, v.Caller, ref, service.Paging{Limit: shownRevisions}); err != nil {
		return err
	}
	if e.History.Items[0].Action == api.Deleted {
		return nil // by a colleague, while the draft was open
	}
	if e.Moves, err = s.use.WatermarkHistory(v.ctx, v.Caller, ref, service.Paging{Limit: 10}); err != nil {
		return err
	}
	answer, err := s.use.Watermark(v.ctx, v.Caller, ref)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer.Body, &e.Watermark)
}

type spelledTime struct {
	Token   string `json:"token"`
	Reading string `json:"reading"`
}

// timeValue spells the token that the builder describes, and reads it out.
func timeValue(v *visit) error {
	amount, _ := strconv.Atoi(v.Value("amount")) // no number is no offset
	token := timetoken.Token{Moment: timetoken.Moment(v.Value("moment")), Format: timetoken.Format(v.Value("format"))}
	if amount != 0 {
		token.Amount, token.Unit = amount, timetoken.Unit(v.Value("unit"))
	}
	inherited, fix := timetoken.TidyFormat(v.Value("inherited"))
	if fix != "" {
		inherited = string(timetoken.Timestamp)
	}
	answer := spelledTime{Reading: "Choose a moment, an offset and a shape."}
	if found := timetoken.Find(token.String()); len(found) == 1 && found[0].Fix != "" {
		answer.Reading = found[0].Fix
	} else if len(found) == 1 {
		answer = spelledTime{Token: token.String(), Reading: found[0].Reading(timetoken.Format(inherited))}
	}
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(http.StatusOK)
	_ = json.MarshalWrite(v.w, answer) // a browser that has gone needs no answer
	return nil
}
