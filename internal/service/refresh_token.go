package service

import (
	"context"
	"errors"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// RotateRefreshToken stores the token that an agent's provider has issued in
// place of the present one, and changes nothing else.
func (s *Service) RotateRefreshToken(ctx context.Context, caller *access.Caller, system string, request api.RefreshToken) (result api.SaveResult, err error) {
	t, err := authoriseSystem(caller, system, access.Execute)
	if err != nil {
		return result, err
	}
	var report model.Report
	refuseEnvelope := func(string) (model.Secret, error) {
		return model.Secret{}, errors.New("it is an envelope, not a provider's token")
	}
	if _, ok := validate.OpenSecret(request.RefreshToken, "/refresh_token", refuseEnvelope, &report); !ok {
		return result, report.Err()
	}
	if api.IsReference(request.RefreshToken) {
		return result, model.ErrorAt(model.Invalid, "/refresh_token", api.CodeReference, "This is a reference, not a provider's token. Only an editor may save one.")
	}
	err = s.write(ctx, caller, t.scope(), func(w *writer) (err error) {
		result, err = w.replaceRefreshToken(w.tx.System(t.system.Key), request.RefreshToken)
		return err
	})
	return result, err
}

func (w *writer) replaceRefreshToken(system store.System, token string) (result api.SaveResult, err error) {
	sealer := w.sealer(system.Key)
	present, err := sealer.RefreshToken(system.Connection)
	if err != nil {
		return result, err
	}
	if present.Value == token {
		return api.SaveResult{Result: api.Unchanged, Revision: system.ConnectionRevision}, nil
	}
	spent, err := w.tx.Spent(system.Key, token)
	if err != nil {
		return result, err
	}
	if spent {
		return result, model.ErrorAt(model.Conflict, "/refresh_token", api.CodeSpent, "This token has already been replaced by a newer one. Read the connection again.")
	}
	sealed, err := sealer.WithRefreshToken(system.Connection, model.Secret{Value: token, Binding: present.Binding})
	if err != nil {
		return result, err
	}
	w.tx.Spend(system.Key, present.Value)
	result = w.recordSave(api.ConnectionDocument, systemTarget(system), true, system.ConnectionRevision, sealed)
	system.FormerSecrets = sealer.Remember(system.FormerSecrets, system.Connection, sealed.Stored)
	system.Connection = sealed.Stored
	system.ConnectionRevision = result.Revision
	w.tx.PutSystem(system)
	return result, nil
}

// keepRotatedToken keeps the stored token where a save brings one that an
// agent has since replaced, as an unchanged file does.
func (w *writer) keepRotatedToken(system store.System, secrets []validate.Secret, report *model.Report) error {
	i := slices.IndexFunc(secrets, func(secret validate.Secret) bool { return secret.Pointer == sealing.RefreshTokenPointer })
	if i < 0 || secrets[i].IsReference {
		return nil
	}
	if spent, err := w.tx.Spent(system.Key, secrets[i].Node.Text); !spent {
		return err
	}
	// The live token goes only where it went before: knowing a spent one proves nothing.
	if present, err := w.sealer(system.Key).RefreshToken(system.Connection); err == nil && present.Binding == secrets[i].Binding {
		secrets[i].Node.Text = present.Value
	} else {
		report.Fail(sealing.RefreshTokenPointer, api.CodeSpent,
			"An agent has used this refresh token up, and its successor cannot be kept here. Get a new one from the provider.")
	}
	return nil
}
