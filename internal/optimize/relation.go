package optimize

import (
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
)

// A relation is a normalized, immutable node. Its op is a *rel.Scan, *rel.Values or *rel.Function with no
// subqueries, or a pointer to one of the types below, or a *block.
type relation struct {
	op       any
	outputs  colSet
	free     colSet // the columns that it uses and does not define
	volatile bool
	recurses bool
}

// newRelation returns a relation that evaluates exprs over inputs.
func newRelation(op any, outputs colSet, exprs []*expr.Expr, inputs ...*relation) *relation {
	r := &relation{op: op, outputs: outputs, free: colsOf(exprs...)}
	for _, e := range exprs {
		r.volatile = r.volatile || isVolatile(e)
	}
	for _, in := range inputs {
		r.free = r.free.minus(in.outputs)
	}
	for _, in := range inputs {
		r.free = r.free.union(in.free)
		r.volatile, r.recurses = r.volatile || in.volatile, r.recurses || in.recurses
	}
	return r
}

type group struct {
	input  *relation
	keys   []rel.Col
	scalar bool
	cols   []rel.Col
	calls  []expr.AggregateCall
}

func (g *group) seal() *relation {
	exprs := append(rel.Exprs(g.keys), aggregateExprs(g.calls...)...)
	return newRelation(g, setOf(g.keys...).union(setOf(g.cols...)), exprs, g.input)
}

func distinct(input *relation, keys []rel.Col) *relation {
	return (&group{input: input, keys: keys}).seal()
}

func aggregateExprs(calls ...expr.AggregateCall) (exprs []*expr.Expr) {
	for _, c := range calls {
		c.Map(collectInto(&exprs))
	}
	return exprs
}

func windowExprs(calls []expr.WindowCall) (exprs []*expr.Expr) {
	for _, c := range calls {
		c.Map(collectInto(&exprs))
	}
	return exprs
}

func collectInto(exprs *[]*expr.Expr) func(*expr.Expr) *expr.Expr {
	return func(e *expr.Expr) *expr.Expr {
		*exprs = append(*exprs, e)
		return e
	}
}

type limit struct {
	input         *relation
	partition     []rel.Col
	order         []rel.Order
	count, offset *expr.Expr
	peers         plan.Peers
}

func (l *limit) seal() *relation {
	exprs := append(rel.Exprs(append(orderCols(l.order), l.partition...)), l.count, l.offset)
	return newRelation(l, l.input.outputs, exprs, l.input)
}

func first(input *relation, order ...rel.Order) *relation {
	return (&limit{input: input, order: order, count: bigint(1)}).seal()
}

type windowed struct {
	input     *relation
	partition []rel.Col
	order     []rel.Order
	cols      []rel.Col
	calls     []expr.WindowCall
}

func (w *windowed) seal() *relation {
	exprs := append(rel.Exprs(append(orderCols(w.order), w.partition...)), windowExprs(w.calls)...)
	return newRelation(w, w.input.outputs.union(setOf(w.cols...)), exprs, w.input)
}

// A branch is a relation and the columns of it that line up with its parent's.
type branch struct {
	input *relation
	cols  []rel.Col
}

// free includes the columns of an enclosing query that the branch just passes on.
func (b branch) free() colSet { return b.input.free.union(setOf(b.cols...).minus(b.input.outputs)) }

// setOp is UNION ALL of any number of branches, or INTERSECT or EXCEPT of two.
type setOp struct {
	kind     rel.SetKind
	all      bool
	branches []branch
	cols     []rel.Col
}

func (s *setOp) seal() *relation { return overBranches(s, s.cols, s.branches...) }

func unionAll(cols []rel.Col, branches ...branch) *relation {
	return (&setOp{kind: rel.Union, all: true, branches: branches, cols: cols}).seal()
}

func overBranches(op any, cols []rel.Col, branches ...branch) *relation {
	r := &relation{op: op, outputs: setOf(cols...)}
	for _, b := range branches {
		r.free = r.free.union(b.free())
		r.volatile, r.recurses = r.volatile || b.input.volatile, r.recurses || b.input.recurses
	}
	return r
}

// A recursive relation's step has previous among its free columns: the columns of one row, or if byRound
// one column that holds a whole round.
type recursive struct {
	base, step branch
	previous   []rel.Col
	byRound    bool
	all        bool
	cols       []rel.Col
}

// round is the rows that a recursion's one previous column holds.
type round struct {
	rows rel.Col
	cols []rel.Col
}

type once struct {
	name string
	branch
}

// clock is one row with one value that depends on the time and on parameters alone.
type clock struct {
	col  rel.Col
	expr *expr.Expr
}
