package flow

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/freshetdb/freshet/internal/value"
)

// An entryTable finds a view's entries and their results by key. One goroutine changes it, and any may call result
// meanwhile without a lock or an allocation, which neither a map nor a sync.Map allows for a borrowed key.
type entryTable struct {
	slots      atomic.Pointer[[]slot] // open addressing; at most half are taken
	live, used int
}

type slot struct {
	entry  atomic.Pointer[Entry]
	result atomic.Pointer[Result]
}

// vacated marks a slot whose entry is gone, so that a search goes on past it.
var vacated = new(Entry)

func hashKey(key value.Packed) uint32 { return uint32(maphash.String(seed, string(key))) }

// result returns the newest result for a key, or nil.
func (t *entryTable) result(key value.Packed) *Result {
	slots := t.slots.Load()
	if slots == nil {
		return nil
	}
	mask := uint32(len(*slots) - 1)
	for i := hashKey(key) & mask; ; i = (i + 1) & mask {
		s := &(*slots)[i]
		if r := s.result.Load(); r != nil && r.key == key {
			return r
		} else if r == nil && s.entry.Load() == nil {
			return nil
		}
	}
}

func (t *entryTable) find(key value.Packed) *Entry {
	slots := t.slots.Load()
	if slots == nil {
		return nil
	}
	hash, mask := hashKey(key), uint32(len(*slots)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if e := (*slots)[i].entry.Load(); e == nil || e.hash == hash && e.key == key && e != vacated {
			return e
		}
	}
}

func (t *entryTable) insert(e *Entry) {
	if slots := t.slots.Load(); slots == nil || 2*(t.used+1) > len(*slots) {
		t.rebuild()
	}
	e.hash = hashKey(e.key)
	slotOf(*t.slots.Load(), e, nil).entry.Store(e)
	t.live++
	t.used++
}

func (t *entryTable) show(e *Entry, r *Result) { slotOf(*t.slots.Load(), e, e).result.Store(r) }

// remove takes out an entry that shows no result.
func (t *entryTable) remove(e *Entry) {
	slots := *t.slots.Load()
	slotOf(slots, e, e).entry.Store(vacated)
	if t.live--; len(slots) > 64 && 16*t.live < len(slots) {
		t.rebuild()
	}
}

// slotOf returns the first slot on e's path that holds want.
func slotOf(slots []slot, e, want *Entry) *slot {
	mask := uint32(len(slots) - 1)
	for i := e.hash & mask; ; i = (i + 1) & mask {
		if slots[i].entry.Load() == want {
			return &slots[i]
		}
	}
}

// rebuild leaves the old slots as they are. A reader that still has them loaded its version before them, so their
// results are new enough for it.
func (t *entryTable) rebuild() {
	slots := make([]slot, 1<<bits.Len(uint(3*t.live+2)))
	for e := range t.all() {
		s := slotOf(slots, e, nil)
		s.entry.Store(e)
		s.result.Store(e.result.Load())
	}
	t.slots.Store(&slots)
	t.used = t.live
}

func (t *entryTable) all() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		if slots := t.slots.Load(); slots != nil {
			for i := range *slots {
				if e := (*slots)[i].entry.Load(); e != nil && e != vacated && !yield(e) {
					return
				}
			}
		}
	}
}
