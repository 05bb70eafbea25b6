// Package evict chooses what to drop when memory runs short.
package evict

// A Link is an item's place in one LRU. Items embed it, so that tracking them allocates nothing.
type Link[T any] struct {
	older, newer *Link[T]
	Item         T
}

// Linked reports whether the item is in an LRU.
func (l *Link[T]) Linked() bool { return l.newer != nil }

// An LRU orders items by their last use, approximately: a read only sets a flag, so it needs no lock, and a
// flagged item gets another turn when it comes up for eviction. The zero LRU is empty, and must not be copied.
type LRU[T any] struct {
	ring Link[T] // ring.newer is the oldest item
	size int
}

// Len returns the number of items.
func (q *LRU[T]) Len() int { return q.size }

// Add makes an item the newest.
func (q *LRU[T]) Add(l *Link[T]) {
	if q.ring.newer == nil {
		q.ring.older, q.ring.newer = &q.ring, &q.ring
	}
	l.older, l.newer = q.ring.older, &q.ring
	l.older.newer, q.ring.older = l, l
	q.size++
}

// Remove takes an item out, if it is in.
func (q *LRU[T]) Remove(l *Link[T]) {
	if l.Linked() {
		l.older.newer, l.newer.older = l.newer, l.older
		l.older, l.newer = nil, nil
		q.size--
	}
}

// Victim returns the item to evict from an LRU that is not empty. TakeUse reports whether an item's flag was
// set, and clears it.
func (q *LRU[T]) Victim(takeUse func(T) bool) T {
	for turns := q.size; turns > 0 && takeUse(q.ring.newer.Item); turns-- {
		l := q.ring.newer
		q.Remove(l)
		q.Add(l)
	}
	return q.ring.newer.Item
}
