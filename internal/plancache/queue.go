package plancache

import "container/heap"

// A queue is a heap of items, by the ranks that they had when they were last placed.
type queue[V any] []*Item[V]

// least returns the item with the least rank now. As ranks only rise, it is at the top once the top is up to date.
func (q *queue[V]) least() *Item[V] {
	for {
		top := (*q)[0]
		if top.queuedAs == top.rank {
			return top
		}
		top.queuedAs = top.rank
		heap.Fix(q, 0)
	}
}

func (q *queue[V]) Len() int           { return len(*q) }
func (q *queue[V]) Less(i, j int) bool { return (*q)[i].queuedAs < (*q)[j].queuedAs }

func (q *queue[V]) Swap(i, j int) {
	items := *q
	items[i], items[j] = items[j], items[i]
	items[i].index, items[j].index = i, j
}

func (q *queue[V]) Push(x any) {
	item := x.(*Item[V])
	item.index, *q = len(*q), append(*q, item)
}

func (q *queue[V]) Pop() any {
	last := len(*q) - 1
	item := (*q)[last]
	item.index, (*q)[last], *q = -1, nil, (*q)[:last]
	return item
}
