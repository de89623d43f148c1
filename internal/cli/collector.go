package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The garbage collector runs when the heap has grown by collectorPercent plus
// collectorHeadroom. The percentage is low, so that a large heap stays near its
// live size. The headroom keeps a small one from being collected every few requests.
const (
	collectorPercent  = 12
	collectorHeadroom = 30 << 20
	// smallestHeap is the size below which Go's own minimum applies.
	smallestHeap = 4 << 20
)

// paceCollector sets the percentage for the present heap, and again after each
// collection, because Go has no setting for a fixed headroom.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(live)
	size := max(live[0].Value.Uint64()+live[1].Value.Uint64(), smallestHeap)
	debug.SetGCPercent(collectorPercent + int(100*collectorHeadroom/size))

	// Nothing refers to this, so the next collection frees it.
	garbage := new([64]byte)
	runtime.AddCleanup(garbage, func(struct{}) { paceCollector() }, struct{}{})
}
