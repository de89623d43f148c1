package sealing

import (
	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// RefreshTokenPointer is where a connection has the token that its provider replaces.
const RefreshTokenPointer = "/API/APIConnectionProperties/refresh_token"

// RefreshToken opens the one that a stored connection has.
func (s Sealer) RefreshToken(connection string) (model.Secret, error) {
	tree, err := ParseStored(connection)
	if err != nil {
		return model.Secret{}, err
	}
	node, exact := tree.Nearest(RefreshTokenPointer)
	if !exact {
		return model.Secret{}, model.Errorf(model.Conflict, api.CodeNoRefreshToken,
			"This system's connection has no refresh_token to replace. An editor enters the first one.")
	}
	if api.IsReference(node.Text) {
		return model.Secret{}, model.Errorf(model.Conflict, api.CodeReference,
			"This system's refresh_token is a reference, so AME keeps no token. Store the new one where the reference points.")
	}
	token, err := s.Open(node.Text)
	if err != nil {
		return token, model.Errorf(model.Conflict, api.CodeKeyMissing, "The present token cannot be replaced: %s.", err)
	}
	return token, nil
}

// WithRefreshToken gives a connection that has a refresh token with another in its place.
func (s Sealer) WithRefreshToken(connection string, token model.Secret) (Document, error) {
	tree, err := ParseStored(connection)
	if err != nil {
		return Document{}, err
	}
	node, _ := tree.Nearest(RefreshTokenPointer)
	node.Text = s.Keys.Seal(s.SystemKey, token)

	sealed := Document{Stored: string(tree.JSON()), ChangedSecrets: []string{RefreshTokenPointer}}
	maskEnvelopes(tree, sealed.Stored)
	sealed.Masked = string(tree.JSON())
	sealed.Changes = Changes(tree, tree, sealed.ChangedSecrets)
	return sealed, nil
}
