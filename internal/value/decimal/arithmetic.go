package decimal

import (
	"math"
	"math/big"
	"math/bits"
)

// An inexact result gets about minSignificantDigits digits, but no more than maxResultScale after the point.
const (
	minSignificantDigits = 16
	maxResultScale       = 1000
)

var pow10 = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
	1e17, 1e18}

func bigPow10(n int) *big.Int {
	if n < len(pow10) {
		return big.NewInt(pow10[n])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	if d.large != nil {
		d.large = new(big.Int).Neg(d.large)
	} else if !d.IsNaN() {
		d.small, d.form = -d.small, -d.form
	}
	return d
}

// Abs returns |d|.
func (d Decimal) Abs() Decimal {
	if d.Sign() < 0 {
		return d.Neg()
	}
	return d
}

// Add returns d + e, with the greater of their scales.
func (d Decimal) Add(e Decimal) Decimal {
	switch {
	case d.form != finite && e.form != finite && d.form != e.form:
		return NaN()
	case d.form != finite:
		return d
	case e.form != finite:
		return e
	case d.scale < e.scale:
		d = d.pad(e.Scale())
	case d.scale > e.scale:
		e = e.pad(d.Scale())
	}
	if sum := d.small + e.small; d.large == nil && e.large == nil && (sum > d.small) == (e.small > 0) {
		return New(sum, d.Scale())
	}
	return FromBig(new(big.Int).Add(d.coefficient(), e.coefficient()), d.Scale())
}

// Sub returns d - e, with the greater of their scales.
func (d Decimal) Sub(e Decimal) Decimal { return d.Add(e.Neg()) }

// Mul returns d × e, with the sum of their scales.
func (d Decimal) Mul(e Decimal) Decimal {
	if d.form != finite || e.form != finite {
		if sign := d.Sign() * e.Sign(); sign != 0 && !d.IsNaN() && !e.IsNaN() {
			return Inf(sign)
		}
		return NaN()
	}
	if d.large == nil && e.large == nil && productFits(d.small, e.small) {
		return Decimal{small: d.small * e.small, scale: d.scale + e.scale}
	}
	return FromBig(new(big.Int).Mul(d.coefficient(), e.coefficient()), d.Scale()+e.Scale())
}

func productFits(a, b int64) bool {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return high == 0 && low <= math.MaxInt64
}

// pad returns a finite number with a scale that is no less than its own.
func (d Decimal) pad(scale int) Decimal {
	zeros := scale - d.Scale()
	if d.large == nil && zeros < len(pow10) && productFits(d.small, pow10[zeros]) {
		return Decimal{small: d.small * pow10[zeros], scale: int32(scale)}
	}
	return FromBig(new(big.Int).Mul(d.coefficient(), bigPow10(zeros)), scale)
}

// Div returns d / e, rounded to at least 16 significant digits and no less than either scale.
func (d Decimal) Div(e Decimal) (Decimal, error) {
	if q, done, err := d.divideSpecial(e); done {
		return q, err
	}
	weight, first := d.firstGroup()
	divisorWeight, divisorFirst := e.firstGroup()
	if weight -= divisorWeight; first <= divisorFirst {
		weight--
	}
	return d.quotient(e, resultScale(weight*GroupDigits, d, e), true), nil
}

// DivTrunc returns the integer part of d / e.
func (d Decimal) DivTrunc(e Decimal) (Decimal, error) {
	if q, done, err := d.divideSpecial(e); done {
		return q, err
	}
	return d.quotient(e, 0, false), nil
}

// Mod returns the remainder of DivTrunc.
func (d Decimal) Mod(e Decimal) (Decimal, error) {
	q, err := d.DivTrunc(e)
	if err != nil || d.IsFinite() && !e.IsFinite() && !e.IsNaN() {
		return d, err
	}
	return d.Sub(q.Mul(e)), nil
}

func (d Decimal) divideSpecial(e Decimal) (_ Decimal, done bool, _ error) {
	switch {
	case d.IsNaN() || e.IsNaN() || d.form != finite && e.form != finite:
		return NaN(), true, nil
	case e.Sign() == 0:
		return Decimal{}, true, ErrDivisionByZero
	case d.form != finite:
		return Inf(d.Sign() * e.Sign()), true, nil
	}
	return Decimal{}, e.form != finite, nil
}

// resultScale returns the scale of an inexact result whose first digit is at about the given power of ten.
func resultScale(exponent int, a, b Decimal) int {
	return min(max(minSignificantDigits-exponent, a.Scale(), b.Scale()), maxResultScale)
}

// GroupDigits is the number of digits in a group. PostgreSQL keeps numbers in base 10,000, which shows in
// their binary form and in the scales of results.
const GroupDigits = 4

// firstGroup returns the first digit in base 10,000, and its power of 10,000.
func (d Decimal) firstGroup() (weight, group int) {
	if d.Sign() == 0 {
		return 0, 0
	}
	var buf [20]byte
	digits := d.AppendDigits(buf[:0])
	exponent := len(digits) - 1 - d.Scale()
	for i := range exponent&3 + 1 {
		if group *= 10; i < len(digits) {
			group += int(digits[i] - '0')
		}
	}
	return exponent >> 2, group
}

// quotient divides finite numbers to a scale, which may be negative. It truncates, or rounds half away from zero.
func (d Decimal) quotient(e Decimal, scale int, round bool) Decimal {
	if shift := scale + e.Scale() - d.Scale(); shift >= 0 {
		d = d.pad(d.Scale() + shift)
	} else {
		e = e.pad(e.Scale() - shift)
	}
	away := int64(d.Sign() * e.Sign())
	if d.large == nil && e.large == nil {
		q := d.small / e.small
		if round && 2*magnitude(d.small%e.small) >= magnitude(e.small) {
			q += away
		}
		return New(q, scale)
	}
	q, rest := new(big.Int).QuoRem(d.coefficient(), e.coefficient(), new(big.Int))
	if round && rest.Lsh(rest, 1).CmpAbs(e.coefficient()) >= 0 {
		q.Add(q, big.NewInt(away))
	}
	return FromBig(q, scale)
}

var one = New(1, 0)

// Round rounds half away from zero to a scale, which may be negative.
func (d Decimal) Round(scale int) Decimal { return d.rescale(scale, true) }

// Trunc rounds toward zero to a scale, which may be negative.
func (d Decimal) Trunc(scale int) Decimal { return d.rescale(scale, false) }

func (d Decimal) rescale(scale int, round bool) Decimal {
	if d.form != finite || scale == d.Scale() {
		return d
	}
	return d.quotient(one, scale, round)
}

// Floor returns the greatest integer that is not above d.
func (d Decimal) Floor() Decimal {
	whole := d.Trunc(0)
	if whole.Cmp(d) > 0 {
		return whole.Sub(one)
	}
	return whole
}

// Ceil returns the least integer that is not below d.
func (d Decimal) Ceil() Decimal { return d.Neg().Floor().Neg() }

// Trim returns d with no zeros at the end of its fraction.
func (d Decimal) Trim() Decimal {
	if d.Sign() == 0 {
		return Decimal{}
	}
	digits, scale := d.AppendDigits(nil), d.Scale()
	for i := len(digits) - 1; scale > 0 && digits[i] == '0'; i-- {
		scale--
	}
	return d.Trunc(scale)
}
