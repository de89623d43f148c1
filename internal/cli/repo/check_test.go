package repo

import (
	"strings"
	"testing"

	"example.com/ame/api"
)

var withPassword = environment{"SHOP_PASSWORD": "correct horse"}

func TestASoundDirectoryHasNoFindings(t *testing.T) {
	loaded := directory{
		"Shop/connection.yaml": shopConnection,
		"Shop/Orders.yaml":     ordersExport,
	}.load(t, Options{Getenv: withPassword.get})

	findings, unchecked := checker.Check(loaded)

	expectFindings(t, findings)
	if unchecked != 0 {
		t.Errorf("%d values are unchecked", unchecked)
	}
}

func TestFindingsHaveTheirLinesAndComeInOrder(t *testing.T) {
	loaded := directory{
		"Shop/connection.yaml": strings.Replace(shopConnection, "  DBNm: shop\n", "", 1),
		"Shop/Orders.yaml":     ordersExport + "stopAtRow: many\nwhereClose: x\n",
		"Shop/system.yaml":     "description: The web shop\ncolour: red\n",
	}.load(t, Options{Getenv: withPassword.get})

	findings, _ := checker.Check(loaded)

	expectFindings(t, findings,
		placed{"Shop/Orders.yaml", 5, Error, "invalid", "/stopAtRow"},
		placed{"Shop/Orders.yaml", 6, Error, "unknown", "/whereClose"},
		// What is missing is placed at the object that lacks it.
		placed{"Shop/connection.yaml", 3, Error, "required", "/DB/DBNm"},
		placed{"Shop/system.yaml", 2, Error, "unknown", "/colour"},
	)
}

func TestAfterIsCheckedAgainstTheDirectory(t *testing.T) {
	loaded := directory{
		"Shop/connection.yaml": shopConnection,
		"Shop/Orders.yaml":     ordersExport + "after: [Lines, Crm/Customers]\n",
		"Shop/Lines.yaml":      ordersExport + "after: [Ordres, Orders]\n",
	}.load(t, Options{Getenv: withPassword.get})

	findings, _ := checker.Check(loaded)

	expectFindings(t, findings,
		placed{"Shop/Lines.yaml", 5, Warning, "not_found", "/after/0"},
		placed{"Shop/Orders.yaml", 5, Error, "cycle", "/after"},
	)
}

func TestAFaultFromAnOverlayIsPlacedInTheOverlay(t *testing.T) {
	loaded := directory{
		"Shop/connection.yaml":      shopConnection + "colour: red\n",
		"Shop/connection.prod.yaml": "DB:\n  DBEncryptedConnection: maybe\n",
	}.load(t, Options{Environment: "prod", Getenv: withPassword.get})

	findings, _ := checker.Check(loaded)

	expectFindings(t, findings,
		placed{"Shop/connection.prod.yaml", 2, Error, "invalid", "/DB/DBEncryptedConnection"},
		placed{"Shop/connection.yaml", 9, Error, "unknown", "/colour"},
	)
}

func TestAPlaintextSecretInAFileIsOnlyAWarning(t *testing.T) {
	connection := strings.Replace(shopConnection, "{fromEnv: SHOP_PASSWORD}", "correct horse", 1)
	loaded := directory{"Shop/connection.yaml": connection}.load(t, Options{})

	findings, _ := checker.Check(loaded)

	expectFindings(t, findings, placed{"Shop/connection.yaml", 8, Warning, "plaintext", "/DB/DBUsrPwd"})
	if count := Errors(findings); count != 0 {
		t.Errorf("%d findings stop an apply", count)
	}
}

// A pull request is checked in a job that has no secrets.
func TestALenientCheckCountsUnsetReferencesAndChecksTheRest(t *testing.T) {
	loaded := directory{
		"Shop/connection.yaml": strings.Replace(shopConnection, "5432", "{fromEnv: SHOP_PORT}", 1),
		"Shop/Orders.yaml":     ordersExport + "stopAtRow: {fromEnv: LIMIT}\nwhereClose: {fromEnv: WHERE}\n",
	}.load(t, Options{Lenient: true})

	findings, unchecked := checker.Check(loaded)

	// A misspelt key is wrong whatever its value turns out to be.
	expectFindings(t, findings, placed{"Shop/Orders.yaml", 6, Error, "unknown", "/whereClose"})
	if unchecked != 4 {
		t.Errorf("%d values are unchecked, want 4", unchecked)
	}
}

func TestFaultsFromTheServerAreTracedToTheirFiles(t *testing.T) {
	loaded := directory{
		"Shop/connection.yaml": shopConnection,
		"Shop/Orders.yaml":     ordersExport,
	}.load(t, Options{Getenv: withPassword.get})

	findings := loaded.Place(Error, []api.Fault{
		{Pointer: "/systems/Shop/connection/DB/DBUsrPwd", Code: "envelope"},
		{Pointer: "/systems/Shop/definitions/Orders/filterColumn", Code: "conflict"},
		{Pointer: "/systems/Shop/definitions/Orders", Code: "selected"},
		{Pointer: "/plan", Code: "stale"},
	})

	expectFindings(t, findings,
		placed{"", 0, Error, "stale", "/plan"},
		placed{"Shop/Orders.yaml", 1, Error, "selected", ""},
		placed{"Shop/Orders.yaml", 4, Error, "conflict", "/filterColumn"},
		placed{"Shop/connection.yaml", 8, Error, "envelope", "/DB/DBUsrPwd"},
	)
}

func TestALenientCheckStillRefusesOwnCredentials(t *testing.T) {
	loaded := directory{"Shop/connection.yaml": "DB:\n  DBUsrPwd: {fromEnv: AME_TOKEN}"}.load(t, Options{Lenient: true})

	expectFindings(t, loaded.Findings, placed{"Shop/connection.yaml", 2, Error, "reference", "/DB/DBUsrPwd"})
}
