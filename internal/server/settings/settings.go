// Package settings reads the server's settings. Each is an AME_* variable and
// a flag, and a secret one can also come from a file.
package settings

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"example.com/ame/internal/access"
	"example.com/ame/internal/syntax/document"
)

// Settings are everything that an operator can set.
type Settings struct {
	Listen      string
	TLSCertFile string
	TLSKeyFile  string
	BehindProxy bool
	PublicURL   string

	DatabaseURL string
	DataDir     string
	PostgresBin string
	Keys        string

	Timezone     string
	LogLevel     zerolog.Level
	CacheBytes   uint64
	RunRetention time.Duration

	OIDC access.OIDCConfig
	// sharedTrust is for each of AME_OIDC_ISSUER while the settings are read.
	sharedTrust sharedTrust

	OpenLineageURL    string
	OpenLineageAPIKey string

	// ClockShift moves the clock of schedules and leases. Only tests can set it.
	ClockShift func() time.Duration
}

// Setting describes one of the Settings.
type Setting struct {
	// Flag is also the variable's name: tls-key-file is AME_TLS_KEY_FILE.
	Flag    string
	Default string
	Help    string
	Secret  bool
	// InFile gives a setting that is no secret a _FILE twin too.
	InFile   bool
	isSwitch bool
	set      func(s *Settings, value string) error
}

// Variable gives the setting's name in the environment.
func (s Setting) Variable() string { return variable(s.Flag) }

func variable(flag string) string {
	return "AME_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// All lists the settings.
var All = []Setting{
	{Flag: "listen", Default: "127.0.0.1:8080", Help: "address to serve on; beyond loopback it needs TLS or --behind-proxy",
		set: text(func(s *Settings) *string { return &s.Listen })},
	{Flag: "tls-cert-file", Help: "PEM certificate chain to serve HTTPS with",
		set: text(func(s *Settings) *string { return &s.TLSCertFile })},
	{Flag: "tls-key-file", Help: "PEM private key of that certificate",
		set: text(func(s *Settings) *string { return &s.TLSKeyFile })},
	{Flag: "behind-proxy", Default: "false", isSwitch: true, Help: "TLS ends at my proxy: allow plain HTTP beyond loopback", set: setBehindProxy},
	{Flag: "public-url", Help: "address at which people reach AME, for the links in chat messages (default: the one it listens on)",
		set: webAddress(func(s *Settings) *string { return &s.PublicURL })},
	{Flag: "database-url", Secret: true, Help: "PostgreSQL 15 or later; unset, AME runs a private one",
		set: text(func(s *Settings) *string { return &s.DatabaseURL })},
	{Flag: "keys", Secret: true, Help: "comma-separated keys from 'ame keygen'; the first seals",
		set: text(func(s *Settings) *string { return &s.Keys })},
	{Flag: "data-dir", Help: "home of the private database, its key and admin.token (default: ame in your data directory)", set: setDataDir},
	{Flag: "postgres-bin", Help: "directory of the PostgreSQL programs for the private database (default: search for them)",
		set: text(func(s *Settings) *string { return &s.PostgresBin })},
	{Flag: "timezone", Help: "IANA zone of exports that name none (default: UTC)", set: setTimezone},
	{Flag: "log-level", Default: "info", Help: "debug, info, warn or error; debug also logs successful reads", set: setLogLevel},
	{Flag: "cache-mib", Default: "64", Help: "most memory for cached answers, in MiB", set: setCache},
	{Flag: "run-retention", Default: "30d", Help: "how long ended runs, and all that is written for each, are kept", set: setRetention},
	{Flag: "oidc-issuer", Help: "comma-separated issuers whose bearer tokens are trusted", set: setIssuers},
	{Flag: "oidc-audience", Help: "comma-separated audiences, of which such a token must have one", set: setAudiences},
	{Flag: "oidc-roles-claim", Default: "roles", Help: "the claim with such a token's roles",
		set: text(func(s *Settings) *string { return &s.sharedTrust.RolesClaim })},
	{Flag: "oidc-role-map", Help: "comma-separated value=role pairs, for a claim that holds groups", set: setRoleMap},
	{Flag: "oidc-providers", InFile: true, Help: "JSON list of more issuers, each with its own audience, rolesClaim and roleMap", set: setProviders},
	{Flag: "oidc-client-id", Help: "client that signs people in to the pages, at the first issuer",
		set: text(func(s *Settings) *string { return &s.OIDC.ClientID })},
	{Flag: "oidc-client-secret", Secret: true, Help: "that client's secret",
		set: text(func(s *Settings) *string { return &s.OIDC.ClientSecret })},
	{Flag: "openlineage-url", Help: "OpenLineage receiver to send run events to", set: webAddress(func(s *Settings) *string { return &s.OpenLineageURL })},
	{Flag: "openlineage-api-key", Secret: true, Help: "bearer token of that receiver",
		set: text(func(s *Settings) *string { return &s.OpenLineageAPIKey })},
}

// AddFlags defines the flags of the named settings, or of all.
func AddFlags(flags *pflag.FlagSet, only ...string) {
	for _, setting := range All {
		if len(only) > 0 && !slices.Contains(only, setting.Flag) {
			continue
		}
		flags.String(setting.Flag, setting.Default, setting.Help)
		if setting.isSwitch {
			flags.Lookup(setting.Flag).NoOptDefVal = "true"
		}
		if setting.Secret || setting.InFile {
			flags.String(setting.Flag+"-file", "", "file that holds --"+setting.Flag)
		}
	}
}

// Defaults gives the settings of an operator who sets nothing.
func Defaults() (Settings, error) { return Load(new(pflag.FlagSet), func(string) string { return "" }) }

// Load reads every setting: a flag beats a variable, which beats the default.
func Load(flags *pflag.FlagSet, getenv func(string) string) (Settings, error) {
	var settings Settings
	var faults []error
	for _, setting := range All {
		value, err := setting.lookUp(flags, getenv)
		if err == nil {
			err = setting.set(&settings, value)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s %w", setting.Variable(), err))
		}
	}
	settings.trustIssuers()
	return settings, errors.Join(faults...)
}

func (s Setting) lookUp(flags *pflag.FlagSet, getenv func(string) string) (string, error) {
	fromFlag := func(name string) string {
		if !flags.Changed(name) {
			return ""
		}
		return flags.Lookup(name).Value.String()
	}
	fromEnvironment := func(name string) string { return getenv(variable(name)) }
	for _, source := range []func(string) string{fromFlag, fromEnvironment} {
		value := strings.TrimSpace(source(s.Flag))
		if file := source(s.Flag + "-file"); (s.Secret || s.InFile) && file != "" {
			if value != "" {
				return "", errors.New("and its _FILE twin are both set; keep one")
			}
			return ReadSecretFile(file)
		}
		if value != "" {
			return value, nil
		}
	}
	return s.Default, nil
}

// ReadSecretFile reads a setting from a file. An empty file is an error:
// taken as unset, it would quietly select the default.
func ReadSecretFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("cannot be read from its file: %w", err)
	}
	text, err := document.DecodeText(content)
	if value := strings.TrimSpace(string(text)); err == nil && value != "" {
		return value, nil
	}
	return "", fmt.Errorf("cannot be read: %s is empty or not text", path)
}

// CheckServing refuses settings under which serving would be unsafe.
func (s Settings) CheckServing() error {
	host, _, err := net.SplitHostPort(s.Listen)
	switch {
	case err != nil:
		return errors.New("AME_LISTEN must be host:port, such as 127.0.0.1:8080")
	case (s.TLSCertFile == "") != (s.TLSKeyFile == ""):
		return errors.New("TLS needs both AME_TLS_CERT_FILE and AME_TLS_KEY_FILE")
	case !IsLoopback(host) && s.TLSCertFile == "" && !s.BehindProxy:
		return fmt.Errorf("serving on %s would send tokens and passwords in the clear: set AME_TLS_CERT_FILE and AME_TLS_KEY_FILE, or AME_BEHIND_PROXY=true if TLS ends at your proxy", s.Listen)
	case s.OIDC.ClientID != "" && len(s.OIDC.Trusted) == 0:
		return errors.New("AME_OIDC_CLIENT_ID needs AME_OIDC_ISSUER, the provider that it signs in at")
	case s.DatabaseURL != "" && s.Keys == "":
		return errors.New("AME_KEYS is required with AME_DATABASE_URL: make a key with `ame keygen`, and give the same one to every replica")
	}
	return nil
}
