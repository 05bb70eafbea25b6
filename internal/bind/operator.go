package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/builtin"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// operation binds an operator, or one of the constructs that stand for operators.
func (b *binder) operation(s *scope, n *ast.A_Expr) *expr.Expr {
	name := b.builtinName("operator", n.Name, n.Location)
	switch n.Kind {
	case ast.A_Expr_Kind_AEXPR_OP_ANY, ast.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantified(name, b.expr(s, n.Lexpr), b.expr(s, n.Rexpr), n.Kind == ast.A_Expr_Kind_AEXPR_OP_ALL, n.Location)
	case ast.A_Expr_Kind_AEXPR_DISTINCT, ast.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return negatedIf(n.Kind == ast.A_Expr_Kind_AEXPR_DISTINCT, b.notDistinct(s, n))
	case ast.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(s, n)
	case ast.A_Expr_Kind_AEXPR_IN:
		return b.in(s, n, name)
	case ast.A_Expr_Kind_AEXPR_BETWEEN, ast.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		ast.A_Expr_Kind_AEXPR_BETWEEN_SYM, ast.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.between(s, n)
	}
	switch link := n.Rexpr.GetSubLink(); {
	case n.Lexpr == nil:
		return b.operator(name, nil, b.expr(s, n.Rexpr), n.Location)
	case n.Lexpr.GetRowExpr() == nil:
		return b.operator(name, b.expr(s, n.Lexpr), b.expr(s, n.Rexpr), n.Location)
	case link.GetSubLinkType() == ast.SubLinkType_EXPR_SUBLINK:
		return b.rowSubquery(s, name, n.Lexpr, link, n.Location)
	}
	return b.compare(name, b.operand(s, n.Lexpr), b.operand(s, n.Rexpr), n.Location)
}

func (b *binder) operator(name string, left, right *expr.Expr, at int32) *expr.Expr {
	e, err := b.resolver.Operator(name, left, right)
	b.check(at, err)
	return e
}

func (b *binder) quantified(name string, left, array *expr.Expr, all bool, at int32) *expr.Expr {
	e, err := b.resolver.Quantified(name, left, array, all)
	b.check(at, err)
	return e
}

// test applies an operator that must yield a boolean.
func (b *binder) test(name string, left, right *expr.Expr, at int32) *expr.Expr {
	e := b.operator(name, left, right, at)
	if !e.Type.Is(value.Bool) {
		b.fail(at, sqlerr.DatatypeMismatch, "row comparison operator must yield type boolean, not type %v", plain(e.Type))
	}
	return e
}

// notDistinct binds IS NOT DISTINCT FROM.
func (b *binder) notDistinct(s *scope, n *ast.A_Expr) *expr.Expr {
	if n.Rexpr.GetAConst().GetIsnull() {
		return isNull(b.expr(s, n.Lexpr))
	} else if n.Lexpr.GetAConst().GetIsnull() {
		return isNull(b.expr(s, n.Rexpr))
	}
	left, right := b.pair(b.operand(s, n.Lexpr), b.operand(s, n.Rexpr), n.Location)
	tests := make([]*expr.Expr, len(left))
	for i := range left {
		if equal := b.test("=", left[i], right[i], n.Location); equal.Op == expr.Eq {
			tests[i] = expr.Predicate(expr.NotDistinct, equal.Args...)
			continue
		}
		tests[i] = b.share([]*expr.Expr{b.retyped(left[i]), b.retyped(right[i])}, func(x []*expr.Expr) *expr.Expr {
			bothNull := connect(expr.And, isNull(x[0]), isNull(x[1]))
			return expr.Predicate(expr.Coalesce, b.test("=", x[0], x[1], n.Location), bothNull)
		})
	}
	return connect(expr.And, tests...)
}

func (b *binder) nullIf(s *scope, n *ast.A_Expr) *expr.Expr {
	left, right := b.expr(s, n.Lexpr), b.expr(s, n.Rexpr)
	return b.share([]*expr.Expr{left}, func(x []*expr.Expr) *expr.Expr {
		// The result is the first operand as the operator takes it. PostgreSQL has operators that take two
		// different types of one kind as they are.
		equal, result := b.test("=", x[0], right, n.Location), x[0]
		if len(equal.Args) == 2 && !equal.Args[0].Type.Is(result.Type) && !comparedAsIs(result.Type, equal.Args[0].Type) {
			result = equal.Args[0]
		}
		if result.Type.Is(value.Varchar) {
			result = result.As(value.Text)
		}
		result = b.typed(b.retyped(result))
		return choice(equal, nullConst(result.Type), result)
	})
}

func comparedAsIs(t, other *value.Type) bool {
	kinds := [][]*value.Type{
		{value.Int2, value.Int4, value.Int8}, {value.Float4, value.Float8}, {value.Date, value.Timestamp, value.Timestamptz},
	}
	return slices.ContainsFunc(kinds, func(kind []*value.Type) bool {
		return slices.ContainsFunc(kind, t.Is) && slices.ContainsFunc(kind, other.Is)
	})
}

func (b *binder) between(s *scope, n *ast.A_Expr) *expr.Expr {
	above, below, both, either := ">=", "<=", expr.And, expr.Or
	if n.Kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN || n.Kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		above, below, both, either = "<", ">", expr.Or, expr.And
	}
	within := func(x, low, high operand) *expr.Expr {
		first := b.compare(above, b.retypedOperand(x), b.retypedOperand(low), n.Location)
		return connect(both, first, b.compare(below, b.retypedOperand(x), b.retypedOperand(high), n.Location))
	}
	bounds := n.Rexpr.GetList().Items
	x, low, high := b.operand(s, n.Lexpr), b.operand(s, bounds[0]), b.operand(s, bounds[1])
	return b.shareOperand(x, func(x operand) *expr.Expr {
		if n.Kind == ast.A_Expr_Kind_AEXPR_BETWEEN || n.Kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN {
			return within(x, low, high)
		}
		return b.shareOperand(low, func(low operand) *expr.Expr {
			return b.shareOperand(high, func(high operand) *expr.Expr {
				return connect(either, within(x, low, high), within(x, high, low))
			})
		})
	})
}

// in binds IN, whose operator is =, and NOT IN, whose operator is <>.
func (b *binder) in(s *scope, n *ast.A_Expr, name string) *expr.Expr {
	left := b.operand(s, n.Lexpr)
	var fixed, varying []operand
	for _, node := range n.Rexpr.GetList().Items {
		mark := len(b.refs)
		item := b.operand(s, node)
		if _, varies := findReference(b.refs[mark:], s, toColumn); varies || item.row {
			varying = append(varying, item)
		} else {
			fixed = append(fixed, item)
		}
	}
	if len(fixed) > 1 && !left.row {
		b.unifyList(left.fields[0].Type, fixed)
	}
	op, connective := expr.Eq, expr.Or
	if name == "<>" {
		op, connective = expr.Ne, expr.And
	}
	return b.shareOperand(left, func(left operand) *expr.Expr {
		tests := make([]*expr.Expr, 0, len(fixed)+len(varying))
		for _, item := range fixed {
			tests = append(tests, b.compare(name, left, item, n.Location))
		}
		tests = asMembership(op, tests)
		for _, item := range varying {
			tests = append(tests, b.compare(name, left, item, n.Location))
		}
		return connect(connective, tests...)
	})
}

// unifyList casts the items of an IN list to the type that they have in common with its subject, if any.
func (b *binder) unifyList(subject *value.Type, items []operand) {
	types := append(make([]*value.Type, 0, len(items)+1), subject)
	for _, item := range items {
		types = append(types, item.fields[0].Type)
	}
	t, err := builtin.CommonType("IN", types)
	if err != nil || t.Fields != nil ||
		slices.ContainsFunc(types, func(from *value.Type) bool { return !builtin.CanCast(from, t, builtin.Implicit) }) {
		return
	}
	t = plain(t)
	for _, item := range items {
		item.fields[0] = b.cast(item.fields[0], t, builtin.Implicit, nowhere)
	}
}

// asMembership makes one expr.In of several tests that all compare the same subject by op.
func asMembership(op expr.Op, tests []*expr.Expr) []*expr.Expr {
	if len(tests) < 2 || tests[0].Op != op {
		return tests
	}
	args := append(make([]*expr.Expr, 0, len(tests)+1), tests[0].Args[0])
	for _, test := range tests {
		if test.Op != op || !test.Args[0].Equal(args[0]) {
			return tests
		}
		args = append(args, test.Args[1])
	}
	return append(tests[:0], negatedIf(op == expr.Ne, expr.Predicate(expr.In, args...)))
}
