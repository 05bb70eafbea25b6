package evict

import "math/bits"

// generational starts entries young. One that is read again while young, or is filled again soon after it died young,
// becomes old. The old are evicted only while the young are under a tenth of all, so keys that are read once push out
// nothing but each other.
type generational struct {
	entries Entries
	order   queues   // an old entry's count is how many more turns it gets without a read
	ghosts  []uint32 // parts of the hashes of those that died young; a newcomer overwrites what has its place
	newest  ID
}

const (
	young = iota
	old
)

func newGenerational(e Entries) Policy { return &generational{entries: e, order: newQueues(2)} }

func (p *generational) ghost(id ID) (place *uint32, mark uint32) {
	hash := p.entries.Hash(id)
	return &p.ghosts[hash&uint64(len(p.ghosts)-1)], uint32(hash>>32) | 1
}

func (p *generational) Add(id ID) {
	if p.newest = id; int(id) >= len(p.ghosts) {
		p.ghosts = make([]uint32, 1<<bits.Len(uint(id)))
	}
	if place, mark := p.ghost(id); *place == mark {
		*place = 0
		p.order.push(old, id, 0)
	} else {
		p.order.push(young, id, 0)
	}
}

func (p *generational) Remove(id ID) {
	if p.order.at(id).queue == young {
		place, mark := p.ghost(id)
		*place = mark
	}
	p.order.remove(id)
}

func (p *generational) Victim() ID {
	const mostSpared = 3
	for turns := 0; ; turns++ {
		id, n := p.order.oldest(old), p.order.sizes
		if n[old] == 0 || n[young] > 1+n[old]/9 || id == p.newest && n[young] > 0 {
			id = p.order.oldest(young)
		}
		spared := min(int(p.order.at(id).count)+p.entries.TakeReads(id), mostSpared)
		if spared == 0 && (id != p.newest || n[young]+n[old] == 1) || turns == mostTurns {
			return id
		}
		p.order.move(old, id, max(spared-1, 0))
	}
}

func (p *generational) Bytes() int64 { return p.order.bytes() + bytesOf(p.ghosts) }
