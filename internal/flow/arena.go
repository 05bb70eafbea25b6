package flow

import (
	"slices"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// An arena hands out the rows and deltas of one step, so that a small step allocates nothing for them.
type arena struct {
	values  slabs[value.Value]
	changes slabs[change]
	bytes   int64
}

type slabs[T any] struct {
	kept  [][]T // the first inUse have been handed out from in this step
	inUse int
	free  []T
}

const (
	slabLen   = 2048
	slabsKept = 16

	valueSize  = 16
	changeSize = 48
	// leastStepMemory is what one step's deltas may take however small the budget.
	leastStepMemory = 256 << 20
)

func (s *slabs[T]) take(n int) []T {
	if n > len(s.free) || s.free == nil {
		if n > slabLen/2 {
			return make([]T, n)
		}
		if s.inUse == len(s.kept) {
			s.kept = append(s.kept, make([]T, slabLen))
		}
		s.free = s.kept[s.inUse]
		s.inUse++
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

func (s *slabs[T]) reset() {
	if s.inUse == 0 {
		return
	}
	if len(s.kept) > slabsKept {
		s.kept, s.inUse, s.free = slices.Clone(s.kept[:slabsKept]), slabsKept, nil
	}
	for _, slab := range s.kept[:s.inUse-1] {
		clear(slab)
	}
	clear(s.kept[s.inUse-1][:slabLen-len(s.free)])
	s.inUse, s.free = 0, nil
}

func (a *arena) reset() {
	a.values.reset()
	a.changes.reset()
	a.bytes = 0
}

// add is append for a delta.
func (g *Graph) add(d delta, c change) delta {
	if len(d) == cap(d) {
		d = append(g.arena.changes.take(max(2, 2*len(d)))[:0], d...)
	}
	return append(d, c)
}

var errTooBig = sqlerr.New(sqlerr.OutOfMemory, "live query does not fit in the memory budget").
	WithHint("Give it a key or a LIMIT, or raise the budget.")

// newRow returns a row of NULLs.
func (p *pass) newRow(width int) value.Row {
	p.reserve(int64(width*valueSize + changeSize))
	return p.arena.values.take(width)
}

func (p *pass) unpack(packed value.Packed, width int) value.Row {
	return packed.Unpack(p.newRow(width)[:0])
}

// reserve ends the entry if it would take the step's deltas past what they may hold.
func (p *pass) reserve(bytes int64) {
	if p.arena.bytes += bytes; p.arena.bytes > p.stepMemory() {
		p.arena.bytes = 0 // the other entries of this step are not to blame
		panic(abort{errTooBig})
	}
}

func (g *Graph) stepMemory() int64 { return max(g.options.Budget, leastStepMemory) }
