package flow

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/freshetdb/freshet/internal/bag"
)

// A Result is what an entry held from one version on. It is immutable, and its methods are lock-free.
type Result struct {
	version uint64
	memos   atomic.Pointer[memo]
	Rows    bag.Snapshot
	Err     error // caused by the data, in place of rows

	// before is the result that readers of the last version get, until all views have flipped to this one's.
	before     atomic.Pointer[Result]
	graph      *Graph
	charged    atomic.Int64 // for memos; negative once retired
	superseded atomic.Pointer[chan struct{}]
}

const resultSize = int64(unsafe.Sizeof(Result{}))

// Peek is View.Peek for an entry at hand. It is lock-free.
func (e *Entry) Peek() (*Result, uint64) {
	for {
		version := e.view.graph.version.Load()
		r := e.result.Load()
		if r == nil {
			return nil, 0
		}
		if r.version > version {
			r = r.before.Load()
		}
		if r != nil && r.version <= version {
			if !e.used.Load() {
				e.used.Store(true)
			}
			return r, version
		} else if e.view.graph.version.Load() == version {
			return nil, 0 // its first result is for a version that is not out yet
		}
	}
}

type memo struct {
	key, value any
	next       *memo
}

// Memo returns what Remember was given for a key, or nil.
func (r *Result) Memo(key any) any {
	for m := r.memos.Load(); m != nil; m = m.next {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// Remember keeps a form of the result, such as its encoding, and charges it to the budget.
func (r *Result) Remember(key, value any, bytes int) {
	m := &memo{key: key, value: value, next: r.memos.Load()}
	if !r.memos.CompareAndSwap(m.next, m) {
		return
	}
	if n := int64(bytes) + int64(unsafe.Sizeof(*m)); r.charged.Add(n) > 0 {
		r.graph.bytes.Add(n)
	}
}

func (r *Result) uncharge() { r.graph.bytes.Add(-max(r.charged.Swap(math.MinInt64/2), 0)) }

var closed = make(chan struct{})

func init() { close(closed) }

// Superseded returns a channel that is closed once the entry has changed, is pending or is gone.
func (r *Result) Superseded() <-chan struct{} {
	if ch := r.superseded.Load(); ch != nil {
		return *ch
	}
	ch := make(chan struct{})
	r.superseded.CompareAndSwap(nil, &ch)
	return *r.superseded.Load()
}

func (g *Graph) publishLater(e *Entry) {
	if e.read && !e.publishing {
		e.publishing, g.publishing = true, append(g.publishing, e)
	}
}

// publish gives the entries that changed their new results, and then flips the version, so that no reader
// sees one view ahead of another.
func (g *Graph) publish(version uint64) {
	for _, e := range g.publishing {
		var r *Result
		old := e.result.Load()
		if !e.pending && e.failure == nil {
			r = e.newResult(version)
			r.before.Store(old)
		}
		if e.result.Store(r); old != nil {
			g.retiring = append(g.retiring, old)
		}
	}
	g.version.Store(version)
	for _, e := range g.publishing {
		if e.publishing = false; e.result.Load() != nil {
			e.result.Load().before.Store(nil)
		}
	}
	for _, r := range g.retiring {
		r.uncharge()
		if ch := r.superseded.Swap(&closed); ch != nil {
			close(*ch)
		}
	}
	g.publishing, g.retiring = reuse(g.publishing), reuse(g.retiring)
}

func (e *Entry) newResult(version uint64) *Result {
	r := &Result{version: version, graph: e.view.graph}
	r.charged.Store(resultSize)
	r.graph.bytes.Add(resultSize)
	if e.faults == nil || e.faults.Empty() {
		r.Rows = e.rows.Freeze()
	} else {
		first, _ := e.faults.At(0)
		r.Err = fault(first.Key).err()
	}
	return r
}
