package access

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

func TestEachPermissionBelongsToItsRoles(t *testing.T) {
	for _, c := range []struct {
		name       string
		permission Permission
		want       []api.Role
	}{
		{"View", View, []api.Role{"viewer", "editor", "admin"}},
		{"ReadExports", ReadExports, []api.Role{"viewer", "editor", "admin", "agent"}},
		{"Edit", Edit, []api.Role{"editor", "admin"}},
		{"Administer", Administer, []api.Role{"admin"}},
		// Not even an admin reads secrets.
		{"Execute", Execute, []api.Role{"agent"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var allowed []api.Role
			for _, role := range []api.Role{"viewer", "editor", "admin", "agent", "owner", ""} {
				principal := &Principal{Role: role}
				if principal.May(c.permission) == nil {
					allowed = append(allowed, role)
				}
			}
			if diff := cmp.Diff(c.want, allowed); diff != "" {
				t.Errorf("roles (-want +got):\n%s", diff)
			}
		})
	}
}

func TestActingInASystemNeedsBothTheRoleAndTheReach(t *testing.T) {
	shop := model.Name{Text: "Shop", Key: "shop"}
	wrongRole := model.Errorf(model.Forbidden, "role",
		"The viewer role may not change configuration or state. Use a token with the role editor or admin.")
	wrongSystem := model.Errorf(model.Forbidden, "system",
		"This token is limited to other systems. Use one made for Shop.")
	for _, c := range []struct {
		name      string
		principal Principal
		want      error
	}{
		{"no limit", Principal{Role: api.RoleEditor}, nil},
		{"one of its systems", Principal{Role: api.RoleEditor, Systems: []string{"erp", "shop"}}, nil},
		{"another system, even for an admin", Principal{Role: api.RoleAdmin, Systems: []string{"erp"}}, wrongSystem},
		{"too weak a role", Principal{Role: api.RoleViewer, Systems: []string{"shop"}}, wrongRole},
	} {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, c.principal.MayIn(shop, Edit)); diff != "" {
				t.Errorf("error (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAPrincipalCoversOnlyTokensWithinItsReach(t *testing.T) {
	for _, c := range []struct {
		name       string
		own, other []string
		want       bool
	}{
		{"neither has a limit", nil, nil, true},
		{"only the other has one", nil, []string{"shop"}, true},
		{"fewer systems", []string{"shop", "erp"}, []string{"erp"}, true},
		{"one system more", []string{"shop"}, []string{"shop", "erp"}, false},
		{"the other has no limit", []string{"shop"}, nil, false},
	} {
		principal := &Principal{Systems: c.own}
		if got := principal.Covers(c.other); got != c.want {
			t.Errorf("%s: Covers is %t", c.name, got)
		}
	}
}

func TestWritingCodeNeedsAnAdminOrItsOwnGrant(t *testing.T) {
	for _, c := range []struct {
		principal Principal
		want      bool
	}{
		{Principal{Role: api.RoleAdmin}, true},
		{Principal{Role: api.RoleEditor, AllowCode: true}, true},
		{Principal{Role: api.RoleEditor}, false},
		{Principal{Role: api.RoleAdmin, Systems: []string{"erp"}, Lesser: []Grant{{Role: api.RoleEditor}}}, false},
	} {
		if got := c.principal.MayWriteCode("shop"); got != c.want {
			t.Errorf("%+v: MayWriteCode is %t", c.principal, got)
		}
	}
}

func TestRolesAddUp(t *testing.T) {
	shop, erp, hr := model.Name{Key: "shop"}, model.Name{Key: "erp"}, model.Name{Key: "hr"}
	principal := principalWith([]string{"viewer", "editor:Shop", "admin:Erp"})
	for _, c := range []struct {
		system     model.Name
		permission Permission
		want       bool
	}{
		{hr, View, true},
		{hr, Edit, false},
		{shop, Edit, true},
		{shop, Purge, false},
		{erp, Purge, true},
		{erp, Execute, false},
	} {
		if got := principal.MayIn(c.system, c.permission) == nil; got != c.want {
			t.Errorf("may %s in %s: %t", c.permission.action, c.system.Key, got)
		}
	}
}
