package optimize

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// A threshold is an inequality between a block's rows and one value that moves: the clock, or a subquery
// that does not depend on them. As a join, each move would replace every row.
type threshold struct {
	comparison
	bound *item
}

// takeThresholds returns a block without its thresholds and the items that only they use.
func (o *optimizer) takeThresholds(b *block, need colSet) (*block, []threshold) {
	if !o.Live {
		return b, nil
	}
	var taken []threshold
	for _, it := range b.items {
		own := b.outputs()
		if !it.required() || it.outputs.meets(need) || it.needs.meets(own) || it.rel.volatile ||
			slices.ContainsFunc(b.items, func(other *item) bool { return other.needs.meets(it.outputs) }) {
			continue
		}
		uses, rest := partition(b.conds, func(c *expr.Expr) bool { return colsOf(c).meets(it.outputs) })
		if len(uses) != 1 {
			continue
		}
		c, ok := compare(uses[0], own.minus(it.outputs))
		if !ok || c.equates() || c.op == expr.Ne || isScan(it.rel) || !o.estimate(it.rel, nil).single ||
			slices.ContainsFunc(taken, func(t threshold) bool { return colsOf(t.own).meets(it.outputs) }) {
			continue
		}
		taken = append(taken, threshold{c, it})
		b = &block{slices.DeleteFunc(slices.Clone(b.items), func(other *item) bool { return other == it }), rest}
	}
	return b, taken
}

// expiry returns the clock that a threshold follows, if rows only leave as time passes.
func (t threshold) expiry() *clock {
	if c, ok := t.bound.rel.op.(*clock); ok && t.fixed.Op == expr.Column && (t.op == expr.Gt || t.op == expr.Ge) {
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
		if used := colsOf(t.own); !used.meets(it.outputs) || !used.within(setOf(s.cols...)) {
			continue
		}
		s = b.narrow(s, need)
		key := b.newCol(t.own.Type, b.describe(t.own))
		s = b.project(s, append(slices.Clip(s.cols), key), append(exprsOf(s.cols), t.own))
		n := &plan.Threshold{
			Output: b.output(s.cols), Input: s.node, Equal: t.op == expr.Le || t.op == expr.Ge, Expires: t.expiry() != nil,
			Column: value.KeyPart{Column: len(s.cols) - 1, Type: key.Type, Desc: t.op == expr.Gt || t.op == expr.Ge},
		}
		n.Bound, n.Args, _ = b.inner(nil, func(in *builder) (stream, []value.KeyPart, int) {
			if c := t.expiry(); c != nil {
				return c.build(in)
			}
			bound := []rel.Col{in.newCol(t.fixed.Type, in.describe(t.fixed))}
			return in.project(in.lower(t.bound.rel, nil, colsOf(t.fixed)), bound, []*expr.Expr{t.fixed}), nil, 1
		})
		s.node = n
	}
	return s
}
