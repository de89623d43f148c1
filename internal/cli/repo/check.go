package repo

import (
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// unknownSecret stands in for a secret that is not at hand.
const unknownSecret = model.EnvelopePrefix + "unknown"

// Checker finds, with no server and no key, the faults that the server would.
type Checker struct {
	// DefaultZone is the server's AME_TIMEZONE, if that is known.
	DefaultZone string
	Now         time.Time
}

// Check gives every finding in a directory, and counts the values that it
// could not check because they are references to what is not here.
func (c Checker) Check(r *Repo) (findings []Finding, unchecked int) {
	findings = slices.Concat(r.Findings, r.checkLinks())
	for _, system := range r.Systems {
		var source *model.Source
		if d := system.Connection(); d != nil && d.Tree != nil {
			var found checked
			found, source = c.connection(d, system.Name)
			findings = append(findings, found.findings...)
		}
		for _, d := range system.Documents {
			switch unchecked += len(d.unknown); {
			case d.Tree == nil:
			case d.Kind == api.SystemDocument:
				findings = append(findings, d.check(func(report *model.Report) (*document.Node, []validate.Secret) {
					validate.System(d.Tree, system.Name, report)
					return nil, nil
				}).findings...)
			case d.Kind == api.SelectionDocument && source != nil:
				findings = append(findings, d.check(func(report *model.Report) (*document.Node, []validate.Secret) {
					stored, _ := validate.Selection(d.Tree, *source, c.Now, report)
					return stored, nil
				}).findings...)
			case d.Kind == api.DefinitionDocument && source != nil && d.Alias.Key != "":
				findings = append(findings, c.definition(d, *source).findings...)
			}
		}
	}
	return Sorted(findings), unchecked
}

// checked is the outcome for one document.
type checked struct {
	findings []Finding
	// stored is its stored form, with stand-ins for what is unknown.
	stored  *document.Node
	repairs map[string]string
}

func (c Checker) connection(d *Document, system model.Name) (found checked, source *model.Source) {
	found = d.check(func(report *model.Report) (*document.Node, []validate.Secret) {
		connection := validate.Connection(d.Tree, system, keepSealed, c.Now, report)
		if connection == nil {
			return nil, nil
		}
		source = &model.Source{System: system, Operator: connection.Operator.ID, DefaultZone: c.DefaultZone}
		if connection.Document.Decode(&source.Connection) != nil {
			source = nil
		}
		return connection.Document, connection.Secrets
	})
	return found, source
}

func (c Checker) definition(d *Document, source model.Source) checked {
	return d.check(func(report *model.Report) (*document.Node, []validate.Secret) {
		definition := validate.Definition(d.Tree, d.Alias, source, keepSealed, c.Now, report)
		return definition.Document, definition.Secrets
	})
}

// keepSealed checks an envelope's shape, which is all that can be done with no key.
func keepSealed(envelope string) (model.Secret, error) {
	if envelope == unknownSecret {
		return model.Secret{Value: envelope}, nil
	}
	_, err := crypto.KeyID(envelope)
	return model.Secret{Value: envelope}, err
}

// check runs a validator with a stand-in for each unknown value, and drops
// the faults that are the stand-ins' own.
func (d *Document) check(validator func(*model.Report) (*document.Node, []validate.Secret)) (result checked) {
	for _, ref := range d.unknown {
		defer func(original document.Node) { *ref.node = original }(*ref.node)
		ref.node.Kind, ref.node.Text, ref.node.Items = document.String, standIn(ref.node.Key), nil
	}
	var report model.Report
	stored, secrets := validator(&report)
	for _, secret := range secrets {
		if typed, exact := d.Tree.Nearest(secret.Pointer); secret.Plain && !d.resolved[typed] && (exact || typed.Kind == document.Array) {
			report.Warn(secret.Pointer, api.CodePlaintext, `This secret is in the file as plaintext. Use an envelope from 'ame encrypt', or {"fromEnv":"NAME"}.`)
		}
	}
	for severity, faults := range map[Severity][]api.Fault{Error: report.Errors, Warning: report.Warnings} {
		for _, fault := range faults {
			if !d.followsFromUnknown(fault) {
				result.findings = append(result.findings, d.finding(severity, fault))
			}
		}
	}
	slices.SortStableFunc(result.findings, func(a, b Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
	result.stored, result.repairs = stored, report.Repairs
	return result
}

func standIn(key string) string {
	switch key = strings.ToLower(strings.TrimSpace(key)); {
	case strings.HasSuffix(key, "url"):
		return "https://unknown.example"
	case key == "timezone":
		return "UTC"
	case operator.SecretSomewhere(key) || !operator.Known(key) && operator.NamesCredential(key):
		return unknownSecret
	default:
		return "unknown"
	}
}

func (d *Document) followsFromUnknown(fault api.Fault) bool {
	return slices.ContainsFunc(d.unknown, func(ref reference) bool {
		pointer, key := strings.ToLower(ref.pointer), strings.ToLower(ref.node.Key)
		at := strings.ToLower(fault.Pointer)
		return (at == pointer || strings.HasPrefix(at, pointer+"/")) && fault.Code != api.CodeUnknown ||
			key == "dbserverport" && at == "/operator" && fault.Code != api.CodeInvalid || key == "apiurl" && at == "/api/apitokenurl" && fault.Code == api.CodeCheck
	})
}
