package settings

import (
	"cmp"
	"path/filepath"
)

// The credentials in the data directory.
const (
	KeyFile   = "ame.key"
	TokenFile = "admin.token"
)

// Credentials names the variables that hold AME's own secrets.
func Credentials() []string {
	variables := []string{"AME_TOKEN"}
	for _, setting := range All {
		if setting.Secret {
			variables = append(variables, setting.Variable())
		}
	}
	return variables
}

// CredentialFiles gives the paths at which those may be kept instead.
func CredentialFiles(getenv func(string) string) []string {
	defaults, _ := Defaults() // with no home directory there is no default to guard
	directory := cmp.Or(getenv("AME_DATA_DIR"), defaults.DataDir)
	paths := []string{filepath.Join(directory, KeyFile), filepath.Join(directory, TokenFile), getenv("AME_TLS_KEY_FILE"), "/proc/self/environ"}
	for _, variable := range Credentials() {
		paths = append(paths, getenv(variable+"_FILE"))
	}
	return paths
}
