package decimal

import "math/big"

// Logarithms and powers are worked out in binary floating point, with enough spare bits to round correctly.

// precisionFor returns the bits to work with for a result of so many significant digits.
func precisionFor(digits int) uint { return uint(max(digits, 0)*10/3 + 128) }

func (d Decimal) real(precision uint) *big.Float {
	x := new(big.Float).SetPrec(precision).SetInt(d.coefficient())
	return x.Quo(x, new(big.Float).SetInt(bigPow10(d.Scale())))
}

// fromReal rounds in two steps, so that a result that is exactly halfway, less a trace of error, rounds up.
func fromReal(x *big.Float, scale int) Decimal {
	const spare = 20
	scaled, _ := new(big.Float).Mul(x, new(big.Float).SetInt(bigPow10(scale+spare))).Int(nil)
	return FromBig(scaled, scale+spare).Round(scale + spare - 1).Round(scale)
}

// negligible reports whether adding term to sum would change nothing.
func negligible(term, sum *big.Float) bool {
	return term.Sign() == 0 || sum.MantExp(nil)-term.MantExp(nil) > int(sum.Prec())
}

// expReal sums the Taylor series of a small x/2^k, and squares that k times.
func expReal(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+8, 0)
	small := new(big.Float).SetMantExp(x, -halvings)
	sum, term := big.NewFloat(1).SetPrec(x.Prec()), big.NewFloat(1).SetPrec(x.Prec())
	for n := 1.0; !negligible(term, sum); n++ {
		sum.Add(sum, term.Quo(term.Mul(term, small), big.NewFloat(n)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// ln uses ln x = 2 atanh((x-1)/(x+1)), after square roots have brought x near 1.
func (d Decimal) ln(precision uint) *big.Float {
	ratio := new(big.Float).Quo(d.Sub(one).real(precision), d.Add(one).real(precision))
	x, unit, doublings := d.real(precision), big.NewFloat(1), 1
	for ; ratio.Sign() != 0 && ratio.MantExp(nil) > -4; doublings++ {
		x.Sqrt(x)
		ratio.Quo(new(big.Float).Sub(x, unit), new(big.Float).Add(x, unit))
	}
	square := new(big.Float).Mul(ratio, ratio)
	sum, term := new(big.Float).Set(ratio), new(big.Float).Set(ratio)
	for n := 3.0; !negligible(term, sum); n += 2 {
		sum.Add(sum, term.Quo(ratio.Mul(ratio, square), big.NewFloat(n)))
	}
	return sum.SetMantExp(sum, doublings)
}
