package engine

import (
	"sync/atomic"
	_ "unsafe" // for linkname
)

// A perProcessor counts without an atomic add, which on a hot read would be a fence: it keeps the processor from
// overlapping one read's cache misses with the next one's. Each of the scheduler's processors has its own cell, which
// only the goroutine pinned to it writes.
type perProcessor struct {
	cells [256]struct {
		n int64
		_ [56]byte // the rest of its cache line
	}
	beyond atomic.Int64 // for any further processors
}

// The runtime keeps these two for use from outside: see go.dev/issue/67401.

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

//go:norace
func (c *perProcessor) add() {
	if p := procPin(); p < len(c.cells) {
		c.cells[p].n++
	} else {
		c.beyond.Add(1)
	}
	procUnpin()
}

func (c *perProcessor) sum() int64 {
	n := c.beyond.Load()
	for i := range c.cells {
		n += atomic.LoadInt64(&c.cells[i].n)
	}
	return n
}
