package decimal

import (
	"math"
	"math/big"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// The errors that these functions share with their floating-point forms.
var (
	ErrNegativeRoot error = sqlerr.New(sqlerr.InvalidArgumentForPower, "cannot take square root of a negative number")
	ErrLogOfZero    error = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	ErrNegativeLog  error = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	ErrPowerOfZero  error = sqlerr.New(sqlerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	ErrComplexPower error = sqlerr.New(sqlerr.InvalidArgumentForPower,
		"a negative number raised to a non-integer power yields a complex result")
)

// Beyond maxExpArgument, e^x overflows or is zero.
const maxExpArgument = 6000

// Sqrt returns the square root.
func (d Decimal) Sqrt() (Decimal, error) {
	if d.Sign() < 0 {
		return d, ErrNegativeRoot
	} else if !d.IsFinite() {
		return d, nil
	}
	weight, _ := d.firstGroup()
	return d.SqrtTo(resultScale((weight+1)*GroupDigits/2-1, d, d)), nil
}

// SqrtTo returns the square root of a finite number that is not negative, rounded to a scale.
func (d Decimal) SqrtTo(scale int) Decimal {
	square := d.Trunc(2 * (scale + 1)).coefficient()
	return FromBig(new(big.Int).Sqrt(square), scale+1).Round(scale)
}

// Exp returns e^d.
func (d Decimal) Exp() (Decimal, error) {
	x := d.Float64()
	switch {
	case d.form == negativeInfinity:
		return Decimal{}, nil
	case !d.IsFinite():
		return d, nil
	case x >= maxExpArgument:
		return d, ErrOverflow
	case x <= -maxExpArgument:
		return New(0, maxResultScale), nil
	}
	exponent := int(x * math.Log10E)
	scale := resultScale(exponent, d, d)
	return fromReal(expReal(d.real(precisionFor(exponent+scale))), scale), nil
}

// Ln returns the natural logarithm.
func (d Decimal) Ln() (Decimal, error) {
	if err := d.checkLogArgument(); err != nil || !d.IsFinite() {
		return d, err
	}
	exponent := d.lnExponent()
	scale := resultScale(exponent, d, d)
	return fromReal(d.ln(precisionFor(exponent+scale)), scale), nil
}

// Log returns the logarithm to a base.
func (d Decimal) Log(base Decimal) (Decimal, error) {
	if d.IsNaN() || base.IsNaN() {
		return NaN(), nil
	}
	for _, x := range []Decimal{base, d} {
		if err := x.checkLogArgument(); err != nil {
			return d, err
		}
	}
	switch {
	case !d.IsFinite() || !base.IsFinite():
		return d.Div(base)
	case base.Cmp(one) == 0:
		return d, ErrDivisionByZero
	}
	exponent := d.lnExponent() - base.lnExponent()
	scale := resultScale(exponent, d, base)
	precision := precisionFor(exponent + scale)
	return fromReal(new(big.Float).Quo(d.ln(precision), base.ln(precision)), scale), nil
}

func (d Decimal) checkLogArgument() error {
	if d.Sign() == 0 {
		return ErrLogOfZero
	} else if d.Sign() < 0 {
		return ErrNegativeLog
	}
	return nil
}

// lnExponent estimates the power of ten of ln d, as PostgreSQL does to choose a scale.
func (d Decimal) lnExponent() int {
	if gap := d.Sub(one); gap.Sign() == 0 {
		return 0
	} else if gap.Abs().Cmp(New(1, 1)) <= 0 {
		return gap.Exponent()
	}
	ln, _ := d.ln(precisionFor(0)).Float64()
	return int(math.Log10(math.Abs(ln)))
}

// Pow returns d^e.
func (d Decimal) Pow(e Decimal) (Decimal, error) {
	integral := e.Cmp(e.Trunc(0)) == 0
	switch {
	case d.IsNaN() && e.Sign() != 0 || e.IsNaN() && d.Cmp(one) != 0:
		return NaN(), nil
	case d.Sign() == 0 && e.Sign() < 0:
		return d, ErrPowerOfZero
	case d.Sign() < 0 && !integral:
		return d, ErrComplexPower
	}
	result, err := d.Abs().powUnsigned(e, integral)
	if d.Sign() < 0 && e.IsFinite() && e.Trunc(0).coefficient().Bit(0) == 1 {
		result = result.Neg()
	}
	return result, err
}

func (d Decimal) powUnsigned(e Decimal, integral bool) (Decimal, error) {
	if !d.IsFinite() || !e.IsFinite() {
		return [...]Decimal{{}, one, Inf(1)}[1+d.Cmp(one)*e.Sign()], nil
	}
	if n, ok := e.Int64(); ok && integral && n == int64(int32(n)) {
		return d.powInt(n)
	} else if d.Sign() == 0 {
		return New(0, minSignificantDigits), nil
	}
	ln := d.lnOfPower(e)
	if ln >= maxExpArgument {
		return d, ErrOverflow
	} else if ln <= -maxExpArgument {
		return New(0, maxResultScale), nil
	}
	exponent := int(ln * math.Log10E)
	scale := resultScale(exponent, d, e)
	precision := precisionFor(exponent + scale)
	return fromReal(expReal(new(big.Float).Mul(d.ln(precision), e.real(precision))), scale), nil
}

func (d Decimal) lnOfPower(e Decimal) float64 {
	ln, _ := new(big.Float).Mul(d.ln(precisionFor(0)), e.real(precisionFor(0))).Float64()
	return ln
}

// powInt is exact where the coefficient of the result is of a reasonable size.
func (d Decimal) powInt(n int64) (Decimal, error) {
	const maxExactBits = 1 << 14
	scale, times := resultScale(0, d, d), int64(magnitude(n))
	if times*int64(d.coefficient().BitLen()+d.Scale()) <= maxExactBits {
		power := FromBig(new(big.Int).Exp(d.coefficient(), big.NewInt(times), nil), d.Scale()*int(times))
		if n < 0 {
			return one.quotient(power, scale, true), nil
		}
		return power.Round(scale), nil
	} else if d.Sign() == 0 {
		return New(0, scale), nil
	}
	exponent := d.lnOfPower(New(n, 0)) * math.Log10E
	if exponent > MaxIntegerDigits+1 {
		return d, ErrOverflow
	} else if exponent < float64(-scale-2) {
		return New(0, scale), nil
	}
	base := d.real(precisionFor(int(exponent) + scale))
	if n < 0 {
		base.Quo(big.NewFloat(1), base)
	}
	power := big.NewFloat(1).SetPrec(base.Prec())
	for ; times > 1; times >>= 1 {
		if times&1 == 1 {
			power.Mul(power, base)
		}
		base.Mul(base, base)
	}
	return fromReal(power.Mul(power, base), scale), nil
}
