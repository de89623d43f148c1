package api

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"
)

func TestTheSpecListsEveryFaultCode(t *testing.T) {
	source, err := os.ReadFile("codes.go")
	if err != nil {
		t.Fatal(err)
	}
	spec, err := openapi3.NewLoader().LoadFromData(Spec)
	if err != nil {
		t.Fatal(err)
	}
	var constants, listed []string
	for _, match := range regexp.MustCompile(`Code\w+ += "(\w+)"`).FindAllSubmatch(source, -1) {
		constants = append(constants, string(match[1]))
	}
	for _, code := range spec.Components.Schemas["FaultCode"].Value.Enum {
		listed = append(listed, code.(string))
	}
	slices.Sort(constants)
	slices.Sort(listed)
	if diff := cmp.Diff(constants, listed); diff != "" || len(listed) == 0 {
		t.Errorf("the codes differ (-codes.go +openapi.yaml):\n%s", diff)
	}
}
