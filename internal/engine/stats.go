package engine

import (
	"sync/atomic"
	"unsafe"
)

// Stats are counts since the engine was opened, and what it holds now.
type Stats struct {
	Version uint64
	// Each read by a client is a hit, served from a resident entry, or else a miss.
	Hits, Misses int64
	// Entries and Bytes include inner entries.
	Entries, Bytes, Evictions int64
	Budget                    int64
	Subscriptions             int64
}

// Stats takes no lock.
func (e *Engine) Stats() Stats {
	u := e.graph.Usage()
	s := Stats{
		Version: e.Version(), Misses: e.reads.misses.Load(), Entries: u.Entries, Bytes: u.Bytes, Evictions: u.Evictions,
		Budget: e.options.Budget, Subscriptions: e.reads.subscriptions.Load(),
	}
	for i := range e.reads.hits {
		s.Hits += e.reads.hits[i].n.Load()
	}
	return s
}

type readCounters struct {
	// One counter would have every core that reads fight for its cache line.
	hits [64]struct {
		n atomic.Int64
		_ [56]byte
	}
	misses, subscriptions atomic.Int64
}

// hit picks a counter by the address of the goroutine's stack, which is the cheapest thing that tells goroutines apart.
func (c *readCounters) hit() {
	var onStack byte
	c.hits[(uint64(uintptr(unsafe.Pointer(&onStack)))>>11)*0x9e3779b97f4a7c15>>58].n.Add(1)
}
