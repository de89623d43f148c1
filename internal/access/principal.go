// Package access turns a token or a session into a caller, and says what each caller may do.
package access

import (
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Permission is something that only some roles may do.
type Permission struct {
	action string
	roles  []api.Role
}

// The permissions.
var (
	View        = Permission{"read this", []api.Role{api.RoleViewer, api.RoleEditor, api.RoleAdmin}}
	ReadExports = Permission{"read exports", []api.Role{api.RoleViewer, api.RoleEditor, api.RoleAdmin, api.RoleAgent}}
	Edit        = Permission{"change configuration or state", []api.Role{api.RoleEditor, api.RoleAdmin}}
	Administer  = Permission{"manage tokens or read the audit log", []api.Role{api.RoleAdmin}}
	Execute     = Permission{"read secrets or report work", []api.Role{api.RoleAgent}}
)

// Principal is whoever holds a verified token.
type Principal struct {
	TokenID string
	Name    string
	Role    api.Role
	// Systems holds the keys of the systems in reach; none means all.
	Systems   []string
	AllowCode bool
	// ExpiresAt is set for a provider's token, which has no TokenID and cannot be revoked here.
	ExpiresAt time.Time
}

// May checks the principal's role alone.
func (p *Principal) May(permission Permission) error {
	if slices.Contains(permission.roles, p.Role) {
		return nil
	}
	roles := make([]string, len(permission.roles))
	for i, role := range permission.roles {
		roles[i] = string(role)
	}
	return model.Errorf(model.Forbidden, api.CodeRole, "The %s role may not %s. Use a token with the role %s.",
		p.Role, permission.action, strings.Join(roles, " or "))
}

// MayIn checks the principal's role and that the system is in its reach.
func (p *Principal) MayIn(system model.Name, permission Permission) error {
	if err := p.May(permission); err != nil {
		return err
	}
	if !p.Reaches(system.Key) {
		return model.Errorf(model.Forbidden, api.CodeSystem, "This token is limited to other systems. Use one made for %s.", system.Text)
	}
	return nil
}

// Reaches reports whether the system with the given key is in reach.
func (p *Principal) Reaches(systemKey string) bool {
	return len(p.Systems) == 0 || slices.Contains(p.Systems, systemKey)
}

// Covers reports whether p reaches all that a token limited to systemKeys does.
func (p *Principal) Covers(systemKeys []string) bool {
	if len(systemKeys) == 0 {
		return len(p.Systems) == 0
	}
	return !slices.ContainsFunc(systemKeys, func(key string) bool { return !p.Reaches(key) })
}

// MayWriteCode reports whether p may add expressions that agents evaluate.
func (p *Principal) MayWriteCode() bool { return p.AllowCode || p.Role == api.RoleAdmin }
