package builtin

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func init() {
	function("enum_first", anyEnum, anyEnum).rewrite(enumEnd(func(int) int { return 0 }))
	function("enum_last", anyEnum, anyEnum).rewrite(enumEnd(func(n int) int { return n - 1 }))
	function("enum_range", anyArray, anyEnum).rewrite(func(_ *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return expr.NewConst(value.ArrayOf(args[0].Type), value.NewArray(enumValues(args[0].Type))), nil
	})
	function("enum_range", anyArray, anyEnum, anyEnum).takesNulls().infallible().perCall(enumRange)
}

func enumValues(t *value.Type) value.Row {
	values := make(value.Row, len(t.Labels))
	for i, label := range t.Labels {
		values[i] = value.String(label.Name)
	}
	return values
}

// enumEnd implements a function that needs only the type of its argument.
func enumEnd(position func(count int) int) func(*Resolver, []*expr.Expr) (*expr.Expr, error) {
	return func(_ *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		t := args[0].Type
		if len(t.Labels) == 0 {
			return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "enum %s contains no values", t)
		}
		return expr.NewConst(t, enumValues(t)[position(len(t.Labels))]), nil
	}
}

// enumRange implements the labels between two bounds, where NULL is no bound. As in PostgreSQL, an upper bound
// that comes before the lower gives none.
func enumRange(o *overload, _ []*expr.Expr) error {
	t := o.args[0]
	o.binary(func(_ *expr.Env, lower, upper value.Value) (value.Value, error) {
		return value.NewArray(slices.DeleteFunc(enumValues(t), func(v value.Value) bool {
			return !lower.IsNull() && t.Compare(v, lower) < 0 || !upper.IsNull() && t.Compare(v, upper) > 0
		})), nil
	})
	return nil
}
