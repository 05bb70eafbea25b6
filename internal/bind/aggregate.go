package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// An aggregate is a call that a scope's Group computes.
type aggregate struct {
	call   expr.AggregateCall
	col    rel.Col
	direct int // how many arguments come before WITHIN GROUP
}

// aggregate hands a call to the query that it belongs to, and returns the column of its result. That query is
// the innermost one whose columns the call uses, which need not be the one that it is written in.
func (b *binder) aggregate(s *scope, name string, n *ast.FuncCall) *expr.Expr {
	mark := len(b.refs)
	call := b.aggregateCall(s, name, n)
	owner := b.innermostUsed(mark, s)
	b.refuseWithin(b.refs[mark:], owner, toAggregate, sqlerr.GroupingError, "aggregate function calls cannot be nested")
	b.refuseWithin(b.refs[mark:], s, toWindow, sqlerr.GroupingError,
		"aggregate function calls cannot contain window function calls")
	b.refuseWithin(b.refs[mark:], s, toSet, sqlerr.FeatureNotSupported,
		"aggregate function calls cannot contain set-returning function calls")
	if !owner.clause.takesAggregates() {
		b.refuseCall(toAggregate, n.Location, owner.clause)
	} else if owner.recursive {
		b.fail(n.Location, sqlerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
	}
	b.refs = b.refs[:mark+len(slices.DeleteFunc(b.refs[mark:], func(r reference) bool { return r.scope == owner }))]
	b.search(len(owner.aggregates) + len(b.refs) - mark)
	i := slices.IndexFunc(owner.aggregates, func(a aggregate) bool { return sameAggregate(a.call, call) })
	if i < 0 {
		i = len(owner.aggregates)
		b.requireFewCalls(i, n.Location)
		owner.aggregates = append(owner.aggregates, aggregate{call: call, col: b.newCol(owner, call.Func.Result)})
		if n.AggWithinGroup {
			owner.aggregates[i].direct = len(n.Args)
		}
	}
	return b.refer(owner.aggregates[i].col.Expr(), n.Location, toAggregate)
}

// requireFewCalls bounds the columns that a query computes, and the time spent looking for repeated ones.
func (b *binder) requireFewCalls(n int, at int32) {
	if n >= 2*MaxColumns {
		b.fail(at, sqlerr.TooManyColumns, "a query can have at most %d aggregate, window or set-returning calls", 2*MaxColumns)
	}
}

// innermostUsed returns the innermost open scope that the references from mark on refer to, or else s.
func (b *binder) innermostUsed(mark int, s *scope) *scope {
	var innermost *scope
	for _, ref := range b.refs[mark:] {
		if !ref.scope.closed && (innermost == nil || ref.scope.level > innermost.level) {
			innermost = ref.scope
		}
	}
	if innermost == nil {
		return s
	}
	return innermost
}

// refuseWithin refuses the first reference of a kind to s among refs.
func (b *binder) refuseWithin(refs []reference, s *scope, kind referenceKind, code, message string) {
	if ref, found := findReference(refs, s, kind); found {
		b.fail(ref.at, code, "%s", message)
	}
}

func (b *binder) aggregateCall(s *scope, name string, n *ast.FuncCall) expr.AggregateCall {
	args := b.arguments(s, name, n)
	if n.AggWithinGroup {
		args = b.orderedArguments(s, args, n)
	}
	var filter *expr.Expr
	if n.AggFilter != nil {
		outer := s.enter(inFilter)
		filter = b.condition(s, n.AggFilter, "FILTER")
		s.enter(outer)
	}
	call, err := b.resolver.Aggregate(name, args)
	b.check(n.Location, err)
	if len(args) == 0 && !n.AggStar {
		b.fail(n.Location, sqlerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name)
	}
	b.noteUntyped(call.Args)
	call.Distinct, call.Filter = n.AggDistinct, filter
	if n.AggWithinGroup {
		key := expr.SortKey{Expr: call.Args[len(args)-1]}
		key.Desc, key.NullsFirst = b.direction(n.AggOrder[0].GetSortBy(), key.Expr.Type)
		call.Order = []expr.SortKey{key}
	} else {
		call.Order = b.sortKeys(s, n.AggOrder)
	}
	if call.Distinct {
		b.distinctArguments(&call, args, n)
	}
	return call
}

// orderedArguments appends the argument of WITHIN GROUP to the direct ones, which must be the same for each row.
func (b *binder) orderedArguments(s *scope, direct []*expr.Expr, n *ast.FuncCall) []*expr.Expr {
	if len(n.AggOrder) > 1 {
		b.fail(n.Location, sqlerr.UndefinedFunction, "function %s does not take several keys in WITHIN GROUP",
			lastName(n.Funcname))
	}
	for i, arg := range direct {
		if isVolatile(arg) || arg.Contains(func(x *expr.Expr) bool { return x.Op == expr.Subquery }) {
			b.unsupported(location(n.Args[i]), "a subquery or a volatile function before WITHIN GROUP")
		}
	}
	return append(direct, b.expr(s, n.AggOrder[0].GetSortBy().Node))
}

// distinctArguments checks a DISTINCT call, and gives it the order in which PostgreSQL removes duplicates.
func (b *binder) distinctArguments(call *expr.AggregateCall, written []*expr.Expr, n *ast.FuncCall) {
	for i, key := range call.Order {
		if slices.ContainsFunc(call.Args, key.Expr.Equal) || slices.ContainsFunc(written, key.Expr.Equal) {
			continue
		}
		if at := slices.IndexFunc(written, func(arg *expr.Expr) bool { return b.alike(key.Expr, arg) }); at >= 0 {
			call.Order[i].Expr = call.Args[at]
		} else {
			b.fail(location(n.AggOrder[i]), sqlerr.InvalidColumnReference,
				"in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
	}
	for i, arg := range call.Args {
		b.requireOrder(arg.Type, "equality", n.Args[min(i, len(n.Args)-1)])
		sorted := slices.ContainsFunc(call.Order, func(key expr.SortKey) bool { return key.Expr.Equal(arg) })
		if call.Func.Kind == expr.Folded && arg.Op != expr.Const && !sorted {
			call.Order = append(call.Order, expr.SortKey{Expr: arg})
		}
	}
}

func sameExpr(a, b *expr.Expr) bool { return a == b || a != nil && b != nil && a.Equal(b) }

func sameKeys(a, b []expr.SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b expr.SortKey) bool {
		return a.Desc == b.Desc && a.NullsFirst == b.NullsFirst && a.Expr.Equal(b.Expr)
	})
}

func sameAggregate(a, b expr.AggregateCall) bool {
	if a.Func == nil || b.Func == nil {
		return a.Func == b.Func
	}
	return a.Func.Name == b.Func.Name && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, sameExpr) &&
		sameExpr(a.Filter, b.Filter) && sameKeys(a.Order, b.Order) && !slices.ContainsFunc(a.Args, isVolatile)
}
