package store

import (
	"runtime"
	"sync"
)

// maxBatch bounds the work that one slow item can hold up.
const maxBatch = 512

// batcher hands run all the items that arrived while it was busy. A lone item
// waits for nobody, and an item never joins a run that has begun.
type batcher[T any] struct {
	run func([]T)

	mu      sync.Mutex
	waiting []T
	busy    bool
}

func (b *batcher[T]) add(item T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, item)
	if !b.busy {
		b.busy = true
		go b.drain()
	}
}

func (b *batcher[T]) drain() {
	for items := b.take(); len(items) > 0; items = b.take() {
		b.run(items)
	}
}

func (b *batcher[T]) take() []T {
	runtime.Gosched() // requests that are ready to run get to join
	b.mu.Lock()
	defer b.mu.Unlock()
	count := min(len(b.waiting), maxBatch)
	items := b.waiting[:count:count]
	b.waiting = b.waiting[count:]
	if len(b.waiting) == 0 {
		b.waiting = nil
	}
	b.busy = count > 0
	return items
}
