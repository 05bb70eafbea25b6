package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

// Subset yields the whole rows of a remote table that meet its conditions, all of which go to the table's source.
type Subset struct {
	Output
	Table *catalog.Table
	Where []Condition
	// When is as in a Scan.
	When Expr

	// Order, in which no two rows tie, makes this the source of a Limit. Sorted is as in a Scan, and Page is about how
	// many rows the limit wants.
	Order  []value.KeyPart
	Sorted int
	Page   int64

	// Alone is the subset as a query of its own, through which the executor reads it. Its key is the values of Where,
	// and then, if there is an Order, how many of the first rows to yield.
	Alone *Query
}

// A Condition compares a column with a value of the parameters alone. Op is a comparison, NotDistinct, or NotNull.
type Condition struct {
	Part  value.KeyPart
	Op    expr.Op
	Value Expr
}

// NotNull is the Op of IS NOT NULL, whose Value is NULL.
const NotNull = expr.Not

// TableOf returns the table, local or remote, that a node itself reads, or nil.
func TableOf(n Node) *catalog.Table {
	switch n := n.(type) {
	case *Scan:
		return n.Table
	case *Subset:
		return n.Table
	}
	return nil
}

// Seal sets Alone, and returns s.
func (s *Subset) Seal() *Subset {
	alone := *s
	alone.Where, alone.When, alone.Sorted = slices.Clone(s.Where), Expr{}, len(s.Order)
	s.Alone = &Query{Root: &alone, Order: s.Order, Width: len(s.Names)}
	param := func(t *value.Type) Expr {
		s.Alone.Params = append(s.Alone.Params, fmt.Sprint("$", len(s.Alone.Params)+1))
		return Compile(expr.NewParam(t, len(s.Alone.Params)-1))
	}
	for i, c := range s.Where {
		alone.Where[i].Value = param(c.Part.Type)
	}
	if s.Order != nil {
		s.Alone.Root = &Limit{
			Output: s.Output, Input: &alone, Order: s.Order, Count: param(value.Int8), Bounded: true, Sorted: len(s.Order),
		}
	}
	return s
}

// Values evaluates the conditions' values. It reports false if no row can meet them.
func (s *Subset) Values(env *expr.Env) (values value.Row, ok bool, err error) {
	if ok, _ = env.Holds(s.When.Eval, nil); !ok {
		return nil, false, nil
	}
	for _, c := range s.Where {
		v, err := c.Value.Eval(env, nil)
		if err != nil || v.IsNull() && c.Op != expr.NotDistinct && c.Op != NotNull {
			return nil, false, err
		}
		values = append(values, v)
	}
	return values, true, nil
}

// Point reports whether the conditions are just the primary key, in its order.
func (s *Subset) Point() bool {
	return s.Order == nil && slices.EqualFunc(s.Where, s.Table.Primary().Key, func(c Condition, p value.KeyPart) bool {
		return c.Op == expr.Eq && c.Part.Column == p.Column
	})
}

// Holds reports whether a row meets the condition, given its value.
func (c *Condition) Holds(row value.Row, with value.Value) bool {
	v := row[c.Part.Column]
	if c.Op == NotNull {
		return !v.IsNull()
	} else if v.IsNull() || with.IsNull() {
		return c.Op == expr.NotDistinct && v.IsNull() && with.IsNull()
	}
	switch order := c.Part.Type.Compare(v, with); {
	case order < 0:
		return c.Op == expr.Lt || c.Op == expr.Le || c.Op == expr.Ne
	case order > 0:
		return c.Op == expr.Gt || c.Op == expr.Ge || c.Op == expr.Ne
	}
	return c.Op != expr.Lt && c.Op != expr.Gt && c.Op != expr.Ne
}

func (s *signer) subset(n *Subset) {
	s.ints(int(n.Table.Primary().ID), len(n.Where), n.Sorted)
	for _, c := range n.Where {
		s.ints(c.Part.Column, int(c.Op))
		s.exprs(c.Value.Expr)
	}
	s.exprs(n.When.Expr)
	s.order(n.Order...)
}

func (e *explainer) subset(n *Subset) string {
	var names, conds []string
	for _, c := range n.Table.Columns {
		names = append(names, c.Name)
	}
	for _, c := range n.Where {
		text := names[c.Part.Column] + " IS NOT NULL"
		if c.Op != NotNull {
			text = e.exprs(names, expr.Predicate(c.Op, expr.NewColumn(c.Part.Type, c.Part.Column), c.Value.Expr))
		}
		conds = append(conds, text)
	}
	return "Remote scan " + n.Table.Name.Object + " from " + n.Table.Remote.Source + when(n.Point(), " by key") +
		when(conds == nil && n.Order == nil, ", all of it") + clause(" where ", strings.Join(conds, " and ")) +
		clause(" if ", e.exprs(nil, n.When.Expr)) + clause(" sorted by ", orderText(n.Order, names)) +
		when(n.Order != nil, ", as far as the limit needs")
}
