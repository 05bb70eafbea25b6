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

// threshold keeps its input sorted, and emits the rows that the bound passes as it moves. If rows only expire, it
// forgets them when they do, and sleeps through the ticks at which none does.
type threshold struct {
	*thresholdNode
	over
	holder
	hold *hold
	rows bag.Bag
	edge string // rows whose keys are less are kept
}

func (n *thresholdNode) open(p *pass) operator {
	return counted(p, &threshold{thresholdNode: n, over: over{n.in.open(p)}, holder: holder{entry: p.entry}})
}

func (t *threshold) close(g *Graph) {
	if t.input.close(g); t.hold != nil {
		t.hold.drop(g)
	}
}

func (t *threshold) pull(p *pass) (out delta, ready bool) {
	if t.hold == nil {
		out = t.start(p)
	}
	for _, a := range t.arrivals {
		for _, c := range a.delta {
			if c.fault != "" {
				out = p.add(out, c.unplaced())
			}
		}
	}
	t.arrivals = nil
	out = t.moveEdge(p, out, t.Edge(t.hold.inner.rows.Snapshot))

	in, ready := t.input.pull(p)
	order := []value.KeyPart{t.Column}
	for _, c := range in {
		if c.fault != "" {
			out = p.add(out, c)
			continue
		}
		it := bag.NewItem(c.row, order, len(c.row), c.weight)
		if it.Key < t.edge {
			out = p.add(out, c)
		}
		if it.Key < t.edge || !t.Expires {
			p.keep(&t.rows, it)
		}
	}
	if t.Expires {
		t.setAlarm(p)
	}
	return out, ready && t.waiting == 0
}

func (t *threshold) start(p *pass) (out delta) {
	args, _ := p.env.AppendAll(nil, t.Args.Eval, nil)
	t.hold = t.take(p, t.bound, args.AppendPacked(nil))
	if t.edge = t.Edge(t.hold.inner.rows.Snapshot); t.Expires {
		t.hold.alarm = counted(p, &alarm{hold: t.hold, part: t.Column})
		heap.Push(&t.hold.inner.selectiveHolders().alarms, t.hold.alarm)
	} else {
		t.hold.link("")
	}
	t.hold.inner.eachFault(func(f fault, weight int64) { out = p.add(out, change{weight: weight, fault: f}) })
	return out
}

func (t *threshold) moveEdge(p *pass, out delta, edge string) delta {
	sign := int64(-1)
	if edge > t.edge {
		if sign = 1; t.Expires {
			panic(abort{ErrStale}) // a month or a change of offset has moved the bound back, to rows that are forgotten
		}
	}
	var passed []bag.Item
	for it := range t.rows.From(min(edge, t.edge)) {
		if it.Key >= max(edge, t.edge) {
			break
		}
		it.Weight *= sign
		out = p.add(out, change{row: p.unpack(it.Row(), len(t.Names)), weight: it.Weight})
		if t.Expires {
			passed = append(passed, it)
		}
	}
	for _, it := range passed {
		p.keep(&t.rows, it)
	}
	t.edge = edge
	return out
}

func (t *threshold) setAlarm(p *pass) {
	a := t.hold.alarm
	oldest, ok := t.rows.At(t.rows.Len() - 1)
	if oldest.SortKey() == a.key {
		return
	}
	if a.key = oldest.SortKey(); ok {
		a.at = p.unpack(oldest.Row(), len(t.Names))[t.Column.Column]
	}
	heap.Fix(&t.hold.inner.selective.alarms, a.index)
	p.rescheduled = p.rescheduled || a.index == 0
}

// An alarm wakes a threshold when the clock reaches its oldest row.
type alarm struct {
	hold  *hold
	part  value.KeyPart // descending, so the oldest row has the greatest key
	key   string        // empty if there are no rows
	at    value.Value
	index int
}

// alarms is a heap with the first to ring on top.
type alarms []*alarm

func (h alarms) Len() int           { return len(h) }
func (h alarms) Less(i, j int) bool { return h[i].key > h[j].key }

func (h alarms) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *alarms) Push(a any) {
	a.(*alarm).index = len(*h)
	*h = append(*h, a.(*alarm))
}

func (h *alarms) Pop() any {
	last := len(*h) - 1
	a := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return a
}

func (h *alarms) remove(a *alarm) { heap.Remove(h, a.index) }

// ringAlarms wakes the thresholds that a clock's delta concerns: those with a row that it has reached, or all of
// them if it did anything but move forward.
func (g *Graph) ringAlarms(e *Entry, d delta) {
	h := e.selective.alarms
	if len(h) == 0 {
		return
	}
	var before, after string
	for _, c := range d {
		if c.fault == "" && c.weight > 0 && !c.row[0].IsNull() {
			after = string(h[0].part.Append(nil, c.row[0]))
		} else if c.fault == "" && !c.row[0].IsNull() {
			before = string(h[0].part.Append(nil, c.row[0]))
		}
	}
	if after > before {
		after = ""
	}
	var ring func(i int)
	ring = func(i int) {
		if i < len(h) && h[i].key >= after {
			g.markDirty(h[i].hold.holder.entry)
			ring(2*i + 1)
			ring(2*i + 2)
		}
	}
	ring(0)
}
