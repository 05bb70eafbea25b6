package flow

import (
	"cmp"
	"hash/maphash"
	"iter"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"github.com/freshetdb/freshet/internal/value"
)

// An entryTable finds a view's entries and their results by key. One goroutine changes it, and any may call result
// meanwhile without a lock or an allocation, which neither a map nor a sync.Map allows for a borrowed key.
//
// It uses open addressing, with at most half the slots taken. Readers see only the results, which take less cache alone.
type entryTable struct {
	entries    []*Entry
	results    atomic.Pointer[[]atomic.Pointer[Result]]
	live, used int
}

// These mark a slot whose entry is gone or has no result, so that a search goes on past it.
var (
	vacated  = new(Entry)
	noResult = &Result{short: 1<<64 - 1}
)

// shorten returns a key of up to seven bytes, as most are, as a number that is not 0. For others it returns 0.
func shorten(key value.Packed) (short uint64) {
	if len(key) > 7 {
		return 0
	}
	short = 1
	for i := range len(key) {
		short = short<<8 | uint64(key[i])
	}
	return short
}

var shortSeed = rand.Uint64()

func hashKey(key value.Packed, short uint64) uint32 {
	if short == 0 {
		return uint32(maphash.String(seed, string(key)))
	}
	high, low := bits.Mul64(short^shortSeed, 0x9e3779b97f4a7c15)
	return uint32((high ^ low) * 0xd6e8feb86659fd93 >> 32)
}

// result returns the newest result for a key, or nil.
func (t *entryTable) result(key value.Packed) *Result {
	slots := t.results.Load()
	if slots == nil {
		return nil
	}
	short, mask := shorten(key), uint32(len(*slots)-1)
	for i := hashKey(key, short) & mask; ; i = (i + 1) & mask {
		if r := (*slots)[i].Load(); r == nil || r.short == short && (short != 0 || r.key == key) {
			return r
		}
	}
}

func (t *entryTable) find(key value.Packed) *Entry {
	if t.entries == nil {
		return nil
	}
	hash, mask := hashKey(key, shorten(key)), uint32(len(t.entries)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if e := t.entries[i]; e == nil || e.hash == hash && e.key == key && e != vacated {
			return e
		}
	}
}

func (t *entryTable) insert(e *Entry) {
	if 2*(t.used+1) > len(t.entries) {
		t.rebuild()
	}
	e.hash = hashKey(e.key, shorten(e.key))
	t.place(e, *t.results.Load())
	t.live++
	t.used++
}

func (t *entryTable) place(e *Entry, results []atomic.Pointer[Result]) {
	mask := uint32(len(t.entries) - 1)
	e.slot = e.hash & mask
	for t.entries[e.slot] != nil {
		e.slot = (e.slot + 1) & mask
	}
	t.entries[e.slot] = e
	results[e.slot].Store(cmp.Or(e.result.Load(), noResult))
}

func (t *entryTable) show(e *Entry, r *Result) {
	(*t.results.Load())[e.slot].Store(cmp.Or(r, noResult))
}

// remove takes out an entry that shows no result.
func (t *entryTable) remove(e *Entry) {
	t.entries[e.slot] = vacated
	if t.live--; len(t.entries) > 64 && 16*t.live < len(t.entries) {
		t.rebuild()
	}
}

// rebuild leaves the old results as they are. A reader that still has them loaded its version before them, so they are
// new enough for it.
func (t *entryTable) rebuild() {
	size, old := 1<<bits.Len(uint(3*t.live+2)), t.all()
	results := make([]atomic.Pointer[Result], size)
	t.entries, t.used = make([]*Entry, size), t.live
	for e := range old {
		t.place(e, results)
	}
	t.results.Store(&results)
}

// all yields the entries of the slots as they are when it is called.
func (t *entryTable) all() iter.Seq[*Entry] {
	entries := t.entries
	return func(yield func(*Entry) bool) {
		for _, e := range entries {
			if e != nil && e != vacated && !yield(e) {
				return
			}
		}
	}
}
