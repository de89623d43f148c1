package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/server/settings"
)

func keyPath(config settings.Settings) string { return filepath.Join(config.DataDir, settings.KeyFile) }
func tokenPath(config settings.Settings) string {
	return filepath.Join(config.DataDir, settings.TokenFile)
}
func urlPath(config settings.Settings) string { return filepath.Join(config.DataDir, "server.url") }

// Local gives the address and admin token of the AME that last served from
// the data directory.
func Local(config settings.Settings) (url, token string, err error) {
	url, urlErr := settings.ReadSecretFile(urlPath(config))
	token, tokenErr := settings.ReadSecretFile(tokenPath(config))
	if urlErr != nil || tokenErr != nil {
		return "", "", fmt.Errorf("no local AME was found in %s: run `ame serve`, or set AME_URL and AME_TOKEN", config.DataDir)
	}
	return url, token, nil
}

// storedKeys gives AME_KEYS, else the private database's key, else "".
func storedKeys(config settings.Settings) (string, error) {
	if config.Keys != "" || config.DatabaseURL != "" || !exists(keyPath(config)) {
		return config.Keys, nil
	}
	keys, err := settings.ReadSecretFile(keyPath(config))
	if err != nil {
		return "", fmt.Errorf("the key %w", err)
	}
	return keys, nil
}

func keysOrNew(config settings.Settings, log zerolog.Logger) (string, error) {
	if keys, err := storedKeys(config); keys != "" || err != nil {
		return keys, err
	}
	if exists(tokenPath(config)) {
		log.Warn().Str("file", keyPath(config)).Msg("the key file is missing, so a new key is made; stored secrets open only once their key is added to it, or they are entered again")
	}
	key := crypto.GenerateKey()
	return key, writePrivate(keyPath(config), key)
}

// announce tells the user, and local commands, how to get in.
func (s *Server) announce(ctx context.Context, config settings.Settings, log zerolog.Logger) error {
	if s.Private == nil {
		log.Info().Str("pages", s.URL).Str("docs", s.URL+"/docs").Str("firstToken", "ame token create --name admin --role admin").Msg("AME is ready")
		return nil
	}
	if !exists(tokenPath(config)) {
		admin, err := s.Service.CreateToken(ctx, access.LocalAdmin("first start"), api.TokenRequest{Name: "admin", Role: api.RoleAdmin})
		if err != nil {
			return err
		}
		if err := writePrivate(tokenPath(config), admin.Token); err != nil {
			return err
		}
	}
	if err := writePrivate(urlPath(config), s.URL); err != nil {
		return err
	}
	log.Info().Str("pages", s.URL).Str("docs", s.URL+"/docs").Str("adminToken", tokenPath(config)).Msg("AME is ready")
	return nil
}

// SignInLink gives an address that signs the private database's admin in to the
// pages, once. It is for a terminal only, never for a log.
func (s *Server) SignInLink(ctx context.Context, config settings.Settings) (string, error) {
	_, token, err := Local(config)
	if err != nil {
		return "", err
	}
	admin, err := s.Service.Gate.Authenticate(ctx, token, "")
	if err != nil {
		return "", err
	}
	code, err := s.Service.SignInCode(ctx, admin)
	return s.URL + "/signin?code=" + code, err
}

// exists takes a file that cannot be examined to be there, so that it is never replaced.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func writePrivate(path, line string) error {
	return writeWhole(path, func(to io.Writer) error {
		_, err := fmt.Fprintln(to, line)
		return err
	})
}

// writeWhole writes a file with mode 0600, whole and durably or not at all.
func writeWhole(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".unfinished-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	directory, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(file.Name(), path), directory.Sync(), directory.Close())
}
