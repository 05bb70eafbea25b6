package evict

// lfu has a queue for each count. A count lacks the reads not yet taken, so the oldest entry of the lowest queue is
// the victim unless it turns out to have some.
//
// Counts fade with fills and not with time: all are halved once in every agingPeriod fills for each entry. While the
// right keys are resident there are few fills, and the counts stay sharp. When the hot keys change there are many.
type lfu struct {
	entries Entries
	order   queues
	evicted sketch
	size    int
	fills   int
	hand    ID // the next to age
}

const (
	// newcomers is the queue of the newest hundredth, which get time to be read before they are judged.
	newcomers   = MostReads + 1
	agingPeriod = 8
)

func newLFU(e Entries) Policy { return &lfu{entries: e, order: newQueues(newcomers + 1)} }

func (p *lfu) Add(id ID) {
	p.size++
	p.evicted.fit(p.size)
	p.order.push(newcomers, id, min(p.evicted.count(p.entries.Hash(id))+1, MostReads))
	for p.order.sizes[newcomers] > 1+p.size/100 {
		first := p.order.oldest(newcomers)
		p.file(first, p.count(first))
	}
	if p.fills++; p.fills%agingPeriod == 0 {
		p.ageOne()
	}
}

func (p *lfu) count(id ID) int {
	return min(int(p.order.at(id).count)+p.entries.TakeReads(id), MostReads)
}

func (p *lfu) file(id ID, count int) { p.order.move(uint8(count), id, count) }

func (p *lfu) ageOne() {
	p.hand = (p.hand + 1) % ID(p.order.ids())
	if l := p.order.at(p.hand); l.present && l.queue != newcomers {
		p.file(p.hand, p.count(p.hand)/2)
	}
	p.evicted.age(p.order.ids())
}

func (p *lfu) Remove(id ID) {
	p.evicted.raise(p.entries.Hash(id), p.count(id))
	p.order.remove(id)
	p.size--
}

func (p *lfu) Victim() ID {
	turns := 0
	for queue := range uint8(newcomers) {
		for ; p.order.sizes[queue] > 0; turns++ {
			id := p.order.oldest(queue)
			reads := p.entries.TakeReads(id)
			if reads == 0 || turns >= mostTurns {
				return id
			}
			p.file(id, min(int(queue)+reads, MostReads))
		}
	}
	return p.order.oldest(newcomers)
}

func (p *lfu) Bytes() int64 { return p.order.bytes() + bytesOf(p.evicted.words) }
