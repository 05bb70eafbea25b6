package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/builtin"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// plain returns t without its modifier.
func plain(t *value.Type) *value.Type { return t.WithModifier(-1) }

func sameType(a, b *value.Type) bool { return a == b || a.Is(b) && a.Modifier == b.Modifier }

// cast returns e with exactly the type and modifier of to.
func (b *binder) cast(e *expr.Expr, to *value.Type, c builtin.CastContext, at int32) *expr.Expr {
	if e.Type == to {
		return e
	}
	result, err := b.resolver.Cast(e, to, c)
	if err != nil && at == nowhere {
		err = sqlerr.From(err).At(b.literalPosition(e))
	}
	if b.check(at, err); !sameType(result.Type, to) {
		return result.As(to)
	}
	return result
}

// typed makes text of an untyped literal or parameter.
func (b *binder) typed(e *expr.Expr) *expr.Expr {
	if isUntyped(e) {
		return b.cast(e, value.Text, builtin.Implicit, nowhere)
	}
	return e
}

func (b *binder) typeCast(s *scope, n *ast.TypeCast) *expr.Expr {
	to := b.typeName(n.TypeName)
	var e *expr.Expr
	if array := n.Arg.GetAArrayExpr(); array != nil && to.Elem != nil {
		e = b.array(s, array, to)
	} else {
		e = b.expr(s, n.Arg)
	}
	at := n.Location
	if at < 0 {
		at = n.TypeName.Location
	}
	return b.cast(e, to, builtin.Explicit, at)
}

// argument casts e to the type that a construct such as WHERE or LIMIT takes.
func (b *binder) argument(e *expr.Expr, to *value.Type, construct string, n *ast.Node) *expr.Expr {
	if e.Type.Is(to) {
		return e
	} else if !builtin.CanCast(e.Type, to, builtin.Assignment) {
		b.fail(location(n), sqlerr.DatatypeMismatch, "argument of %s must be type %v, not type %v",
			construct, to, plain(e.Type))
	}
	return b.cast(e, to, builtin.Assignment, location(n))
}

// assign casts e to be stored in a column.
func (b *binder) assign(e *expr.Expr, column string, to *value.Type, n *ast.Node) *expr.Expr {
	if e.Type == to {
		return e
	} else if !builtin.CanCast(e.Type, to, builtin.Assignment) {
		b.check(location(n), sqlerr.New(sqlerr.DatatypeMismatch, `column "%s" is of type %v but expression is of type %v`,
			column, plain(to), plain(e.Type)).WithHint("You will need to rewrite or cast the expression."))
	}
	return b.cast(e, to, builtin.Assignment, location(n))
}

// unify casts exprs, in place, to their common type, which keeps a modifier that they all have.
func (b *binder) unify(construct string, exprs []*expr.Expr, nodes []*ast.Node) *value.Type {
	types := typesOf(exprs)
	t, err := builtin.CommonType(construct, types)
	if err != nil {
		b.check(location(nodes[firstMismatch(construct, types)]), err)
	}
	t = plain(t)
	alike := types[0].Is(t)
	for _, other := range types {
		alike = alike && sameType(other, types[0])
		b.requireSameFields(construct, t, other)
	}
	if alike {
		return types[0]
	}
	for i, e := range exprs {
		exprs[i] = b.cast(e, t, builtin.Implicit, location(nodes[i]))
	}
	return t
}

// requireSameFields refuses to mix records of different forms. PostgreSQL's records carry their types with
// them, and ours do not.
func (b *binder) requireSameFields(construct string, t, other *value.Type) {
	if t == other || !t.Is(other) {
		return
	} else if t.Elem != nil {
		b.requireSameFields(construct, t.Elem, other.Elem)
	}
	for i := range max(len(t.Fields), len(other.Fields)) {
		if len(t.Fields) != len(other.Fields) || !t.Fields[i].Type.Is(other.Fields[i].Type) {
			b.unsupported(nowhere, "%s over records with different types of fields", construct)
		}
		b.requireSameFields(construct, t.Fields[i].Type, other.Fields[i].Type)
	}
}

func typesOf(exprs []*expr.Expr) []*value.Type {
	types := make([]*value.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

// firstMismatch returns the index of the first type that has nothing in common with those before it.
func firstMismatch(construct string, types []*value.Type) int {
	common := value.Unknown
	for i, t := range types {
		if t.Is(value.Unknown) {
			continue
		}
		var err error
		if common, err = builtin.CommonType(construct, []*value.Type{common, t}); err != nil {
			return i
		}
	}
	return 0
}

// requireOrder refuses to sort or group by a type that has no order. The need is "ordering" or "equality".
func (b *binder) requireOrder(t *value.Type, need string, n *ast.Node) {
	if t.AppendKey == nil {
		b.fail(location(n), sqlerr.UndefinedFunction, "could not identify an %s operator for type %v", need, plain(t))
	}
}
