package optimize

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
)

// A block is the join of its items, filtered by conds. The items may come in any order that has each after
// those whose columns it needs. With no items it is one row.
type block struct {
	items []*item
	conds []*expr.Expr
}

// An item is a relation or a computed column. It is immutable.
type item struct {
	rel *relation
	// optional makes it the right side of a left join, whose ON is within rel, but for the conditions on the
	// left side alone, which are when.
	optional bool
	when     []*expr.Expr
	// opaque keeps rel from being merged into the block. The same column numbers may be inside another item.
	opaque bool
	// late keeps an optional item optional, and so after the joins that could spare it an error.
	late bool

	col  rel.Col // if rel is nil
	expr *expr.Expr

	outputs, needs colSet
}

func (it *item) required() bool { return it.rel != nil && !it.optional }

func blockOf(r *relation) *block {
	b := &block{}
	b.join(r)
	return b
}

func (b *block) clone() *block { return &block{slices.Clone(b.items), slices.Clone(b.conds)} }

// join adds the right side of an inner join. A volatile block stays whole, since merging it would change how
// often it is evaluated.
func (b *block) join(r *relation) {
	if inner, ok := r.op.(*block); ok && !r.volatile {
		b.items, b.conds = append(b.items, inner.items...), append(b.conds, inner.conds...)
		return
	}
	b.add(item{rel: r})
}

func (b *block) add(it item) {
	if it.rel != nil {
		it.needs = it.rel.free.union(colsOf(it.when...))
		if it.outputs == nil {
			it.outputs = it.rel.outputs
		}
	} else {
		it.outputs, it.needs = setOf(it.col), colsOf(it.expr)
	}
	b.items = append(b.items, &it)
}

func (b *block) compute(col rel.Col, e *expr.Expr) { b.add(item{col: col, expr: b.inline(e)}) }

// filter adds conditions.
func (b *block) filter(conds ...*expr.Expr) {
	for _, cond := range conds {
		b.conds = append(b.conds, conjuncts(b.inline(cond))...)
	}
}

// inline replaces computed columns by their expressions, so that a condition on one can reach an index. Big
// expressions are left alone, or a chain of them would double at each link.
func (b *block) inline(e *expr.Expr) *expr.Expr {
	const biggest = 24
	return e.Replace(func(x *expr.Expr) *expr.Expr {
		if x.Op != expr.Column {
			return nil
		}
		for _, it := range b.items {
			if it.rel == nil && it.col.ID == x.Index && !isVolatile(it.expr) && size(it.expr) <= biggest {
				return it.expr.As(x.Type)
			}
		}
		return nil
	})
}

func (b *block) outputs() (s colSet) {
	for _, it := range b.items {
		s.insertAll(it.outputs)
	}
	return s
}

// seal returns the block as a relation. It must not be changed afterwards.
func (b *block) seal() *relation {
	r := &relation{op: b, outputs: b.outputs(), free: colsOf(b.conds...), volatile: slices.ContainsFunc(b.conds, isVolatile)}
	for _, it := range b.items {
		r.free.insertAll(it.needs)
		r.volatile = r.volatile || isVolatile(it.expr) || it.rel != nil && it.rel.volatile
		r.recurses = r.recurses || it.rel != nil && it.rel.recurses
	}
	r.free = r.free.minus(r.outputs)
	return r
}

// filtered returns r as a block with more conditions.
func filtered(r *relation, conds ...*expr.Expr) *block {
	b := blockOf(r)
	if inner, ok := r.op.(*block); ok && r.volatile && !slices.ContainsFunc(conds, isCorrelatedWith(r)) {
		b = inner.clone()
	}
	b.filter(conds...)
	return b
}

func isCorrelatedWith(r *relation) func(*expr.Expr) bool {
	return func(cond *expr.Expr) bool { return !colsOf(cond).within(r.outputs.union(r.free)) }
}

// simplified returns the block with more conditions, rewritten with all that they allow.
func (b *block) simplified(conds []*expr.Expr) *block {
	s := b.clone()
	s.filter(conds...)
	for s.requireOne() {
	}
	s.spreadEqualities()
	return s
}

// requireOne turns a left join into an inner join if a condition would drop its padded rows, and reports
// whether it found one. That frees its right side to drive.
func (b *block) requireOne() bool {
	for i, it := range b.items {
		if !it.optional || it.late || it.opaque && len(it.when) > 0 ||
			!slices.ContainsFunc(b.conds, func(c *expr.Expr) bool { return rejectsNulls(c, it.outputs) }) {
			continue
		}
		rest, conds := b.items[i+1:], b.conds
		b.items, b.conds = slices.Clone(b.items[:i]), nil
		if it.opaque {
			b.add(item{rel: it.rel, opaque: true, outputs: it.outputs})
		} else {
			b.join(it.rel)
		}
		b.items = append(b.items, rest...)
		b.filter(append(slices.Clone(it.when), conds...)...)
		return true
	}
	return false
}

// spreadEqualities adds b = $1 given a = $1 and a = b, so that b's table can drive. It adds nothing that is
// there already.
func (b *block) spreadEqualities() {
	own := b.outputs()
	links := slices.DeleteFunc(slices.Clone(b.conds), func(c *expr.Expr) bool {
		return c.Op != expr.Eq || c.Args[0].Op != expr.Column || c.Args[1].Op != expr.Column || !colsOf(c).within(own)
	})
	done := setOf(pinned(b.conds, own)...)
	for i := 0; i < len(b.conds) && len(links) > 0; i++ {
		fixed, ok := compare(b.conds[i], own)
		if !ok || fixed.op != expr.Eq || fixed.own.Op != expr.Column {
			continue
		}
		for _, link := range links {
			for side, other := range link.Args {
				if link.Args[1-side].Index == fixed.own.Index && !done.has(other.Index) && sameKeys(other.Type, fixed.fixed.Type) {
					done = done.union(colsOf(other))
					b.conds = append(b.conds, expr.Predicate(expr.Eq, other, fixed.fixed))
				}
			}
		}
	}
}

// scanColumn returns the table column that a required scan of the block yields as id, if one does.
func (b *block) scanColumn(id int) (*rel.Scan, int) {
	for _, it := range b.items {
		if it.required() && it.outputs.has(id) {
			if s, ok := it.rel.op.(*rel.Scan); ok {
				return s, indexOf(s.Cols, id)
			}
		}
	}
	return nil, 0
}

// neverNull reports whether e is known to have a value in every row of the block.
func (b *block) neverNull(e *expr.Expr) bool {
	if e.Op != expr.Column {
		return e.Op == expr.Const && !e.Value.IsNull()
	}
	s, column := b.scanColumn(e.Index)
	return s != nil && s.Table.Columns[column].NotNull
}
