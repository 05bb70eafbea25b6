package flow

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/freshetdb/freshet/internal/value"
)

// An entryTable finds a view's entries by key. One goroutine changes it, and any may call find meanwhile
// without a lock or an allocation, which neither a map nor a sync.Map allows for a borrowed key.
type entryTable struct {
	slots      atomic.Pointer[[]atomic.Pointer[Entry]] // open addressing; at most half are taken
	live, used int
}

// vacated marks a slot whose entry is gone, so that a search goes on past it.
var vacated = new(Entry)

func hashKey(key value.Packed) uint32 { return uint32(maphash.String(seed, string(key))) }

func (t *entryTable) find(key value.Packed) *Entry {
	slots := t.slots.Load()
	if slots == nil {
		return nil
	}
	hash, mask := hashKey(key), uint32(len(*slots)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if e := (*slots)[i].Load(); e == nil || e.hash == hash && e.key == key && e != vacated {
			return e
		}
	}
}

func (t *entryTable) insert(e *Entry) {
	if slots := t.slots.Load(); slots == nil || 2*(t.used+1) > len(*slots) {
		t.rebuild()
	}
	e.hash = hashKey(e.key)
	slotOf(*t.slots.Load(), e, nil).Store(e)
	t.live++
	t.used++
}

func (t *entryTable) remove(e *Entry) {
	slots := *t.slots.Load()
	slotOf(slots, e, e).Store(vacated)
	if t.live--; len(slots) > 64 && 16*t.live < len(slots) {
		t.rebuild()
	}
}

// slotOf returns the first slot on e's path that holds want.
func slotOf(slots []atomic.Pointer[Entry], e, want *Entry) *atomic.Pointer[Entry] {
	mask := uint32(len(slots) - 1)
	for i := e.hash & mask; ; i = (i + 1) & mask {
		if slots[i].Load() == want {
			return &slots[i]
		}
	}
}

func (t *entryTable) rebuild() {
	slots := make([]atomic.Pointer[Entry], 1<<bits.Len(uint(3*t.live+2)))
	for e := range t.all() {
		slotOf(slots, e, nil).Store(e)
	}
	t.slots.Store(&slots)
	t.used = t.live
}

func (t *entryTable) all() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		if slots := t.slots.Load(); slots != nil {
			for i := range *slots {
				if e := (*slots)[i].Load(); e != nil && e != vacated && !yield(e) {
					return
				}
			}
		}
	}
}
