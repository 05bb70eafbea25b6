package optimize

import (
	"cmp"
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
)

// A step adds one item to a join. Its conditions move into a required item, and follow any other.
type step struct {
	item   *item
	conds  []*expr.Expr
	single bool
}

// An arrangement is an order for a block. What is left of its conditions follows the last step.
type arrangement struct {
	steps []step
	conds []*expr.Expr
	estimate
	// deferred is the part of the cost that is paid only for the rows that a limit needs.
	deferred float64
}

// mostStarts bounds the search in a big join.
const mostStarts = 10

// arrange orders a block. It tries each required item as the driver, and goes on greedily from there.
func (o *optimizer) arrange(b *block, need colSet, g *goal) arrangement {
	items := o.needed(b, need)
	own := b.outputs()
	conds := make([]pending, len(b.conds))
	for i, c := range b.conds {
		conds[i] = pending{c, colsOf(c).intersect(own), isVolatile(c)}
	}
	var starts []*item
	for _, it := range items {
		if it.required() && !it.needs.meets(own) {
			starts = append(starts, it)
		}
	}
	if len(starts) > mostStarts {
		rows := map[*item]float64{}
		for _, it := range starts {
			rows[it] = o.estimate(it.rel, (&search{optimizer: o, conds: conds}).condsFor(it)).rows
		}
		slices.SortStableFunc(starts, func(x, y *item) int { return int(rows[x] - rows[y]) })
		starts = starts[:2]
	}
	// With no driver, the join starts from one empty row.
	if len(starts) == 0 || slices.ContainsFunc(items, func(it *item) bool { return it.required() && it.needs.meets(own) }) {
		starts = append(starts, nil)
	}
	candidates := make([]arrangement, len(starts))
	for i, start := range starts {
		s := search{optimizer: o, own: own, left: slices.Clone(items), conds: slices.Clone(conds)}
		candidates[i] = s.from(start, g)
	}
	return cheapest(candidates, g)
}

// cheapest picks among the orders of one join. They all give the same rows, and the lowest guess at how many is the
// one to trust: a lookup by a unique key counts as a row even if it seldom finds one. A feed driven from all posts in
// order would otherwise seem to be done after one page of them, however few its reader follows.
func cheapest(candidates []arrangement, g *goal) arrangement {
	if g != nil {
		rows := slices.MinFunc(candidates, func(a, b arrangement) int { return cmp.Compare(a.rows, b.rows) }).rows
		for i, a := range candidates {
			candidates[i].cost -= a.deferred * (1 - min(1, g.rows/rows))
		}
	}
	return slices.MinFunc(candidates, func(a, b arrangement) int { return cmp.Compare(a.total(), b.total()) })
}

// needed leaves out the computed columns that nothing uses, and the left joins that add no rows either.
func (o *optimizer) needed(b *block, need colSet) []*item {
	need = need.union(colsOf(b.conds...))
	keep := make([]bool, len(b.items))
	for changed := true; changed; {
		changed = false
		for i, it := range slices.Backward(b.items) {
			if !keep[i] && (it.required() || it.outputs.meets(need) || it.optional && !o.estimate(it.rel, nil).single) {
				keep[i], changed, need = true, true, need.union(it.needs)
			}
		}
	}
	var items []*item
	for i, it := range b.items {
		if keep[i] {
			items = append(items, it)
		}
	}
	return items
}

type search struct {
	*optimizer
	own, have colSet
	left      []*item
	conds     []pending
	result    arrangement
	// offers remembers each item's estimate, which changes only when the item gains conditions.
	offers map[*item]offer
}

// A pending condition waits for some of the block's columns.
type pending struct {
	*expr.Expr
	cols     colSet
	volatile bool
}

type offer struct {
	estimate
	conds int
	joins bool
}

func (s *search) from(start *item, g *goal) arrangement {
	s.result.estimate = estimate{rows: 1, single: true}
	var driver estimate
	if start != nil {
		s.place(start, g)
		driver = s.result.estimate
	}
	for len(s.left) > 0 {
		s.place(s.next(), nil)
	}
	// If the driver has the first column of the order, the other joins see only the rows that the limit needs.
	if start != nil && g != nil && (len(g.order) == 0 || start.outputs.has(g.order[0].Col.ID)) {
		s.result.deferred = s.result.cost - driver.cost
	}
	for _, c := range s.conds {
		s.result.conds = append(s.result.conds, c.Expr)
	}
	return s.result
}

func (s *search) ready(it *item) bool {
	for i, w := range it.needs {
		if w&s.own.word(i)&^s.have.word(i) != 0 {
			return false
		}
	}
	return true
}

func (s *search) offer(it *item) offer {
	conds := s.condsFor(it)
	o, ok := s.offers[it]
	if !ok || o.conds != len(conds) {
		e := s.estimate(it.rel, conds)
		o = offer{e, len(conds), e.single || it.needs.union(colsOf(conds...)).meets(s.have) || len(pinned(conds, it.outputs)) > 0}
		if s.offers == nil {
			s.offers = map[*item]offer{}
		}
		s.offers[it] = o
	}
	return o
}

// condsFor returns the conditions that can be tested once an item is added.
func (s *search) condsFor(it *item) (conds []*expr.Expr) {
	s.spend(len(s.conds) / 64)
	have := s.have.union(it.outputs)
	for _, c := range s.conds {
		if !c.volatile && c.cols.within(have) {
			conds = append(conds, c.Expr)
		}
	}
	return conds
}

// next prefers the smallest join with what is there, then whatever a condition or a join waits for, then a
// cross join. The rest comes last, so that it is not computed for rows that are dropped.
func (s *search) next() *item {
	var best *item
	var bestOffer offer
	awaited := s.awaitedCols()
	for _, it := range s.left {
		if !it.required() || !s.ready(it) || s.onlyExpands(it, awaited) {
			continue
		}
		if o := s.offer(it); best == nil || o.joins && !bestOffer.joins || o.joins == bestOffer.joins && o.rows < bestOffer.rows {
			best, bestOffer = it, o
		}
	}
	if bestOffer.joins {
		return best
	}
	if it := s.awaited(awaited); it != nil {
		return it
	}
	if best != nil {
		return best
	}
	// Computed columns wait for the joins, so that a join does not keep them.
	if i := slices.IndexFunc(s.left, func(it *item) bool { return it.rel != nil && s.ready(it) }); i >= 0 {
		return s.left[i]
	}
	return s.left[slices.IndexFunc(s.left, s.ready)]
}

// onlyExpands reports whether an item is a function of the row that no condition or join waits for, as one in the
// select list is. It must not fail for a row that WHERE drops.
func (s *search) onlyExpands(it *item, awaited colSet) bool {
	_, isFunction := it.rel.op.(*rel.Function)
	return isFunction && it.needs.meets(s.own) && !awaited.meets(it.outputs)
}

// awaitedCols returns the columns that a condition or an inner join needs.
func (s *search) awaitedCols() (cols colSet) {
	for _, c := range s.conds {
		cols.insertAll(c.cols)
	}
	for _, it := range slices.Backward(s.left) {
		if it.required() || cols.meets(it.outputs) {
			cols.insertAll(it.needs)
		}
	}
	return cols
}

// awaited returns a left join or a computed column that is ready, and that a condition or an inner join needs.
func (s *search) awaited(cols colSet) *item {
	for _, it := range s.left {
		if !it.required() && cols.meets(it.outputs) && s.ready(it) {
			return it
		}
	}
	return nil
}

func (s *search) place(it *item, g *goal) {
	conds := s.condsFor(it)
	e := estimate{rows: 1, single: true}.filtered(len(conds))
	switch {
	case it.required():
		e = s.estimate(it.rel, conds)
		if scan, ok := it.rel.op.(*rel.Scan); ok && g != nil {
			if a := s.bestAccess(scan, conds, g); a.total() < e.total() {
				e = a.estimate
			}
		}
		e.cost += lookupCost
	case it.optional:
		e = s.estimate(it.rel, nil)
		e.rows, e.cost = max(e.rows, 1), e.cost+lookupCost
	}
	r := &s.result
	r.steps = append(r.steps, step{it, conds, e.single})
	r.estimate = estimate{
		rows: r.rows * e.rows, cost: r.cost + r.rows*e.cost, setup: r.setup + e.setup, single: r.single && e.single,
	}
	s.have = s.have.union(it.outputs)
	s.left = slices.DeleteFunc(s.left, func(x *item) bool { return x == it })
	s.conds = slices.DeleteFunc(s.conds, func(c pending) bool { return !c.volatile && c.cols.within(s.have) })
}
