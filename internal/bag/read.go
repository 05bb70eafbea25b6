package bag

import (
	"iter"
	"strings"

	"github.com/freshetdb/freshet/internal/value"
)

// Len returns the number of rows, counting duplicates. It and all positions assume no negative weights.
func (s Snapshot) Len() int64 { return s.total }

// Empty reports whether there are no items.
func (s Snapshot) Empty() bool { return s.root == nil }

// All yields the items in order.
func (s Snapshot) All() iter.Seq[Item] { return s.From("") }

// From yields in order the items whose keys are not less than key.
func (s Snapshot) From(key string) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		if s.root != nil {
			s.root.ascend(key, yield)
		}
	}
}

// WithPrefix yields in order the items whose keys start with prefix.
func (s Snapshot) WithPrefix(prefix string) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		if s.root != nil {
			s.root.ascend(prefix, func(it Item) bool { return strings.HasPrefix(it.Key, prefix) && yield(it) })
		}
	}
}

func (n *node) ascend(key string, yield func(Item) bool) bool {
	if n.height == 0 {
		for _, it := range n.items[n.search(key, headOf(key)):] {
			if !yield(it) {
				return false
			}
		}
		return true
	}
	for _, kid := range n.kids[n.kidFor(key, headOf(key)):] {
		if !kid.ascend(key, yield) {
			return false
		}
		key = ""
	}
	return true
}

// Rank returns the number of rows whose keys are less than key.
func (s Snapshot) Rank(key string) (rank int64) {
	for n := s.root; n != nil; {
		before, next := 0, (*node)(nil)
		if n.height == 0 {
			before = n.search(key, headOf(key))
		} else {
			before = n.kidFor(key, headOf(key))
			next = n.kids[before]
		}
		for _, it := range n.items[:before] {
			rank += it.Weight
		}
		n = next
	}
	return rank
}

// Between yields the rows at positions from start up to but not including end. The weights of the first
// and last items count only the copies within those bounds.
func (s Snapshot) Between(start, end int64) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		if s.root != nil && start < end {
			s.root.between(start, end, yield)
		}
	}
}

func (n *node) between(start, end int64, yield func(Item) bool) bool {
	for i, it := range n.items {
		if end <= 0 {
			return false
		}
		weight := it.Weight
		if start < weight {
			if n.height > 0 {
				if !n.kids[i].between(start, end, yield) {
					return false
				}
			} else if it.Weight = min(end, weight) - max(start, 0); !yield(it) {
				return false
			}
		}
		start, end = start-weight, end-weight
	}
	return true
}

// At returns one copy of the row at a position.
func (s Snapshot) At(position int64) (Item, bool) {
	if position >= 0 && position < s.total {
		for it := range s.Between(position, position+1) {
			return it, true
		}
	}
	return Item{}, false
}

// First returns the least item, whatever its weight.
func (s Snapshot) First() (Item, bool) {
	n := s.root
	if n == nil {
		return Item{}, false
	}
	for n.height > 0 {
		n = n.kids[0]
	}
	return n.items[0], true
}

// Rows yields each copy of each row, in order.
func (s Snapshot) Rows() iter.Seq[value.Packed] {
	return func(yield func(value.Packed) bool) {
		for it := range s.All() {
			for range it.Weight {
				if !yield(it.Row()) {
					return
				}
			}
		}
	}
}
