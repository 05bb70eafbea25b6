package optimize

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// A threshold is an inequality between a block's rows and a value that many of them share, and that moves: the clock,
// or an aggregate. As a join, each move would replace all those rows.
type threshold struct {
	comparison
	waived *expr.Expr // if set, every row passes while it is true
	bound  *relation
	uses   colSet // of the block's columns

	// What it was taken from.
	item  *item
	conds []*expr.Expr
}

// takeThresholds returns a block without its thresholds and the items that only they use.
func (o *optimizer) takeThresholds(b *block, need colSet) (*block, []threshold) {
	if !o.Live {
		return b, nil
	}
	var taken []threshold
	for _, it := range b.items {
		if !it.required() || isScan(it.rel) || it.rel.volatile || it.outputs.meets(need) ||
			slices.ContainsFunc(b.items, func(other *item) bool { return other.needs.meets(it.outputs) }) {
			continue
		}
		uses, rest := partition(b.conds, func(c *expr.Expr) bool { return colsOf(c).meets(it.outputs) })
		if t, ok := o.asThreshold(it, uses, b.outputs().minus(it.outputs)); ok {
			taken, need = append(taken, t), need.union(t.uses)
			b = &block{slices.DeleteFunc(slices.Clone(b.items), func(other *item) bool { return other == it }), rest}
		}
	}
	return b, taken
}

// asThreshold recognizes an item of one row whose only use is one inequality with the rest of the block. Equalities
// may pick that row, unless a parameter narrows the item, which had then better drive.
func (o *optimizer) asThreshold(it *item, conds []*expr.Expr, rest colSet) (t threshold, ok bool) {
	keys, tests := partition(conds, func(cond *expr.Expr) bool {
		c, ok := compare(cond, it.outputs)
		return ok && c.equates() && colsOf(c.fixed).meets(rest) && it.rel.free.empty()
	})
	if len(tests) != 1 {
		return t, false
	}
	t = threshold{bound: it.rel, item: it, conds: conds}
	test := tests[0]
	if test.Op == expr.Or && len(test.Args) == 2 && !colsOf(test.Args[0]).meets(rest) && !isVolatile(test) {
		t.waived, test = test.Args[0], test.Args[1]
	}
	if len(keys) > 0 {
		t.bound = filtered(it.rel, keys...).seal()
	}
	t.comparison, ok = compare(test, rest)
	t.uses = colsOf(t.own).union(t.bound.free.intersect(rest))
	return t, ok && !t.equates() && t.op != expr.Ne && (t.waived == nil || !t.own.CanFail()) && o.estimate(t.bound, nil).single
}

// expiry returns the clock that a threshold follows, if rows only leave as time passes.
func (t threshold) expiry() *clock {
	if c, ok := t.bound.op.(*clock); ok && t.waived == nil && c.col.ID == t.fixed.Index && t.fixed.Op == expr.Column && (t.op == expr.Gt || t.op == expr.Ge) {
		return c
	}
	return nil
}

// floors returns conditions that spare a scan the rows that have expired by the time it starts.
func (p *pipeline) floors(it *item) (conds []*expr.Expr) {
	if s, ok := it.rel.op.(*rel.Scan); ok {
		for _, t := range p.thresholds {
			if c := t.expiry(); c != nil && columnOf(s, t.own) >= 0 {
				conds = append(conds, expr.Predicate(t.op, t.own, c.expr))
			}
		}
	}
	return conds
}

// applyThresholds adds the thresholds whose last missing column an item has just brought.
func (b *builder) applyThresholds(s stream, p *pipeline, it *item, need colSet) stream {
	for _, t := range p.thresholds {
		if !t.uses.meets(it.outputs) || !t.uses.within(setOf(s.cols...)) {
			continue
		}
		s = b.narrow(s, need)
		key := b.newCol(t.own.Type, b.describe(t.own))
		s = b.project(s, append(slices.Clip(s.cols), key), append(rel.Exprs(s.cols), t.own))
		n := &plan.Threshold{
			Output: b.output(s.cols), Input: s.node, Equal: t.op == expr.Le || t.op == expr.Ge, Expires: t.expiry() != nil,
			Column: value.KeyPart{Column: len(s.cols) - 1, Type: key.Type, Desc: t.op == expr.Gt || t.op == expr.Ge},
		}
		n.Bound, n.Args, _ = b.inner(s.cols, func(in *builder) (stream, []value.KeyPart, int) {
			if c := t.expiry(); c != nil {
				return c.build(in)
			}
			cols, exprs := []rel.Col{in.newCol(t.fixed.Type, in.describe(t.fixed))}, []*expr.Expr{t.fixed}
			if t.waived != nil {
				cols, exprs = append(cols, in.newCol(value.Bool, in.describe(t.waived))), append(exprs, t.waived)
			}
			return in.project(in.lower(t.bound, nil, colsOf(exprs...)), cols, exprs), nil, len(cols)
		})
		s.node = n
	}
	return s
}
