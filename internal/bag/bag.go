// Package bag is a sorted multiset of packed rows: the one structure in which operators keep rows and views
// keep results.
//
// It is a copy-on-write B+tree whose branches sum the weights beneath them. That gives what an ordinary
// tree lacks: positions that count duplicates, and a difference between two versions that skips all they
// share. A small bag is a single slice.
package bag

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/value"
)

// An Item is a row and how many times the bag holds it.
type Item struct {
	Key    string // a sort key, and then the packed row, which breaks ties
	Weight int64
	Split  int // where the row starts in Key

	head uint64 // of Key, once it is in a bag
}

// headOf returns the first eight bytes of a key as a number that sorts as they do. It settles most comparisons
// without a look at the key, which would be a cache miss.
func headOf(key string) uint64 {
	var head [8]byte
	copy(head[:], key)
	return binary.BigEndian.Uint64(head[:])
}

// NewItem returns weight copies of the first width values of row, sorted by order.
func NewItem(row value.Row, order []value.KeyPart, width int, weight int64) Item {
	var buf [192]byte
	key := value.AppendKey(buf[:0], row, order)
	return Item{Split: len(key), Key: string(row[:width].AppendPacked(key)), Weight: weight}
}

// Row returns the item's row.
func (it Item) Row() value.Packed { return value.Packed(it.Key[it.Split:]) }

// SortKey returns the part of the key before the row.
func (it Item) SortKey() string { return it.Key[:it.Split] }

const (
	maxItems = 32
	// itemOverhead is an Item, its share of spare capacity and branches, and its key's rounding.
	itemOverhead = 64
	nodeOverhead = 64
)

// A node is a leaf of items, or a branch. There items[i] has a lower bound of kids[i]'s keys, and their
// total weight.
type node struct {
	items  []Item
	kids   []*node
	owner  uint64 // the generation of the bag that may change it in place
	height int
}

// A Snapshot is an immutable bag. The zero Snapshot is empty.
type Snapshot struct {
	root  *node
	total int64
	bytes int
}

// A Bag is a multiset that one goroutine changes. Its zero value is empty. Its embedded Snapshot is valid
// until the next Add; Freeze returns one that lasts.
type Bag struct {
	Snapshot
	generation uint64
}

// Freeze returns the present contents, which any goroutine may read from then on.
func (b *Bag) Freeze() Snapshot {
	b.generation++
	return b.Snapshot
}

// Size estimates the bytes held.
func (s Snapshot) Size() int {
	if s.root == nil {
		return 0
	}
	return s.bytes + nodeOverhead
}

// Add adds an item's weight to that of its key. A key whose weight comes to zero is gone.
func (b *Bag) Add(it Item) { b.addToRoot(it, false) }

// AddBorrowed is Add for a key that must be copied to be kept.
func (b *Bag) AddBorrowed(it Item) { b.addToRoot(it, true) }

func (b *Bag) addToRoot(it Item, borrowed bool) {
	switch n := b.root; {
	case it.Weight == 0:
		return
	case n == nil:
		b.Snapshot = Snapshot{newSingle(it, borrowed, b.generation), it.Weight, len(it.Key) + itemOverhead}
		return
	case len(n.items) == 1 && n.items[0].Weight == -it.Weight && n.items[0].Key == it.Key:
		b.Snapshot = Snapshot{}
		return
	}
	b.total, it.head = b.total+it.Weight, headOf(it.Key)
	b.root = b.add(b.root, it, borrowed)
	if len(b.root.items) > maxItems {
		b.root = &node{
			items: []Item{{Weight: b.total}}, kids: []*node{b.root}, owner: b.generation, height: b.root.height + 1,
		}
		b.split(b.root, 0)
	}
	for len(b.root.kids) == 1 {
		b.root = b.root.kids[0]
	}
	if len(b.root.items) == 0 {
		b.root = nil
	}
}

// A single is a leaf of one item, with room for its key. Most bags never have a second item, and one allocation is
// also one cache miss.
type single[Room any] struct {
	node
	first [1]Item
	room  Room
}

func newSingle(it Item, borrowed bool, owner uint64) *node {
	var n *node
	var room []byte
	// Each fills one of the allocator's size classes.
	switch {
	case borrowed && len(it.Key) > 88:
		it.Key, borrowed = strings.Clone(it.Key), false
		fallthrough
	case !borrowed || len(it.Key) <= 8:
		s := new(single[[8]byte])
		n, s.items, room = &s.node, s.first[:], s.room[:]
	case len(it.Key) <= 40:
		s := new(single[[40]byte])
		n, s.items, room = &s.node, s.first[:], s.room[:]
	default:
		s := new(single[[88]byte])
		n, s.items, room = &s.node, s.first[:], s.room[:]
	}
	if it.head = headOf(it.Key); borrowed {
		it.Key = value.Borrow(room[:copy(room, it.Key)])
	}
	n.items[0], n.owner = it, owner
	return n
}

func (b *Bag) own(n *node) *node {
	if n.owner == b.generation {
		return n
	}
	return &node{items: slices.Clone(n.items), kids: slices.Clone(n.kids), owner: b.generation, height: n.height}
}

func (b *Bag) add(n *node, it Item, borrowed bool) *node {
	n = b.own(n)
	if n.height == 0 {
		b.addToLeaf(n, it, borrowed)
		return n
	}
	i := n.kidFor(it.Key, it.head)
	n.items[i].Weight += it.Weight
	kid := b.add(n.kids[i], it, borrowed)
	n.kids[i] = kid
	switch {
	case len(kid.items) > maxItems:
		b.split(n, i)
	case len(kid.items) == 0:
		n.remove(i)
	case len(kid.items) < maxItems/4 && len(n.kids) > 1:
		b.merge(n, max(i-1, 0))
	}
	return n
}

func (b *Bag) addToLeaf(n *node, it Item, borrowed bool) {
	i := n.search(it.Key, it.head)
	switch {
	case i == len(n.items) || n.items[i].head != it.head || n.items[i].Key != it.Key:
		if borrowed {
			it.Key = strings.Clone(it.Key)
		}
		n.items = slices.Insert(n.items, i, it)
		b.bytes += len(it.Key) + itemOverhead
	case n.items[i].Weight+it.Weight == 0:
		n.remove(i)
		b.bytes -= len(it.Key) + itemOverhead
	default:
		n.items[i].Weight += it.Weight
	}
}

func (n *node) remove(i int) {
	n.items = slices.Delete(n.items, i, i+1)
	if n.height > 0 {
		n.kids = slices.Delete(n.kids, i, i+1)
	}
}

// split halves parent's i'th kid, which the bag owns.
func (b *Bag) split(parent *node, i int) {
	left := parent.kids[i]
	half := len(left.items) / 2
	right := &node{items: slices.Clone(left.items[half:]), owner: b.generation, height: left.height}
	left.items = slices.Clone(left.items[:half])
	if left.height > 0 {
		right.kids, left.kids = slices.Clone(left.kids[half:]), slices.Clone(left.kids[:half])
	}
	bound := Item{Key: right.items[0].Key, head: right.items[0].head}
	for _, it := range right.items {
		bound.Weight += it.Weight
	}
	parent.items[i].Weight -= bound.Weight
	parent.items = slices.Insert(parent.items, i+1, bound)
	parent.kids = slices.Insert(parent.kids, i+1, right)
}

// merge joins parent's i'th kid with the next, if they fit in one node.
func (b *Bag) merge(parent *node, i int) {
	right := parent.kids[i+1]
	seam := len(parent.kids[i].items)
	if seam+len(right.items) > maxItems {
		return
	}
	left := b.own(parent.kids[i])
	left.items, left.kids = append(left.items, right.items...), append(left.kids, right.kids...)
	if left.height > 0 {
		// A first kid's own bound is not kept up.
		left.items[seam].Key, left.items[seam].head = parent.items[i+1].Key, parent.items[i+1].head
	}
	parent.kids[i] = left
	parent.items[i].Weight += parent.items[i+1].Weight
	parent.remove(i + 1)
}

// withHead returns the bounds of the items that have a head. It looks at every item, since those loads overlap,
// while each step of a binary search waits for its own cache miss.
func withHead(items []Item, head uint64) (low, high int) {
	for i := range items {
		_, less := bits.Sub64(items[i].head, head, 0)
		_, greater := bits.Sub64(head, items[i].head, 0)
		low, high = low+int(less), high+1-int(greater)
	}
	return low, high
}

// search returns the position of the first item of a leaf that is not less than key.
func (n *node) search(key string, head uint64) int {
	low, high := withHead(n.items, head)
	for low < high {
		if mid := (low + high) / 2; n.items[mid].Key < key {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// kidFor returns which kid of a branch would hold key.
func (n *node) kidFor(key string, head uint64) int {
	bounds := n.items[1:]
	low, high := withHead(bounds, head)
	for low < high {
		if mid := (low + high) / 2; bounds[mid].Key <= key {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}
