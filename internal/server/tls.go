package server

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"example.com/ame/internal/server/settings"
)

func loadTLS(config settings.Settings, log zerolog.Logger) (*tls.Config, error) {
	if config.TLSCertFile == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(config.TLSCertFile, config.TLSKeyFile)
	if err != nil {
		return nil, fmt.Errorf("load AME_TLS_CERT_FILE and AME_TLS_KEY_FILE, which must be PEM with no passphrase: %w", err)
	}
	if end := certificate.Leaf.NotAfter; end.Before(time.Now()) {
		log.Warn().Time("expired", end).Msg("clients will refuse the certificate in AME_TLS_CERT_FILE; renew it and restart")
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

func localURL(listener net.Listener, tlsConfig *tls.Config) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if tlsConfig == nil {
		return "http://" + address.String()
	}
	return "https://" + net.JoinHostPort(certifiedHost(tlsConfig.Certificates[0].Leaf, address.IP), strconv.Itoa(address.Port))
}

// certifiedHost gives the nearest name of this machine that a client would accept.
func certifiedHost(certificate *x509.Certificate, ip net.IP) string {
	hosts := []string{ip.String()}
	if ip.IsLoopback() {
		hosts = append(hosts, "localhost")
	}
	for _, host := range append(hosts, certificate.DNSNames...) {
		if !strings.Contains(host, "*") && certificate.VerifyHostname(host) == nil {
			return host
		}
	}
	return hosts[0]
}
