package builtin

import (
	"math"
	"time"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/datetime"
	"github.com/freshetdb/freshet/internal/value/decimal"
)

type extractor func(env *expr.Env, unit string, v value.Value) (datetime.Quantity, error)

func init() {
	byType := map[*value.Type]extractor{
		value.Time: func(_ *expr.Env, unit string, v value.Value) (datetime.Quantity, error) {
			return asTime(v).Extract(unit)
		},
		value.Interval: func(_ *expr.Env, unit string, v value.Value) (datetime.Quantity, error) {
			return v.Interval().Extract(unit)
		},
	}
	for _, k := range timestampKinds {
		byType[k.t] = func(env *expr.Env, unit string, v value.Value) (datetime.Quantity, error) {
			return asTimestamp(v).Extract(unit, k.zone(env))
		}
	}
	for _, t := range []*value.Type{value.Time, value.Interval, value.Timestamp, value.Timestamptz} {
		byType[t].declare("extract", value.Numeric, t, quantityAsNumeric)
		byType[t].declare("date_part", value.Float8, t, quantityAsFloat)
	}

	// Unlike extract, date_part gives a date the fields of its midnight.
	extractor(func(_ *expr.Env, unit string, v value.Value) (datetime.Quantity, error) {
		return asDate(v).Extract(unit)
	}).declare("extract", value.Numeric, value.Date, quantityAsNumeric)
	function("date_part", value.Float8, value.Text, value.Date).
		rewrite(func(r *Resolver, args []*expr.Expr) (_ *expr.Expr, err error) {
			if args[1], err = r.Cast(args[1], value.Timestamp, Implicit); err != nil {
				return nil, err
			}
			return r.Function("date_part", args)
		})
}

func (extract extractor) declare(
	name string, result, from *value.Type, convert func(datetime.Quantity) (value.Value, error),
) {
	function(name, result, value.Text, from).binary(func(env *expr.Env, unit, v value.Value) (value.Value, error) {
		q, err := extract(env, unit.Str(), v)
		if err != nil || q.Per == 0 {
			return value.Null, err
		}
		return convert(q)
	}).perCall(func(o *overload, args []*expr.Expr) error {
		// Only the unit can be wrong, so a constant one that suits one finite value suits all.
		if unit := args[0]; unit.Op == expr.Const {
			probe := value.Int(0)
			if !from.Word {
				probe = value.DurationOf(0)
			}
			_, err := extract(&expr.Env{Zone: time.UTC}, unit.Value.Str(), probe)
			o.fn.Infallible = err == nil
		}
		return nil
	})
}

func quantityAsFloat(q datetime.Quantity) (value.Value, error) { return value.Float(q.Float), nil }

func quantityAsNumeric(q datetime.Quantity) (value.Value, error) {
	n := decimal.New(q.Whole, 0)
	switch {
	case math.IsInf(q.Float, 0):
		n = decimal.Inf(int(math.Copysign(1, q.Float)))
	case q.Per == 1000:
		n = n.Add(decimal.New(q.Part, 3))
	case q.Per == datetime.Second:
		n = n.Add(decimal.New(q.Part, 6))
	case q.Per != 1:
		part, err := decimal.New(q.Part, 0).Div(decimal.New(q.Per, 0))
		return value.Decimal(n.Add(part)), err
	}
	return value.Decimal(n), nil
}
