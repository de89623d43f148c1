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
	AskForRun   = Permission{"ask for a run", []api.Role{api.RoleEditor, api.RoleAdmin, api.RoleAgent}}
	Administer  = Permission{"manage tokens or read the audit log", []api.Role{api.RoleAdmin}}
	Purge       = Permission{"purge a revision", []api.Role{api.RoleAdmin}}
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
	// Lesser are its other roles, where they reach systems that Role does not. Only a provider's token has any.
	Lesser []Grant `json:",omitempty"`
	// ExpiresAt is set for a provider's token, which has no TokenID and cannot be revoked here.
	ExpiresAt time.Time
}

// Grant is a role in some systems.
type Grant struct {
	Role api.Role
	// Systems holds their keys; none means all.
	Systems []string
}

// May checks the principal's most powerful role, whatever the system.
func (p *Principal) May(permission Permission) error {
	if slices.Contains(permission.roles, p.Role) {
		return nil
	}
	roles := make([]string, len(permission.roles))
	for i, role := range permission.roles {
		roles[i] = string(role)
	}
	wanted := strings.Join(roles, " or ")
	if wanted == string(api.RoleAgent) && p.TokenID == "" {
		wanted += " and no other, since beside another it does not count"
	}
	return model.Errorf(model.Forbidden, api.CodeRole, "The %s role may not %s. Use a token with the role %s.", p.Role, permission.action, wanted)
}

// MayIn checks the principal's role and that the system is in its reach.
func (p *Principal) MayIn(system model.Name, permission Permission) error {
	if err := p.May(permission); err != nil {
		return err
	}
	if reach := p.Reach(permission); len(reach) > 0 && !slices.Contains(reach, system.Key) {
		if len(p.Lesser) > 0 {
			return model.Errorf(model.Forbidden, api.CodeSystem, "You may %s only in other systems. Have a role for %s assigned in the identity provider.", permission.action, system.Text)
		}
		return model.Errorf(model.Forbidden, api.CodeSystem, "This token is limited to other systems. Use one made for %s.", system.Text)
	}
	return nil
}

// Reach gives the keys of the systems in which a principal has a permission that May has allowed. None means all.
func (p *Principal) Reach(permission Permission) []string {
	keys := p.Systems
	for _, grant := range p.Lesser {
		switch {
		case !slices.Contains(permission.roles, grant.Role):
		case len(grant.Systems) == 0:
			return nil
		default:
			keys = slices.Concat(keys, grant.Systems)
		}
	}
	return keys
}

// reaches reports whether the most powerful role is for the system with some key.
func (p *Principal) reaches(systemKey string) bool {
	return len(p.Systems) == 0 || slices.Contains(p.Systems, systemKey)
}

// Covers reports whether p's most powerful role reaches all that a token limited to systemKeys does.
func (p *Principal) Covers(systemKeys []string) bool {
	if len(systemKeys) == 0 {
		return len(p.Systems) == 0
	}
	return !slices.ContainsFunc(systemKeys, func(key string) bool { return !p.reaches(key) })
}

// MayWriteCode reports whether p may add, in a system, expressions that agents evaluate and references that they resolve.
func (p *Principal) MayWriteCode(systemKey string) bool {
	return p.AllowCode || p.Role == api.RoleAdmin && p.reaches(systemKey)
}
