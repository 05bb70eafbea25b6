package optimize

import (
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/internal/agg"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/window"
)

// lower plans the rows of r that meet conds, with at least those of its columns that are in need.
func (b *builder) lower(r *relation, conds []*expr.Expr, need colSet) stream {
	b.spend(10 + len(conds) + len(r.outputs))
	need = need.intersect(r.outputs)
	below, above := split(r, conds)
	if w, ok := r.op.(*windowed); ok {
		r = topOfEachPartition(r, w, above)
	}
	known := r.free.union(r.outputs).union(colsOf(below...))
	keyed, plain := partition(above, func(c *expr.Expr) bool { return !colsOf(c).within(known) })
	// Sharing computes all of a relation, and a recursion may have no end but its limit.
	stopsEarly := b.underLazyLimit && r.recurses && colsOf(keyed...).within(known.union(b.paramSet))
	if len(keyed) > 0 && worthSharing(r) && !stopsEarly {
		return b.shared(r, append(below, plain...), keyed, need)
	}
	return b.filter(b.lowerOp(r, below, need.union(colsOf(above...).intersect(r.outputs))), above)
}

func worthSharing(r *relation) bool {
	switch op := r.op.(type) {
	case *rel.Function:
		return r.free.empty()
	case *rel.Values:
		return r.free.empty() && len(op.Rows) > 1
	case *clock:
		return false
	}
	return true
}

// shared plans r as an inner query whose key lacks the columns that only the keyed conditions use. It is
// computed once for all their values, and its rows are found by those conditions' equalities.
func (b *builder) shared(r *relation, conds, keyed []*expr.Expr, need colSet) stream {
	var probes []comparison
	var rest []*expr.Expr
	for i, cond := range keyed {
		c, ok := compare(cond, r.outputs)
		// A probe is computed for every row, even one that an earlier condition would have kept it from failing on.
		// It stays a filter then, unless that would leave a join with no key.
		guarded := ok && i > 0 && c.own.CanFail() && (probes != nil || colsOf(c.fixed).within(b.paramSet))
		if ok && c.equates() && !guarded {
			probes = append(probes, c)
		} else {
			rest = append(rest, cond)
		}
	}
	var a plan.Apply
	for _, c := range probes {
		a.Probe = append(a.Probe, b.match(c, value.KeyPart{Type: c.own.Type}))
	}
	need = need.union(colsOf(rest...).intersect(r.outputs))
	return b.filter(b.apply(oneRow(), a, func(in *builder) (stream, []value.KeyPart, int) {
		s := in.lower(r, conds, need.union(colsOf(keyed...)))
		cols := need.pick(s.cols)
		width, exprs := len(cols), rel.Exprs(cols)
		for _, c := range probes {
			cols, exprs = append(cols, in.newCol(c.own.Type, in.describe(c.own))), append(exprs, c.own)
		}
		s = in.project(s, cols, exprs)
		return s, s.order(rel.Ascending(cols[width:])), width
	}), rest)
}

func (b *builder) match(c comparison, part value.KeyPart) plan.Match {
	return plan.Match{Value: b.compile(c.fixed, nil), Part: part, NullsJoin: c.op == expr.NotDistinct}
}

func (b *builder) lowerOp(r *relation, conds []*expr.Expr, need colSet) stream {
	switch op := r.op.(type) {
	case *rel.Scan:
		return b.lowerScan(r, conds, need)
	case *block:
		return b.lowerBlock(op.simplified(conds), need)
	case *rel.Values:
		v := &plan.Values{Output: b.output(op.Cols), Rows: make([]plan.Exprs, len(op.Rows))}
		for i, row := range op.Rows {
			v.Rows[i] = b.compileAll(row, nil)
		}
		return stream{v, op.Cols}
	case *rel.Function:
		cols, numbered := op.Cols, op.Ordinality && need.has(op.Cols[len(op.Cols)-1].ID)
		if op.Ordinality && !numbered {
			cols = cols[:len(cols)-1]
		}
		return stream{&plan.Function{Output: b.output(cols), Func: op.Func, Args: b.compileAll(op.Args, nil), Ordinality: numbered}, cols}
	case *clock:
		return b.apply(oneRow(), plan.Apply{}, op.build)
	case *round:
		return stream{&plan.Round{Output: b.output(op.cols), Rows: b.compile(op.rows.Expr(), nil)}, op.cols}
	case *group:
		return b.lowerGroup(op, conds, need)
	case *limit:
		return b.lowerLimit(op, conds, need)
	case *windowed:
		return b.lowerWindow(op, conds, need)
	case *setOp:
		return b.lowerSetOp(op, conds, need)
	case *recursive:
		return b.lowerRecursive(op)
	case *once:
		return b.apply(oneRow(), plan.Apply{Once: op.name}, func(in *builder) (stream, []value.KeyPart, int) {
			return in.lowerBranch(op.branch, nil), nil, len(op.cols)
		})
	}
	panic(fmt.Sprintf("unknown relation %T", r.op))
}

// build plans the clock as a query of its own, so that a tick reaches its users only if its value changes.
func (c *clock) build(in *builder) (stream, []value.KeyPart, int) {
	cols := []rel.Col{c.col}
	return stream{&plan.Clock{Output: in.output(cols), Exprs: in.compileAll([]*expr.Expr{c.expr}, nil)}, cols}, nil, 1
}

func (b *builder) lowerBranch(br branch, conds []*expr.Expr) stream {
	return b.exactly(b.lower(br.input, conds, setOf(br.cols...)), br.cols)
}

func (b *builder) lowerGroup(g *group, conds []*expr.Expr, need colSet) stream {
	var cols []rel.Col
	var calls []expr.AggregateCall
	for i, c := range g.cols {
		if need.has(c.ID) {
			cols, calls = append(cols, c), append(calls, g.calls[i])
		}
	}
	inexact := slices.DeleteFunc(need.pick(g.keys), func(c rel.Col) bool { return c.Type.Exact })
	keys := setOf(g.keys...)
	// There is one group at most, and any of its rows will do for it.
	if !g.scalar && len(calls)+len(inexact) == 0 && keys.within(setOf(pinned(conds, keys)...)) {
		return b.lower(first(filtered(g.input, conds...).seal()), nil, need)
	}
	in := b.lower(g.input, conds, keys.union(colsOf(aggregateExprs(calls...)...)))
	return b.aggregate(b.widen(in, g.keys), g.keys, g.scalar, cols, calls, inexact)
}

// widen adds to a stream those of cols that it lacks, which belong to an enclosing query.
func (b *builder) widen(s stream, cols []rel.Col) stream {
	all := slices.Clone(s.cols)
	for _, c := range cols {
		if indexOf(all, c.ID) < 0 {
			all = append(all, c)
		}
	}
	return b.exactly(s, all)
}

// aggregate groups a stream. For each inexact key, such as a numeric, the group shows the least form that it
// has now: the form that it began with may have left.
func (b *builder) aggregate(in stream, keys []rel.Col, scalar bool, cols []rel.Col, calls []expr.AggregateCall,
	inexact []rel.Col,
) stream {
	out := slices.Concat(keys, cols)
	for _, c := range inexact {
		out[indexOf(out, c.ID)] = b.newCol(c.Type, b.names[c.ID])
		out, calls = append(out, c), append(calls, extremeOf(expr.Least, c.Expr()))
	}
	for i, c := range calls {
		calls[i] = c.Map(b.over(in.cols))
	}
	return stream{&plan.Aggregate{
		Output: b.output(out), Input: in.node, Keys: in.order(rel.Ascending(keys)), Scalar: scalar, Calls: agg.Compile(calls),
	}, out}
}

func (b *builder) lowerWindow(w *windowed, conds []*expr.Expr, need colSet) stream {
	order := append(rel.Ascending(w.partition), w.order...)
	keep := need.union(setOf(orderCols(order)...)).union(colsOf(windowExprs(w.calls)...))
	in := b.widen(b.narrow(b.lower(w.input, conds, keep), keep), orderCols(order))
	calls := make([]expr.WindowCall, len(w.calls))
	for i, c := range w.calls {
		calls[i] = c.Map(b.over(in.cols))
	}
	cols, parts := slices.Concat(in.cols, w.cols), in.order(order)
	return stream{&plan.Window{
		Output: b.output(cols), Input: in.node, Order: parts, Partition: len(w.partition),
		Calls: window.Compile(calls, parts[len(w.partition):]),
	}, cols}
}

var rankings = map[string]plan.Peers{"row_number": plan.CountRows, "rank": plan.KeepPeers, "dense_rank": plan.CountPeerSets}

// topOfEachPartition puts a limit beneath a window whose rank is bounded, so that a change costs the top of
// its partition and not the whole. That is right only if no call looks at later rows.
func topOfEachPartition(r *relation, w *windowed, conds []*expr.Expr) *relation {
	if slices.ContainsFunc(w.calls, func(c expr.WindowCall) bool { _, ok := rankings[c.Name]; return !ok }) {
		return r
	}
	for _, cond := range conds {
		c, ok := compare(cond, r.outputs)
		if !ok || c.own.Op != expr.Column || c.op != expr.Le && c.op != expr.Lt && c.op != expr.Eq || c.fixed.CanFail() {
			continue
		}
		if i := indexOf(w.cols, c.own.Index); i >= 0 {
			limited := *w
			limited.input = (&limit{
				input: w.input, partition: w.partition, order: w.order,
				count: expr.NewCall(rankLimit, c.fixed), peers: rankings[w.calls[i].Name],
			}).seal()
			return limited.seal()
		}
	}
	return r
}

func (b *builder) lowerSetOp(s *setOp, conds []*expr.Expr, need colSet) stream {
	if s.kind != rel.Union {
		need = setOf(s.cols...)
	}
	cols := need.pick(s.cols)
	side := b.newCol(value.Bool, "left")
	union := &plan.Union{}
	for i, br := range s.branches {
		picked := branch{input: br.input}
		for j, c := range s.cols {
			if need.has(c.ID) {
				picked.cols = append(picked.cols, br.cols[j])
			}
		}
		in := b.lowerBranch(picked, br.translate(conds, s.cols))
		if s.kind != rel.Union {
			in = b.project(in, append(picked.cols, side), append(rel.Exprs(picked.cols), expr.NewBool(i == 0)))
		}
		union.Inputs = append(union.Inputs, in.node)
	}
	if s.kind == rel.Union {
		union.Output = b.output(cols)
		return stream{union, cols}
	}
	tagged := stream{union, append(slices.Clip(cols), side)}
	union.Output = b.output(tagged.cols)
	counts := []rel.Col{b.newCol(value.Int8, "left"), b.newCol(value.Int8, "right")}
	calls := []expr.AggregateCall{{Func: countRows, Filter: side.Expr()}, {Func: countRows, Filter: not(side.Expr())}}
	counted := b.aggregate(tagged, cols, false, counts, calls,
		slices.DeleteFunc(slices.Clone(cols), func(c rel.Col) bool { return c.Type.Exact }))
	times := b.compile(expr.NewCall(s.copies(), rel.Exprs(counts)...), counted.cols)
	return stream{&plan.Repeat{Output: b.output(counted.cols), Input: counted.node, Times: times}, counted.cols}
}

func (s *setOp) copies() *expr.Func {
	switch {
	case s.kind == rel.Intersect && s.all:
		return intersectAll
	case s.kind == rel.Intersect:
		return intersectSet
	case s.all:
		return exceptAll
	}
	return exceptSet
}

func (b *builder) lowerRecursive(r *recursive) stream {
	n := &plan.Recursive{Output: b.output(r.cols), Base: b.lowerBranch(r.base, nil).node, ByRound: r.byRound}
	n.Step, n.Args, _ = b.inner(r.previous, func(in *builder) (stream, []value.KeyPart, int) {
		return in.lowerBranch(r.step, nil), nil, len(r.cols)
	})
	s := stream{n, r.cols}
	if !r.all {
		n.Distinct = s.order(rel.Ascending(r.cols))
	}
	if r.byRound {
		s.node = &plan.Rerun{Output: n.Output, Input: n}
	}
	return s
}
