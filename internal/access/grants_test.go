package access

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
)

func TestEachGrantCountsWithItsOwnSystems(t *testing.T) {
	for _, c := range []struct {
		name   string
		grants []string
		want   *Principal
	}{
		{"a plain role", []string{"viewer"}, &Principal{Role: api.RoleViewer}},
		{"a prefix and any letter case", []string{"AME.Editor"}, &Principal{Role: api.RoleEditor}},
		{"several roles", []string{"viewer", "admin", "editor"}, &Principal{Role: api.RoleAdmin}},
		{"another application's role", []string{"Billing.Admin", "viewer"}, &Principal{Role: api.RoleViewer}},
		{
			"systems add up", []string{"editor:Shop", "editor:ERP"},
			&Principal{Role: api.RoleEditor, Systems: []string{"shop", "erp"}},
		},
		{
			"a lesser role keeps its own reach", []string{"viewer", "viewer:Erp", "editor:Shop"},
			&Principal{Role: api.RoleEditor, Systems: []string{"shop"}, Lesser: []Grant{{Role: api.RoleViewer}}},
		},
		{"the same role with no limit", []string{"editor:Shop", "editor"}, &Principal{Role: api.RoleEditor}},
		{"an agent", []string{"agent:Erp"}, &Principal{Role: api.RoleAgent, Systems: []string{"erp"}}},
		{
			"an agent is never without a limit", []string{"agent", "agent:Erp"},
			&Principal{Role: api.RoleAgent, Systems: []string{"erp"}},
		},
		{"a person is never an agent", []string{"agent:Erp", "viewer"}, &Principal{Role: api.RoleViewer}},
		{"code", []string{"editor", "AME.Code"}, &Principal{Role: api.RoleEditor, AllowCode: true}},
		{"code for one system is not code for all", []string{"editor", "code:Shop"}, &Principal{Role: api.RoleEditor}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, principalWith(c.grants)); diff != "" {
				t.Errorf("principal (-want +got):\n%s", diff)
			}
		})
	}
}

func TestGrantsWithNoUsableRoleGiveNoPrincipal(t *testing.T) {
	for name, grants := range map[string][]string{
		"none":                    nil,
		"an unknown role":         {"owner"},
		"code alone":              {"code"},
		"an agent with no system": {"agent"},
		// A mistyped limit must not become no limit.
		"an empty system":   {"admin:"},
		"an invalid system": {"admin:Sales EU"},
	} {
		if principal := principalWith(grants); principal != nil {
			t.Errorf("%s gave %+v", name, principal)
		}
	}
}

func TestAGrantIsARoleOrCode(t *testing.T) {
	for grant, want := range map[string]bool{
		"AME.Admin": true,
		"agent:Erp": true,
		"code":      true,
		"agent":     false,
		"code:Erp":  false,
		"owner":     false,
		"":          false,
	} {
		if got := IsGrant(grant); got != want {
			t.Errorf("IsGrant(%q) is %t", grant, got)
		}
	}
}
