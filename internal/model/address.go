package model

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// metadataAddresses are the clouds' metadata services that are not link-local: AWS and Google over IPv6, and Alibaba.
var metadataAddresses = []netip.Addr{netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("fd20:ce::254"), netip.MustParseAddr("100.100.100.200")}

// nat64 carries an IPv4 address in its last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// IsLinkLocal reports whether AME must not post to an address, since a cloud hands out its credentials there.
func IsLinkLocal(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast() || slices.Contains(metadataAddresses, address)
}

// numericHost ends in a number, which no name does. Some resolvers read 2852039166 or 0xa9.0xfe.1 as an address.
var numericHost = regexp.MustCompile(`(?:^|\.)(?:\d+|0x[0-9a-f]*)$`)

// MayBeLinkLocal is IsLinkLocal for a URL's host, as far as that shows without a resolver.
func MayBeLinkLocal(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if address, err := netip.ParseAddr(host); err == nil {
		return IsLinkLocal(address)
	}
	return numericHost.MatchString(host) || host == "metadata.google.internal"
}
