package cli

import (
	"strings"
	"testing"

	"example.com/ame/internal/syntax/document"
)

func connectionWithSecrets(t *testing.T) *document.Node {
	t.Helper()
	connection, err := document.Parse([]byte(`{"API": {
		"APIUrl": "https://api.example.test",
		"APIHeader": {"X-API-Key": "ame:v1:a", "tenant": "ame:v1:b"},
		"APIConnectionProperties": {"tenant": "ame:v1:c"}
	}}`))
	if err != nil {
		t.Fatal(err)
	}
	return connection
}

func TestASecretIsFoundByItsNameOrByAPointer(t *testing.T) {
	for name, want := range map[string]string{
		"x-api-key":            "/API/APIHeader/X-API-Key",
		"/API/APIHeader/X-New": "/API/APIHeader/X-New",
	} {
		if got, err := secretPointer(connectionWithSecrets(t), name); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %s", name, got, err, want)
		}
	}
}

func TestANameMustMeanExactlyOneSecret(t *testing.T) {
	for reason, name := range map[string]string{
		"no field":    "X-API-Kee",
		"no secret":   "APIUrl",
		"two secrets": "tenant",
	} {
		pointer, err := secretPointer(connectionWithSecrets(t), name)
		if err == nil || exitCode(err) != exitUsage {
			t.Errorf("the name of %s gave %q, %v", reason, pointer, err)
		}
	}
}

func TestASecretGivenAsAnArgumentIsRefusedAndNotRepeated(t *testing.T) {
	check := argumentsWithoutSecret(1)

	if err := check(nil, []string{"Shop"}); err != nil {
		t.Errorf("the right arguments gave %v", err)
	}
	if err := check(nil, []string{"Shop", "correct horse"}); err == nil || strings.Contains(err.Error(), "horse") {
		t.Errorf("one argument more gave %v", err)
	}
}
