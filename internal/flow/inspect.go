package flow

import (
	"iter"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// Find returns the entry that a client has read for a key, or nil. Looking does not count as a use.
func (v *View) Find(key value.Packed) *Entry {
	if e := v.entries.find(key); e != nil && e.read {
		return e
	}
	return nil
}

// Results yields the keys that have a result, and the newest of each. It is lock-free, and may miss those that come or go meanwhile.
func (v *View) Results() iter.Seq2[value.Packed, *Result] {
	return func(yield func(value.Packed, *Result) bool) {
		slots := v.entries.results.Load()
		for i := 0; slots != nil && i < len(*slots); i++ {
			if r := (*slots)[i].Load(); r != nil && r != noResult && !yield(r.key, r) {
				return
			}
		}
	}
}

// Pending reports whether a fill in the entry or beneath it is unfinished.
func (e *Entry) Pending() bool { return e.pending }

// ResultErr returns the error that the entry has for a result, if it has one.
func (e *Entry) ResultErr() *sqlerr.Error {
	if r := e.result.Load(); r != nil {
		return r.err
	}
	return nil
}

// Since returns the version from which the result has held.
func (r *Result) Since() uint64 { return r.version }

// EvictKey drops a key's entry, or gives up its fill, unless something holds it or waits for it.
func (g *Graph) EvictKey(v *View, key value.Packed) bool {
	e := v.Find(key)
	if e == nil {
		return false
	}
	if f := g.fills.byEntry[e]; f != nil && f.detached && e.refs == 1 {
		e.refs, f.detached = 0, false
	}
	if e.refs > 0 {
		return false
	}
	g.begin()
	g.evict(e, ByHand)
	g.finish(g.Version())
	return true
}

// Progress estimates how much of a fill is done: the rows that it has read, over the most that a long fill of its view
// has needed, or before there has been one, over the rows of the tables that it reads. It stops short of 1.
func (g *Graph) Progress(f *Fill) float64 {
	if v := f.Entry.view; f.expected == 0 {
		if f.expected = g.fills.longest[v.id]; f.expected == 0 {
			f.expected = max(g.tableRows(v), 1)
		}
	}
	return min(float64(f.Rows)/float64(f.expected), 0.99)
}

func (g *Graph) noteLength(f *Fill) {
	const mostViews = 1024
	if id := f.Entry.view.id; f.Rows > int64(g.options.Chunk) {
		if g.fills.longest == nil || len(g.fills.longest) == mostViews {
			g.fills.longest = map[int]int64{}
		}
		g.fills.longest[id] = max(g.fills.longest[id], f.Rows)
	}
}

func (g *Graph) tableRows(v *View) (rows int64) {
	seen := map[catalog.ID]bool{}
	plan.Walk(v.query.Root, func(n plan.Node) {
		if s, ok := n.(*plan.Scan); ok && !seen[s.Table.ID] {
			seen[s.Table.ID], rows = true, rows+g.options.Rows(s.Table.ID)
		}
	})
	return rows
}

// HasSubset reports whether the rows that an entry has so far are all in its answer at the graph's version. Under an
// aggregate, a limit or a left join that waits, rows may yet be taken back.
func (e *Entry) HasSubset() bool {
	return e.failure == nil && (e.faults == nil || e.faults.Empty()) && (!e.pending || onlyGrows(e.root))
}

// RowsSoFar returns the rows of an entry that HasSubset.
func (e *Entry) RowsSoFar() bag.Snapshot { return e.rows.Freeze() }

// onlyGrows reports whether the rest of a fill can only add to what an operator has emitted.
func onlyGrows(op operator) bool {
	switch op := op.(type) {
	case *constant, *deltaJoin:
		return true
	case *leaf:
		return !op.steered
	case *filter:
		return onlyGrows(op.input)
	case *project:
		return onlyGrows(op.input)
	case *repeat:
		return onlyGrows(op.input)
	case union:
		for _, input := range op {
			if !onlyGrows(input) {
				return false
			}
		}
		return true
	case *apply:
		return onlyGrows(op.input) && !op.owesRemovals() && (op.waiting == 0 || !op.Optional && op.innersHaveSubsets())
	}
	return false
}

func (a *apply) owesRemovals() bool {
	if a.backlog != nil {
		for it := range a.backlog.All() {
			if it.Weight < 0 {
				return true
			}
		}
	}
	return false
}

func (j *join) innersHaveSubsets() bool {
	for _, h := range j.byKey {
		if !h.inner.HasSubset() {
			return false
		}
	}
	return j.first.inner == nil || j.first.inner.HasSubset()
}
