package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/adrg/xdg"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"example.com/ame/internal/access"
)

type environment map[string]string

func (e environment) get(name string) string { return e[name] }

func load(t *testing.T, variables environment, arguments ...string) (Settings, error) {
	t.Helper()
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(arguments); err != nil {
		t.Fatal(err)
	}
	return Load(flags, variables.get)
}

func mustLoad(t *testing.T, variables environment, arguments ...string) Settings {
	t.Helper()
	settings, err := load(t, variables, arguments...)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func fileHolding(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectRefusal(t *testing.T, err error, wantStart string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), wantStart) {
		t.Errorf("the error is %v, want one that starts %q", err, wantStart)
	}
}

func TestTheDefaultsAreThoseOfTheManual(t *testing.T) {
	got, err := Defaults()
	if err != nil {
		t.Fatal(err)
	}

	want := Settings{
		Listen:       "127.0.0.1:8080",
		DataDir:      filepath.Join(xdg.DataHome, "ame"),
		LogLevel:     zerolog.InfoLevel,
		CacheBytes:   64 << 20,
		RunRetention: 30 * 24 * time.Hour,
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Settings{})); diff != "" {
		t.Errorf("settings (-want +got):\n%s", diff)
	}
}

func TestEachVariableReachesItsSetting(t *testing.T) {
	dataDir := t.TempDir()

	got := mustLoad(t, environment{
		"AME_LISTEN":              " :8443 ",
		"AME_TLS_CERT_FILE":       "chain.pem",
		"AME_TLS_KEY_FILE":        "key.pem",
		"AME_BEHIND_PROXY":        "true",
		"AME_DATABASE_URL":        "postgres://db.example.test/ame",
		"AME_KEYS":                "new,old",
		"AME_DATA_DIR":            dataDir,
		"AME_POSTGRES_BIN":        "postgres/bin",
		"AME_TIMEZONE":            "europe/stockholm",
		"AME_LOG_LEVEL":           "debug",
		"AME_CACHE_MIB":           "3",
		"AME_RUN_RETENTION":       "12h",
		"AME_OIDC_ISSUER":         "https://id.example.test/, http://localhost:9000",
		"AME_OIDC_AUDIENCE":       "ame,api://ame",
		"AME_OIDC_ROLES_CLAIM":    "realm_access.roles",
		"AME_OIDC_ROLE_MAP":       "Data Team = editor, erp-agents=agent:Erp, Data Team=code,",
		"AME_OIDC_PROVIDERS":      `[{"issuer":"https://ci.example.test","audience":"ame","rolesClaim":"sub","roleMap":{"repo:data/*":["editor","code"]}}]`,
		"AME_OIDC_CLIENT_ID":      "pages",
		"AME_OIDC_CLIENT_SECRET":  "client secret",
		"AME_OPENLINEAGE_URL":     "http://lineage.example.test",
		"AME_OPENLINEAGE_API_KEY": "lineage key",
	})

	audiences := []string{"ame", "api://ame"}
	roles := map[string][]string{"Data Team": {"editor", "code"}, "erp-agents": {"agent:Erp"}}
	want := Settings{
		Listen:       ":8443",
		TLSCertFile:  "chain.pem",
		TLSKeyFile:   "key.pem",
		BehindProxy:  true,
		DatabaseURL:  "postgres://db.example.test/ame",
		Keys:         "new,old",
		DataDir:      dataDir,
		PostgresBin:  "postgres/bin",
		Timezone:     "Europe/Stockholm",
		LogLevel:     zerolog.DebugLevel,
		CacheBytes:   3 << 20,
		RunRetention: 12 * time.Hour,
		OIDC: access.OIDCConfig{
			Trusted: []access.Trust{
				{Issuer: "https://id.example.test/", Audiences: audiences, RolesClaim: "realm_access.roles", RoleMap: roles},
				{Issuer: "http://localhost:9000", Audiences: audiences, RolesClaim: "realm_access.roles", RoleMap: roles},
				{Issuer: "https://ci.example.test", Audiences: []string{"ame"}, RolesClaim: "sub", RoleMap: map[string][]string{"repo:data/*": {"editor", "code"}}},
			},
			ClientID:     "pages",
			ClientSecret: "client secret",
		},
		OpenLineageURL:    "http://lineage.example.test",
		OpenLineageAPIKey: "lineage key",
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Settings{})); diff != "" {
		t.Errorf("settings (-want +got):\n%s", diff)
	}
}

func TestAFlagBeatsAVariableWhichBeatsTheDefault(t *testing.T) {
	for _, c := range []struct {
		name, variable string
		arguments      []string
		want           string
	}{
		{"a variable", ":1", nil, ":1"},
		{"a blank variable", "  ", nil, "127.0.0.1:8080"},
		{"a flag and a variable", ":1", []string{"--listen", ":2"}, ":2"},
		{"a flag that repeats the default", ":1", []string{"--listen", "127.0.0.1:8080"}, "127.0.0.1:8080"},
	} {
		t.Run(c.name, func(t *testing.T) {
			settings := mustLoad(t, environment{"AME_LISTEN": c.variable}, c.arguments...)
			if settings.Listen != c.want {
				t.Errorf("the address is %q, want %q", settings.Listen, c.want)
			}
		})
	}
}

func TestASwitchNeedsNoValueAndCanBeTurnedOff(t *testing.T) {
	if !mustLoad(t, nil, "--behind-proxy").BehindProxy {
		t.Error("the bare flag leaves it off")
	}
	if mustLoad(t, environment{"AME_BEHIND_PROXY": "true"}, "--behind-proxy=false").BehindProxy {
		t.Error("the flag does not beat the variable")
	}
}

func TestARelativeDataDirectoryIsMadeAbsolute(t *testing.T) {
	working := t.TempDir()
	t.Chdir(working)

	got := mustLoad(t, environment{"AME_DATA_DIR": "data"}).DataDir

	if want := filepath.Join(working, "data"); got != want {
		t.Errorf("the directory is %s, want %s", got, want)
	}
}

func TestASecretMayComeFromAFile(t *testing.T) {
	file := fileHolding(t, "filed\r\n")
	utf16File := fileHolding(t, "\xff\xfek\x00e\x00y\x00")
	for _, c := range []struct {
		name      string
		variables environment
		arguments []string
		want      string
	}{
		{"named by a variable", environment{"AME_KEYS_FILE": file}, nil, "filed"},
		{"saved as UTF-16", environment{"AME_KEYS_FILE": utf16File}, nil, "key"},
		{"a flag's file beats a variable", environment{"AME_KEYS": "set"}, []string{"--keys-file", file}, "filed"},
		{"a flag beats a variable's file", environment{"AME_KEYS_FILE": file}, []string{"--keys", "flagged"}, "flagged"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := mustLoad(t, c.variables, c.arguments...).Keys; got != c.want {
				t.Errorf("the keys are %q, want %q", got, c.want)
			}
		})
	}
}

func TestOnlySecretsHaveAFileTwin(t *testing.T) {
	settings := mustLoad(t, environment{"AME_LISTEN_FILE": fileHolding(t, ":1")})

	if settings.Listen != "127.0.0.1:8080" {
		t.Errorf("the address is %q", settings.Listen)
	}
}

// Taken as unset, such a file would quietly select the private database.
func TestASecretFileThatGivesNoValueIsRefused(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	blank := fileHolding(t, " \n")
	binary := fileHolding(t, "\xe5\xff")
	for file, want := range map[string]string{
		missing: "AME_DATABASE_URL cannot be read from its file: ",
		blank:   "AME_DATABASE_URL cannot be read: " + blank + " is empty or not text",
		binary:  "AME_DATABASE_URL cannot be read: " + binary + " is empty or not text",
	} {
		_, err := load(t, environment{"AME_DATABASE_URL_FILE": file})
		expectRefusal(t, err, want)
	}
}

func TestASecretAndItsFileTwinMayNotBothBeSet(t *testing.T) {
	const want = "AME_KEYS and its _FILE twin are both set; keep one"
	file := fileHolding(t, "filed")

	_, err := load(t, environment{"AME_KEYS": "set", "AME_KEYS_FILE": file})
	expectRefusal(t, err, want)

	_, err = load(t, nil, "--keys", "flagged", "--keys-file", file)
	expectRefusal(t, err, want)
}

func TestABadValueIsRefusedByItsVariable(t *testing.T) {
	for _, c := range []struct{ variable, value, want string }{
		{"AME_BEHIND_PROXY", "maybe", "AME_BEHIND_PROXY must be true or false"},
		{"AME_TIMEZONE", "Stockholm", "AME_TIMEZONE must be an IANA zone"},
		{"AME_LOG_LEVEL", "loud", "AME_LOG_LEVEL must be debug, info, warn or error"},
		{"AME_CACHE_MIB", "64MB", "AME_CACHE_MIB must be a whole number of MiB"},
		{"AME_CACHE_MIB", "-1", "AME_CACHE_MIB must be a whole number of MiB"},
		{"AME_RUN_RETENTION", "30", "AME_RUN_RETENTION must be a span"},
		{"AME_RUN_RETENTION", "0d", "AME_RUN_RETENTION must be a span"},
		{"AME_OPENLINEAGE_URL", "lineage.example.test", "AME_OPENLINEAGE_URL must be an http or https URL"},
		{"AME_OPENLINEAGE_URL", "ftp://lineage.example.test", "AME_OPENLINEAGE_URL must be an http or https URL"},
		{"AME_OIDC_ISSUER", "http://id.example.test", "AME_OIDC_ISSUER must be https URLs"},
		{"AME_OIDC_ISSUER", "://id.example.test", "AME_OIDC_ISSUER must be https URLs"},
		{"AME_OIDC_ISSUER", "https://id.example.test", "AME_OIDC_AUDIENCE is required with AME_OIDC_ISSUER"},
		{"AME_OIDC_ROLE_MAP", "editor", "AME_OIDC_ROLE_MAP must be pairs"},
		{"AME_OIDC_ROLE_MAP", "team=owner", `AME_OIDC_ROLE_MAP maps to "owner", which is no role`},
		{"AME_OIDC_ROLE_MAP", "agents=agent", `AME_OIDC_ROLE_MAP maps to "agent", which is no role`},
	} {
		t.Run(c.variable+"="+c.value, func(t *testing.T) {
			_, err := load(t, environment{c.variable: c.value})
			expectRefusal(t, err, c.want)
		})
	}
}

func TestEveryBadValueIsReportedAtOnce(t *testing.T) {
	_, err := load(t, environment{"AME_BEHIND_PROXY": "maybe", "AME_CACHE_MIB": "lots"})

	expectRefusal(t, err, "AME_BEHIND_PROXY must be true or false\nAME_CACHE_MIB must be a whole number of MiB")
}

func TestACommandMayTakeOnlySomeFlags(t *testing.T) {
	flags := pflag.NewFlagSet("backup", pflag.ContinueOnError)

	AddFlags(flags, "data-dir", "keys")

	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if diff := cmp.Diff([]string{"data-dir", "keys", "keys-file"}, names); diff != "" {
		t.Errorf("flags (-want +got):\n%s", diff)
	}
}

func TestServingIsAllowedOnLoopbackOrWithTLS(t *testing.T) {
	for name, settings := range map[string]Settings{
		"IPv4 loopback":        {Listen: "127.0.0.1:8080"},
		"IPv6 loopback":        {Listen: "[::1]:8080"},
		"localhost":            {Listen: "localhost:8080"},
		"TLS":                  {Listen: ":8443", TLSCertFile: "chain.pem", TLSKeyFile: "key.pem"},
		"a proxy":              {Listen: ":8080", BehindProxy: true},
		"a database with keys": {Listen: "localhost:8080", DatabaseURL: "postgres://db.example.test/ame", Keys: "key"},
	} {
		if err := settings.CheckServing(); err != nil {
			t.Errorf("%s is refused: %v", name, err)
		}
	}
}

func TestUnsafeServingIsRefused(t *testing.T) {
	const loopback = "127.0.0.1:8080"
	for _, c := range []struct {
		name     string
		settings Settings
		want     string
	}{
		{"no port", Settings{Listen: "localhost"}, "AME_LISTEN must be host:port"},
		{"no host", Settings{Listen: ":8080"}, "serving on :8080 would send tokens and passwords in the clear"},
		{"every interface", Settings{Listen: "0.0.0.0:8080"}, "serving on 0.0.0.0:8080 would send"},
		{"a name like localhost", Settings{Listen: "localhost.example.test:80"}, "serving on localhost.example.test:80 would send"},
		{"a certificate alone", Settings{Listen: loopback, TLSCertFile: "chain.pem"}, "TLS needs both"},
		{"a TLS key alone", Settings{Listen: loopback, TLSKeyFile: "key.pem"}, "TLS needs both"},
		{
			"a client with no issuer", Settings{Listen: loopback, OIDC: access.OIDCConfig{ClientID: "pages"}},
			"AME_OIDC_CLIENT_ID needs AME_OIDC_ISSUER",
		},
		{
			"a database with no keys", Settings{Listen: loopback, DatabaseURL: "postgres://db.example.test/ame"},
			"AME_KEYS is required with AME_DATABASE_URL",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			expectRefusal(t, c.settings.CheckServing(), c.want)
		})
	}
}

func TestTheCredentialsAreTheTokenAndEverySecretSetting(t *testing.T) {
	want := []string{"AME_TOKEN", "AME_DATABASE_URL", "AME_KEYS", "AME_OIDC_CLIENT_SECRET", "AME_OPENLINEAGE_API_KEY"}

	if diff := cmp.Diff(want, Credentials()); diff != "" {
		t.Errorf("credentials (-want +got):\n%s", diff)
	}
}

func TestAProviderThatWouldTrustTooMuchIsRefused(t *testing.T) {
	const start = `[{"issuer":"https://ci.example.test","audience":"ame"`
	for providers, want := range map[string]string{
		`{"issuer":"https://ci.example.test"}`:                   "must be a JSON list",
		`[{"issuer":"https://ci.example.test"}]`:                 "audience",
		`[{"issuer":"http://ci.example.test","audience":"ame"}]`: "https URL",
		start + `,"rolesClaim":"sub"}]`:                          "needs a roleMap",
		start + `,"roleMap":{"repo:data*":"editor"}}]`:           "too wide",
		start + `,"roleMap":{"*":"viewer"}}]`:                    "too wide",
		start + `,"roleMap":{"team":"owner"}}]`:                  "no role",
		start + `,"roleMapp":{}}]`:                               "roleMap",
	} {
		_, err := load(t, environment{"AME_OIDC_PROVIDERS": providers})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", providers, err, want)
		}
	}
}
