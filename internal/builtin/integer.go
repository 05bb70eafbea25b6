package builtin

import (
	"math"
	"math/bits"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/decimal"
)

// An integerWidth is an integer type and its range.
type integerWidth struct {
	t          *value.Type
	spareBits  uint8 // of a word
	outOfRange error
}

func newIntegerWidth(t *value.Type) *integerWidth {
	return &integerWidth{t, uint8(64 - 8*t.Size), sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", t)}
}

var (
	int4Width     = newIntegerWidth(value.Int4)
	int8Width     = newIntegerWidth(value.Int8)
	integerWidths = []*integerWidth{newIntegerWidth(value.Int2), int4Width, int8Width}
)

// Mixed widths need no operators of their own, since widening changes no value.
func init() {
	for _, w := range integerWidths {
		t := w.t
		operator("+", t, t, t).binary(w.add)
		operator("-", t, t, t).binary(w.subtract)
		operator("*", t, t, t).binary(w.multiply)
		operator("/", t, t, t).binary(w.divide)
		operator("%", t, t, t).binary(integerRemainder)
		function("mod", t, t, t).binary(integerRemainder)
		operator("+", t, t)
		operator("-", t, t).unary(w.negate)
		operator("@", t, t).unary(w.abs)
		function("abs", t, t).unary(w.abs)
		w.declareBitOperators()
	}
	for _, w := range integerWidths[1:] {
		function("gcd", w.t, w.t, w.t).binary(w.gcd)
		function("lcm", w.t, w.t, w.t).binary(w.lcm)
	}
}

func (w *integerWidth) declareBitOperators() {
	t, shiftMask := w.t, max(63-int64(w.spareBits), 31)
	define := func(name string, right *value.Type, f func(a, b int64) int64) {
		operator(name, t, t, right).infallible().binary(func(_ *expr.Env, a, b value.Value) (value.Value, error) {
			return value.Int(w.wrap(f(a.Int(), b.Int()))), nil
		})
	}
	define("&", t, func(a, b int64) int64 { return a & b })
	define("|", t, func(a, b int64) int64 { return a | b })
	define("#", t, func(a, b int64) int64 { return a ^ b })
	define("<<", value.Int4, func(a, b int64) int64 { return a << (b & shiftMask) })
	define(">>", value.Int4, func(a, b int64) int64 { return a >> (b & shiftMask) })
	operator("~", t, t).infallible().unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
		return value.Int(^a.Int()), nil
	})
}

// wrap keeps the bits of n that the type has.
func (w *integerWidth) wrap(n int64) int64 { return n << w.spareBits >> w.spareBits }

// checked returns n, unless working it out overflowed a word or it is outside the type's range.
func (w *integerWidth) checked(n int64, overflowed bool) (value.Value, error) {
	if overflowed || w.wrap(n) != n {
		return value.Null, w.outOfRange
	}
	return value.Int(n), nil
}

func (w *integerWidth) add(_ *expr.Env, a, b value.Value) (value.Value, error) {
	sum := a.Int() + b.Int()
	return w.checked(sum, (sum > a.Int()) != (b.Int() > 0))
}

func (w *integerWidth) subtract(_ *expr.Env, a, b value.Value) (value.Value, error) {
	difference := a.Int() - b.Int()
	return w.checked(difference, (difference < a.Int()) != (b.Int() > 0))
}

func (w *integerWidth) multiply(_ *expr.Env, a, b value.Value) (value.Value, error) {
	high, low := multiplyWide(a.Int(), b.Int())
	return w.checked(int64(low), high != int64(low)>>63)
}

// multiplyWide returns a product in 128 bits.
func multiplyWide(a, b int64) (high int64, low uint64) {
	unsignedHigh, low := bits.Mul64(uint64(a), uint64(b))
	return int64(unsignedHigh) - a>>63&b - b>>63&a, low
}

func (w *integerWidth) divide(_ *expr.Env, a, b value.Value) (value.Value, error) {
	if b.Int() == 0 {
		return value.Null, decimal.ErrDivisionByZero
	}
	return w.checked(a.Int()/b.Int(), a.Int() == math.MinInt64 && b.Int() == -1)
}

func integerRemainder(_ *expr.Env, a, b value.Value) (value.Value, error) {
	if b.Int() == 0 {
		return value.Null, decimal.ErrDivisionByZero
	}
	return value.Int(a.Int() % b.Int()), nil
}

func (w *integerWidth) negate(env *expr.Env, a value.Value) (value.Value, error) {
	return w.subtract(env, value.Int(0), a)
}

func (w *integerWidth) abs(env *expr.Env, a value.Value) (value.Value, error) {
	if a.Int() < 0 {
		return w.negate(env, a)
	}
	return a, nil
}

// signedGCD returns the greatest common divisor, or its negation.
func signedGCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (w *integerWidth) gcd(env *expr.Env, a, b value.Value) (value.Value, error) {
	return w.abs(env, value.Int(signedGCD(a.Int(), b.Int())))
}

func (w *integerWidth) lcm(env *expr.Env, a, b value.Value) (value.Value, error) {
	if a.Int() == 0 || b.Int() == 0 {
		return value.Int(0), nil
	}
	product, err := w.multiply(env, value.Int(a.Int()/signedGCD(a.Int(), b.Int())), b)
	if err != nil {
		return value.Null, err
	}
	return w.abs(env, product)
}
