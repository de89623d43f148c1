package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"example.com/ame/client"
	"example.com/ame/internal/server"
	"example.com/ame/internal/settings"
)

// connectTo makes a client for address, or with "" for the local server. The
// local admin token is never sent to an address that was given.
func connectTo(command *cobra.Command, address string) (*client.Client, error) {
	token := os.Getenv("AME_TOKEN")
	if file := os.Getenv("AME_TOKEN_FILE"); file != "" && token == "" {
		var err error
		if token, err = settings.ReadSecretFile(file); err != nil {
			return nil, usageErrorf("AME_TOKEN %w", err)
		}
	}
	if address == "" {
		config, err := loadSettings(command)
		if err != nil {
			return nil, err
		}
		localAddress, localToken, err := server.Local(config)
		if err != nil {
			return nil, exitError{exitUnreachable, err}
		}
		address, token = localAddress, cmp.Or(token, localToken)
	}
	if !settings.IsWebAddress(address) {
		return nil, usageErrorf("AME_URL must look like https://ame.example.test")
	}
	return client.New(address, token), nil
}

func connect(command *cobra.Command) (*client.Client, error) {
	if os.Getenv("AME_URL") != "" && os.Getenv("AME_TOKEN") == "" && os.Getenv("AME_TOKEN_FILE") == "" {
		return nil, usageErrorf("AME_URL is set, so set AME_TOKEN or AME_TOKEN_FILE too")
	}
	return connectTo(command, os.Getenv("AME_URL"))
}

// overAPI reports whether a command that can also work on the database was
// pointed at a server instead.
func overAPI(command *cobra.Command) bool {
	flags := command.Flags()
	onDatabase := flags.Changed("database-url") || flags.Changed("database-url-file") || flags.Changed("data-dir")
	return !onDatabase && os.Getenv("AME_URL") != ""
}

// openBackend reaches the database that the server's settings name.
func openBackend(command *cobra.Command) (*server.Backend, error) {
	config, err := loadSettings(command)
	if err != nil {
		return nil, err
	}
	return server.Open(command.Context(), config, newLog(command.ErrOrStderr()).Level(zerolog.WarnLevel))
}

func addDatabaseFlags(command *cobra.Command, more ...string) {
	settings.AddFlags(command.Flags(), append(more, "database-url", "data-dir", "postgres-bin")...)
}

// tell writes a line that is not a result.
func tell(command *cobra.Command, format string, args ...any) {
	fmt.Fprintf(command.ErrOrStderr(), format+"\n", args...)
}
