package flow

import (
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
)

type applyNode struct {
	*plan.Apply
	outer      node
	inner      *View
	outerWidth int
}

// apply joins each outer row to the inner entry at that row's key:
//
//	Δout = outer(old) ⋈ Δinner + Δouter ⋈ inner(new)
//
// Inner deltas go first. Were a new outer row already among the others when they came, it would meet the new
// inner rows twice.
type apply struct {
	over
	join
	// backlog is outer changes that a step had no work left for. The entry is pending until they are joined.
	backlog *bag.Bag
}

func (n *applyNode) open(p *pass) operator {
	return counted(p, &apply{over: over{n.outer.open(p)}, join: join{applyNode: n, holder: holder{entry: p.entry}}})
}

func (a *apply) close(g *Graph) {
	a.input.close(g)
	a.dropAll(g)
}

func (a *apply) pull(p *pass) (delta, bool) {
	out := a.joinArrivals(p)
	if e := p.entry; e.waker == &a.holder && !e.pending {
		e.waker = nil // a limit may yet pull again, for more rows
		return out, a.waiting == 0
	}
	if a.backlog != nil && p.mayFill() {
		out = a.workOffBacklog(p, out)
	}
	in, ready := a.input.pull(p)
	for _, c := range p.consolidate(in) {
		if c.fault != "" || a.backlog == nil && !p.overdrawn() {
			out = a.joinOuter(p, out, c)
			continue
		}
		if a.backlog == nil {
			a.backlog = new(bag.Bag)
		}
		p.keep(a.backlog, bag.NewItem(c.row, nil, len(c.row), c.weight))
	}
	a.dropUnused(p)
	if a.backlog != nil && a.backlog.Empty() {
		a.backlog = nil
	} else if a.backlog != nil {
		p.postpone()
	}
	return out, ready && a.waiting == 0 && a.backlog == nil
}

func (a *apply) workOffBacklog(p *pass, out delta) delta {
	for it, ok := a.backlog.First(); ok && !p.overdrawn(); it, ok = a.backlog.First() {
		out = a.joinOuter(p, out, change{row: p.unpack(it.Row(), a.outerWidth), weight: it.Weight})
		it.Weight = -it.Weight
		p.keep(a.backlog, it)
	}
	return out
}

// A join is the state of an apply: a hold for each key, with the outer rows that have it.
type join struct {
	*applyNode
	holder
	first   hold // most joins have one key, and need no map; it is in use while it has an inner
	byKey   map[string]*hold
	emptied []*hold
}

const holdSlotSize = 40

func (h *hold) key() string {
	if h.probe == "" {
		return string(h.inner.key)
	}
	return string(h.inner.key) + h.probe
}

func (j *join) dropAll(g *Graph) {
	if j.first.inner != nil {
		j.first.drop(g)
	}
	for _, h := range j.byKey {
		h.drop(g)
	}
}

// dropUnused waits for the end of a pull, since an update takes an outer row away and then brings it back.
func (j *join) dropUnused(p *pass) {
	for _, h := range j.emptied {
		if h.inner == nil || !h.outer.Empty() {
			continue
		}
		if h != &j.first {
			delete(j.byKey, h.key())
			p.charge(-holdSize - holdSlotSize)
		}
		p.charge(-2 * len(h.probe))
		h.drop(p.Graph)
		*h = hold{}
	}
	j.emptied = nil
}

// holdFor returns the hold for an outer row, or nil if it joins nothing.
func (j *join) holdFor(p *pass, row value.Row) (*hold, error) {
	if ok, err := p.env.Holds(j.When.Eval, row); !ok || err != nil {
		return nil, err
	}
	key := p.key[:0]
	for _, arg := range j.Args.Eval {
		v, _ := arg(&p.env, row)
		key = v.AppendPacked(key)
	}
	split := len(key)
	key, ok, err := plan.AppendValues(key, &p.env, j.Probe, row)
	if p.key = key; !ok {
		return nil, err
	}
	if h := &j.first; h.inner != nil && string(h.inner.key) == string(key[:split]) && h.probe == string(key[split:]) {
		return h, nil
	} else if h = j.byKey[string(key)]; h != nil {
		return h, nil
	}
	h := &j.first
	if h.inner != nil {
		h = new(hold)
	}
	*h = j.take(p, j.inner, key[:split])
	h.link(string(key[split:]))
	p.charge(2 * len(h.probe))
	first, end := plan.Extent(h.inner.rows.Snapshot, h.probe)
	if h.matches = end - first; h == &j.first {
		return h, nil
	}
	if j.byKey == nil {
		j.byKey = map[string]*hold{}
	}
	j.byKey[h.key()] = h
	p.charge(holdSize + holdSlotSize)
	return h, nil
}

// joinOuter appends Δouter ⋈ inner(new) for one change.
func (j *join) joinOuter(p *pass, out delta, c change) delta {
	var h *hold
	if c.fault == "" {
		var err error
		if h, err = j.holdFor(p, c.row); err != nil {
			c.fault = faultOf(err)
		}
	} else if c.row == nil {
		return p.add(out, c)
	}
	p.budget--
	if c.fault != "" || j.Optional && (h == nil || h.matches == 0) {
		out = p.add(out, change{j.widened(p, c.row), c.weight, c.fault})
	}
	if h == nil {
		return out
	}
	if p.keepRow(&h.outer, c.row, nil, len(c.row), c.weight); h.outer.Empty() {
		j.emptied = append(j.emptied, h)
	}
	for it := range h.inner.rows.WithPrefix(h.probe) {
		row := j.widened(p, c.row)
		it.Row().Unpack(row[:j.outerWidth])
		out = p.add(out, change{row: row, weight: times(c.weight, it.Weight)})
		p.budget--
	}
	h.inner.eachFault(func(f fault, weight int64) {
		out = p.add(out, change{j.widened(p, c.row), times(c.weight, weight), f})
	})
	return out
}

// widened returns an outer row padded with NULLs.
func (j *join) widened(p *pass, outer value.Row) value.Row {
	row := p.newRow(j.outerWidth + j.Inner.Width)
	copy(row, outer)
	return row
}

// joinArrivals returns outer(old) ⋈ Δinner. To a left join, the padding is an inner row that is there when no
// other is.
func (j *join) joinArrivals(p *pass) (out delta) {
	for _, a := range j.arrivals {
		h := a.hold
		before := h.matches
		for _, c := range a.delta {
			if c.fault == "" {
				h.matches += c.weight
			}
		}
		padding := value.Boolean(h.matches == 0).Int() - value.Boolean(before == 0).Int()
		for it := range h.outer.All() {
			outer := p.unpack(it.Row(), j.outerWidth)
			for _, c := range a.delta {
				row := j.widened(p, outer)
				if c.fault == "" {
					copy(row[j.outerWidth:], c.row)
				}
				out = p.add(out, change{row, times(it.Weight, c.weight), c.fault})
			}
			if j.Optional && padding != 0 {
				out = p.add(out, change{row: j.widened(p, outer), weight: it.Weight * padding})
			}
		}
	}
	p.budget -= len(out)
	clear(j.arrivals)
	if j.arrivals = j.arrivals[:0]; cap(j.arrivals) > 2 {
		j.arrivals = nil
	}
	return out
}

// times multiplies weights, and ends the entry long before a sum of them could overflow.
func times(a, b int64) int64 {
	const heaviest = 1 << 53
	if product := float64(a) * float64(b); product > heaviest || product < -heaviest {
		panic(abort{errTooBig})
	}
	return a * b
}
