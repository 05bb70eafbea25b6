package builtin

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/datetime"
)

func init() {
	t := value.Interval
	operator("+", t, t, t).binary(onIntervals(datetime.Interval.Add))
	operator("-", t, t, t).binary(onIntervals(datetime.Interval.Sub))
	operator("-", t, t).unary(onInterval(datetime.Interval.Negate))
	commutative("*", t, t, value.Float8).binary(onIntervalAndFloat(datetime.Interval.Multiply))
	operator("/", t, t, value.Float8).binary(onIntervalAndFloat(datetime.Interval.Divide))

	function("justify_hours", t, t).unary(onInterval(datetime.Interval.JustifyHours))
	function("justify_days", t, t).unary(onInterval(datetime.Interval.JustifyDays))
	function("justify_interval", t, t).unary(onInterval(datetime.Interval.Justify))

	zeros := slices.Repeat([]*expr.Expr{expr.NewConst(value.Int4, value.Int(0))}, 6)
	function("make_interval", t, value.Int4, value.Int4, value.Int4, value.Int4, value.Int4, value.Int4, value.Float8).
		defaults(append(zeros, expr.NewConst(value.Float8, value.Float(0)))...).
		nary(func(_ *expr.Env, a value.Row) (value.Value, error) {
			return intervalResult(
				datetime.MakeInterval(a[0].Int(), a[1].Int(), a[2].Int(), a[3].Int(), a[4].Int(), a[5].Int(), a[6].Float()))
		})

	aggregate("sum", t, t).invertible(func() expr.Accumulator { return &intervalSum{} })
	aggregate("avg", t, t).invertible(func() expr.Accumulator { return &intervalSum{average: true} })
}

func onInterval(f func(datetime.Interval) (datetime.Interval, error)) unaryFunc {
	return func(_ *expr.Env, v value.Value) (value.Value, error) { return intervalResult(f(v.Interval())) }
}

func onIntervals(f func(a, b datetime.Interval) (datetime.Interval, error)) binaryFunc {
	return func(_ *expr.Env, a, b value.Value) (value.Value, error) {
		return intervalResult(f(a.Interval(), b.Interval()))
	}
}

func onIntervalAndFloat(f func(datetime.Interval, float64) (datetime.Interval, error)) binaryFunc {
	return func(_ *expr.Env, a, b value.Value) (value.Value, error) {
		return intervalResult(f(a.Interval(), b.Float()))
	}
}

// An intervalSum adds up months, days and microseconds in 128 bits each, so that only the result can overflow.
type intervalSum struct {
	parts   [3]struct{ high, low uint64 }
	count   int64
	average bool
}

func (s *intervalSum) Add(args value.Row, weight int64) {
	i := args[0].Interval()
	for part, n := range [...]int64{int64(i.Months), int64(i.Days), i.Micros} {
		sum := &s.parts[part]
		high, low := bits.Mul64(uint64(n), uint64(weight))
		high -= uint64(n>>63&weight + weight>>63&n) // makes the product a signed one
		low, carry := bits.Add64(sum.low, low, 0)
		sum.high, sum.low = sum.high+high+carry, low
	}
	s.count += weight
}

func (s *intervalSum) Result(*expr.Env) (value.Value, error) {
	if s.count == 0 {
		return value.Null, nil
	}
	sum := datetime.Interval{Months: int32(s.parts[0].low), Days: int32(s.parts[1].low), Micros: int64(s.parts[2].low)}
	for part, n := range [...]int64{int64(sum.Months), int64(sum.Days), sum.Micros} {
		if s.parts[part].low != uint64(n) || s.parts[part].high != uint64(n>>63) {
			return value.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")
		}
	}
	if s.average {
		return intervalResult(sum.Divide(float64(s.count)))
	}
	return value.IntervalOf(sum), nil
}

func (s *intervalSum) Size() int { return int(unsafe.Sizeof(*s)) }
