package web

import (
	"cmp"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/service"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// A control's name is one of these prefixes, and then its JSON pointer.
const (
	asText    = "text:"
	asLines   = "lines:"
	asJSON    = "json:"
	asSecret  = "secret:"
	clearing  = "clear:"
	asPairs   = "pairs:"
	pairKey   = "key:"
	pairValue = "value:"
	asItems   = "items:"
	itemPart  = "part:"
)

// editor is what the form of a document needs besides its controls.
type editor struct {
	Groups []group
	// Base is the document that the form was made from. A control that comes
	// back as it was sent keeps Base's value, which browsers cannot promise.
	Base string
	// Revision is the one being edited; "" for a new document.
	Revision string
	ShowJSON bool
	// Theirs is a revision that a colleague saved meanwhile.
	Theirs *api.Revision
}

func (e editor) options(v *visit) service.WriteOptions {
	return service.WriteOptions{IfMatch: e.Revision, MustBeNew: e.Revision == "", Watermark: v.watermarkChoice(), Unmask: v.unmask()}
}

func (e *editor) show(d *document.Node) { e.Base = string(document.Indent(d.JSON())) }

func revisionOf(answer *service.Answer) string {
	revision, _, _ := strings.Cut(strings.Trim(answer.ETag, `"`), ".")
	return revision
}

func asBrowsersSend(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// kept gives the old text if the typed one differs from it only as browsers make it.
func kept(typed, old string) string {
	if typed = asBrowsersSend(typed); typed == asBrowsersSend(old) {
		return old
	}
	return typed
}

// readDraft applies a posted form to the document that it was made from.
func readDraft(form url.Values) (*document.Node, error) {
	d, err := document.Parse([]byte(form.Get("base")))
	if err != nil {
		return nil, err
	}
	// Sorted, "clear:" comes before "secret:", so a newly entered secret stays.
	for _, name := range slices.Sorted(maps.Keys(form)) {
		prefix, pointer, _ := strings.Cut(name, "/")
		pointer = "/" + pointer
		if strings.Count(pointer, "/") > 4 {
			continue
		}
		old, typed := valueAt(d, pointer), form.Get(name)
		switch prefix {
		case asText:
			if text := kept(typed, old.Value()); text != old.Value() {
				d.Set(pointer, document.NewString("", text))
			}
		case asSecret:
			if typed != "" {
				d.Put(pointer, typed)
			}
		case clearing:
			d.Set(pointer, nil)
		case asLines:
			d.Set(pointer, readLines(typed, old))
		case asJSON:
			d.Set(pointer, readJSON(typed))
		case asPairs:
			d.Set(pointer, readPairs(form, pointer, old))
		case asItems:
			d.Set(pointer, readItems(form, pointer, old))
		}
	}
	return d, nil
}

func readLines(typed string, old *document.Node) *document.Node {
	originals := map[string]string{}
	for _, item := range old.Children() {
		originals[oneLine(item.Text)] = item.Text
	}
	list := &document.Node{Kind: document.Array}
	for line := range strings.SplitSeq(asBrowsersSend(typed), "\n") {
		if strings.TrimSpace(line) != "" {
			list.Items = append(list.Items, document.NewString("", cmp.Or(originals[line], line)))
		}
	}
	return list
}

// readJSON keeps what is not JSON as text, which the validator then refuses by name.
func readJSON(typed string) *document.Node {
	value, err := document.Parse([]byte(typed))
	if err != nil {
		return document.NewString("", strings.TrimSpace(asBrowsersSend(typed)))
	}
	return value
}

func at(values []string, i int) string {
	if i < len(values) {
		return values[i]
	}
	return ""
}

// readPairs replaces the keys that had rows. A row with no key is removed.
func readPairs(form url.Values, pointer string, old *document.Node) *document.Node {
	were := form[asPairs+pointer]
	pairs := &document.Node{Kind: document.Object, Items: slices.Clone(old.Children())}
	pairs.Remove(were...)
	for i, was := range were {
		key, before := strings.TrimSpace(at(form[pairKey+pointer], i)), old.Get(was).Value()
		value := kept(at(form[pairValue+pointer], i), before)
		if value == "" && model.HoldsEnvelope(before) {
			value = before
		}
		if key != "" || was == "" && value != "" {
			pairs.Remove(key)
			pairs.Items = append(pairs.Items, document.NewString(key, value))
		}
	}
	return pairs
}

// readItems rebuilds a list of objects. A row that is left empty is removed.
func readItems(form url.Values, pointer string, old *document.Node) *document.Node {
	list := &document.Node{Kind: document.Array}
	for i, was := range form[asItems+pointer] {
		item, before := &document.Node{Kind: document.Object}, valueAt(old, "/"+was)
		for _, name := range slices.Sorted(maps.Keys(form)) {
			part, isPart := strings.CutPrefix(name, itemPart+pointer+"/")
			if text := kept(at(form[name], i), before.Get(part).Value()); isPart && text != "" {
				item.Items = append(item.Items, document.NewString(part, text))
			}
		}
		if !item.Empty() {
			list.Items = append(list.Items, item)
		}
	}
	return list
}

// conceal lets a draft be shown again with no secret in the page: one that was
// typed travels on in an envelope, so it need not be typed again.
func (s *site) conceal(v *visit, kind api.DocumentKind, system string, d *document.Node, secrets map[*document.Node]bool) {
	declared := validate.NotSecret(d)
	d.Strings("", func(_ string, node *document.Node) {
		switch {
		case node.Text == "" || model.HoldsEnvelope(node.Text) || isReference(node.Text):
		case secrets[node] && (validate.Doubt(node.Text).Code != "" || model.MentionsReference(node.Text)):
			node.Text = "" // in an envelope, the next save would take it
		case secrets[node]:
			sealed, _ := s.use.Encrypt(v.Caller, api.EncryptRequest{SourceSystem: system, Value: node.Text}) // what is refused is dropped
			node.Text = sealed.Value
		case declared[node] == "":
			node.Text = validate.Concealed(kind, node)
		}
	})
}

// isReference reports whether a text is one that a save would take, and so is no secret.
func isReference(text string) bool {
	_, err := api.ParseReference(text)
	return err == nil && validate.Harmless(api.DefinitionDocument, strings.TrimPrefix(text, api.ReferencePrefix))
}

// meet shows what a colleague saved, and lets the next save replace that.
func (e *editor) meet(v *visit, history api.Page[api.Revision]) {
	if v.Problem == nil || v.Problem.Status != http.StatusPreconditionFailed || len(history.Items) == 0 || e.Revision == "" {
		return
	}
	e.Theirs, e.Revision = &history.Items[0], strconv.FormatInt(history.Items[0].Revision, 10)
	v.Problem.Detail, v.Problem.Errors = "Someone saved this while you were editing, so your version is not saved yet.", nil
	if e.Theirs.Action == api.Deleted {
		e.Revision = ""
	}
}

func (v *visit) download(name string, d *document.Node) error {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + ".json"}))
	_, _ = v.w.Write(document.Indent(d.JSON())) // a browser that has gone needs no file
	return nil
}
