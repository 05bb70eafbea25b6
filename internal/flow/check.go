package flow

import (
	"fmt"

	"github.com/freshetdb/freshet/internal/value"
)

// check verifies the invariants that hold between steps.
func (g *Graph) check() {
	var entries, bytes int64
	waiting := map[*holder]int{}
	for _, w := range g.views {
		v := w.Value()
		if v == nil {
			continue
		}
		v.checkResidence()
		for e := range v.entries.all() {
			entries, bytes = entries+1, bytes+int64(e.bytes)
			e.check(waiting)
		}
	}
	for h, n := range waiting {
		invariant(h.waiting == n, "a holder counts %d pending inners of %d", h.waiting, n)
		invariant(len(h.arrivals) == 0, "a delta outlived its step")
		invariant(n == 0 || h.entry.pending, "an entry over a pending one is not pending")
	}
	invariant(entries == g.entries.Load(), "%d entries are counted as %d", entries, g.entries.Load())
	invariant(bytes <= g.bytes.Load() && (entries > 0 || len(g.interests)+len(g.clocks) == 0),
		"entries hold more than is charged, or left interests behind")
}

func (v *View) checkResidence() {
	var bytes, results int64
	var holds, evictable int
	for e := range v.entries.all() {
		bytes, results = bytes+int64(e.bytes), results+value.Boolean(e.result.Load() != nil).Int()
		for range e.allHolds() {
			holds++
		}
		if e.evictable() && v.pool != nil {
			evictable++
			invariant(v.pool.seats[e.seats[inView]-1].entry == e, "an entry is not in its seat")
		}
	}
	invariant(bytes == v.bytes && results == v.results && holds == v.holds, "a view's totals are not those of its entries")
	invariant(v.pool == nil || v.pool.len() == evictable, "a view's pool has entries that are not evictable")
	invariant(v.rules.MaxKeys == 0 || evictable <= v.rules.MaxKeys, "a view has %d keys, past its cap", evictable)
}

func (e *Entry) check(waiting map[*holder]int) {
	holds := 0
	for h := range e.allHolds() {
		holds++
		waiting[h.holder] += int(value.Boolean(e.pending).Int())
		parent := h.holder.entry
		invariant(parent.failure == nil && parent.view.height > e.view.height, "an entry is held from below or by a dead one")
	}
	invariant(e.failure == nil && !e.dirty && !e.publishing, "an entry is left over from its step")
	invariant(holds <= e.refs, "an entry has %d holds and %d references", holds, e.refs)
	invariant(!e.evictable() || e.refs == 0 && e.view.graph.pool.seats[e.seats[inGraph]-1].entry == e, "an entry with %d references is evictable", e.refs)
	invariant((e.result.Load() != nil) == (e.read && !e.pending), "a result is published while pending, or is missing")
	invariant(e.bytes >= entrySize+e.rows.Size(), "an entry is charged %d bytes", e.bytes)
	for it := range e.rows.All() {
		invariant(it.Weight > 0, "a result has a row of weight %d", it.Weight)
	}
	e.eachFault(func(_ fault, weight int64) { invariant(weight > 0, "a result has an error of weight %d", weight) })
}

func invariant(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Sprintf("flow: "+format, args...))
	}
}
