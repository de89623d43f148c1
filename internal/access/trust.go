package access

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Trust says what the tokens of one issuer may do. An issuer may have several, which add up.
type Trust struct {
	Issuer    string
	Audiences []string
	// RolesClaim names the claim with the roles; dots lead into nested objects.
	RolesClaim string
	// RoleMap gives the roles for a value of that claim, such as a group's id or a job's
	// subject. A key that ends in * stands for each value that starts like it.
	RoleMap map[string][]string
}

// principalFor reads the roles in a verified token. With a clientID that is the audience it must have.
func principalFor(trusts []Trust, audiences []string, clientID string, claims map[string]any) (*Principal, error) {
	var grants, wanted, claimNames []string
	for _, trust := range trusts {
		if clientID != "" {
			trust.Audiences = []string{clientID}
		}
		wanted = append(wanted, trust.Audiences...)
		if slices.ContainsFunc(audiences, func(audience string) bool { return slices.Contains(trust.Audiences, audience) }) {
			grants = append(grants, trust.grants(claims)...)
			claimNames = append(claimNames, trust.RolesClaim)
		}
	}
	if len(claimNames) == 0 {
		return nil, notTaken("Its aud is another application's. Ask for a token for " + strings.Join(slices.Compact(wanted), " or ") + ".")
	}
	principal := principalWith(grants)
	if principal == nil {
		return nil, model.Errorf(model.Forbidden, api.CodeNoRole,
			"The token is valid, but its %s claim gives it no role in AME. Have one assigned in the identity provider, or in AME's role map.", strings.Join(claimNames, " or "))
	}
	return principal, nil
}

func (t Trust) grants(claims map[string]any) (grants []string) {
	values := t.valuesIn(claims)
	if len(t.RoleMap) == 0 {
		return values
	}
	// With a map, a group that happens to be called admin is no role.
	for _, value := range values {
		for key, roles := range t.RoleMap {
			if start, wild := strings.CutSuffix(key, "*"); key == value || wild && strings.HasPrefix(value, start) {
				grants = append(grants, roles...)
			}
		}
	}
	return grants
}

func (t Trust) valuesIn(claims map[string]any) []string {
	value, whole := claims[t.RolesClaim] // a claim's own name may be a URL, with dots
	if !whole {
		value = claims
		for step := range strings.SplitSeq(t.RolesClaim, ".") {
			object, _ := value.(map[string]any)
			value = object[step]
		}
	}
	if values, isList := value.([]any); isList {
		return textsIn(values...)
	}
	return textsIn(value)
}

func textsIn(values ...any) (texts []string) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
