package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/cli/repo"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/validate"
)

// argumentsWithoutSecret takes exactly count arguments. Its refusal does not
// repeat them, since one more is probably the secret.
func argumentsWithoutSecret(count int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != count {
			return fmt.Errorf("this takes %s, and reads the secret from stdin or a prompt: an argument would show in the process list and the shell's history", counted(count, "argument"))
		}
		return nil
	}
}

func readSecret(command *cobra.Command) (secret string, err error) {
	var content []byte
	if isTerminal(os.Stdin) {
		content, err = prompt(command)
	} else {
		content, err = document.ReadUpTo(command.InOrStdin(), document.MaxBytes)
	}
	if err == nil {
		secret, err = document.ValueOf(content)
	}
	if err == nil && secret == "" {
		err = usageErrorf("no secret came on stdin")
	}
	return secret, err
}

// prompt reads a line with no echo, and leaves the terminal as it was even on Ctrl-C.
func prompt(command *cobra.Command) ([]byte, error) {
	state, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }() // nothing more can be done for it
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, command.ErrOrStderr()}, "").ReadPassword("Secret: ")
	return []byte(line), err
}

func encryptCommand() *cobra.Command {
	var system, refresh string
	command := &cobra.Command{
		Use:   "encrypt",
		Short: "Seal a secret into an envelope that is safe in Git",
		Long: `Seal a secret, from stdin or a prompt, into an envelope that only one system can use.
A single line loses its final line break.

With --refresh, rewrite each envelope in a directory under the server's present key.`,
		Example: `  printf %s "$PASSWORD" | ame encrypt --system Shop
  ame encrypt --refresh config`,
		Args: argumentsWithoutSecret(0),
		RunE: withClient(func(command *cobra.Command, ame *client.Client, _ []string) error {
			if refresh != "" {
				return refreshEnvelopes(command, ame, refresh)
			}
			secret, err := readSecret(command)
			if err != nil {
				return err
			}
			envelope, err := ame.Encrypt(command.Context(), system, secret)
			if err != nil {
				return err
			}
			if doubt := validate.Doubt(secret); doubt.Code != "" {
				tell(command, "warning: %s It is sealed as it is.", doubt.Message)
			}
			return show(command, api.Encrypted{Value: envelope}, func() { say(command, "%s", envelope) })
		}),
	}
	command.Flags().StringVar(&system, "system", "", "the system that may use the envelope")
	command.Flags().StringVar(&refresh, "refresh", "", "rewrite the envelopes in this directory")
	command.MarkFlagsOneRequired("system", "refresh")
	command.MarkFlagsMutuallyExclusive("system", "refresh")
	return command
}

func refreshEnvelopes(command *cobra.Command, ame *client.Client, directory string) error {
	refreshed := 0
	files, err := repo.Refresh(directory, func(system, file, envelope string, mayBeForeign bool) (string, error) {
		resealed, err := ame.Encrypt(command.Context(), system, envelope)
		oldKey, damaged := crypto.KeyID(envelope)
		switch newKey, _ := crypto.KeyID(resealed); {
		case mayBeForeign && damaged == nil && client.StatusOf(err) == http.StatusUnprocessableEntity:
			tell(command, "%s has an envelope under key %s, which this server cannot open. It is left for its own environment.", file, oldKey)
			return envelope, nil
		case err != nil || oldKey == newKey:
			return envelope, err
		}
		refreshed++
		return resealed, nil
	})
	if err != nil {
		return errors.Join(err, errors.New("no file was changed"))
	}
	if err := files.Write("", func(string, []byte) error { return nil }); err != nil {
		return err
	}
	return show(command, api.Count{Count: refreshed}, func() {
		say(command, "Refreshed %s in %s.", counted(refreshed, "envelope"), counted(len(files), "file"))
	})
}

func secretCommand() *cobra.Command {
	var watermark string
	set := &cobra.Command{
		Use:   "set SYSTEM FIELD",
		Short: "Replace one secret of a connection",
		Long:  "Replace one secret of a connection, from stdin or a prompt. FIELD is its name or its JSON pointer.",
		Example: `  ame secret set Shop DBUsrPwd
  ame secret set Helpdesk client_secret < secret.txt`,
		Args: argumentsWithoutSecret(2),
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			served, unchanged, err := ame.ConnectionJSON(command.Context(), args[0])
			if err != nil {
				return err
			}
			connection, err := document.Parse(served)
			if err != nil {
				return err
			}
			pointer, err := secretPointer(connection, args[1])
			if err != nil {
				return err
			}
			secret, err := readSecret(command)
			if err != nil {
				return err
			}
			// As an envelope it stays a secret under any key. So would a slip, which is refused first.
			if !model.MentionsReference(secret) {
				if doubt := validate.Doubt(secret); doubt.Code != "" {
					return errors.New(doubt.Message + validate.OrEncrypt)
				}
				if secret, err = ame.Encrypt(command.Context(), args[0], secret); err != nil {
					return err
				}
			}
			connection.Put(pointer, secret)
			result, err := ame.SaveConnection(command.Context(), args[0], connection.JSON(), unchanged, client.Query("watermark", watermark))
			return showSave(command, result, err)
		}),
	}
	addWatermarkFlag(set, &watermark)
	return group("secret", "Change a stored secret", set)
}

// secretPointer finds a stored secret by its name. A pointer may also name a new one.
func secretPointer(connection *document.Node, name string) (string, error) {
	if strings.HasPrefix(name, "/") {
		return name, nil
	}
	if document.SameKey("/"+name, export.MaskKeyPointer) {
		return export.MaskKeyPointer, nil
	}
	var stored, matches []string
	connection.Strings("", func(pointer string, node *document.Node) {
		if model.HoldsEnvelope(node.Text) || api.IsReference(node.Text) || operator.SecretSomewhere(node.Key) {
			if stored = append(stored, node.Key); document.SameKey(name, node.Key) {
				matches = append(matches, pointer)
			}
		}
	})
	if len(matches) != 1 {
		return "", usageErrorf("FIELD must be exactly one of the connection's secrets, or a JSON pointer. %s", field.Suggest(name, stored))
	}
	return matches[0], nil
}

func showSave(command *cobra.Command, result api.SaveResult, err error) error {
	if err != nil {
		return err
	}
	warn(command, result.Warnings)
	return show(command, result, func() {
		say(command, "%s, at revision %d", result.Result, result.Revision)
		for _, change := range result.Changes {
			say(command, "    %s", describeChange(change))
		}
	})
}
