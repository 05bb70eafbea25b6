// Package precise has elementary functions that are rounded correctly in all but the rarest cases, as those of
// the C library under PostgreSQL are. Package math's are often wrong in the last digit: its Log10(1000) is
// not 3.
//
// Each function works in pairs of floats, and leaves zeros, infinities and NaN to package math.
package precise

import "math"

// A pair is the unevaluated sum of two floats, which has about 106 significant bits.
type pair struct{ high, low float64 }

var (
	ln2    = pair{math.Ln2, 2.3190468138462996e-17}
	ln10   = pair{math.Ln10, -2.1707562233822494e-16}
	halfPi = pair{math.Pi / 2, 6.123233995736766e-17}
	unit   = pair{high: 1}
)

func single(x float64) pair { return pair{high: x} }

func exactSum(a, b float64) pair {
	sum := a + b
	part := sum - a
	return pair{sum, a - (sum - part) + (b - part)}
}

func (a pair) add(b pair) pair {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a pair) neg() pair { return pair{-a.high, -a.low} }

func (a pair) mul(b pair) pair {
	product := float64(a.high * b.high) // the conversion keeps it from being fused
	return exactSum(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}

func (a pair) div(b pair) pair {
	q := a.high / b.high
	return exactSum(q, a.add(b.mul(single(-q))).high/b.high)
}

// ordinary reports whether x is far enough from zero and the infinities for pairs to keep their precision.
func ordinary(x float64) bool { return 1e-290 < math.Abs(x) && math.Abs(x) < 1e290 }

// exp returns e^x as fraction × 2^exponent.
func exp(x pair) (fraction pair, exponent int) {
	const halvings = 4
	k := math.Round(x.high / math.Ln2)
	small := x.add(ln2.mul(single(-k))).mul(single(1.0 / (1 << halvings)))
	fraction = unit
	for n := 12.0; n > 0; n-- {
		fraction = unit.add(fraction.mul(small).div(single(n)))
	}
	for range halvings {
		fraction = fraction.mul(fraction)
	}
	return fraction, int(k)
}

// roundedExp returns e^x, for any x.
func roundedExp(x pair) float64 {
	if !(math.Abs(x.high) < 800) {
		return math.Exp(x.high)
	}
	fraction, exponent := exp(x)
	return math.Ldexp(fraction.high, exponent)
}

// ln uses ln x = 2 atanh((x-1)/(x+1)) on the fraction of a positive, finite x.
func ln(x float64) pair {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = 2*fraction, exponent-1
	}
	ratio := single(fraction - 1).div(exactSum(fraction, 1))
	square, sum := ratio.mul(ratio), pair{}
	for n := 33.0; n > 0; n -= 2 {
		sum = sum.mul(square).add(single(2).div(single(n)))
	}
	return sum.mul(ratio).add(ln2.mul(single(float64(exponent))))
}

func positive(x float64) bool { return 0 < x && x <= math.MaxFloat64 }

// Exp returns e^x.
func Exp(x float64) float64 { return roundedExp(single(x)) }

// Log returns the natural logarithm.
func Log(x float64) float64 {
	if !positive(x) {
		return math.Log(x)
	}
	return ln(x).high
}

// Log10 returns the decimal logarithm.
func Log10(x float64) float64 {
	if !positive(x) {
		return math.Log(x)
	}
	return ln(x).div(ln10).high
}

// Pow returns x^y.
func Pow(x, y float64) float64 {
	rough := math.Pow(x, y)
	if !positive(math.Abs(x)) || !ordinary(y) || math.IsNaN(rough) || y == 2 {
		return rough
	}
	return math.Copysign(roundedExp(ln(math.Abs(x)).mul(single(y))), rough)
}

func sinCos(x float64) (sin, cos pair) {
	angle, quadrant := reduce(x)
	square := angle.mul(angle).neg()
	sin, cos = unit, unit
	for n := 24.0; n > 0; n -= 2 {
		sin = unit.add(sin.mul(square).div(single(n * (n + 1))))
		cos = unit.add(cos.mul(square).div(single(n * (n - 1))))
	}
	sin = sin.mul(angle)
	for range quadrant {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

// Sin returns the sine.
func Sin(x float64) float64 {
	if !reducible(x) {
		return math.Sin(x)
	}
	sin, _ := sinCos(x)
	return sin.high
}

// Cos returns the cosine.
func Cos(x float64) float64 {
	if !reducible(x) {
		return math.Cos(x)
	}
	_, cos := sinCos(x)
	return cos.high
}

// Tan returns the tangent.
func Tan(x float64) float64 {
	if !reducible(x) {
		return math.Tan(x)
	}
	sin, cos := sinCos(x)
	return sin.div(cos).high
}

// angleOf improves math.Atan2 by one step of Newton's method.
func angleOf(y, x pair) float64 {
	rough := math.Atan2(y.high, x.high)
	if !ordinary(y.high) || !ordinary(x.high) || !ordinary(rough) {
		return math.Copysign(rough, y.high)
	}
	sin, cos := sinCos(rough)
	return rough + y.mul(cos).add(x.mul(sin).neg()).high/x.mul(cos).add(y.mul(sin)).high
}

// otherSide returns √(1 - x²).
func otherSide(x float64) pair {
	square := exactSum(1, x).mul(exactSum(1, -x))
	root := single(math.Sqrt(square.high))
	if root.high == 0 {
		return root
	}
	return root.add(square.div(root)).mul(single(0.5))
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 { return angleOf(single(y), single(x)) }

// Atan returns the inverse tangent.
func Atan(x float64) float64 { return angleOf(single(x), unit) }

// Asin returns the inverse sine.
func Asin(x float64) float64 { return angleOf(single(x), otherSide(x)) }

// Acos returns the inverse cosine.
func Acos(x float64) float64 { return angleOf(otherSide(x), single(x)) }
