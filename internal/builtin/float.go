package builtin

import (
	"math"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/decimal"
)

var (
	errFloatOverflow  error = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	errFloatUnderflow error = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
)

// A floatWidth is the precision to which a result is rounded.
type floatWidth struct{ single bool }

var float4Width, float8Width = floatWidth{single: true}, floatWidth{}

func init() {
	floats := []*value.Type{value.Float4, value.Float8}
	for _, t := range floats {
		// The mixed operators are why a real and an integer give double precision.
		for _, other := range floats {
			w, result := float8Width, value.Float8
			if t == value.Float4 && other == value.Float4 {
				w, result = float4Width, value.Float4
			}
			operator("+", result, t, other).binary(w.add)
			operator("-", result, t, other).binary(w.subtract)
			operator("*", result, t, other).binary(w.multiply)
			operator("/", result, t, other).binary(w.divide)
		}
		operator("+", t, t)
		operator("-", t, t).infallible().unary(onFloat(func(x float64) float64 { return -x }))
		operator("@", t, t).infallible().unary(onFloat(math.Abs))
		function("abs", t, t).infallible().unary(onFloat(math.Abs))
	}
}

func onFloat(f func(float64) float64) unaryFunc {
	return func(_ *expr.Env, a value.Value) (value.Value, error) { return value.Float(f(a.Float())), nil }
}

func isInfinite(f float64) bool { return math.IsInf(f, 0) }

// checked rounds a result, and refuses an infinity or a zero that its arguments do not account for.
func (w floatWidth) checked(f float64, mayBeInfinite, mayBeZero bool) (value.Value, error) {
	if w.single {
		f = float64(float32(f))
	}
	if isInfinite(f) && !mayBeInfinite {
		return value.Null, errFloatOverflow
	} else if f == 0 && !mayBeZero {
		return value.Null, errFloatUnderflow
	}
	return value.Float(f), nil
}

func (w floatWidth) add(_ *expr.Env, a, b value.Value) (value.Value, error) {
	x, y := a.Float(), b.Float()
	return w.checked(x+y, isInfinite(x) || isInfinite(y), true)
}

func (w floatWidth) subtract(env *expr.Env, a, b value.Value) (value.Value, error) {
	return w.add(env, a, value.Float(-b.Float()))
}

func (w floatWidth) multiply(_ *expr.Env, a, b value.Value) (value.Value, error) {
	x, y := a.Float(), b.Float()
	return w.checked(x*y, isInfinite(x) || isInfinite(y), x == 0 || y == 0)
}

func (w floatWidth) divide(_ *expr.Env, a, b value.Value) (value.Value, error) {
	x, y := a.Float(), b.Float()
	if y == 0 && !math.IsNaN(x) {
		return value.Null, decimal.ErrDivisionByZero
	}
	return w.checked(x/y, isInfinite(x), x == 0 || isInfinite(y))
}
