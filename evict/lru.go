package evict

// lru learns of a read only when the entry comes up for eviction, and then sends it to the back of the queue.
type lru struct {
	entries Entries
	order   queues
	newest  ID
}

func (p *lru) Add(id ID) {
	p.order.push(0, id, 0)
	p.newest = id
}

func (p *lru) Remove(id ID) { p.order.remove(id) }
func (p *lru) Bytes() int64 { return p.order.bytes() }

func (p *lru) Victim() ID {
	for range min(p.order.sizes[0], mostTurns) {
		// The newest was read when it was filled, which is later than all whose turns brought it to the front.
		id := p.order.oldest(0)
		if p.entries.TakeReads(id) == 0 && id != p.newest {
			break
		}
		p.order.move(0, id, 0)
	}
	return p.order.oldest(0)
}
