package server

import (
	"crypto/x509"
	"net"
	"testing"
)

func TestTheLocalAddressIsOneThatTheCertificateCovers(t *testing.T) {
	loopback := net.IPv4(127, 0, 0, 1)
	for want, certificate := range map[string]*x509.Certificate{
		"127.0.0.1":        {IPAddresses: []net.IP{loopback}, DNSNames: []string{"localhost"}},
		"localhost":        {DNSNames: []string{"ame.example.test", "localhost"}},
		"ame.example.test": {DNSNames: []string{"*.example.test", "ame.example.test"}},
	} {
		if got := certifiedHost(certificate, loopback); got != want {
			t.Errorf("the host is %s, want %s", got, want)
		}
	}
}
