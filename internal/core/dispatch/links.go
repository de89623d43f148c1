package dispatch

import (
	"fmt"
	"slices"
	"strings"

	"example.com/ame/internal/model"
)

// Links are exports, each with those that it runs after. The zero value has none.
type Links struct {
	// order has the keys of those that wait, as they were added.
	order     []string
	upstreams map[string][]model.ExportName
}

// Add notes that one export runs after another.
func (l *Links) Add(waiting, upstream model.ExportName) {
	if l.upstreams == nil {
		l.upstreams = map[string][]model.ExportName{}
	}
	key := waiting.Key()
	if l.upstreams[key] == nil {
		l.order = append(l.order, key)
	}
	l.upstreams[key] = append(l.upstreams[key], upstream)
}

// Cycle is exports of which each runs after the next, and the last after the first.
type Cycle []model.ExportName

// Cycle finds exports that would wait for each other for ever, or gives nil.
func (l *Links) Cycle() Cycle {
	search := cycleSearch{Links: l, done: map[string]bool{}, places: map[string]int{}}
	for _, key := range l.order {
		if cycle := search.from(l.upstreams[key]); cycle != nil {
			return cycle
		}
	}
	return nil
}

type cycleSearch struct {
	*Links
	done map[string]bool
	// path leads to where the search is, and places gives each of its keys' place in it.
	path   Cycle
	places map[string]int
}

func (s *cycleSearch) from(exports []model.ExportName) Cycle {
	for _, export := range exports {
		key := export.Key()
		if s.done[key] {
			continue
		}
		if place, onPath := s.places[key]; onPath {
			return s.path[place:]
		}
		s.places[key] = len(s.path)
		s.path = append(s.path, export)
		if cycle := s.from(s.upstreams[key]); cycle != nil {
			return cycle
		}
		s.path = s.path[:len(s.path)-1]
		s.done[key] = true
	}
	return nil
}

// From gives the same cycle, starting at a place in it.
func (c Cycle) From(place int) Cycle { return slices.Concat(c[place:], c[:place]) }

// Sentence tells an editor of the cycle, and how to end it.
func (c Cycle) Sentence() string {
	const mostNamed = 8
	var names []string
	for _, export := range c[:min(len(c), mostNamed)] {
		names = append(names, export.String())
	}
	if len(c) > mostNamed {
		names = append(names, "…")
	}
	return "This makes a cycle, in which each would wait for ever: " + strings.Join(append(names, names[0]), " after ") + ". Take one of them out of after."
}

// Impasses says, by each export's key, why it waits for ever: for one that is not there, or in a cycle.
// A save is refused for those, but a catalog is not. No sentence names more than the export's own after does.
func (l *Links) Impasses(isMissing func(model.ExportName) bool) map[string]string {
	impasses := map[string]string{}
	cycle := l.Cycle()
	for i, export := range cycle {
		impasses[export.Key()] = fmt.Sprintf("It waits for %s, which in turn waits for it: a cycle. Take one of them out of after.", cycle[(i+1)%len(cycle)])
	}
	for key, upstreams := range l.upstreams {
		if i := slices.IndexFunc(upstreams, isMissing); i >= 0 {
			impasses[key] = fmt.Sprintf("It waits for %s, and there is no such export. Correct after in the selection, or add that export.", upstreams[i])
		}
	}
	return impasses
}
