package engine

import "sync/atomic"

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
	return Stats{
		Version: e.Version(), Hits: e.reads.hits.sum(), Misses: e.reads.misses.Load(),
		Entries: u.Entries, Bytes: u.Bytes, Evictions: u.Evictions,
		Budget: e.options.Budget, Subscriptions: e.reads.subscriptions.Load(),
	}
}

type readCounters struct {
	hits                  perProcessor
	misses, subscriptions atomic.Int64
}
