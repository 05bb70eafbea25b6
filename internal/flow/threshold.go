package flow

import (
	"container/heap"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
)

type thresholdNode struct {
	*plan.Threshold
	in    node
	bound *View
}

// threshold is an apply whose outer rows are sorted, so that a bound that moves touches only the rows that it passes.
// If rows only expire, it forgets them when they do, and sleeps through the ticks at which none does.
type threshold struct {
	*thresholdNode
	over
	holder
	byKey map[value.Packed]*level
}

// A level is the rows that share one bound. They are in the hold's outer bag.
type level struct {
	hold
	edge string // rows whose keys are less are kept
}

const levelSize = 96

func (n *thresholdNode) open(p *pass) operator {
	return counted(p, &threshold{n, over{n.in.open(p)}, holder{entry: p.entry}, map[value.Packed]*level{}})
}

func (t *threshold) close(g *Graph) {
	t.input.close(g)
	for _, l := range t.byKey {
		l.drop(g)
	}
}

func (t *threshold) pull(p *pass) (out delta, ready bool) {
	if t.Expires && len(t.byKey) == 0 {
		t.levelOf(p, nil) // even with no rows it must notice if the bound moves back, past what the scan skips
	}
	var touched []*level
	for _, a := range t.arrivals {
		l := t.byKey[a.hold.inner.key]
		for _, c := range a.delta {
			if c.fault != "" {
				out = t.failAll(p, out, l, c)
			}
		}
		touched = append(touched, l)
	}
	t.arrivals = nil
	for _, l := range touched {
		out = t.moveEdge(p, out, l)
	}
	in, ready := t.input.pull(p)
	order := []value.KeyPart{t.Column}
	for _, c := range in {
		if c.fault != "" {
			out = p.add(out, c)
			continue
		}
		l := t.levelOf(p, c.row)
		out, touched = t.moveEdge(p, out, l), append(touched, l) // it may have slept through some ticks
		it := bag.NewItem(c.row, order, len(c.row), c.weight)
		if it.Key < l.edge {
			out = p.add(out, c)
		}
		l.inner.eachFault(func(f fault, weight int64) { out = p.add(out, change{c.row, times(c.weight, weight), f}) })
		if it.Key < l.edge || !t.Expires {
			p.keep(&l.outer, it)
		}
	}
	for _, l := range touched {
		t.settle(p, l)
	}
	return out, ready && t.waiting == 0
}

// failAll passes on a change in the bound's errors, for each row that depends on it.
func (t *threshold) failAll(p *pass, out delta, l *level, c change) delta {
	if t.Expires {
		panic(abort{ErrStale}) // the rows that would fail are forgotten
	}
	for it := range l.outer.All() {
		out = p.add(out, change{p.unpack(it.Row(), len(t.Names)), times(it.Weight, c.weight), c.fault})
	}
	return out
}

func (t *threshold) levelOf(p *pass, row value.Row) *level {
	p.values, _ = p.env.AppendAll(p.values[:0], t.Args.Eval, row)
	p.key = p.values.AppendPacked(p.key[:0])
	if l := t.byKey[value.Packed(p.key)]; l != nil {
		return l
	}
	l := &level{hold: t.take(p, t.bound, p.key)}
	l.edge, t.byKey[l.inner.key] = t.Edge(l.inner.rows.Snapshot), l
	if p.charge(levelSize + holdSize); t.Expires {
		l.alarm = counted(p, &alarm{hold: &l.hold, part: t.Column})
		heap.Push(&l.inner.selectiveHolders().alarms, l.alarm)
	} else {
		l.link("")
	}
	return l
}

func (t *threshold) moveEdge(p *pass, out delta, l *level) delta {
	edge, sign := t.Edge(l.inner.rows.Snapshot), int64(-1)
	if edge > l.edge {
		if sign = 1; t.Expires {
			panic(abort{ErrStale}) // a month or a change of offset has moved the bound back, to rows that are forgotten
		}
	}
	var passed []bag.Item
	for it := range l.outer.From(min(edge, l.edge)) {
		if it.Key >= max(edge, l.edge) {
			break
		}
		it.Weight *= sign
		out = p.add(out, change{row: p.unpack(it.Row(), len(t.Names)), weight: it.Weight})
		if t.Expires {
			passed = append(passed, it)
		}
	}
	for _, it := range passed {
		p.keep(&l.outer, it)
	}
	l.edge = edge
	return out
}

// settle sets the alarm of a level that expires, and drops any other once it has no rows.
func (t *threshold) settle(p *pass, l *level) {
	oldest, ok := l.outer.At(l.outer.Len() - 1)
	switch a := l.alarm; {
	case a == nil && !ok && t.byKey[l.inner.key] == l:
		delete(t.byKey, l.inner.key)
		p.charge(-levelSize - holdSize)
		l.drop(p.Graph)
	case a != nil && a.key != oldest.SortKey():
		if a.key = oldest.SortKey(); ok {
			a.at = p.unpack(oldest.Row(), len(t.Names))[t.Column.Column]
		}
		heap.Fix(&l.inner.selective.alarms, a.index)
		p.rescheduled = p.rescheduled || a.index == 0
	}
}
