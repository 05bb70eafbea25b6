package flow

import (
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/plan"
)

type sortNode struct {
	*plan.Sort
	in node
}

// sorter is to a bounded limit what a leaf over an index is, with its input in a bag for the index.
type sorter struct {
	*sortNode
	over
	frontier
	rows bag.Bag
}

func (n *sortNode) open(p *pass) operator {
	return counted(p, &sorter{sortNode: n, over: over{n.in.open(p)}})
}

func (s *sorter) source() *frontier { return &s.frontier }

func (s *sorter) pull(p *pass) (delta, bool) {
	in, ready := s.input.pull(p)
	out := in[:0]
	for _, c := range in {
		if c.fault != "" {
			out = p.add(out, c.unplaced())
			continue
		}
		if key := p.keepRow(&s.rows, c.row, s.Order, len(c.row), c.weight); s.covers(key) {
			out = p.add(out, c)
		}
	}
	switch {
	case s.retreat != "":
		out = s.narrow(p, out)
	case !ready:
		return out, false
	case s.advancing():
		out = s.widen(p, out)
	}
	if !s.settled() {
		p.postpone()
		return out, false
	}
	return out, ready
}

func (s *sorter) widen(p *pass, out delta) delta {
	for it := range s.rows.From(s.next) {
		if !s.advancing() || p.overdrawn() {
			s.next = it.Key
			return out
		}
		out = p.add(out, change{row: p.unpack(it.Row(), len(s.Names)), weight: it.Weight})
		s.took(it.Weight)
		p.budget--
	}
	s.complete = true
	return out
}

func (s *sorter) narrow(p *pass, out delta) delta {
	for it := range s.rows.From(s.retreat) {
		if !s.covers(it.Key) {
			break
		}
		out = p.add(out, change{row: p.unpack(it.Row(), len(s.Names)), weight: -it.Weight})
	}
	if s.covers(s.retreat) {
		s.next, s.complete = s.retreat, false
	}
	s.retreat = ""
	return out
}
