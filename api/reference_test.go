package api

import (
	"strings"
	"testing"
)

func TestReferences(t *testing.T) {
	for uri, want := range map[string]Reference{
		"env:SHOP_PASSWORD":            {Scheme: "env", Target: "SHOP_PASSWORD"},
		"file:/run/secrets/shop":       {Scheme: "file", Target: "/run/secrets/shop"},
		"file:///run/secrets/shop":     {Scheme: "file", Target: "/run/secrets/shop"},
		"file:C:/secrets/shop":         {Scheme: "file", Target: "C:/secrets/shop"},
		"vault://secret/shop#password": {Scheme: "vault", Target: "//secret/shop", Key: "password"},
		"keyvault://team/shop":         {Scheme: "keyvault", Target: "//team/shop"},
	} {
		if got, err := ParseReference(ReferencePrefix + uri); got != want || err != nil {
			t.Errorf("%s gave %+v, %v", uri, got, err)
		}
	}
	for _, uri := range []string{
		"", "marker", "env:", "ENV:marker", "env:marker one", "env:marker#key", "env:marker\n", "file:marker", "file://host/marker", "file:/run/../marker",
		`file:/run/..\marker`, "vault://secret/marker", "vault://secret/${ENV}/marker#key", "vault://marker#key", "vault://host:8200/marker#key", "vault://secret/%2e%2e/marker#key",
	} {
		if _, err := ParseReference(ReferencePrefix + uri); err == nil || strings.Contains(err.Error(), "marker") {
			t.Errorf("%q gave %v", uri, err)
		}
	}
}

func FuzzParseReference(f *testing.F) {
	f.Add("vault://secret/shop#password")
	f.Add("file:///run/./secrets")
	f.Fuzz(func(t *testing.T, uri string) {
		ref, err := ParseReference(ReferencePrefix + uri)
		if err == nil && strings.Contains("/"+ref.Target+"/", "/../") {
			t.Fatalf("%s leads upwards", ref)
		}
	})
}
