package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

const refreshTokenPointer = "/API/APIConnectionProperties/refresh_token"

// RotateRefreshToken stores the token that an agent's provider has issued in
// place of the present one, and changes nothing else.
func (s *Service) RotateRefreshToken(ctx context.Context, caller *Caller, name string, body []byte) (result api.SaveResult, err error) {
	t, err := caller.system(name, access.Execute)
	if err != nil {
		return result, err
	}
	request, err := validate.Request[api.RefreshToken](body, validate.RefreshTokenFields)
	if err != nil {
		return result, err
	}
	var report model.Report
	noEnvelope := func(string) (model.Secret, error) {
		return model.Secret{}, errors.New("it is an envelope, not a provider's token")
	}
	if _, ok := validate.OpenSecret(request.RefreshToken, "/refresh_token", noEnvelope, &report); !ok {
		return result, report.Err()
	}
	err = s.write(ctx, caller, t.scope(), false, func(tx *store.Tx) (err error) {
		result, err = s.replaceRefreshToken(tx, caller, tx.System(t.system.Key), request.RefreshToken)
		return err
	})
	return result, err
}

func (s *Service) replaceRefreshToken(tx *store.Tx, caller *Caller, before store.System, token string) (result api.SaveResult, err error) {
	tree, err := parseStored(before.Connection)
	if err != nil {
		return result, err
	}
	node, exact := tree.Nearest(refreshTokenPointer)
	if !exact {
		return result, model.Errorf(model.Conflict, api.CodeNoRefreshToken, "This system's connection has no refresh_token to replace. An editor enters the first one.")
	}
	present, err := s.Keys.Open(before.Key, node.Text)
	if err != nil {
		return result, model.Errorf(model.Conflict, api.CodeKeyMissing, "The present token cannot be replaced: %s.", err)
	}
	if present.Value == token {
		return api.SaveResult{Result: api.Unchanged, Revision: before.ConnectionRevision}, nil
	}
	if spent, err := tx.Spent(before.Key, token); spent || err != nil {
		return result, cmp.Or(err, error(model.ErrorAt(model.Conflict, "/refresh_token", api.CodeSpent, "This token has already been replaced by a newer one. Read the connection again.")))
	}
	tx.Spend(before.Key, present.Value)
	node.Text = s.Keys.Seal(before.Key, model.Secret{Value: token, Binding: present.Binding})
	after := before
	after.Connection = string(tree.JSON())
	maskEnvelopes(tree, after.Connection)
	changed := []string{refreshTokenPointer}
	sealed := sealedDocument{masked: string(tree.JSON()), changedSecrets: changed, changes: changesBetween(tree, tree, changed)}
	result = recordSave(tx, caller, api.ConnectionDocument, targetOf(before, store.Export{}), true, &after.ConnectionRevision, sealed)
	tx.PutSystem(after)
	s.rememberSecrets(tx, before.Key, before.Connection, after.Connection)
	return result, nil
}

// keepRotatedToken keeps the stored token where a save brings one that an
// agent has since replaced, as an unchanged file does.
func (s *Service) keepRotatedToken(tx *store.Tx, system store.System, secrets []validate.Secret, report *model.Report) error {
	i := slices.IndexFunc(secrets, func(secret validate.Secret) bool { return secret.Pointer == refreshTokenPointer })
	if i < 0 {
		return nil
	}
	if spent, err := tx.Spent(system.Key, secrets[i].Node.Text); !spent {
		return err
	}
	stored, err := parseStored(system.Connection)
	node, _ := stored.Nearest(refreshTokenPointer)
	// The live token goes only where it went before: knowing a spent one proves nothing.
	if present, err := s.Keys.Open(system.Key, node.Value()); err == nil && present.Binding == secrets[i].Binding {
		secrets[i].Node.Text = present.Value
	} else {
		report.Fail(refreshTokenPointer, api.CodeSpent, "An agent has used this refresh token up, and its successor cannot be kept here. Get a new one from the provider.")
	}
	return err
}
