package operator

import (
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
)

// How the operator of a connection was chosen.
const (
	Named     = "named"
	FromPort  = "port"
	FromURL   = "url"
	ByDefault = "default"
)

// Detect gives the operator that a connection's section, as typed, points to,
// and how. It gives nil for a FILE or CUSTOM section that names none it knows.
func Detect(of api.ConnectionType, section *document.Node) (found *Operator, how string) {
	values := Values{Node: section}
	switch of {
	case api.TypeDB:
		port, _, _ := strings.Cut(strings.TrimLeft(values.Get("DBServerPort"), " 0"), ".")
		for _, o := range databases {
			if o.Port != "" && o.Port == strings.TrimSpace(port) {
				return o, FromPort
			}
		}
		return ByID(GenericDB), ByDefault
	case api.TypeAPI:
		for _, o := range webAPIs {
			if o.apiHosts != nil && o.apiHosts.MatchString(values.host("APIUrl")) {
				return o, FromURL
			}
		}
		return ByID(genericREST), ByDefault
	case api.TypeFile:
		name, _ := storageType.Choose(values.Get("StorageType"))
		return ByID(strings.ToLower(name)), Named
	default:
		typed := typedQueueType(section.Get(customProperties))
		if typed == "" {
			return ByID(customTemplate), ByDefault
		}
		name, _ := queueType.Choose(typed)
		return ByID(strings.ToLower(name)), Named
	}
}

// typedQueueType looks in an object, or in a list of "key=value" strings.
func typedQueueType(properties *document.Node) string {
	for _, item := range append([]*document.Node{properties}, properties.Children()...) {
		if key, value, _ := strings.Cut(item.Value(), "="); document.SameKey(key, queueType.Name) {
			return strings.TrimSpace(value)
		}
	}
	return strings.TrimSpace(properties.Get(queueType.Name).Value())
}

// Unknown stands in for the operator of a FILE or CUSTOM connection that names
// none, so that its other faults can still be found.
func Unknown(of api.ConnectionType) *Operator {
	if of == api.TypeFile {
		return &Operator{Type: of, Section: storageSection}
	}
	return &Operator{Type: of, Section: ByID(customTemplate).Section}
}
