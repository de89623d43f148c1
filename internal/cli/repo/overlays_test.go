package repo

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEveryDocumentCanHaveAnOverlay(t *testing.T) {
	files := directory{
		"Shop/connection.json":      "{}",
		"Shop/selection.yaml":       "tables: [dev.*]\n",
		"Shop/selection.prod.yaml":  "tables: [prod.*]\n",
		"Shop/Leads.yaml":           ordersExport,
		"Shop/Leads.prod.yaml":      strings.Replace(ordersExport, "public", "prod", 1),
		"Shop/Leads.eu.yaml":        "fromClause: eu.orders\n",
		"Shop/Leads.Archive.yaml":   ordersExport,
		"Shop/Leads.test.yaml":      ordersExport + "alias: Leads.test\n",
		"Shop/Lone.production.yaml": ordersExport,
	}
	for environment, want := range map[string][]string{"": {"public.orders", "dev.*"}, "prod": {"prod.orders", "prod.*"}, "eu": {"eu.orders", "dev.*"}} {
		loaded := files.load(t, Options{Environment: environment})
		expectFindings(t, loaded.Findings)
		shop := loaded.Bundle().Systems["Shop"]
		if diff := cmp.Diff([]string{"Leads", "Leads.Archive", "Leads.test", "Lone.production"}, slices.Sorted(maps.Keys(shop.Definitions))); diff != "" {
			t.Errorf("the exports for %q (-want +got):\n%s", environment, diff)
		}
		if leads := string(shop.Definitions["Leads"]); !strings.Contains(leads, want[0]) || !strings.Contains(string(shop.Selection), want[1]) {
			t.Errorf("%q gave %s and %s", environment, leads, shop.Selection)
		}
	}
}

func TestAnOverlayThatHasLostItsExportSaysSo(t *testing.T) {
	files := directory{"Shop/connection.json": "{}", "Shop/Sales.yaml": ordersExport, "Shop/Orders.prod.yaml": "fromClause: prod.orders\n"}
	for _, environment := range []string{"", "prod"} {
		expectFindings(t, files.load(t, Options{Environment: environment}).Findings, placed{"Shop/Orders.prod.yaml", 1, Error, "required", ""})
	}
}
