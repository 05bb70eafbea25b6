package builtin

import (
	"cmp"
	"math"

	"github.com/freshetdb/freshet/internal/builtin/precise"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/decimal"
)

func init() {
	f8 := value.Float8
	for name, f := range map[string]func(float64) float64{
		"ceil": math.Ceil, "ceiling": math.Ceil, "floor": math.Floor, "round": math.RoundToEven, "trunc": math.Trunc,
		"sign": floatSign, "cbrt": math.Cbrt, "atan": precise.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "asinh": math.Asinh,
	} {
		function(name, f8, f8).infallible().unary(onFloat(f))
	}
	function("sin", f8, f8).unary(withinDomain(precise.Sin))
	function("cos", f8, f8).unary(withinDomain(precise.Cos))
	function("tan", f8, f8).unary(withinDomain(precise.Tan))
	function("asin", f8, f8).unary(withinDomain(precise.Asin))
	function("acos", f8, f8).unary(withinDomain(precise.Acos))
	function("cot", f8, f8).unary(withinDomain(func(x float64) float64 { return 1 / precise.Tan(x) }))
	function("acosh", f8, f8).unary(withinDomain(math.Acosh))
	function("atanh", f8, f8).unary(withinDomain(math.Atanh))
	function("atan2", f8, f8, f8).infallible().binary(func(_ *expr.Env, y, x value.Value) (value.Value, error) {
		return value.Float(precise.Atan2(y.Float(), x.Float())), nil
	})
	function("pi", f8).rewrite(func(*Resolver, []*expr.Expr) (*expr.Expr, error) {
		return expr.NewConst(f8, value.Float(math.Pi)), nil
	})
	degree := value.Float(math.Pi / 180)
	function("degrees", f8, f8).unary(withSecond(float8Width.divide, degree))
	function("radians", f8, f8).unary(withSecond(float8Width.multiply, degree))
	function("sqrt", f8, f8).unary(floatSqrt)
	operator("|/", f8, f8).unary(floatSqrt)
	operator("||/", f8, f8).infallible().unary(onFloat(math.Cbrt))
	function("exp", f8, f8).unary(floatExp)
	function("ln", f8, f8).unary(floatLogarithm(precise.Log))
	function("log", f8, f8).unary(floatLogarithm(precise.Log10))
	function("log10", f8, f8).unary(floatLogarithm(precise.Log10))
	function("power", f8, f8, f8).binary(floatPower)
	function("pow", f8, f8, f8).binary(floatPower)
	operator("^", f8, f8, f8).binary(floatPower)
	function("width_bucket", value.Int4, f8, f8, f8, value.Int4).nary(floatBucket)
}

// withSecond fixes the second argument of f.
func withSecond(f binaryFunc, b value.Value) unaryFunc {
	return func(env *expr.Env, a value.Value) (value.Value, error) { return f(env, a, b) }
}

func floatSign(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return float64(cmp.Compare(x, 0))
}

// withinDomain refuses the numbers for which f is NaN.
func withinDomain(f func(float64) float64) unaryFunc {
	return func(_ *expr.Env, a value.Value) (value.Value, error) {
		y := f(a.Float())
		if math.IsNaN(y) && !math.IsNaN(a.Float()) {
			return value.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "input is out of range")
		}
		return value.Float(y), nil
	}
}

func floatSqrt(_ *expr.Env, a value.Value) (value.Value, error) {
	if a.Float() < 0 {
		return value.Null, decimal.ErrNegativeRoot
	}
	return value.Float(math.Sqrt(a.Float())), nil
}

func floatExp(_ *expr.Env, a value.Value) (value.Value, error) {
	return float8Width.checked(precise.Exp(a.Float()), isInfinite(a.Float()), isInfinite(a.Float()))
}

func floatLogarithm(log func(float64) float64) unaryFunc {
	return func(_ *expr.Env, a value.Value) (value.Value, error) {
		if a.Float() == 0 {
			return value.Null, decimal.ErrLogOfZero
		} else if a.Float() < 0 {
			return value.Null, decimal.ErrNegativeLog
		}
		return value.Float(log(a.Float())), nil
	}
}

func floatPower(_ *expr.Env, a, b value.Value) (value.Value, error) {
	x, y := a.Float(), b.Float()
	if x == 0 && y < 0 {
		return value.Null, decimal.ErrPowerOfZero
	} else if x < 0 && math.Floor(y) < y {
		return value.Null, decimal.ErrComplexPower
	}
	infinite := isInfinite(x) || isInfinite(y)
	return float8Width.checked(precise.Pow(x, y), infinite, infinite || x == 0)
}

func floatBucket(_ *expr.Env, args value.Row) (value.Value, error) {
	x, from, to := args[0].Float(), args[1].Float(), args[2].Float()
	return widthBucket(value.Float8, args, !math.IsNaN(x) && !math.IsNaN(from-from+to-to), func(count int64) int64 {
		if isInfinite(to - from) {
			x, from, to = x/2, from/2, to/2
		}
		return min(int64(float64(count)*((x-from)/(to-from))), count-1)
	})
}

// widthBucket handles all but an operand between the bounds, whose bucket, from 0, is given by within.
func widthBucket(t *value.Type, args value.Row, valid bool, within func(count int64) int64) (value.Value, error) {
	count, direction := args[3].Int(), t.Compare(args[2], args[1])
	refuse := func(why string) (value.Value, error) {
		return value.Null, sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "%s", why)
	}
	switch {
	case count <= 0:
		return refuse("count must be greater than zero")
	case !valid:
		return refuse("operand and bounds cannot be NaN, and bounds must be finite")
	case direction == 0:
		return refuse("lower bound cannot equal upper bound")
	case direction*t.Compare(args[0], args[1]) < 0:
		return value.Int(0), nil
	case direction*t.Compare(args[0], args[2]) >= 0:
		return int4Width.checked(count+1, false)
	}
	return value.Int(within(count) + 1), nil
}
