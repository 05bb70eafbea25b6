package flow

import (
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
)

type windowNode struct {
	*plan.Window
	in node
}

// windower computes a touched partition as it was and as it is, and emits the difference.
type windower struct {
	*windowNode
	over
	rows bag.Bag
	// touched has, for each partition that has changed since it was emitted, the rows as they were then.
	touched map[string]bag.Snapshot
}

func (n *windowNode) open(p *pass) operator {
	return counted(p, &windower{windowNode: n, over: over{n.in.open(p)}})
}

func (w *windower) pull(p *pass) (delta, bool) {
	in, ready := w.input.pull(p)
	in = p.consolidate(in)
	out, before := in[:0], w.rows.Freeze()
	for _, c := range in {
		if c.fault != "" {
			out = p.add(out, c.unplaced())
			continue
		}
		p.key = value.AppendKey(p.key[:0], c.row, w.Order[:w.Partition])
		if _, ok := w.touched[string(p.key)]; !ok {
			if w.touched == nil {
				w.touched = map[string]bag.Snapshot{}
			}
			if w.touched[string(p.key)] = before; isEmpty(before, string(p.key)) {
				w.touched[string(p.key)] = bag.Snapshot{} // a fill must not keep every version of the tree alive
			}
		}
		p.keep(&w.rows, bag.NewItem(c.row, w.Order, len(c.row), c.weight))
	}
	if !ready {
		return out, false
	}
	for partition, was := range w.touched {
		if p.overdrawn() {
			p.postpone()
			return p.consolidate(out), false
		}
		out = w.emit(p, w.emit(p, out, was, partition, -1), w.rows.Snapshot, partition, 1)
		delete(w.touched, partition)
	}
	w.touched = nil
	return p.consolidate(out), true
}

func isEmpty(rows bag.Snapshot, partition string) bool {
	first, end := plan.Extent(rows, partition)
	return first == end
}

func (w *windower) emit(p *pass, out delta, rows bag.Snapshot, partition string, weight int64) delta {
	first, end := plan.Extent(rows, partition)
	p.reserve((end - first) * int64(len(w.Names)*valueSize+changeSize))
	computed, err := w.Calls.Compute(&p.env, rows, partition, len(w.Input.Columns()))
	if err != nil {
		return p.add(out, change{weight: weight, fault: faultOf(err)})
	}
	for _, row := range computed {
		out = p.add(out, change{row: row, weight: weight})
	}
	p.budget -= len(computed)
	return out
}
