// Package memory is a store in a copy-on-write B-tree.
package memory

import (
	"github.com/tidwall/btree"

	"github.com/freshetdb/freshet/internal/store"
)

// An item is four words, so that a comparison's operands travel in registers, and has one pointer for the
// collector to follow.
type item struct {
	high uint64 // the key's abbreviation starts here
	rest uint64 // and ends in the upper half of this; the lower half is the key's length
	data string // the key, then the value
}

func newItem(key, data string) item {
	high, low := store.Abbreviate(key)
	return item{high, uint64(low)<<32 | uint64(len(key)), data}
}

func pivot(key string) item { return newItem(key, key) }

func (i item) key() string   { return i.data[:uint32(i.rest)] }
func (i item) value() string { return i.data[uint32(i.rest):] }

func less(a, b item) bool {
	const abbreviated = 12
	switch {
	case a.high != b.high:
		return a.high < b.high
	case a.rest>>32 != b.rest>>32 || min(uint32(a.rest), uint32(b.rest)) <= abbreviated:
		// Where abbreviations tie, a key that fits in one is a prefix of the other key: lengths decide.
		return a.rest < b.rest
	}
	return a.key() < b.key()
}

// A state is the tree at one moment.
type state struct{ tree *btree.BTreeG[item] }

func (state) Stable() bool { return true }

func (s state) Get(key string) (string, bool, error) {
	i, found := s.tree.Get(pivot(key))
	return i.value(), found, nil
}

func (s state) Scan(span store.Span, reverse bool, visit func(key, value string) bool) error {
	start, end := pivot(span.Start), pivot(span.End)
	beforeEnd := func(i item) bool { return span.End == "" || less(i, end) }
	if !reverse {
		s.tree.Ascend(start, func(i item) bool { return beforeEnd(i) && visit(i.key(), i.value()) })
		return nil
	}
	backward := func(i item) bool { return !less(i, start) && (!beforeEnd(i) || visit(i.key(), i.value())) }
	if span.End == "" {
		s.tree.Reverse(backward)
	} else {
		s.tree.Descend(end, backward)
	}
	return nil
}

type snapshot struct{ state }

func (snapshot) Close() {}

type memory struct {
	state
	frozen store.Snapshot // of the newest state, if one has been taken
	// hints remember where each index was last written, since the next write is often beside it.
	hints [16]btree.PathHint
	write func(store.Write) bool // applyWrite, bound once so that Apply allocates no closure
}

// New returns an empty store.
func New() store.Store {
	m := &memory{state: state{btree.NewBTreeGOptions(less, btree.Options{NoLocks: true, Degree: 16})}}
	m.write = m.applyWrite
	return m
}

func (m *memory) Snapshot() store.Snapshot {
	if m.frozen == nil {
		m.frozen = snapshot{state{m.tree.Copy()}}
	}
	return m.frozen
}

func (m *memory) Apply(b store.Batch) error {
	m.frozen = nil
	for _, span := range b.Erase {
		m.erase(span)
	}
	if b.Writes != nil {
		b.Writes(m.write)
	}
	return nil
}

func (m *memory) applyWrite(w store.Write) bool {
	i := pivot(w.Key)
	hint := &m.hints[i.high>>32%uint64(len(m.hints))]
	if w.Delete {
		m.tree.DeleteHint(i, hint)
	} else {
		i.data = w.Key + w.Value
		m.tree.SetHint(i, hint)
	}
	return true
}

func (m *memory) erase(span store.Span) {
	m.tree.DeleteAscend(pivot(span.Start), func(i item) btree.Action {
		if span.Contains(i.key()) {
			return btree.Delete
		}
		return btree.Stop
	})
}

func (*memory) Sync() error  { return nil }
func (*memory) Close() error { return nil }
