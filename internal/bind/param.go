package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// declareParams lets the statement have parameters. Until it is settled, one of unknown type is nil.
func (b *binder) declareParams(types []*value.Type) {
	if len(types) > MaxParams {
		b.fail(nowhere, sqlerr.ProgramLimitExceeded, "a statement can have at most %d parameters", MaxParams)
	}
	b.takesParams = true
	b.space.Params = make([]*value.Type, len(types))
	for i, t := range types {
		if t != nil && !t.Is(value.Unknown) {
			b.space.Params[i] = t
		}
	}
}

func (b *binder) param(n *ast.ParamRef) *expr.Expr {
	index := int(n.Number) - 1
	if !b.takesParams || index < 0 {
		b.fail(n.Location, sqlerr.UndefinedParameter, "there is no parameter $%d", n.Number)
	} else if index >= MaxParams {
		b.fail(n.Location, sqlerr.ProgramLimitExceeded, "a statement can have at most %d parameters", MaxParams)
	}
	for len(b.space.Params) <= index {
		b.space.Params = append(b.space.Params, nil)
	}
	if t := b.space.Params[index]; t != nil {
		return expr.NewParam(t, index)
	}
	return b.literal(expr.NewParam(value.Unknown, index), n.Location)
}

// literal remembers where an untyped literal or parameter stands.
func (b *binder) literal(e *expr.Expr, at int32) *expr.Expr {
	b.literals = append(b.literals, located{e, at})
	return e
}

func (b *binder) inferParam(index int, t *value.Type) error {
	switch known := b.space.Params[index]; {
	case t.Is(value.Unknown):
	case known == nil:
		b.space.Params[index] = t.WithModifier(-1)
	case !known.Is(t):
		return sqlerr.New(sqlerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", index+1).
			WithDetail("%v versus %v", known, t.WithModifier(-1))
	}
	return nil
}

func isUntyped(e *expr.Expr) bool { return e.Type.Is(value.Unknown) }

// retyped returns e as it would be bound now: a parameter may have been given a type since.
func (b *binder) retyped(e *expr.Expr) *expr.Expr {
	if e.Op == expr.Param && isUntyped(e) && b.space.Params[e.Index] != nil {
		return e.As(b.space.Params[e.Index])
	}
	return e
}

// noteUntyped records the parameters among the finished arguments of a call that it gave no type.
func (b *binder) noteUntyped(args []*expr.Expr) {
	for _, arg := range args {
		if arg.Op == expr.Param && isUntyped(arg) {
			b.untyped = append(b.untyped, arg)
		}
	}
}

// settledParams returns the types of the parameters, once every use of each has the same one.
func (b *binder) settledParams() []*value.Type {
	const message = "could not determine data type of parameter $%d"
	for _, e := range b.untyped {
		if b.space.Params[e.Index] != nil {
			panic(sqlerr.New(sqlerr.AmbiguousParameter, message, e.Index+1).At(b.literalPosition(e)))
		}
	}
	for i, t := range b.space.Params {
		if t == nil {
			b.fail(nowhere, sqlerr.IndeterminateDatatype, message, i+1)
		}
	}
	return b.space.Params
}
