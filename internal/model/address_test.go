package model

import "testing"

// No connection is made here: the rule is tried on text alone.
func TestWhichHostsMayBeLinkLocal(t *testing.T) {
	for want, hosts := range map[bool][]string{
		true: {
			"169.254.169.254", "169.254.0.1", "169.254.169.254.", "fe80::1", "FE80::1%eth0", "::ffff:169.254.169.254", "::ffff:a9fe:a9fe",
			"64:ff9b::a9fe:a9fe", "ff02::1", "fd00:ec2::254", "100.100.100.200", "Metadata.Google.Internal",
			"2852039166", "0xA9FEA9FE", "0251.0376.0251.0376", "169.254.43518",
		},
		false: {"hooks.example.test", "127.0.0.1", "::1", "10.0.0.5", "169.253.0.1", "fd00::1", "64:ff9b::808:808", "host169", "1.example.test"},
	} {
		for _, host := range hosts {
			if MayBeLinkLocal(host) != want {
				t.Errorf("%s: want %v", host, want)
			}
		}
	}
}

func FuzzExportName(f *testing.F) {
	f.Add("Shop/Shop.Orders")
	f.Add(" a / b ")
	f.Fuzz(func(t *testing.T, text string) {
		name, ok := ReadExportName(text, Name{})
		if again, okAgain := ReadExportName(name.String(), Name{}); ok && (!okAgain || again.Key() != name.Key()) {
			t.Fatalf("%q is read as %v, and that as %v", text, name, again)
		}
	})
}
