package cli

import (
	"cmp"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"example.com/ame/client"
	"example.com/ame/internal/server"
	"example.com/ame/internal/server/settings"
)

// connectTo makes a client for address, or with "" for the local server. The
// local admin token is never sent to an address that was given.
func connectTo(command *cobra.Command, address string) (*client.Client, error) {
	token, file := os.Getenv("AME_TOKEN"), os.Getenv("AME_TOKEN_FILE")
	usesFile := token == "" && file != ""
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
	if !usesFile {
		return client.New(address, token), nil
	}
	ame, err := client.NewWithTokenFile(address, file)
	if err != nil {
		return nil, usageErrorf("AME_TOKEN_FILE: %w", err)
	}
	return ame, nil
}

func connect(command *cobra.Command) (*client.Client, error) {
	if os.Getenv("AME_URL") != "" && os.Getenv("AME_TOKEN") == "" && os.Getenv("AME_TOKEN_FILE") == "" {
		return nil, usageErrorf("AME_URL is set, so set AME_TOKEN or AME_TOKEN_FILE too")
	}
	return connectTo(command, os.Getenv("AME_URL"))
}

// withClient gives a command the server that the environment names.
func withClient(run func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		// An unset variable in "pause Shop $ALIAS" must not widen the command to the system.
		if slices.Contains(args, "") {
			return usageErrorf("an argument is empty")
		}
		ame, err := connect(command)
		if err != nil {
			return err
		}
		return run(command, ame, args)
	}
}
