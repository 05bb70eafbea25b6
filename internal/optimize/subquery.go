package optimize

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// addSubquery left-joins a relation of at most one row, of which the block sees one column.
func addSubquery(b *block, r *relation, col rel.Col, guard []*expr.Expr) {
	// A volatile guard would be evaluated twice, and might then disagree with itself.
	guard = slices.DeleteFunc(slices.Clone(guard), isVolatile)
	b.add(item{rel: r, optional: true, opaque: true, when: guard, outputs: setOf(col)})
}

// hoist joins a subquery to b and returns its value.
func (o *optimizer) hoist(b *block, q rel.Subquery, guard []*expr.Expr) *expr.Expr {
	switch q.Kind {
	case rel.Exists:
		return o.exists(b, o.normalize(q.Input).seal(), guard)
	case rel.Any:
		inner, test := o.anyParts(b, q, guard)
		return o.threeValued(b, inner, test, guard)
	}
	inner := o.normalize(q.Input)
	e := o.scalar(inner, q.Expr, nil)
	col := o.newCol(e.Type, o.describe(e))
	var r *relation
	if o.estimate(inner.clone().seal(), nil).single {
		inner.compute(col, e)
		r = inner.seal()
	} else {
		call := expr.AggregateCall{Func: onlyValue(e.Type), Args: []*expr.Expr{e}}
		r = (&group{input: inner.seal(), scalar: true, cols: []rel.Col{col}, calls: []expr.AggregateCall{call}}).seal()
	}
	addSubquery(b, r, col, guard)
	return col.Expr()
}

// hoistCondition is hoist where it matters only whether the value is true.
func (o *optimizer) hoistCondition(b *block, q rel.Subquery, guard []*expr.Expr) *expr.Expr {
	if q.Kind != rel.Any {
		return o.hoist(b, q, guard)
	}
	inner, test := o.anyParts(b, q, guard)
	return o.exists(b, o.matching(inner, test), guard)
}

// exists joins the first row of r to b, and returns whether there is one.
func (o *optimizer) exists(b *block, r *relation, guard []*expr.Expr) *expr.Expr {
	marked := blockOf(first(r))
	mark := o.newCol(value.Bool, "found")
	marked.compute(mark, expr.NewBool(true))
	addSubquery(b, marked.seal(), mark, guard)
	return not(isNull(mark.Expr()))
}

// anyParts returns the rows of an ANY and its test. Subqueries within the test's left side join b.
func (o *optimizer) anyParts(b *block, q rel.Subquery, guard []*expr.Expr) (*relation, *expr.Expr) {
	inner := o.normalize(q.Input).seal()
	// The left side is evaluated once for each outer row, however many rows it is compared with, so no comparison
	// may guard a part of it.
	test := q.Expr.Replace(func(x *expr.Expr) *expr.Expr {
		if colsOf(x).meets(inner.outputs) {
			return nil
		} else if x = o.scalar(b, x, guard); !isVolatile(x) {
			return x
		}
		col := o.newCol(x.Type, o.describe(x))
		b.compute(col, x)
		return col.Expr()
	})
	return inner, o.scalar(b, test, nil)
}

// matching returns a relation that has a row if any of r's passes test. For an inequality only an extreme
// can matter, and that one aggregate serves all outer rows.
func (o *optimizer) matching(r *relation, test *expr.Expr) *relation {
	test = withoutNot(test)
	if c, ok := compare(test, r.outputs); ok && !c.equates() {
		r, test = o.byExtremes(r, c)
	}
	return filtered(r, test).seal()
}

func withoutNot(test *expr.Expr) *expr.Expr {
	if test.Op == expr.Not && test.Args[0].Op.IsComparison() {
		return expr.Predicate(test.Args[0].Op.Negated(), test.Args[0].Args...)
	}
	return test
}

// byExtremes returns one row, and a test of it that is true if an inequality is for any of r's.
func (o *optimizer) byExtremes(r *relation, c comparison) (*relation, *expr.Expr) {
	g := &group{input: r, scalar: true}
	var arms []*expr.Expr
	for _, kind := range []expr.AggregateKind{expr.Least, expr.Greatest} {
		if c.op == expr.Ne || (kind == expr.Least) == (c.op == expr.Lt || c.op == expr.Le) {
			call := extremeOf(kind, c.own)
			g.cols, g.calls = append(g.cols, o.newCol(c.own.Type, call.Func.Name)), append(g.calls, call)
			arms = append(arms, expr.Predicate(c.op, g.cols[len(g.cols)-1].Expr(), c.fixed))
		}
	}
	if len(arms) == 1 {
		return g.seal(), arms[0]
	}
	return g.seal(), expr.Predicate(expr.Or, arms...)
}

// joinAll makes a WHERE's x > ALL (rows) a join with their maximum, which can be a threshold. Q is the ANY that ALL negates.
func (o *optimizer) joinAll(b *block, q rel.Subquery) bool {
	if q.Kind != rel.Any {
		return false
	}
	if op := withoutNot(q.Expr).Op; op < expr.Lt || op > expr.Ge {
		return false
	}
	r, test := o.anyParts(b, q, nil)
	c, ok := compare(withoutNot(test), r.outputs)
	if !ok || r.volatile {
		b.filter(not(o.threeValued(b, r, test, nil)))
		return true
	}
	extremes, anyPasses := o.byExtremes(r, c)
	g := *extremes.op.(*group)
	rows, values := o.newCol(value.Int8, "count"), o.newCol(value.Int8, "count")
	g.cols = append(g.cols, rows, values)
	g.calls = append(g.calls, expr.AggregateCall{Func: countRows}, expr.AggregateCall{Func: countRows, Filter: not(isNull(c.own))})
	extreme := caseOf(expr.Predicate(expr.Eq, rows.Expr(), values.Expr()), anyPasses.Args[0], null(c.own.Type))
	b.join(g.seal())
	b.filter(expr.Predicate(expr.Or, expr.Predicate(expr.Eq, rows.Expr(), bigint(0)), expr.Predicate(c.op.Negated(), extreme, c.fixed)))
	return true
}

// threeValued gives ANY its three values: true if a row passes the test, and otherwise NULL if the test is NULL
// for one.
func (o *optimizer) threeValued(b *block, inner *relation, test *expr.Expr, guard []*expr.Expr) *expr.Expr {
	found := o.exists(b, o.matching(inner, test), guard)
	plain := test
	if plain.Op == expr.Not {
		plain = plain.Args[0]
	}
	var unknown *expr.Expr
	if c, ok := compare(plain, inner.outputs); ok && c.op.IsComparison() {
		// Neither question depends on the outer row, so all of them share the answers.
		unknown = caseOf(isNull(c.fixed), o.exists(b, inner, guard), o.exists(b, filtered(inner, isNull(c.own)).seal(), guard))
	} else {
		unknown = o.exists(b, filtered(inner, isNull(test)).seal(), append(slices.Clip(guard), not(found)))
	}
	return caseOf(found, expr.NewBool(true), unknown, null(value.Bool), expr.NewBool(false))
}

// joinSubquery makes a WHERE's IN or EXISTS an inner join with the distinct keys of the subquery, if it is
// tied to the outer row by equalities alone. Then either side can drive: with id IN (SELECT ... WHERE
// user_id = $1), only that user's rows are ever read.
func (o *optimizer) joinSubquery(b *block, q rel.Subquery) bool {
	if q.Kind == rel.Scalar {
		return false
	}
	var inner *block
	if q.Kind == rel.Any {
		r, test := o.anyParts(b, q, nil)
		if c, ok := compare(withoutNot(test), r.outputs); ok && !c.equates() && !r.volatile {
			r, test = o.byExtremes(r, c)
			b.join(r)
			b.filter(test)
			return true
		} else if test.Op == expr.Not || r.volatile {
			b.filter(o.exists(b, o.matching(r, test), nil))
			return true
		}
		inner = filtered(r, test)
	} else {
		inner = o.normalize(q.Input)
	}
	whole, outer := inner.clone().seal(), b.outputs()
	ties, rest := partition(inner.conds, func(c *expr.Expr) bool { return colsOf(c).meets(outer) })
	inner.conds = rest
	var keys []rel.Col
	var joins []*expr.Expr
	for _, tie := range ties {
		if c, ok := compare(tie, whole.outputs); ok && c.op == expr.Eq {
			keys = append(keys, o.newCol(c.own.Type, o.describe(c.own)))
			inner.compute(keys[len(keys)-1], c.own)
			joins = append(joins, expr.Predicate(expr.Eq, keys[len(keys)-1].Expr(), c.fixed))
		}
	}
	if r := inner.seal(); len(ties) > 0 && len(keys) == len(ties) && !r.free.meets(outer) && !whole.volatile {
		b.join(distinct(r, keys))
		b.filter(joins...)
	} else {
		b.filter(o.exists(b, whole, nil))
	}
	return true
}
