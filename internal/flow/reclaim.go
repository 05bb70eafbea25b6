package flow

import (
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/evict"
)

// release gives up one reference. Only entries with none are evicted, so an eviction never breaks another entry.
func (g *Graph) release(e *Entry) {
	if e.refs--; e.refs > 0 || e.failure != nil {
		return
	}
	if !e.read || e.pending {
		g.orphans.push(e)
		return
	}
	g.lru.Add(&e.inLRU)
	if g.options.MaxKeys > 0 {
		if e.inViewLRU == nil {
			e.inViewLRU = &evict.Link[*Entry]{Item: e}
		}
		if e.view.lru.Add(e.inViewLRU); e.view.lru.Len() > g.options.MaxKeys {
			g.crowded = append(g.crowded, e.view)
		}
	}
}

// protect makes an entry safe from eviction.
func (g *Graph) protect(e *Entry) {
	if g.lru.Remove(&e.inLRU); e.inViewLRU != nil {
		e.view.lru.Remove(e.inViewLRU)
	}
}

// doom ends an entry, and all that hold it, at the end of the step.
func (g *Graph) doom(e *Entry, cause error) {
	if e.failure != nil {
		return
	}
	e.failure, g.doomed = cause, append(g.doomed, e)
	for h := range e.allHolds() {
		g.doom(h.holder.entry, cause)
	}
}

func (g *Graph) free(e *Entry) {
	if e.failure == nil {
		e.failure = ErrStale
	}
	g.protect(e)
	if e.root != nil {
		e.root.close(g)
	}
	if g.setResult(e, nil); e.read {
		g.fills.freed = append(g.fills.freed, e)
	}
	g.noteChange(e)
	e.view.entries.remove(e)
	g.entries.Add(-1)
	g.bytes.Add(-int64(e.bytes))
	e.root, e.rows, e.faults = nil, bag.Bag{}, nil
}

func (g *Graph) evict(e *Entry) {
	g.free(e)
	g.evictions.Add(1)
}

func takeUse(e *Entry) bool {
	r := e.result.Load()
	return r != nil && r.flags.And(^uint32(wasRead))&wasRead != 0
}

// reclaim frees what is no longer needed, and then what the budget has no room for.
func (g *Graph) reclaim() {
	g.freeDoomed()
	for _, v := range g.crowded {
		for v.lru.Len() > g.options.MaxKeys {
			g.evict(v.lru.Victim(takeUse))
		}
	}
	g.crowded = reuse(g.crowded)
	// Orphans go a chunk at a time, so that dropping a big query does not stall a commit.
	for n := g.options.Chunk; n > 0 && g.orphans.len() > 0; n-- {
		g.freeOrphan()
	}
	g.fitBudget()
	if e := g.toRefuse(); e != nil {
		g.doom(e, errTooBig)
		g.freeDoomed()
		g.fitBudget()
	}
}

func (g *Graph) fitBudget() {
	for g.OverBudget() && g.canFree() {
		g.freeOne()
	}
}

// toRefuse picks the entry to end when all that is left is pinned. A new fill is refused at once; results that
// are in use get some slack first.
func (g *Graph) toRefuse() *Entry {
	switch {
	case !g.OverBudget():
		return nil
	case g.started != nil:
		return g.started
	case g.grown != nil && (g.grown.pending || g.bytes.Load() > g.options.Budget+g.options.Budget/4):
		return g.grown
	}
	return nil
}

func (g *Graph) freeDoomed() {
	for _, e := range g.doomed {
		g.free(e)
	}
	g.doomed = reuse(g.doomed)
}

func (g *Graph) freeOrphan() {
	if e := g.orphans.pop(); e.refs == 0 && e.failure == nil && !e.inLRU.Linked() {
		g.free(e)
	}
}

func (g *Graph) canFree() bool { return g.orphans.len()+g.lru.Len() > 0 }

func (g *Graph) freeOne() {
	if g.orphans.len() > 0 {
		g.freeOrphan()
	} else {
		g.evict(g.lru.Victim(takeUse))
	}
}

// OverBudget reports whether a step would evict. It is lock-free.
func (g *Graph) OverBudget() bool { return g.bytes.Load() > g.options.Budget }

// EvictAll drops every entry that no pin holds, inner ones too.
func (g *Graph) EvictAll() {
	g.begin()
	for g.canFree() {
		g.freeOne()
	}
	g.finish(g.Version())
}

// Trim evicts what Remember has left no room for.
func (g *Graph) Trim() {
	g.begin()
	g.finish(g.Version())
}

// Clear ends every entry, pinned or not.
func (g *Graph) Clear() {
	g.begin()
	for _, w := range g.views {
		if v := w.Value(); v != nil {
			for e := range v.entries.all() {
				g.doom(e, ErrStale)
			}
		}
	}
	g.finish(g.Version())
}
