package optimize

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// A builder makes the nodes of one plan.Query. A column that is not in the row at hand joins its key.
type builder struct {
	*optimizer
	key []rel.Col
}

// A stream is a plan node and the columns at its positions.
type stream struct {
	node plan.Node
	cols []rel.Col
}

func (s stream) order(order []rel.Order) []value.KeyPart {
	parts := make([]value.KeyPart, 0, len(order))
	for _, by := range order {
		parts = append(parts, value.KeyPart{
			Column: indexOf(s.cols, by.Col.ID), Type: by.Col.Type, Desc: by.Desc, NullsFirst: by.NullsFirst,
		})
	}
	return parts
}

func (b *builder) output(cols []rel.Col) plan.Output {
	names := make([]string, len(cols))
	for i, c := range cols {
		names[i] = b.names[c.ID]
	}
	return plan.Output{Names: names}
}

func (b *builder) query(s stream, order []value.KeyPart, width int) *plan.Query {
	return &plan.Query{Root: s.node, Params: b.output(b.key).Names, Order: order, Width: width}
}

// over returns the function that turns column numbers into positions in a row of cols, or in the key.
func (b *builder) over(cols []rel.Col) func(*expr.Expr) *expr.Expr {
	position := func(x *expr.Expr) *expr.Expr {
		if x.Op != expr.Column {
			return nil
		}
		if i := indexOf(cols, x.Index); i >= 0 {
			return expr.NewColumn(x.Type, i)
		}
		if indexOf(b.key, x.Index) < 0 {
			b.key = append(slices.Clip(b.key), colOf(x))
		}
		return expr.NewParam(x.Type, indexOf(b.key, x.Index))
	}
	return func(e *expr.Expr) *expr.Expr {
		if e == nil {
			return nil
		}
		return e.Replace(position)
	}
}

func (b *builder) compile(e *expr.Expr, cols []rel.Col) plan.Expr {
	return plan.Compile(b.over(cols)(e))
}

func (b *builder) compileAll(exprs []*expr.Expr, cols []rel.Col) plan.Exprs {
	return plan.CompileAll(expr.MapAll(exprs, b.over(cols)))
}

func oneRow() stream { return stream{node: &plan.Values{Rows: make([]plan.Exprs, 1)}} }

func (s stream) isOneRow() bool {
	v, ok := s.node.(*plan.Values)
	return ok && len(v.Rows) == 1 && len(s.cols) == 0
}

func (b *builder) filter(s stream, conds []*expr.Expr) stream {
	if len(conds) == 0 {
		return s
	}
	return stream{&plan.Filter{Output: b.output(s.cols), Input: s.node, Cond: b.compile(allOf(conds), s.cols)}, s.cols}
}

// project returns a stream of cols, computed by exprs. It merges with a projection beneath where no
// expression would be evaluated more or less often for it.
func (b *builder) project(s stream, cols []rel.Col, exprs []*expr.Expr) stream {
	list, input := expr.MapAll(exprs, b.over(s.cols)), s.node
	if slices.EqualFunc(list, s.cols, func(e *expr.Expr, c rel.Col) bool {
		return e.Op == expr.Column && s.cols[e.Index].ID == c.ID
	}) && !hasRepeats(s.cols) {
		return stream{s.node, cols}
	}
	var beneath []*expr.Expr
	switch n := s.node.(type) {
	case *plan.Project:
		if beneath = n.Exprs.List; mergeable(list, beneath) {
			input = n.Input
		}
	case *plan.Values:
		if len(n.Rows) == 1 && mergeable(list, n.Rows[0].List) {
			beneath, input = n.Rows[0].List, nil
		}
	}
	if input != s.node {
		list = expr.MapAll(list, func(e *expr.Expr) *expr.Expr {
			return e.Replace(func(x *expr.Expr) *expr.Expr {
				if x.Op == expr.Column {
					return beneath[x.Index].As(x.Type)
				}
				return nil
			})
		})
	}
	if input == nil {
		return stream{&plan.Values{Output: b.output(cols), Rows: []plan.Exprs{plan.CompileAll(list)}}, cols}
	}
	return stream{&plan.Project{Output: b.output(cols), Input: input, Exprs: plan.CompileAll(list)}, cols}
}

func hasRepeats(cols []rel.Col) bool {
	var seen colSet
	for _, c := range cols {
		if seen.has(c.ID) {
			return true
		}
		seen.insert(c.ID)
	}
	return false
}

// mergeable reports whether each computed column beneath is passed on exactly once, and used no other way.
func mergeable(above, beneath []*expr.Expr) bool {
	uses := make([]int, len(beneath))
	for _, e := range above {
		weight := 2
		if e.Op == expr.Column {
			weight = 1
		}
		e.Contains(func(x *expr.Expr) bool {
			if x.Op == expr.Column {
				uses[x.Index] += weight
			}
			return false
		})
	}
	for i, e := range beneath {
		if (len(e.Args) > 0 || e.Op == expr.Call) && uses[i] != 1 {
			return false
		}
	}
	return true
}

// exactly returns a stream of just cols, in that order.
func (b *builder) exactly(s stream, cols []rel.Col) stream {
	return b.project(s, cols, rel.Exprs(cols))
}

// narrow drops the columns that are not needed, so that no state keeps them and no change of them goes on.
func (b *builder) narrow(s stream, need colSet) stream { return b.exactly(s, need.pick(s.cols)) }

// inner plans a query of its own, and returns it with the arguments that compute its key from a row of outer.
func (b *builder) inner(outer []rel.Col, build func(*builder) (s stream, order []value.KeyPart, width int),
) (*plan.Query, plan.Exprs, []rel.Col) {
	in := &builder{optimizer: b.optimizer}
	s, order, width := build(in)
	return in.query(s, order, width), b.compileAll(rel.Exprs(in.key), outer), s.cols[:width]
}

// apply joins each row of outer to the result of an inner query.
func (b *builder) apply(outer stream, a plan.Apply, build func(*builder) (stream, []value.KeyPart, int)) stream {
	var cols []rel.Col
	a.Inner, a.Args, cols = b.inner(outer.cols, build)
	cols = slices.Concat(outer.cols, cols)
	a.Output, a.Outer = b.output(cols), outer.node
	a.Volatile = a.Volatile && !colsOf(a.Args.List...).empty()
	return stream{&a, cols}
}

// reading returns the build function of an inner query that yields the needed columns of r under conds.
func reading(r *relation, conds []*expr.Expr, need colSet) func(*builder) (stream, []value.KeyPart, int) {
	return func(in *builder) (stream, []value.KeyPart, int) {
		s := in.narrow(in.lower(r, conds, need), need)
		return s, nil, len(s.cols)
	}
}
