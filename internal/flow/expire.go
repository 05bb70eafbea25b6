package flow

import (
	"iter"
	"slices"
	"time"
)

// Expire evicts the keys that have had no read for their TTL. It yields between steps, when the caller may use the
// graph in other ways.
//
// A hit does not read the clock, so a key that was read since the last sweep is taken to have been read just now. It
// may therefore stay longer than its TTL, by up to two periods between sweeps, but never goes sooner.
func (g *Graph) Expire() iter.Seq[struct{}] {
	return func(yield func(struct{}) bool) {
		for _, v := range slices.Clone(g.watched) {
			for next := 0; v.rules.TTL > 0 && next < len(v.pool.seats); {
				if next = g.expireSome(v, next); !yield(struct{}{}) {
					return
				}
			}
		}
	}
}

func (g *Graph) expireSome(v *View, id int) (next int) {
	g.begin()
	for now := g.options.Now().UnixNano(); id < len(v.pool.seats) && g.budget > 0; id++ {
		g.budget--
		if s := &v.pool.seats[id]; s.entry == nil {
			continue
		} else if reads := uint16(s.entry.Reads()); reads != s.seenByTTL {
			s.seenByTTL, v.idleSince[id] = reads, g.options.Now().UnixNano()
		} else if time.Duration(now-v.idleSince[id]) >= v.rules.TTL {
			g.budget -= workPerEntry
			g.evict(s.entry, ByTTL)
		}
	}
	g.finish(g.Version())
	return id
}
