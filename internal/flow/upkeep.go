package flow

import "math"

// What maintenance and refills cost beyond the work that a step's budget counts, in rows read.
const (
	workPerRun     = 3
	workPerArrival = 2
	workPerMiss    = 64 // the way from a client's read to a fill
	// billAt is how much an inner entry lets add up for each of its holders before it visits them.
	billAt = 32
)

// An account weighs keeping an entry against filling it again.
type account struct {
	reads  uint32 // as far as they are collected; it may wrap
	upkeep int32  // work since the last read; for an inner entry, since it last billed its holders
	grown  int32  // rows gained beneath it that its holders have yet to hear of
	cost   int32  // of its fill, and the rows gained since
}

func saturated(n int64) int32 { return int32(min(max(n, math.MinInt32), math.MaxInt32)) }

func (e *Entry) refillCost() int64 { return workPerMiss + int64(e.cost) }

// Reads collects and counts the entry's reads. It misses those past evict.MostReads between two calls.
func (e *Entry) Reads() uint32 {
	if r := e.result.Load(); r != nil && r.flags.Load()&readCount != 0 {
		e.reads += r.flags.And(^uint32(readCount)) & readCount
		e.upkeep = 0
	}
	return e.reads
}

// Credit counts reads that the entry had before a restart.
func (e *Entry) Credit(reads uint32) { e.reads += reads }

// bill charges an entry for maintenance, and for the rows that a refill would now have to read as well. An inner
// entry divides both among its holders.
func (g *Graph) bill(e *Entry, work, rows int64) {
	if e.read {
		e.cost = max(saturated(int64(e.cost)+rows), 0)
	}
	if e.refs == 0 {
		if e.Reads(); e.upkeep == 0 {
			e.firstBill = g.steps
		}
		// The work of one step is spent by now, however much it was. The entry gets until the next to be read.
		e.upkeep = saturated(int64(e.upkeep) + work)
		if int64(e.upkeep) > e.refillCost() && e.firstBill != g.steps && !e.view.rules.KeepCostly {
			g.costly = append(g.costly, e)
		}
		return
	}
	work, rows = work+int64(e.upkeep), rows+int64(e.grown)
	if users := int64(e.refs); work >= billAt*users {
		for h := range e.allHolds() {
			g.bill(h.holder.entry, work/users, rows/users)
		}
		work, rows = 0, rows%users
	}
	e.upkeep, e.grown = saturated(work), saturated(rows)
}

func (g *Graph) dropCostly() {
	for _, e := range g.costly {
		if e.Reads(); e.evictable() && int64(e.upkeep) > e.refillCost() {
			g.evict(e, ByUpkeep)
		}
	}
	g.costly = reuse(g.costly)
}
