package builtin

import (
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/datetime"
)

func init() {
	declareDateOperators()
	declareTimeOperators()
	for _, k := range timestampKinds {
		k.declareOperators()
	}
	for _, t := range []*value.Type{value.Time, value.Timestamp, value.Timestamptz} {
		function("overlaps", value.Bool, t, t, t, t).takesNulls().infallible().nary(periodsOverlap)
		function("overlaps", value.Bool, t, value.Interval, t, t).rewrite(overlapsByLength)
		function("overlaps", value.Bool, t, t, t, value.Interval).rewrite(overlapsByLength)
		function("overlaps", value.Bool, t, value.Interval, t, value.Interval).rewrite(overlapsByLength)
	}
}

// commutative declares an operator, and its mirror image as a call of it.
func commutative(name string, result, left, right *value.Type) *overload {
	operator(name, result, right, left).rewrite(func(r *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return r.Operator(name, args[1], args[0])
	})
	return operator(name, result, left, right)
}

func declareDateOperators() {
	commutative("+", value.Date, value.Date, value.Int4).binary(func(_ *expr.Env, d, n value.Value) (value.Value, error) {
		return momentResult(asDate(d).AddDays(n.Int()))
	})
	operator("-", value.Date, value.Date, value.Int4).binary(func(_ *expr.Env, d, n value.Value) (value.Value, error) {
		return momentResult(asDate(d).AddDays(-n.Int()))
	})
	operator("-", value.Int4, value.Date, value.Date).binary(func(_ *expr.Env, a, b value.Value) (value.Value, error) {
		return momentResult(asDate(a).Sub(asDate(b)))
	})
	commutative("+", value.Timestamp, value.Date, value.Time).
		binary(func(_ *expr.Env, d, t value.Value) (value.Value, error) { return momentResult(asDate(d).At(asTime(t))) })
	fromMidnight := func(move binaryFunc) binaryFunc {
		return func(env *expr.Env, d, i value.Value) (value.Value, error) {
			midnight, err := momentResult(asDate(d).Timestamp(nil))
			if err != nil {
				return value.Null, err
			}
			return move(env, midnight, i)
		}
	}
	commutative("+", value.Timestamp, value.Date, value.Interval).binary(fromMidnight(wallClockKind.plus))
	operator("-", value.Timestamp, value.Date, value.Interval).binary(fromMidnight(wallClockKind.minus))
}

func declareTimeOperators() {
	move := func(sign int64) binaryFunc {
		return func(_ *expr.Env, t, i value.Value) (value.Value, error) {
			return momentResult(asTime(t).Add(sign*(i.Interval().Micros%datetime.Day)), nil)
		}
	}
	commutative("+", value.Time, value.Time, value.Interval).infallible().binary(move(1))
	operator("-", value.Time, value.Time, value.Interval).infallible().binary(move(-1))
	operator("-", value.Interval, value.Time, value.Time).infallible().
		binary(func(_ *expr.Env, a, b value.Value) (value.Value, error) {
			return value.IntervalOf(datetime.Interval{Micros: a.Int() - b.Int()}), nil
		})
}

func (k timestampKind) plus(env *expr.Env, t, i value.Value) (value.Value, error) {
	return momentResult(asTimestamp(t).Add(i.Interval(), k.zone(env)))
}

func (k timestampKind) minus(env *expr.Env, t, i value.Value) (value.Value, error) {
	back, err := i.Interval().Negate()
	if err != nil {
		return value.Null, err
	}
	return momentResult(asTimestamp(t).Add(back, k.zone(env)))
}

func (k timestampKind) declareOperators() {
	commutative("+", k.t, k.t, value.Interval).binary(k.plus)
	operator("-", k.t, k.t, value.Interval).binary(k.minus)
	operator("-", value.Interval, k.t, k.t).binary(func(_ *expr.Env, a, b value.Value) (value.Value, error) {
		return intervalResult(asTimestamp(a).Sub(asTimestamp(b)))
	})
}

// overlapsByLength turns each period that is a start and an interval into a start and an end.
func overlapsByLength(r *Resolver, args []*expr.Expr) (_ *expr.Expr, err error) {
	for i := 1; i < len(args); i += 2 {
		if args[i].Type.Is(value.Interval) {
			if args[i], err = r.Operator("+", args[i-1], args[i]); err != nil {
				return nil, err
			}
		}
	}
	return r.Function("overlaps", args)
}

// periodsOverlap takes each period's ends in either order. One that is NULL matters only if the other cannot decide.
func periodsOverlap(_ *expr.Env, args value.Row) (value.Value, error) {
	ordered := func(a, b value.Value) (start, end value.Value) {
		if a.IsNull() || !b.IsNull() && b.Int() < a.Int() {
			return b, a
		}
		return a, b
	}
	start, end := ordered(args[0], args[1])
	laterStart, laterEnd := ordered(args[2], args[3])
	if laterStart.Int() < start.Int() {
		start, end, laterStart, laterEnd = laterStart, laterEnd, start, end
	}
	switch {
	case start.IsNull() || laterStart.IsNull() || end.IsNull():
		return value.Null, nil
	case start.Int() < laterStart.Int() && laterStart.Int() < end.Int():
		return value.Boolean(true), nil
	case laterEnd.IsNull():
		return value.Null, nil
	}
	return value.Boolean(start.Int() == laterStart.Int()), nil
}
