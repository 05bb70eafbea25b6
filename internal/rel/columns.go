package rel

import (
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
)

// Exprs returns a reference to each column.
func Exprs(cols []Col) []*expr.Expr {
	exprs := make([]*expr.Expr, len(cols))
	for i, c := range cols {
		exprs[i] = c.Expr()
	}
	return exprs
}

// Ascending returns the default order by some columns.
func Ascending(cols []Col) []Order {
	order := make([]Order, len(cols))
	for i, c := range cols {
		order[i].Col = c
	}
	return order
}

// Columns returns the columns that a relation yields.
func Columns(n Node) []Col {
	switch n := n.(type) {
	case *Scan:
		return n.Cols
	case *Values:
		return n.Cols
	case *Function:
		return n.Cols
	case *Filter:
		return Columns(n.Input)
	case *Map:
		return slices.Concat(Columns(n.Input), n.Cols)
	case *Join:
		return slices.Concat(Columns(n.Left), Columns(n.Right))
	case *Group:
		return slices.Concat(n.Keys, n.Cols)
	case *Limit:
		return Columns(n.Input)
	case *Window:
		return slices.Concat(Columns(n.Input), n.Cols)
	case *SetOp:
		return n.Cols
	case *Recursive:
		return n.Cols
	case *Previous:
		return n.Cols
	case *Once:
		return n.Cols
	}
	panic(fmt.Sprintf("unknown relation %T", n))
}
