package test

import (
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"
)

type accessKind int

const (
	reads accessKind = iota
	// sets replaces a value: a definition's, or a token's 0 with 1 for revoked.
	sets
	// advances is a set that must not move back.
	advances
)

// keyAccess is one request to one key, whose value starts at 0.
type keyAccess struct {
	key   string
	kind  accessKind
	value int64
}

// history records what the clients saw, and when.
type history struct {
	began time.Time

	mu             sync.Mutex
	known, inDoubt []porcupine.Operation
}

// add records a keyAccess that ends now. One in doubt may take effect at any later time, or never.
func (h *history) add(a keyAccess, called time.Time, answered bool) {
	operation := porcupine.Operation{Input: a, Call: int64(called.Sub(h.began)), Return: int64(time.Since(h.began))}
	h.mu.Lock()
	defer h.mu.Unlock()
	if answered {
		h.known = append(h.known, operation)
	} else {
		operation.Return = math.MaxInt64
		h.inDoubt = append(h.inDoubt, operation)
	}
}

func (h *history) check() porcupine.CheckResult {
	seen, byKey := map[keyAccess]bool{}, map[string][]porcupine.Operation{}
	for _, operation := range h.known {
		a := operation.Input.(keyAccess)
		seen[a], byKey[a.key] = true, append(byKey[a.key], operation)
	}
	// Values are unique, so a write in doubt that nobody read can be taken never to have happened.
	for _, operation := range h.inDoubt {
		if a := operation.Input.(keyAccess); seen[keyAccess{a.key, reads, a.value}] {
			byKey[a.key] = append(byKey[a.key], operation)
		}
	}
	return porcupine.CheckOperationsTimeout(porcupine.Model{
		Partition: func([]porcupine.Operation) [][]porcupine.Operation { return slices.Collect(maps.Values(byKey)) },
		Init:      func() any { return int64(0) },
		Step: func(state, input, _ any) (bool, any) {
			a, value := input.(keyAccess), state.(int64)
			return a.kind == sets || a.kind == reads && a.value == value || a.kind == advances && a.value >= value, a.value
		},
	}, h.known, 2*time.Minute)
}
