package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"example.com/ame/internal/crypto"
	"example.com/ame/internal/server"
	"example.com/ame/internal/server/settings"
)

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Migrate the database and serve the API",
		Long: `Migrate the database and serve the API.

Each flag is also a variable: --database-url is AME_DATABASE_URL. Give secrets
as variables or files, since other users can see a command's flags.`,
		Example: `  ame serve
  AME_DATABASE_URL=postgres://ame@db.example.test/ame AME_KEYS_FILE=keys.txt ame serve`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := loadSettings(command)
			if err != nil {
				return err
			}
			if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
				paceCollector()
			}
			log := newLog(command.ErrOrStderr()).Level(config.LogLevel)
			running, err := server.Start(command.Context(), config, log)
			if err != nil {
				return err
			}
			if running.Private != nil && isTerminal(command.ErrOrStderr()) {
				// With admin.token revoked there is no link, and the sign-in page says what to do.
				if link, err := running.SignInLink(command.Context(), config); err == nil {
					fmt.Fprintf(command.ErrOrStderr(), "\nSign in to the pages with this link. It works once, for 15 minutes:\n\n    %s\n\n", link)
				}
			}
			defer log.Info().Msg("AME has stopped")
			return running.Wait(command.Context())
		},
	}
	settings.AddFlags(command.Flags())
	return command
}

func loadSettings(command *cobra.Command) (settings.Settings, error) {
	config, err := settings.Load(command.Flags(), os.Getenv)
	if err != nil {
		return config, exitError{exitUsage, err}
	}
	return config, nil
}

// newLog writes lines for people on a terminal, and JSON elsewhere.
func newLog(stream io.Writer) zerolog.Logger {
	if isTerminal(stream) {
		stream = zerolog.ConsoleWriter{Out: stream, TimeFormat: time.TimeOnly, NoColor: !wantsColour(stream)}
	}
	return zerolog.New(stream).With().Timestamp().Logger()
}

func quietLog(command *cobra.Command) zerolog.Logger {
	return newLog(command.ErrOrStderr()).Level(zerolog.WarnLevel)
}

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "keygen",
		Short:   "Print a new key for AME_KEYS",
		Example: `  (umask 077; ame keygen > keys.txt)`,
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return printLine(command, crypto.GenerateKey()) },
	}
}

func readyCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:     "ready",
		Short:   "Exit with 0 if the server and its database answer",
		Example: `  ame ready --url http://127.0.0.1:8080`,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ame, err := connectTo(command, cmp.Or(address, os.Getenv("AME_URL")))
			if err != nil {
				return err
			}
			return ame.Ready(command.Context())
		},
	}
	command.Flags().StringVar(&address, "url", "", "the server's address (default: AME_URL, or the local server)")
	return command
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: `  ame version`,
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return printLine(command, "ame "+version()) },
	}
}

// release is the version in CHANGELOG.md.
const release = "0.7.0"

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%s (%.12s)", release, setting.Value)
			}
		}
	}
	return release
}

func printLine(command *cobra.Command, line string) error {
	_, err := fmt.Fprintln(command.OutOrStdout(), line)
	return err
}
