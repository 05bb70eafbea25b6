package evict

import "math/rand/v2"

// random is also the set that costAware samples. Its draws are the same in every run.
type random struct {
	ids    []ID
	places []int32 // in ids, by ID
	source rand.PCG
}

func (p *random) Add(id ID) {
	p.places = reach(p.places, int(id))
	p.places[id], p.ids = int32(len(p.ids)), append(p.ids, id)
}

func (p *random) Remove(id ID) {
	place, last := p.places[id], p.ids[len(p.ids)-1]
	p.ids[place], p.places[last] = last, place
	p.ids = p.ids[:len(p.ids)-1]
}

// Victim passes over the last, which is the entry whose fill has called for an eviction.
func (p *random) Victim() ID { return p.ids[p.source.Uint64()%uint64(max(len(p.ids)-1, 1))] }

func (p *random) Bytes() int64 { return bytesOf(p.ids) + bytesOf(p.places) }
