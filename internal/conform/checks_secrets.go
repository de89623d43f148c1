package conform

import (
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/mask"
)

// These checks are of what must not leak.

func reference(variable string) string { return api.ReferencePrefix + "env:" + variable }

// AME takes out of a failure the secrets that it knows. So the secret is one that only the agent knows, where it can be.
func checkSecretInFailure(t *trial) {
	if t.supports().Covers(model.References) {
		t.connect(t.connectionWith(reference(secretVariable), reference(maskKeyVariable)))
	}
	t.export(oneAttempt, func(d *api.Definition) { must(t.source.spoil(t.ctx, t.name, t.secret, d)) })
	t.add(longAgo(), 1)
	run := t.awaitEnd(t.start())
	if attempt := run.Attempts[0]; attempt.Status != api.Failed || attempt.Error == "" {
		must(failf("that it reports the source's error to /fail", "its attempt ended as %s, with no text of its own%s", attempt.Status, t.refusalNote()))
	}
	t.pause(settling)
	secrets := map[string]string{t.secret: "the source's secret", t.maskKey: "the maskKey", t.agentToken: "AME_TOKEN"}
	if rest, isREST := t.source.(*restSource); isREST {
		rest.change(func() {
			for token := range rest.tokens.usesLeft {
				secrets[token] = "an access token"
			}
		})
	}
	printed := t.printed.since(0)
	for _, secret := range slices.Sorted(maps.Keys(secrets)) {
		if strings.Contains(run.Attempts[0].Error, secret) {
			must(failf("a failure text without the secrets that only the agent knows", "AME has stored one with %s", secrets[secret]))
		}
		if strings.Contains(printed, secret) {
			must(failf("no secret in what the agent prints", "it has printed %s", secrets[secret]))
		}
		if names := mustGet(filesWith(t.landing, secret)); len(names) > 0 {
			must(failf("no secret on disk", "%s in AME_LANDING has %s", names[0], secrets[secret]))
		}
	}
}

func checkMasks(t *trial) {
	email := "Email" // outside SQL a name matches in any letter case
	if t.options.Source == PostgreSQL {
		email = "email"
	}
	t.runMasked([]api.Mask{
		{Column: email, Algorithm: mask.Hash, Keyed: new(false), Param: "20"},
		{Column: "name", Algorithm: mask.Partial, Param: "4"},
		{Column: "amount", Algorithm: mask.Round, Param: "0.5"},
		{Column: "code", Algorithm: mask.Redact},
	})
}

var keyedMask = api.Mask{Column: "email", Algorithm: mask.Hash, Keyed: new(true)}

func checkKeyedMasks(t *trial) { t.runMasked([]api.Mask{keyedMask}) }

func withMasks(masks []api.Mask) func(*api.Definition) {
	return func(d *api.Definition) {
		d.Masks = masks
		d.InclColumns = columnNames
	}
}

// runMasked wants the rows to land with some masks, and no file to have an address in clear.
func (t *trial) runMasked(masks []api.Mask) {
	t.export(withMasks(masks))
	rows := rowsOf(t.name, longAgo(), 1, 2, 3)
	rows[0].name += "-東京🙂"
	rows[0].email = "łódź." + t.name + "@mail.example.test"
	rows[1].amount = "-9007199254740993.25"
	rows[2].email = ""
	rows[2].name = "short"
	t.addRows(rows)
	wanted := slices.Clone(rows)
	for _, m := range masks {
		apply := mustGet(mask.NewWithKey(m, t.maskKey))
		for i := range wanted {
			r := &wanted[i]
			if field := map[string]*string{"name": &r.name, "amount": &r.amount, "email": &r.email, "code": &r.code}[strings.ToLower(m.Column)]; *field != "" {
				*field = mustGet(apply(*field))
			}
		}
	}
	t.runLands(wanted)
	if names := mustGet(filesWith(t.landing, "."+t.name+"@mail")); len(names) > 0 {
		must(failf("no file with a masked value in clear", "%s has one", names[0]))
	}
}

func checkReferences(t *trial) {
	var masks []api.Mask
	if t.supports().Covers(model.Masks | model.KeyedMasks) {
		masks = append(masks, keyedMask)
	}
	t.connect(t.connectionWith(reference(secretVariable), reference(maskKeyVariable)))
	if len(masks) > 0 {
		t.runMasked(masks)
	} else {
		t.export()
		t.runLands(t.add(longAgo(), 1))
	}

	// This variable has the right value, so only an agent that resolves it can succeed.
	if t.options.Source == Files {
		t.connect(t.connectionWith("", reference(forbiddenVariable)))
	} else {
		t.connect(t.connectionWith(reference(forbiddenVariable), reference(maskKeyVariable)))
	}
	if rest, isREST := t.source.(*restSource); isREST {
		rest.change(func() { rest.tokens.expireAll(0) })
	}
	t.add(justNow(), 9)
	if run := t.awaitEnd(t.start()); run.Status != api.Failed {
		must(failf("a failed run, since AME_ALLOW has only "+allowedReferences, "the run with the reference env:%s %s", forbiddenVariable, run.Status))
	}
}
