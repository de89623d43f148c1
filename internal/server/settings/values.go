package settings

import (
	"errors"
	"net"
	"net/url"
	"path/filepath"
	"strconv"

	"github.com/adrg/xdg"
	"github.com/rs/zerolog"

	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

func text(field func(*Settings) *string) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		*field(s) = value
		return nil
	}
}

func webAddress(field func(*Settings) *string) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		if *field(s) = value; value != "" && !IsWebAddress(value) {
			return errors.New("must be an http or https URL")
		}
		return nil
	}
}

// IsWebAddress reports whether text is a whole http or https URL.
func IsWebAddress(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// IsLoopback reports whether a host is this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func setRetention(s *Settings, value string) error {
	var ok bool
	if s.RunRetention, ok = model.ParseSpan(value); !ok {
		return errors.New("must be a span such as 30d or 12h")
	}
	return nil
}

func setBehindProxy(s *Settings, value string) (err error) {
	if s.BehindProxy, err = strconv.ParseBool(value); err != nil {
		return errors.New("must be true or false")
	}
	return nil
}

func setDataDir(s *Settings, value string) (err error) {
	if value == "" {
		value = filepath.Join(xdg.DataHome, "ame")
	}
	s.DataDir, err = filepath.Abs(value)
	return err
}

func setTimezone(s *Settings, value string) error {
	if value == "" {
		return nil
	}
	zone, ok := schedule.Zone(value)
	if !ok {
		return errors.New("must be an IANA zone, such as Europe/Stockholm")
	}
	s.Timezone = zone.String()
	return nil
}

func setLogLevel(s *Settings, value string) (err error) {
	if s.LogLevel, err = zerolog.ParseLevel(value); err != nil {
		return errors.New("must be debug, info, warn or error")
	}
	return nil
}

func setCache(s *Settings, value string) error {
	mebibytes, err := strconv.ParseUint(value, 10, 20)
	if err != nil {
		return errors.New("must be a whole number of MiB")
	}
	s.CacheBytes = mebibytes << 20
	return nil
}
