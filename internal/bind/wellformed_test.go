package bind_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// An auditor checks a query against the rules of package rel: each column is defined once and used only where
// it is in reach, each subquery is used once, and nothing is untyped.
type auditor struct {
	space      *rel.Space
	defined    map[int]bool
	subqueries map[int]bool
	faults     []string
}

func queriesOf(s rel.Statement) []*rel.Query {
	switch s := s.(type) {
	case *rel.Select:
		return []*rel.Query{s.Query}
	case *rel.Insert:
		if s.OnConflict != nil {
			return []*rel.Query{s.Source, s.Returning, s.OnConflict.Update}
		}
		return []*rel.Query{s.Source, s.Returning}
	case *rel.Update:
		return []*rel.Query{s.Source, s.Returning}
	case *rel.Delete:
		return []*rel.Query{s.Source, s.Returning}
	}
	return nil
}

func audit(s rel.Statement) (faults []string) {
	for _, q := range queriesOf(s) {
		if q != nil {
			a := auditor{space: q.Space, defined: map[int]bool{}, subqueries: map[int]bool{}}
			a.columns(a.node(q.Root, a.define(nil, q.Given)), q.Cols, q.Order...)
			faults = append(faults, a.faults...)
		}
	}
	return faults
}

func (a *auditor) require(ok bool, format string, args ...any) {
	if !ok {
		a.faults = append(a.faults, fmt.Sprintf(format, args...))
	}
}

func (a *auditor) define(reach, cols []rel.Col) []rel.Col {
	for _, col := range cols {
		a.require(!a.defined[col.ID], "#%d is defined twice", col.ID)
		a.defined[col.ID] = true
	}
	return slices.Concat(reach, cols)
}

func (a *auditor) columns(reach, cols []rel.Col, order ...rel.Order) []rel.Col {
	for _, o := range order {
		a.exprs(reach, o.Col.Expr())
	}
	for _, col := range cols {
		a.exprs(reach, col.Expr())
	}
	return cols
}

func (a *auditor) exprs(reach []rel.Col, exprs ...*expr.Expr) {
	for _, e := range exprs {
		if e == nil {
			continue
		}
		a.require(!e.Type.Is(value.Unknown) || e.Op == expr.Const, "%v is untyped", e)
		if a.exprs(reach, e.Args...); e.Op == expr.Column {
			a.require(slices.ContainsFunc(reach, func(c rel.Col) bool { return c.ID == e.Index }), "%v is out of reach", e)
		} else if e.Op == expr.Subquery {
			a.require(!a.subqueries[e.Index], "subquery %d is used twice", e.Index)
			a.subqueries[e.Index] = true
			q := a.space.Subqueries[e.Index]
			a.exprs(slices.Concat(reach, a.node(q.Input, reach)), q.Expr)
		}
	}
}

func (a *auditor) visitor(reach []rel.Col) func(*expr.Expr) *expr.Expr {
	return func(e *expr.Expr) *expr.Expr {
		a.exprs(reach, e)
		return e
	}
}

func (a *auditor) branch(b rel.Branch, outer []rel.Col) []rel.Col {
	return a.columns(a.node(b.Input, outer), b.Cols)
}

// node returns the columns of n.
func (a *auditor) node(n rel.Node, outer []rel.Col) []rel.Col {
	var in []rel.Col
	over := func(input rel.Node) []rel.Col {
		in = a.node(input, outer)
		return slices.Concat(outer, in)
	}
	switch n := n.(type) {
	case *rel.Scan:
		return a.define(nil, n.Cols)
	case *rel.Previous:
		return a.define(nil, n.Cols)
	case *rel.Values:
		a.exprs(outer, slices.Concat(n.Rows...)...)
		return a.define(nil, n.Cols)
	case *rel.Function:
		a.exprs(outer, n.Args...)
		return a.define(nil, n.Cols)
	case *rel.Filter:
		a.exprs(over(n.Input), n.Cond)
		return in
	case *rel.Map:
		a.exprs(over(n.Input), n.Exprs...)
		return a.define(in, n.Cols)
	case *rel.Join:
		reach := over(n.Left)
		if n.Kind == rel.FullJoin {
			reach = outer
		}
		in = slices.Concat(in, a.node(n.Right, reach))
		a.exprs(slices.Concat(outer, in), n.On)
		return in
	case *rel.Group:
		visit := a.visitor(over(n.Input))
		for _, call := range n.Aggregates {
			call.Map(visit)
		}
		return a.define(a.columns(in, n.Keys), n.Cols)
	case *rel.Limit:
		over(n.Input)
		a.exprs(outer, n.Count, n.Offset)
		a.columns(in, n.Partition, n.Order...)
		return in
	case *rel.Window:
		visit := a.visitor(over(n.Input))
		for _, call := range n.Calls {
			call.Frame.Start.Offset, call.Frame.End.Offset = nil, nil
			call.Map(visit)
		}
		a.columns(in, n.Partition, n.Order...)
		return a.define(in, n.Cols)
	case *rel.SetOp:
		a.branch(n.Left, outer)
		a.branch(n.Right, outer)
		return a.define(nil, n.Cols)
	case *rel.Recursive:
		a.branch(n.Base, outer)
		a.branch(n.Step, outer)
		return a.define(nil, n.Cols)
	}
	return a.branch(n.(*rel.Once).Branch, outer)
}

func TestBoundStatementsAreWellFormed(t *testing.T) {
	env := testEnv(t)
	for _, sql := range corpus(t) {
		if bound, err := bindSQL(env, sql); err == nil {
			for _, fault := range audit(bound.Statement) {
				t.Errorf("%s: %s", sql, fault)
			}
		}
	}
}
