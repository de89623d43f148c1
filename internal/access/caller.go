package access

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Caller is who makes one request.
type Caller struct {
	*Principal
	RequestID string

	// unconfirmed is set until the database has said that the token is live.
	unconfirmed bool
	// checked has the stamps that came with the token's check. They serve one read.
	checked *checkedSystem
}

type checkedSystem struct {
	key    string
	stamps model.Stamps
}

// LocalAdmin is whoever has the server's own settings, and so needs no token.
func LocalAdmin(name string) *Caller {
	return &Caller{Principal: &Principal{Name: name, Role: api.RoleAdmin}}
}

// System checks a system's name and the caller's right to it.
func (c *Caller) System(text string, permission Permission) (model.Name, error) {
	if err := c.May(permission); err != nil {
		return model.Name{}, err
	}
	system, err := model.SystemName(text)
	if err != nil {
		return system, err
	}
	return system, c.MayIn(system, permission)
}

// Within gives the keys of the systems that a list may show: the named one,
// else those in the caller's reach. None means all.
func (c *Caller) Within(system string, permission Permission) ([]string, error) {
	if system == "" {
		return c.Reach(permission), c.May(permission)
	}
	name, err := c.System(system, permission)
	return []string{name.Key}, err
}

// Write runs a write that checks the caller's token in its own transaction, and
// gives ErrInvalidToken if that has ended.
func (c *Caller) Write(write func(tokenID string) error) error {
	if c.hasExpired() {
		return ErrInvalidToken
	}
	c.checked = nil // a read after the write must see it
	err := write(c.TokenID)
	if err == nil {
		c.unconfirmed = false
	}
	return err
}

func (c *Caller) hasExpired() bool { return !c.ExpiresAt.IsZero() && time.Now().After(c.ExpiresAt) }
