package operator

import (
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/document"
)

// How the operator of a connection was chosen.
const (
	Named     = "named"
	FromPort  = "port"
	ByDefault = "default"
)

// Detect gives the operator that a connection's section points to, and how.
func Detect(_ api.ConnectionType, section *document.Node) (found *Operator, how string) {
	port, _, _ := strings.Cut(strings.TrimLeft(section.Get("DBServerPort").Value(), " 0"), ".")
	for _, o := range databases {
		if o.Port != "" && o.Port == strings.TrimSpace(port) {
			return o, FromPort
		}
	}
	return ByID(GenericDB), ByDefault
}
