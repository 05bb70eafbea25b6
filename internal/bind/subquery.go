package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/builtin"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A subquery is a query within an expression.
type subquery struct {
	*query
	refs []reference // that it makes to the query around it
}

func (b *binder) subquery(s *scope, n *ast.SubLink) subquery {
	if !s.clause.takesSubqueries() {
		b.fail(n.Location, sqlerr.FeatureNotSupported, "cannot use subquery in %s", s.clause[:len(s.clause)-1])
	}
	mark := len(b.refs)
	b.barriers = append(b.barriers, "a subquery")
	q := subquery{query: b.query(s, n.Subselect.GetSelectStmt())}
	b.barriers = b.barriers[:len(b.barriers)-1]
	b.settle(q.query)
	b.refs = b.refs[:mark+len(slices.DeleteFunc(b.refs[mark:], func(r reference) bool { return r.scope.closed }))]
	for _, ref := range b.refs[mark:] {
		b.spend(1)
		if ref.scope == s && ref.kind == toColumn {
			q.refs = append(q.refs, ref)
		}
	}
	return q
}

// standFor returns the expression that stands for q.
func (b *binder) standFor(q subquery, kind rel.SubqueryKind, result *expr.Expr) *expr.Expr {
	t := value.Bool
	if kind == rel.Scalar {
		t = result.Type
	}
	e := b.space.NewSubquery(t, rel.Subquery{Kind: kind, Input: q.root, Expr: result})
	if q.refs != nil {
		if b.correlations == nil {
			b.correlations = map[int][]reference{}
		}
		b.correlations[e.Index] = q.refs
	}
	return e
}

func (b *binder) subLink(s *scope, n *ast.SubLink) *expr.Expr {
	e := b.bindSubLink(s, n)
	if b.subLinks == nil {
		b.subLinks = map[int]*ast.SubLink{}
	}
	b.subLinks[len(b.space.Subqueries)-1] = n // the outermost is the last to be added
	return e
}

// alike is Equal, but for taking subqueries that are written the same way to be the same.
func (b *binder) alike(e, other *expr.Expr) bool {
	if len(b.subLinks) == 0 {
		return e.Equal(other)
	}
	return other.Equal(e.Replace(func(x *expr.Expr) (twin *expr.Expr) {
		if b.search(1); x.Op != expr.Subquery || b.subLinks[x.Index] == nil {
			return nil
		}
		other.Contains(func(y *expr.Expr) bool {
			if b.search(1); y.Op == expr.Subquery && b.subLinks[y.Index] != nil &&
				sameSyntax(b.subLinks[x.Index].ProtoReflect(), b.subLinks[y.Index].ProtoReflect()) {
				twin = y.As(x.Type)
			}
			return twin != nil
		})
		return twin
	}))
}

func (b *binder) bindSubLink(s *scope, n *ast.SubLink) *expr.Expr {
	q := b.subquery(s, n)
	if n.SubLinkType == ast.SubLinkType_EXISTS_SUBLINK {
		b.nameSubquery(n, "exists")
		return b.standFor(q, rel.Exists, nil)
	} else if n.Testexpr != nil {
		return b.quantifiedSubquery(s, n, q)
	}
	if len(q.outputs) != 1 {
		b.fail(n.Location, sqlerr.SyntaxError, "subquery must return only one column")
	}
	if n.SubLinkType == ast.SubLinkType_ARRAY_SUBLINK {
		b.nameSubquery(n, "array")
		return b.arraySubquery(q, n.Location)
	}
	b.nameSubquery(n, q.outputs[0].name)
	return b.standFor(q, rel.Scalar, b.project(q.query)[0].Expr())
}

func (b *binder) nameSubquery(n *ast.SubLink, name string) {
	if b.subqueryNames == nil {
		b.subqueryNames = map[*ast.SubLink]string{}
	}
	b.subqueryNames[n] = name
}

// arraySubquery is array_agg in the query's order, but empty and not NULL where there are no rows.
func (b *binder) arraySubquery(q subquery, at int32) *expr.Expr {
	call, err := b.resolver.Aggregate("array_agg", []*expr.Expr{b.project(q.query)[0].Expr()})
	b.check(at, err)
	call.Order = sortKeys(q.order)
	col := b.newCol(nil, call.Func.Result)
	q.root = &rel.Group{Input: q.root, Scalar: true, Cols: []rel.Col{col}, Aggregates: []expr.AggregateCall{call}}
	empty := b.cast(expr.NewConst(value.Unknown, value.String("{}")), col.Type, builtin.Implicit, at)
	t := col.Type.WithModifier(q.outputs[0].e.Type.Modifier)
	return b.standFor(q, rel.Scalar, &expr.Expr{Op: expr.Coalesce, Type: t, Args: []*expr.Expr{col.Expr(), empty}})
}

// quantifiedSubquery binds IN, ANY and ALL.
func (b *binder) quantifiedSubquery(s *scope, n *ast.SubLink, q subquery) *expr.Expr {
	name, all := "=", n.SubLinkType == ast.SubLinkType_ALL_SUBLINK
	if len(n.OperName) > 0 {
		name = b.builtinName("operator", n.OperName, n.Location)
	}
	left := b.operand(s, n.Testexpr)
	if slices.ContainsFunc(left.fields, isVolatile) { // it must not be evaluated again for each row
		if len(left.fields) != 1 || len(q.outputs) != 1 || q.outputs[0].e.Type.Elem != nil {
			b.unsupported(n.Location, "comparing a volatile row or array with a subquery")
		}
		return b.quantified(name, left.fields[0], b.arraySubquery(q, n.Location), all, n.Location)
	}
	test := b.compareWithOutputs(name, left, q, n.Location)
	if !all {
		return b.standFor(q, rel.Any, test)
	} else if test.Op.IsComparison() {
		return not(b.standFor(q, rel.Any, expr.Predicate(test.Op.Negated(), test.Args...)))
	}
	return not(b.standFor(q, rel.Any, not(test)))
}

func isVolatile(e *expr.Expr) bool { return e.Volatility() >= expr.Volatile }

// rowSubquery binds (a, b) = (SELECT x, y).
func (b *binder) rowSubquery(s *scope, name string, row *ast.Node, n *ast.SubLink, at int32) *expr.Expr {
	q := b.subquery(s, n)
	return b.standFor(q, rel.Scalar, b.compareWithOutputs(name, b.operand(s, row), q, at))
}

func (b *binder) compareWithOutputs(name string, left operand, q subquery, at int32) *expr.Expr {
	if len(left.fields) < len(q.outputs) {
		b.fail(at, sqlerr.SyntaxError, "subquery has too many columns")
	} else if len(left.fields) > len(q.outputs) {
		b.fail(at, sqlerr.SyntaxError, "subquery has too few columns")
	}
	return b.compare(name, left, operand{rel.Exprs(b.project(q.query)), left.row}, at)
}
