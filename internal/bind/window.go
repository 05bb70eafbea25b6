package bind

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/builtin"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A window is a call that one of a scope's Window nodes computes.
type window struct {
	call expr.WindowCall
	col  rel.Col
	over *ast.WindowDef
	// These and the call's frame are set by windowClause.
	partition []*expr.Expr
	order     []expr.SortKey
}

// A windowSpec is a bound window definition.
type windowSpec struct {
	def       *ast.WindowDef
	partition []*expr.Expr
	order     []expr.SortKey
	frame     expr.Frame
}

// windowArities has the least and the most arguments of each window function.
var windowArities = map[string][2]int{
	"row_number": {0, 0}, "rank": {0, 0}, "dense_rank": {0, 0}, "percent_rank": {0, 0}, "cume_dist": {0, 0},
	"ntile": {1, 1}, "lag": {1, 3}, "lead": {1, 3}, "first_value": {1, 1}, "last_value": {1, 1}, "nth_value": {2, 2},
}

func isWindowFunction(name string) bool {
	_, ok := windowArities[name]
	return ok
}

func (b *binder) windowCall(s *scope, name string, n *ast.FuncCall) *expr.Expr {
	mark := len(b.refs)
	w, t := window{over: n.Over}, (*value.Type)(nil)
	if isWindowFunction(name) {
		w.call, t = b.windowFunction(name, b.arguments(s, name, n), n.Location)
	} else {
		w.call.Aggregate = b.aggregateCall(s, name, n)
		t = w.call.Aggregate.Func.Result
	}
	switch {
	case n.Over == nil:
		b.fail(n.Location, sqlerr.WrongObjectType, "window function %s requires an OVER clause", name)
	case n.AggDistinct:
		b.fail(n.Location, sqlerr.FeatureNotSupported, "DISTINCT is not implemented for window functions")
	case n.AggOrder != nil:
		b.fail(n.Location, sqlerr.FeatureNotSupported, "aggregate ORDER BY is not implemented for window functions")
	case n.AggFilter != nil && w.call.Name != "":
		b.fail(n.Location, sqlerr.FeatureNotSupported, "FILTER is not implemented for non-aggregate window functions")
	}
	b.refuseWithin(b.refs[mark:], s, toSet, sqlerr.FeatureNotSupported,
		"window function calls cannot contain set-returning function calls")
	b.refuseWithin(b.refs[mark:], s, toWindow, sqlerr.WindowingError, "window function calls cannot be nested")
	if !s.clause.takesWindows() {
		b.refuseCall(toWindow, n.Location, s.clause)
	}
	b.spend(len(s.windows) / 8) // comparing syntax is slow
	i := slices.IndexFunc(s.windows, func(other window) bool { return sameWindow(w, other) })
	if i < 0 {
		i, w.col = len(s.windows), b.newCol(s, t)
		b.requireFewCalls(i, n.Location)
		s.windows = append(s.windows, w)
	}
	return b.refer(s.windows[i].col.Expr(), n.Location, toWindow)
}

func sameWindow(w, other window) bool {
	return w.call.Name == other.call.Name && slices.EqualFunc(w.call.Args, other.call.Args, sameExpr) &&
		sameAggregate(w.call.Aggregate, other.call.Aggregate) && sameSyntax(w.over.ProtoReflect(), other.over.ProtoReflect())
}

// windowFunction types a window function that is not an aggregate.
func (b *binder) windowFunction(name string, args []*expr.Expr, at int32) (expr.WindowCall, *value.Type) {
	require := func(ok bool) {
		if !ok {
			var types []string
			for _, arg := range args {
				types = append(types, plain(arg.Type).String())
			}
			b.fail(at, sqlerr.UndefinedFunction, "function %s(%s) does not exist", name, strings.Join(types, ", "))
		}
	}
	as := func(e *expr.Expr, t *value.Type) *expr.Expr {
		require(builtin.CanCast(e.Type, t, builtin.Implicit))
		return b.cast(e, t, builtin.Implicit, at)
	}
	require(windowArities[name][0] <= len(args) && len(args) <= windowArities[name][1])
	call := expr.WindowCall{Name: name, Args: slices.Clone(args)}
	switch name {
	case "row_number", "rank", "dense_rank":
		return call, value.Int8
	case "percent_rank", "cume_dist":
		return call, value.Float8
	case "ntile":
		call.Args[0] = as(args[0], value.Int4)
		return call, value.Int4
	}
	t := args[0].Type
	if len(args) == 3 {
		var err error
		t, err = builtin.CommonType(name, []*value.Type{t, args[2].Type})
		require(err == nil)
	} else if isUntyped(args[0]) {
		b.fail(nowhere, sqlerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
	}
	t = plain(t)
	if name == "lag" || name == "lead" {
		call.Args = append(call.Args, []*expr.Expr{intConst(1), nullConst(t)}[len(args)-1:]...)
		call.Args[2] = as(call.Args[2], t)
	}
	if call.Args[0] = as(args[0], t); len(args) > 1 {
		call.Args[1] = as(args[1], value.Int4)
	}
	return call, t
}

// windowClause binds the WINDOW clause, and the OVER of each call.
func (b *binder) windowClause(s *scope, defs []*ast.Node) {
	s.enter(inWindow)
	b.requireFewColumns(len(defs))
	for _, n := range defs {
		def := n.GetWindowDef()
		if slices.ContainsFunc(s.namedWindows, func(w *windowSpec) bool { return w.def.Name == def.Name }) {
			b.fail(def.Location, sqlerr.WindowingError, `window "%s" is already defined`, def.Name)
		}
		s.namedWindows = append(s.namedWindows, b.windowSpec(s, def))
	}
	for i := range s.windows {
		w := &s.windows[i]
		var spec *windowSpec
		if w.over.Name != "" {
			spec = b.namedWindow(s, w.over.Name, w.over.Location)
		} else {
			spec = b.windowSpec(s, w.over)
		}
		w.partition, w.order, w.call.Frame = spec.partition, spec.order, spec.frame
	}
}

func (b *binder) namedWindow(s *scope, name string, at int32) *windowSpec {
	i := slices.IndexFunc(s.namedWindows, func(w *windowSpec) bool { return w.def.Name == name })
	if i < 0 {
		b.fail(at, sqlerr.UndefinedObject, `window "%s" does not exist`, name)
	}
	return s.namedWindows[i]
}

func (b *binder) windowSpec(s *scope, def *ast.WindowDef) *windowSpec {
	spec := &windowSpec{def: def, order: b.sortKeys(s, def.OrderClause)}
	b.requireFewColumns(len(def.PartitionClause))
	for _, n := range def.PartitionClause {
		e := b.typed(b.expr(s, n))
		b.requireOrder(e.Type, "equality", n)
		spec.partition = append(spec.partition, e)
	}
	if def.Refname != "" {
		base := b.namedWindow(s, def.Refname, def.Location)
		switch {
		case spec.partition != nil:
			b.fail(def.Location, sqlerr.WindowingError, `cannot override PARTITION BY clause of window "%s"`, def.Refname)
		case spec.order != nil && base.order != nil:
			b.fail(def.Location, sqlerr.WindowingError, `cannot override ORDER BY clause of window "%s"`, def.Refname)
		case base.def.FrameOptions&frameWritten != 0:
			b.fail(def.Location, sqlerr.WindowingError, `cannot copy window "%s" because it has a frame clause`, def.Refname)
		case spec.order == nil:
			spec.order = base.order
		}
		spec.partition = base.partition
	}
	spec.frame = b.frame(s, def, spec.order)
	return spec
}

// addWindows adds a Window for each distinct partition and order.
func (sel *selection) addWindows() {
	if sel.scope.windows == nil {
		return
	}
	p := sel.projection()
	column := func(e *expr.Expr) rel.Col {
		if i := slices.IndexFunc(p.exprs, e.Equal); i >= 0 {
			return p.cols[i]
		}
		return p.column(e)
	}
	var nodes []*rel.Window
	for _, w := range sel.scope.windows {
		node := &rel.Window{}
		for _, e := range w.partition {
			node.Partition = addNew(node.Partition, column(e))
		}
		for _, key := range w.order {
			node.Order = thenBy(node.Order, rel.Order{Col: column(key.Expr), Desc: key.Desc, NullsFirst: key.NullsFirst})
		}
		if node.Order != nil {
			sel.b.addEdges(&w.call.Frame, node.Order[0])
		} else if sel.order != nil && adoptRowOrder(&w.call) {
			node.Order = sel.order
		}
		if i := slices.IndexFunc(nodes, func(other *rel.Window) bool {
			return slices.Equal(node.Partition, other.Partition) && slices.Equal(node.Order, other.Order)
		}); i >= 0 {
			node = nodes[i]
		} else {
			nodes = append(nodes, node)
		}
		node.Cols, node.Calls = append(node.Cols, w.col), append(node.Calls, w.call)
	}
	sel.root = p.over(sel.root)
	for _, node := range nodes {
		node.Input, sel.root = sel.root, node
	}
}

// adoptRowOrder reports whether a call with no ORDER BY depends on the order of its input. If so, it restates
// a frame of peers, which all rows then are, so that it means the same once the window has that order.
func adoptRowOrder(call *expr.WindowCall) bool {
	frame := &call.Frame
	switch call.Name {
	case "rank", "dense_rank", "percent_rank", "cume_dist":
		return false
	case "row_number", "ntile", "lag", "lead":
		return true
	}
	switch {
	case frame.Exclude == expr.ExcludeGroup || frame.Exclude == expr.ExcludeTies:
		return false
	case frame.Unit == expr.FrameRows:
		return true
	case call.Name == "" && call.Aggregate.Func.Kind != expr.Folded:
		return false
	}
	frame.Unit, frame.Start.Kind, frame.End.Kind = expr.FrameRows, expr.UnboundedPreceding, expr.UnboundedFollowing
	return true
}
