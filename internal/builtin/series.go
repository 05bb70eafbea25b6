package builtin

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/decimal"
)

func init() {
	for _, w := range integerWidths[1:] {
		setFunction("generate_series", w.t, w.t, w.t, w.t).defaults(expr.NewConst(w.t, value.Int(1))).
			rows(numberSeries(w.t, value.Int(0), w.add))
	}
	num := value.Numeric
	setFunction("generate_series", num, num, num, num).defaults(expr.NewConst(num, value.Decimal(decimal.New(1, 0)))).
		rows(numberSeries(num, value.Decimal(dec{}), numericArithmetic(dec.Add)))
}

// numberSeries ends without an error where the next number would overflow.
func numberSeries(t *value.Type, zero value.Value, add binaryFunc) rowsFunc {
	return func(env *expr.Env, args value.Row, emit func(value.Row) error) error {
		if slices.ContainsFunc(args, value.Value.IsNull) {
			return nil
		}
		if t == value.Numeric && slices.ContainsFunc(args, func(v value.Value) bool { return !v.Decimal().IsFinite() }) {
			return badParameter("start, stop and step must be finite")
		}
		stop, step := args[1], args[2]
		direction := t.Compare(step, zero)
		if direction == 0 {
			return badParameter("step size cannot equal zero")
		}
		row := make(value.Row, 1)
		var overflow error
		for v := args[0]; overflow == nil && direction*t.Compare(v, stop) <= 0; v, overflow = add(env, v, step) {
			row[0] = v
			if err := emit(row); err != nil {
				return err
			}
		}
		return nil
	}
}
