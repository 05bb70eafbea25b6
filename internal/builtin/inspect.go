package builtin

import (
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

func init() {
	function("pg_typeof", value.Text, anyType).uncast().rewrite(func(_ *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return expr.NewConst(value.Text, value.String(plainName(args[0].Type))), nil
	})
	for name, nulls := range map[string]bool{"num_nulls": true, "num_nonnulls": false} {
		function(name, value.Int4, anyType).variadic().takesNulls().infallible().nary(
			func(_ *expr.Env, args value.Row) (value.Value, error) {
				var n int64
				for _, v := range args {
					if v.IsNull() == nulls {
						n++
					}
				}
				return value.Int(n), nil
			})
	}
}
