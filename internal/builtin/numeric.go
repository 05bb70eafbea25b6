package builtin

import (
	"math/big"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/decimal"
)

type dec = decimal.Decimal

func init() {
	num := value.Numeric
	operator("+", num, num, num).binary(numericArithmetic(dec.Add))
	operator("-", num, num, num).binary(numericArithmetic(dec.Sub))
	operator("*", num, num, num).binary(numericArithmetic(dec.Mul))
	operator("/", num, num, num).binary(onNumerics(dec.Div))
	operator("%", num, num, num).binary(onNumerics(dec.Mod))
	operator("^", num, num, num).binary(onNumerics(dec.Pow))
	operator("+", num, num)
	operator("-", num, num).infallible().unary(onNumeric(dec.Neg))
	operator("@", num, num).infallible().unary(onNumeric(dec.Abs))
	for name, f := range map[string]func(a, b dec) (dec, error){
		"mod": dec.Mod, "div": dec.DivTrunc, "power": dec.Pow, "pow": dec.Pow,
		"log": func(base, x dec) (dec, error) { return x.Log(base) },
	} {
		function(name, num, num, num).binary(onNumerics(f))
	}
	log10 := func(x dec) (dec, error) { return x.Log(decimal.New(10, 0)) }
	for name, f := range map[string]func(dec) (dec, error){
		"sqrt": dec.Sqrt, "exp": dec.Exp, "ln": dec.Ln, "log": log10, "log10": log10,
	} {
		function(name, num, num).unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
			return storedNumeric(f(a.Decimal()))
		})
	}
	for name, f := range map[string]func(dec) dec{"abs": dec.Abs, "sign": numericSign, "trim_scale": dec.Trim} {
		function(name, num, num).infallible().unary(onNumeric(f))
	}
	for name, f := range map[string]func(dec) dec{"ceil": dec.Ceil, "ceiling": dec.Ceil, "floor": dec.Floor} {
		function(name, num, num).unary(onNumeric(f))
	}
	noPlaces := expr.NewConst(value.Int4, value.Int(0))
	function("round", num, num, value.Int4).defaults(noPlaces).binary(toPlaces(dec.Round))
	function("trunc", num, num, value.Int4).defaults(noPlaces).infallible().binary(toPlaces(dec.Trunc))
	function("scale", value.Int4, num).infallible().unary(numericScale)
	function("min_scale", value.Int4, num).infallible().unary(func(env *expr.Env, a value.Value) (value.Value, error) {
		return numericScale(env, value.Decimal(a.Decimal().Trim()))
	})
	function("factorial", num, value.Int8).unary(factorial)
	function("width_bucket", value.Int4, num, num, num, value.Int4).nary(numericBucket)
}

// storedNumeric checks that the result of a calculation can be stored.
func storedNumeric(d dec, err error) (value.Value, error) {
	if err == nil {
		d, err = d.Fit()
	}
	if err != nil {
		return value.Null, err
	}
	return value.Decimal(d), nil
}

func onNumeric(f func(dec) dec) unaryFunc {
	return func(_ *expr.Env, a value.Value) (value.Value, error) { return storedNumeric(f(a.Decimal()), nil) }
}

func onNumerics(f func(a, b dec) (dec, error)) binaryFunc {
	return func(_ *expr.Env, a, b value.Value) (value.Value, error) {
		return storedNumeric(f(a.Decimal(), b.Decimal()))
	}
}

func numericArithmetic(f func(a, b dec) dec) binaryFunc {
	return func(_ *expr.Env, a, b value.Value) (value.Value, error) {
		return storedNumeric(f(a.Decimal(), b.Decimal()), nil)
	}
}

func toPlaces(round func(dec, int) dec) binaryFunc {
	return func(_ *expr.Env, a, places value.Value) (value.Value, error) {
		d := a.Decimal()
		// Further left than the first digit, every place rounds to zero alike.
		leftmost := int64(-1)
		if places.Int() < leftmost {
			leftmost = int64(min(-d.Exponent()-2, -1))
		}
		return storedNumeric(round(d, int(min(max(places.Int(), leftmost), decimal.MaxScale))), nil)
	}
}

func numericSign(d dec) dec {
	if d.IsNaN() {
		return d
	}
	return decimal.New(int64(d.Sign()), 0)
}

func numericScale(_ *expr.Env, a value.Value) (value.Value, error) {
	if d := a.Decimal(); d.IsFinite() {
		return value.Int(int64(d.Scale())), nil
	}
	return value.Null, nil
}

func factorial(_ *expr.Env, n value.Value) (value.Value, error) {
	const largest = 32177
	if n.Int() < 0 {
		return value.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	} else if n.Int() > largest {
		return value.Null, decimal.ErrOverflow
	}
	return storedNumeric(decimal.FromBig(new(big.Int).MulRange(1, n.Int()), 0), nil)
}

func numericBucket(_ *expr.Env, args value.Row) (value.Value, error) {
	x, from, to := args[0].Decimal(), args[1].Decimal(), args[2].Decimal()
	return widthBucket(value.Numeric, args, !x.IsNaN() && from.IsFinite() && to.IsFinite(), func(count int64) int64 {
		bucket, _ := x.Sub(from).Mul(decimal.New(count, 0)).DivTrunc(to.Sub(from)) // the bounds differ
		n, _ := bucket.Int64()
		return n
	})
}
