package flow

import (
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
)

type recursiveNode struct {
	*plan.Recursive
	base node
	step applyNode // over rows that end in their depth
}

func newRecursiveNode(n *plan.Recursive, base node, step *View) *recursiveNode {
	return &recursiveNode{n, base, applyNode{
		Apply: &plan.Apply{Inner: n.Step, Args: n.Args}, inner: step, outerWidth: len(n.Names) + 1,
	}}
}

// recursion joins its own output to the step. Counting derivations alone would let a cycle keep itself alive, so
// each derivation has a depth, the round in which the executor would find it, and rows are settled from the
// shallowest up. A row can then rest only on rows that are already settled.
//
// Under UNION a row is expanded once, at its least depth. Under UNION ALL each depth of it is a row of its own.
type recursion struct {
	*recursiveNode
	over
	join        join
	derivations bag.Bag // identity, depth, row
	expanded    bag.Bag // the derivation of each identity that has been emitted and joined
	unsettled   bag.Bag // depth, identity
}

func (n *recursiveNode) open(p *pass) operator {
	return counted(p, &recursion{
		recursiveNode: n, over: over{n.base.open(p)}, join: join{applyNode: &n.step, holder: holder{entry: p.entry}},
	})
}

func (r *recursion) close(g *Graph) {
	r.input.close(g)
	r.join.dropAll(g)
}

func (r *recursion) pull(p *pass) (delta, bool) {
	out := r.deriveAll(p, nil, r.join.joinArrivals(p))
	in, ready := r.input.pull(p)
	for _, c := range in {
		if c.fault != "" {
			out = p.add(out, c.unplaced())
		} else {
			r.derive(p, c.row, 0, c.weight)
		}
	}
	for it, ok := r.unsettled.First(); ok && !p.overdrawn() && !p.entry.postponed; it, ok = r.unsettled.First() {
		it.Weight = -it.Weight
		p.keep(&r.unsettled, it)
		depth, identity := value.Packed(it.Key).Next()
		out = r.settle(p, out, depth.Int(), string(identity))
	}
	if r.join.dropUnused(p); !r.unsettled.Empty() {
		p.postpone()
	}
	return p.consolidate(out), ready && r.join.waiting == 0 && r.unsettled.Empty()
}

// deriveAll takes the step's output: a row, its depth, and a row derived from it.
func (r *recursion) deriveAll(p *pass, out, joined delta) delta {
	width := len(r.Names)
	for _, c := range joined {
		if c.fault != "" {
			out = p.add(out, c.unplaced())
		} else {
			r.derive(p, c.row[width+1:], c.row[width].Int()+1, c.weight)
		}
	}
	return out
}

func (r *recursion) derive(p *pass, row value.Row, depth, weight int64) {
	key := value.AppendKey(p.key[:0], row, r.Distinct)
	if r.Distinct == nil {
		key = row.AppendPacked(value.AppendIntKey(key, depth))
	}
	split := len(key)
	p.key = row.AppendPacked(value.AppendIntKey(key, depth))
	it := bag.Item{Key: string(p.key), Split: split, Weight: weight}
	p.keep(&r.derivations, it)
	r.unsettle(p, depth, it.SortKey())
}

func (r *recursion) unsettle(p *pass, depth int64, identity string) {
	p.keep(&r.unsettled, bag.Item{Key: string(value.AppendIntKey(nil, depth)) + identity, Weight: 1})
}

// settle makes a row's expansion agree with its best derivation, once all shallower rows are settled.
func (r *recursion) settle(p *pass, out delta, depth int64, identity string) delta {
	best, current := firstWithPrefix(r.derivations.Snapshot, identity), firstWithPrefix(r.expanded.Snapshot, identity)
	if r.Distinct != nil {
		best.Weight = min(best.Weight, 1)
	}
	if p.budget--; best == current {
		return out
	}
	if current.Weight != 0 {
		current.Weight = -current.Weight
		out = r.expand(p, out, current)
	}
	if best.Weight == 0 {
		return out
	}
	if bestDepth, _ := best.Row().Next(); bestDepth.Int() > depth {
		r.unsettle(p, bestDepth.Int(), identity) // it may rest on the expansion that has just gone
		return out
	}
	return r.expand(p, out, best)
}

func firstWithPrefix(rows bag.Snapshot, prefix string) bag.Item {
	for it := range rows.WithPrefix(prefix) {
		return it
	}
	return bag.Item{}
}

func (r *recursion) expand(p *pass, out delta, it bag.Item) delta {
	p.keep(&r.expanded, it)
	depth, packed := it.Row().Next()
	if depth.Int() == plan.MaxRounds {
		return p.add(out, change{weight: it.Weight, fault: faultOf(plan.ErrEndless)})
	}
	width := len(r.Names)
	row := append(p.unpack(packed, width+1), depth)
	out = p.add(out, change{row: row[:width], weight: it.Weight})
	return r.deriveAll(p, out, r.join.joinOuter(p, nil, change{row: row, weight: it.Weight}))
}
