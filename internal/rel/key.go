package rel

import (
	"maps"
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
)

// ImpliedKey returns the positions of some of a query's columns in which no two of its rows can agree, with none to
// spare. It is empty for a query that has one row at most. Primary keys come before other unique indexes, and a
// column that a condition fixes is left out only if the query does not show it.
func (q *Query) ImpliedKey() (key []int, ok bool) {
	for _, c := range []chase{{}, {constants: true}, {constants: true, uniqueIndexes: true}} {
		key = make([]int, 0, len(q.Cols))
		for i := range q.Cols {
			key = append(key, i)
		}
		if !c.identifies(q, key) {
			continue
		}
		for i := len(key) - 1; i >= 0; i-- {
			if fewer := slices.Delete(slices.Clone(key), i, i+1); c.identifies(q, fewer) {
				key = fewer
			}
		}
		return key, true
	}
	return nil, false
}

// A chase considers the rows that agree in some columns, and works out what else they must agree in.
type chase struct {
	constants, uniqueIndexes bool // may be relied on
	agreed                   map[int]bool
}

func (c chase) identifies(q *Query, key []int) bool {
	c.agreed = map[int]bool{}
	for _, i := range key {
		c.agreed[q.Cols[i].ID] = true
	}
	return c.settle(q.Root, nil, true)
}

// aside is for rows that the result does not all stem from, so that what holds of them need not hold of it.
func (c chase) aside() chase {
	c.agreed = maps.Clone(c.agreed)
	return c
}

// settle repeats single, under a condition, until it learns no more.
func (c chase) settle(n Node, cond *expr.Expr, fixed bool) bool {
	for {
		before := len(c.agreed)
		c.assume(cond)
		if single := c.single(n, fixed); single || len(c.agreed) == before {
			return single
		}
	}
}

// single reports whether the rows stem from one row of n at most, for each row that n is correlated with. Fixed says
// that there is only one of those.
func (c chase) single(n Node, fixed bool) (single bool) {
	switch n := n.(type) {
	case *Scan:
		single, fixed = slices.ContainsFunc(n.Table.Indexes, func(i *catalog.Index) bool { return c.finds(n, i) }), true
	case *Values:
		single = len(n.Rows) <= 1
	case *Function:
		single = n.Ordinality && c.all(n.Cols[len(n.Cols)-1:])
	case *Filter:
		c.assume(n.Cond)
		single = c.single(n.Input, fixed)
	case *Map:
		for i, col := range n.Cols {
			c.equate(col.Expr(), n.Exprs[i])
		}
		single = c.single(n.Input, fixed)
	case *Join:
		single = c.singleJoin(n, fixed)
	case *Group:
		inner := c.aside()
		inner.settle(n.Input, nil, fixed)
		single = inner.all(n.Keys)
	case *Limit:
		one := n.Count != nil && n.Count.Op == expr.Const && !n.Count.Value.IsNull() && n.Count.Value.Int() == 1 && !n.WithTies
		single = c.single(n.Input, fixed) || one && c.all(n.Partition) && (c.constants || len(n.Partition) > 0)
	case *Window:
		single = c.single(n.Input, fixed)
	case *SetOp:
		single = !n.All && c.all(n.Cols)
	case *Recursive:
		single = !n.All && c.all(n.Cols)
	case *Once:
		single = c.single(n.Input, fixed)
	}
	if single && fixed {
		for _, col := range Columns(n) {
			c.agreed[col.ID] = true
		}
	}
	return single
}

func (c chase) singleJoin(n *Join, fixed bool) bool {
	switch n.Kind {
	case InnerJoin:
		c.assume(n.On)
		left := c.single(n.Left, fixed)
		return c.single(n.Right, fixed && left) && left
	case LeftJoin:
		return c.single(n.Left, fixed) && c.aside().settle(n.Right, n.On, fixed)
	}
	return false
}

func (c chase) finds(s *Scan, index *catalog.Index) bool {
	if index != s.Table.Primary() && (!c.uniqueIndexes || !index.Unique || index.Building) {
		return false
	}
	for _, part := range index.Key[:index.Declared] {
		if !c.agreed[s.Cols[part.Column].ID] || !s.Table.Columns[part.Column].NotNull && !index.NullsEqual {
			return false
		}
	}
	return index.Declared > 0
}

func (c chase) all(cols []Col) bool {
	return !slices.ContainsFunc(cols, func(col Col) bool { return !c.agreed[col.ID] })
}

func (c chase) assume(cond *expr.Expr) {
	switch {
	case cond == nil:
	case cond.Op == expr.And:
		for _, arg := range cond.Args {
			c.assume(arg)
		}
	case cond.Op == expr.Eq:
		c.equate(cond.Args[0], cond.Args[1])
	}
}

func (c chase) equate(a, b *expr.Expr) {
	for _, pair := range [][2]*expr.Expr{{a, b}, {b, a}} {
		from, to := pair[0], pair[1]
		constant := from.Op == expr.Const || from.Op == expr.Param
		if to.Op == expr.Column && (constant && c.constants || from.Op == expr.Column && c.agreed[from.Index]) {
			c.agreed[to.Index] = true
		}
	}
}
