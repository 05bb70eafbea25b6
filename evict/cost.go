package evict

// costAware gives an entry, when it is filled and whenever it is found to have been read, the worth
//
//	floor + reads × cost / bytes
//
// and evicts the least worth of a sample. The floor rises toward the worth of each victim, so that an entry which is no
// longer read is overtaken in the end, however much it cost.
type costAware struct {
	random
	entries  Entries
	standing []standing // by ID
	floor    float64
}

type standing struct {
	worth float64
	reads int32
}

func (p *costAware) Add(id ID) {
	p.random.Add(id)
	p.standing = reach(p.standing, int(id))
	p.appraise(id, 1)
}

func (p *costAware) appraise(id ID, reads int32) {
	const mostReads = 4 * MostReads
	reads = min(reads, mostReads)
	p.standing[id] = standing{p.floor + float64(reads)*float64(p.entries.Cost(id))/float64(p.entries.Bytes(id)), reads}
}

func (p *costAware) Victim() ID {
	const sample = 16
	victim := ID(-1)
	for range sample {
		id := p.random.Victim()
		if reads := p.entries.TakeReads(id); reads > 0 {
			p.appraise(id, p.standing[id].reads+int32(reads))
		}
		if victim < 0 || p.standing[id].worth < p.standing[victim].worth {
			victim = id
		}
	}
	// A sample can hold nothing cheap. Were the floor to leap to its worth, all costs would be forgotten at once.
	p.floor += max(p.standing[victim].worth-p.floor, 0) * min(sample/float64(len(p.ids)), 1)
	return victim
}

func (p *costAware) Bytes() int64 { return p.random.Bytes() + bytesOf(p.standing) }
