package flow

import (
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/freshetdb/freshet/evict"
)

// A pool is evictable entries under one policy. The graph's has them all, and a view with rules has its own in a
// second. The policy may be a user's, so the pool's own records decide what is in it.
type pool struct {
	graph   *Graph
	which   int // of Entry.seats
	factory evict.Factory
	policy  evict.Policy // nil while the pool is empty
	tally   *tally
	seats   []seat // by ID
	vacant  []evict.ID
	charged int64
}

const (
	inGraph = iota
	inView
)

// A seat has the entry's count of reads as the policy and the TTL last saw it.
type seat struct {
	entry                   *Entry
	seenByPolicy, seenByTTL uint16
}

func (p *pool) len() int { return len(p.seats) - len(p.vacant) }

func (p *pool) add(e *Entry) evict.ID {
	id := evict.ID(len(p.seats))
	if n := len(p.vacant); n > 0 {
		id, p.vacant = p.vacant[n-1], p.vacant[:n-1]
	} else {
		p.seats = append(p.seats, seat{})
	}
	p.seat(id, e)
	defer p.survive()
	if p.policy == nil {
		p.tally = p.graph.evictions.of(p.factory.Name)
		p.policy = p.factory.New(poolEntries{p})
	}
	p.policy.Add(id)
	p.charge(p.policy.Bytes())
	return id
}

func (p *pool) seat(id evict.ID, e *Entry) {
	reads := uint16(e.Reads())
	p.seats[id], e.seats[p.which] = seat{e, reads, reads}, id+1
}

func (p *pool) remove(e *Entry) {
	id := e.seats[p.which] - 1
	if id < 0 {
		return
	}
	p.forget(id)
	p.seats[id], p.vacant, e.seats[p.which] = seat{}, append(p.vacant, id), 0
	if p.len() == 0 {
		p.policy, p.seats, p.vacant = nil, nil, nil
		p.charge(0)
	}
}

func (p *pool) forget(id evict.ID) {
	defer func() {
		if r := recover(); r != nil {
			p.fallBack(r)
			p.policy.Remove(id)
		}
	}()
	p.policy.Remove(id)
}

// victim must not be asked of an empty pool.
func (p *pool) victim() (e *Entry) {
	defer func() {
		if r := recover(); r != nil {
			p.fallBack(r)
			e = p.seats[p.policy.Victim()].entry
		}
	}()
	return p.seated(p.policy.Victim()).entry
}

func (p *pool) seated(id evict.ID) *seat {
	if id < 0 || int(id) >= len(p.seats) || p.seats[id].entry == nil {
		panic(fmt.Sprintf("the policy has no entry %d", id))
	}
	return &p.seats[id]
}

func (p *pool) survive() {
	if r := recover(); r != nil {
		p.fallBack(r)
	}
}

func (p *pool) fallBack(cause any) {
	if report := p.graph.options.PolicyFailed; report != nil {
		report(p.factory.Name, cause)
	}
	p.factory, p.tally = evict.LRU, p.graph.evictions.of(evict.LRU.Name)
	p.policy = p.factory.New(poolEntries{p})
	for id, s := range p.seats {
		if s.entry != nil {
			p.policy.Add(evict.ID(id))
		}
	}
	p.charge(p.policy.Bytes())
}

func (p *pool) charge(policyBytes int64) {
	const absurd = 1 << 50
	bytes := min(max(policyBytes, 0), absurd) + int64(cap(p.seats))*int64(unsafe.Sizeof(seat{}))
	if bytes != p.charged {
		p.graph.bytes.Add(bytes - p.charged)
		p.charged = bytes
	}
}

// poolEntries is what a policy sees of its pool.
type poolEntries struct{ pool *pool }

func (p poolEntries) TakeReads(id evict.ID) int {
	s := p.pool.seated(id)
	before := s.seenByPolicy
	s.seenByPolicy = uint16(s.entry.Reads())
	return int(min(s.seenByPolicy-before, evict.MostReads))
}

// Hash has no random seed, so that a simulation can be played again.
func (p poolEntries) Hash(id evict.ID) uint64 {
	e := p.pool.seated(id).entry
	hash := uint64(e.view.id)
	for i := range len(e.key) {
		high, low := bits.Mul64(hash<<8^hash>>56^uint64(e.key[i])^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
		hash = high ^ low
	}
	return hash
}

func (p poolEntries) Bytes(id evict.ID) int64 { return p.pool.seated(id).entry.Bytes() }
func (p poolEntries) Cost(id evict.ID) int64  { return p.pool.seated(id).entry.refillCost() }
