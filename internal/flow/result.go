package flow

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/freshetdb/freshet/evict"
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A Result is what an entry held from one version on. It is immutable, and its methods are lock-free.
//
// A hot read is bound by cache misses, so all that it needs is in the first 64 bytes, and it never looks at the entry.
type Result struct {
	version uint64
	short   uint64 // stands for key, unless it is 0
	key     value.Packed
	memo    memo // the first
	flags   atomic.Uint32
	// memoWords is what its memos are charged. It is negative once the result is retired.
	memoWords atomic.Int32

	Rows bag.Snapshot
	err  *sqlerr.Error
	// before is the result that readers of the last version get, until all views have flipped to this one's.
	before    atomic.Pointer[Result]
	moreMemos atomic.Pointer[memoList]
	view      *View // nil if it is detached
}

const resultSize = int64(unsafe.Sizeof(Result{}))

// The flags of a result.
const (
	readCount   = evict.MostReads // the low bits count the reads since they were last collected, and then stay put
	memoClaimed = readCount + 1
	memoReady   = memoClaimed << 1
)

const (
	memoWord = 16
	retired  = math.MinInt32 / 2
)

// bytes is what a result that is current or nil is charged.
func (r *Result) bytes() int64 {
	if r == nil {
		return 0
	}
	return resultSize + int64(r.memoWords.Load())*memoWord
}

// Err returns the error that the data causes in place of rows, if there is one.
func (r *Result) Err() error {
	if r.err == nil {
		return nil
	}
	return r.err
}

// Peek is View.Peek for an entry at hand. It is lock-free.
func (e *Entry) Peek() (*Result, uint64) {
	for {
		version := e.view.graph.version.Load()
		if r := e.result.Load().at(version); r != nil || e.view.graph.version.Load() == version {
			return r, version
		}
	}
}

// at takes an entry's newest result, loaded after version was, and returns the one for that version. It returns nil
// if there is none, or if the version has moved on and that result is gone.
func (r *Result) at(version uint64) *Result {
	if r != nil && r.version > version {
		r = r.before.Load()
	}
	if r == nil || r.version > version {
		return nil
	}
	if flags := r.flags.Load(); flags&readCount != readCount {
		r.flags.CompareAndSwap(flags, flags+1) // if another got in first, this read can go uncounted
	}
	return r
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
		if e.pending || e.failure != nil {
			g.setResult(e, nil)
		} else {
			g.setResult(e, e.newResult(version))
		}
	}
	g.version.Store(version)
	for _, e := range g.publishing {
		if e.publishing = false; e.result.Load() != nil {
			e.result.Load().before.Store(nil)
		}
	}
	g.publishing = reuse(g.publishing)
}

func (g *Graph) setResult(e *Entry, r *Result) {
	if len(g.awaited) > 0 {
		g.wakeWaiters(e)
	}
	old := e.result.Load()
	if old == r {
		return
	}
	if old == nil {
		e.view.results++
		g.bytes.Add(resultSize)
	} else {
		g.retire(e, old, r != nil)
	}
	if old != nil && r != nil && old.err != r.err {
		g.fills.turned = append(g.fills.turned, e)
	}
	g.noteChange(e)
	e.result.Store(r)
	e.view.entries.show(e, r)
}

func (g *Graph) retire(e *Entry, old *Result, replaced bool) {
	if e.Reads(); !replaced {
		e.view.results--
		g.bytes.Add(-resultSize)
	}
	if bytes := int64(old.memoWords.Swap(retired)) * memoWord; bytes != 0 {
		e.view.memos.Add(-bytes)
		g.bytes.Add(-bytes)
	}
}

func (e *Entry) newResult(version uint64) *Result {
	r := &Result{version: version, short: shorten(e.key), key: e.key, view: e.view}
	if old := e.result.Load(); old != nil {
		r.before.Store(old)
	}
	if e.faults == nil || e.faults.Empty() {
		r.Rows = e.rows.Freeze()
	} else {
		first, _ := e.faults.First()
		r.err = fault(first.Key).err()
	}
	return r
}
