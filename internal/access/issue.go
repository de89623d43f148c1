package access

import (
	"crypto/ed25519"

	"github.com/google/uuid"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Token is what is kept of a token: nothing from which its text could be made.
type Token struct {
	api.Token
	SystemKeys []string
	PublicKey  ed25519.PublicKey
}

// Issue makes a token that reaches no further than p does. It gives what to keep, and the token's text.
func (p *Principal) Issue(wanted api.Token) (token Token, text string, err error) {
	token = Token{Token: wanted, SystemKeys: []string{}}
	for _, system := range wanted.Systems {
		token.SystemKeys = append(token.SystemKeys, model.NameKey(system))
	}
	if !p.Covers(token.SystemKeys) {
		return token, "", model.ErrorAt(model.Forbidden, "/systems", api.CodeSystem,
			"Your token is limited to some systems, so the new one must be limited to some of those.")
	}
	token.ID = uuid.Must(uuid.NewV7()).String()
	text, token.PublicKey, err = Sign(token.Token)
	return token, text, err
}

// MayRevoke refuses a token that reaches further than p does.
func (p *Principal) MayRevoke(token Token) error {
	if !p.Covers(token.SystemKeys) {
		return model.Errorf(model.Forbidden, api.CodeSystem, "That token reaches systems that yours does not. Ask an admin of all systems.")
	}
	return nil
}

// MayManageKeys refuses all but an admin of every system.
func (p *Principal) MayManageKeys() error {
	if p.May(Administer) != nil || !p.Covers(nil) {
		return model.Errorf(model.Forbidden, api.CodeRole, "Keys concern every system, so this needs an admin of all systems.")
	}
	return nil
}

// MayManageNotifiers checks the right to see and change where events are sent.
func (p *Principal) MayManageNotifiers() error {
	if p.May(Administer) != nil || !p.Covers(nil) {
		return model.Errorf(model.Forbidden, api.CodeRole, "A notifier can be sent the events of every system, so this needs an admin of all systems.")
	}
	return nil
}
