package evict

import "unsafe"

// mostTurns bounds how many entries one Victim spares for having been read. Each turn is paid for by a read, but
// without a bound the first eviction after a long calm would visit them all.
const mostTurns = 2048

// queues keeps each ID in one of several first-in, first-out queues.
type queues struct {
	links []link // first the ends of each queue, and then the IDs
	sizes []int
}

type link struct {
	older, newer int32
	queue        uint8
	count        uint8 // the policy's own
	present      bool
}

func newQueues(n int) queues {
	q := queues{links: make([]link, n), sizes: make([]int, n)}
	for i := range q.links {
		q.links[i] = link{older: int32(i), newer: int32(i)}
	}
	return q
}

func (q *queues) ids() int { return len(q.links) - len(q.sizes) }

func (q *queues) at(id ID) *link { return &q.links[int(id)+len(q.sizes)] }

func (q *queues) push(queue uint8, id ID, count int) {
	self, last := int32(id)+int32(len(q.sizes)), q.links[queue].older
	q.links = reach(q.links, int(self))
	q.links[self] = link{older: last, newer: int32(queue), queue: queue, count: uint8(count), present: true}
	q.links[last].newer, q.links[queue].older = self, self
	q.sizes[queue]++
}

func (q *queues) remove(id ID) {
	l := q.at(id)
	q.links[l.older].newer, q.links[l.newer].older, l.present = l.newer, l.older, false
	q.sizes[l.queue]--
}

func (q *queues) move(queue uint8, id ID, count int) {
	q.remove(id)
	q.push(queue, id, count)
}

func (q *queues) oldest(queue uint8) ID { return ID(int(q.links[queue].newer) - len(q.sizes)) }

func (q *queues) bytes() int64 { return bytesOf(q.links) + bytesOf(q.sizes) }

// reach lengthens a slice to have an index.
func reach[T any](s []T, index int) []T {
	for len(s) <= index {
		s = append(s, *new(T))
	}
	return s
}

func bytesOf[T any](s []T) int64 { return int64(cap(s)) * int64(unsafe.Sizeof(s[0])) }
