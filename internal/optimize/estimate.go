package optimize

import (
	"math"
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
)

// An estimate guesses the result of reading a relation once. Costs are in rows read.
type estimate struct {
	rows, cost float64
	setup      float64 // paid once, however often the relation is read
	single     bool    // no guess: there is never more than one row
}

// lookupCost is what it costs to start reading an inner relation.
const lookupCost = 10

func (e estimate) total() float64 { return e.setup + e.cost }

// filtered returns the estimate under conditions about which nothing is known.
func (e estimate) filtered(conds int) estimate {
	e.rows = max(e.rows*math.Pow(0.5, float64(min(conds, 3))), min(e.rows, 1))
	return e
}

type estimateKey struct {
	relation *relation
	pinned   string
}

func (o *optimizer) estimate(r *relation, conds []*expr.Expr) estimate {
	o.spend(2 + len(conds))
	if s, ok := r.op.(*rel.Scan); ok {
		if keyed := o.byKeys(r, conds, false); keyed != nil {
			return o.estimate(keyed, nil)
		}
		return o.bestAccess(s, conds, nil).estimate
	}
	cols := pinned(conds, r.outputs)
	key := estimateKey{r, setOf(cols...).key()}
	e, ok := o.estimates[key]
	if !ok {
		if e = o.estimatePinned(r, pins(cols)); o.estimates == nil {
			o.estimates = map[estimateKey]estimate{}
		}
		o.estimates[key] = e
	}
	return e.filtered(len(conds) - len(cols))
}

func (o *optimizer) estimatePinned(r *relation, conds []*expr.Expr) estimate {
	below, above := split(r, conds)
	e := o.estimateOp(r, below)
	if len(above) > 0 && !e.single {
		e = estimate{rows: math.Sqrt(e.rows), cost: math.Sqrt(e.rows), setup: e.total()}
		// The keys of a group are unique even where a condition on them cannot move below it.
		if g, ok := r.op.(*group); ok && setOf(g.keys...).within(colsOf(conds...)) {
			e.rows, e.single = 1, true
		}
	}
	return e
}

func (o *optimizer) estimateOp(r *relation, conds []*expr.Expr) estimate {
	const unknownRows = 10
	switch op := r.op.(type) {
	case *block:
		return o.arrange(op.simplified(conds), r.outputs, nil).estimate
	case *rel.Values:
		return estimate{rows: float64(len(op.Rows)), cost: float64(len(op.Rows))}
	case *clock:
		return estimate{rows: 1, single: true}
	case *group:
		e := o.estimate(op.input, conds)
		if e.single = e.single || setOf(op.keys...).within(colsOf(conds...)); e.single {
			e.rows = 1
		} else {
			e.rows = max(1, e.rows/2)
		}
		return e
	case *limit:
		e := o.estimate(op.input, conds)
		if setOf(op.partition...).within(colsOf(conds...)) && op.count != nil {
			e.rows = min(e.rows, op.wanted())
			e.single = e.single || op.peers == plan.CountRows && op.count.Op == expr.Const && op.count.Value.Int() == 1
		}
		return e
	case *windowed:
		return o.estimate(op.input, conds)
	case *setOp:
		var sum estimate
		for _, b := range op.branches {
			e := o.estimate(b.input, b.translate(conds, op.cols))
			sum = estimate{rows: sum.rows + e.rows, cost: sum.cost + e.cost, setup: sum.setup + e.setup}
		}
		return sum
	case *recursive:
		e := o.estimate(op.base.input, nil)
		return estimate{rows: e.rows * unknownRows, cost: e.cost * unknownRows * lookupCost, setup: e.setup}
	case *once:
		return o.estimate(op.input, nil)
	}
	return estimate{rows: unknownRows, cost: unknownRows}
}

// wanted guesses how many rows a limit reads.
func (l *limit) wanted() (rows float64) {
	const typicalPage = 20
	for _, e := range []*expr.Expr{l.count, l.offset} {
		if e != nil && e.Op == expr.Const {
			rows += max(float64(e.Value.Int()), 0)
		} else if e != nil {
			rows += typicalPage
		}
	}
	return max(rows, 1)
}

// translate returns conditions on a set operation's columns as conditions on the branch's.
func (b branch) translate(conds []*expr.Expr, cols []rel.Col) []*expr.Expr {
	own := rel.Exprs(b.cols)
	return expr.MapAll(conds, func(c *expr.Expr) *expr.Expr { return substitute(c, cols, own) })
}

// split divides conditions on r's rows into those that may move into r and those that must follow it.
func split(r *relation, conds []*expr.Expr) (below, above []*expr.Expr) {
	var passes colSet // the columns by which whole groups of input rows come and go
	switch op := r.op.(type) {
	case *rel.Scan:
		return conds, nil
	case *block:
		if r.volatile {
			return partition(conds, func(c *expr.Expr) bool { return !isCorrelatedWith(r)(c) })
		}
		return conds, nil
	case *setOp:
		if passes = r.outputs; op.kind == rel.Union && !r.volatile {
			return conds, nil
		}
	case *group:
		passes = setOf(op.keys...)
	case *limit:
		passes = setOf(op.partition...)
	case *windowed:
		passes = setOf(op.partition...)
	}
	if r.volatile || passes.empty() {
		return nil, slices.Clone(conds)
	}
	return partition(conds, func(c *expr.Expr) bool {
		return colsOf(c).intersect(r.outputs).within(passes) && !isVolatile(c) && blindToForm(c, passes)
	})
}
