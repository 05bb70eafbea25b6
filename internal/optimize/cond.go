package optimize

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// conjuncts returns the conditions that must all be true for e to be.
func conjuncts(e *expr.Expr) []*expr.Expr {
	switch {
	case e == nil || e.Op == expr.Const && e.Value.Bool():
		return nil
	case e.Op == expr.IsTrue:
		return conjuncts(e.Args[0])
	case e.Op == expr.And:
		var all []*expr.Expr
		for _, arg := range e.Args {
			all = append(all, conjuncts(arg)...)
		}
		return all
	}
	return []*expr.Expr{e}
}

// allOf returns the AND of conds, or nil if there are none.
func allOf(conds []*expr.Expr) *expr.Expr {
	switch len(conds) {
	case 0:
		return nil
	case 1:
		return conds[0]
	}
	return expr.Predicate(expr.And, conds...)
}

func not(e *expr.Expr) *expr.Expr {
	if e.Op == expr.Not {
		return e.Args[0]
	}
	return expr.Predicate(expr.Not, e)
}

func isNull(e *expr.Expr) *expr.Expr  { return expr.Predicate(expr.IsNull, e) }
func notTrue(e *expr.Expr) *expr.Expr { return not(expr.Predicate(expr.IsTrue, e)) }
func bigint(n int64) *expr.Expr       { return expr.NewConst(value.Int8, value.Int(n)) }
func null(t *value.Type) *expr.Expr   { return expr.NewConst(t, value.Null) }

func caseOf(args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.Case, Type: args[1].Type, Args: args}
}

func isVolatile(e *expr.Expr) bool { return e != nil && e.Volatility() >= expr.Volatile }

// size counts the nodes of e.
func size(e *expr.Expr) int {
	n := 1
	for _, arg := range e.Args {
		n += size(arg)
	}
	return n
}

// substitute replaces each of cols by the expression at the same position.
func substitute(e *expr.Expr, cols []rel.Col, with []*expr.Expr) *expr.Expr {
	return e.Replace(func(x *expr.Expr) *expr.Expr {
		if x.Op == expr.Column {
			if i := indexOf(cols, x.Index); i >= 0 {
				return with[i].As(x.Type)
			}
		}
		return nil
	})
}

func partition[T any](all []T, test func(T) bool) (yes, no []T) {
	for _, x := range all {
		if test(x) {
			yes = append(yes, x)
		} else {
			no = append(no, x)
		}
	}
	return yes, no
}

// A comparison is a condition between one relation's row and what is fixed while that relation is read.
type comparison struct {
	op         expr.Op
	own, fixed *expr.Expr
}

func (c comparison) equates() bool { return c.op == expr.Eq || c.op == expr.NotDistinct }

// compare returns cond as a comparison of an expression of own's columns with one of none of them.
func compare(cond *expr.Expr, own colSet) (comparison, bool) {
	if cond.Op == expr.IsNull && cond.Args[0].Op == expr.Column && own.has(cond.Args[0].Index) {
		return comparison{expr.NotDistinct, cond.Args[0], null(cond.Args[0].Type)}, true
	}
	if !cond.Op.IsComparison() && cond.Op != expr.NotDistinct || isVolatile(cond) {
		return comparison{}, false
	}
	c := comparison{cond.Op, cond.Args[0], cond.Args[1]}
	if colsOf(c.fixed).meets(own) {
		c = comparison{cond.Op.Mirrored(), c.fixed, c.own}
	}
	used := colsOf(c.own)
	return c, !used.empty() && used.within(own) && !colsOf(c.fixed).meets(own)
}

// pinned returns the columns of own to which conds leave one value.
func pinned(conds []*expr.Expr, own colSet) (cols []rel.Col) {
	for _, cond := range conds {
		if c, ok := compare(cond, own); ok && c.op == expr.Eq && c.own.Op == expr.Column {
			cols = append(cols, colOf(c.own))
		}
	}
	return cols
}

// pins returns conditions that stand for any that leave one value to each of cols. They are for estimates.
func pins(cols []rel.Col) []*expr.Expr {
	return expr.MapAll(rel.Exprs(cols), func(c *expr.Expr) *expr.Expr { return expr.Predicate(expr.Eq, c, null(c.Type)) })
}

// nullWith reports whether e is NULL whenever all of cols are.
func nullWith(e *expr.Expr, cols colSet) bool {
	switch {
	case e.Op == expr.Column:
		return cols.has(e.Index)
	case e.Op == expr.Call && !e.Func.TakesNulls, e.Op.IsComparison(), e.Op == expr.Not:
		return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return nullWith(arg, cols) })
	case e.Op == expr.In:
		return nullWith(e.Args[0], cols)
	}
	return false
}

// rejectsNulls reports whether cond cannot be true when all of cols are NULL.
func rejectsNulls(cond *expr.Expr, cols colSet) bool {
	switch {
	case cond.Op == expr.And:
		return slices.ContainsFunc(cond.Args, func(arg *expr.Expr) bool { return rejectsNulls(arg, cols) })
	case cond.Op == expr.Or:
		return !slices.ContainsFunc(cond.Args, func(arg *expr.Expr) bool { return !rejectsNulls(arg, cols) })
	case cond.Op == expr.Not && cond.Args[0].Op == expr.IsNull:
		return nullWith(cond.Args[0].Args[0], cols)
	case cond.Op == expr.InArray:
		return nullWith(cond.Args[0], cols)
	}
	return nullWith(cond, cols)
}

// blindToForm reports whether cond treats alike the values of cols that SQL holds equal. Only then may it
// move below a grouping: k::text = '1.0' must not, as the group of 1.0 also has the rows with 1.00.
func blindToForm(cond *expr.Expr, cols colSet) bool {
	if cond.Op == expr.Column {
		return !cols.has(cond.Index) || cond.Type.Exact
	}
	compares := cond.Op.IsComparison() || cond.Op == expr.NotDistinct || cond.Op == expr.In ||
		cond.Op == expr.InArray || cond.Op == expr.IsNull
	return !slices.ContainsFunc(cond.Args, func(arg *expr.Expr) bool {
		return (!compares || arg.Op != expr.Column) && !blindToForm(arg, cols)
	})
}

// sameKeys reports whether values of two types that are compared without a cast have the same keys.
func sameKeys(a, b *value.Type) bool {
	return a.Is(b) || a.Category == b.Category && a.Word == b.Word && a.Exact == b.Exact
}
