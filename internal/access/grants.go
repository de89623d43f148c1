package access

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// byPower puts the agent last: whoever is also a person must not read secrets.
var byPower = []api.Role{api.RoleAdmin, api.RoleEditor, api.RoleViewer, api.RoleAgent}

// principalWith reads grants such as "admin", "AME.Editor", "agent:Erp" and
// "code". They add up, but for an agent's. It gives nil if there is no role.
func principalWith(grants []string) *Principal {
	systems, everywhere := map[api.Role][]string{}, map[api.Role]bool{}
	for _, grant := range grants {
		name, system, limited := strings.Cut(strings.TrimPrefix(strings.ToLower(grant), "ame."), ":")
		if key, err := model.SystemName(system); err == nil {
			systems[api.Role(name)] = append(systems[api.Role(name)], key.Key)
		} else if !limited {
			everywhere[api.Role(name)] = true
		}
	}
	delete(everywhere, api.RoleAgent)
	i := slices.IndexFunc(byPower, func(role api.Role) bool { return everywhere[role] || len(systems[role]) > 0 })
	if i < 0 {
		return nil
	}
	principal := &Principal{Role: byPower[i], AllowCode: everywhere["code"]}
	if everywhere[principal.Role] {
		return principal
	}
	principal.Systems = systems[principal.Role]
	for _, role := range byPower[i+1:] {
		switch {
		case role == api.RoleAgent:
		case everywhere[role]:
			principal.Lesser = append(principal.Lesser, Grant{Role: role})
		case len(systems[role]) > 0:
			principal.Lesser = append(principal.Lesser, Grant{Role: role, Systems: systems[role]})
		}
	}
	return principal
}

// IsGrant reports whether a role, as a provider's token would have it, gives anything.
func IsGrant(grant string) bool {
	principal := principalWith([]string{grant})
	return principal != nil || principalWith([]string{grant, string(api.RoleEditor)}).AllowCode
}
