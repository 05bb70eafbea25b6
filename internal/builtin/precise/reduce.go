package precise

import (
	"math"
	"math/big"
	"sync"
)

const halfPiRest = -1.4973849048591698e-33

// reducible reports whether x has a remainder by π/2 that a pair can hold.
func reducible(x float64) bool { return ordinary(x) || positive(math.Abs(x)-1) }

// reduce takes the nearest multiple of π/2 from x.
func reduce(x float64) (angle pair, quadrant int64) {
	if math.Abs(x) >= 1e12 {
		return reduceLarge(x)
	}
	k := math.Round(x / halfPi.high)
	angle = single(x)
	for _, part := range [...]float64{halfPi.high, halfPi.low, halfPiRest} {
		angle = angle.add(single(part).mul(single(-k)))
	}
	return angle, int64(k) & 3
}

// fractionBits leaves a pair's precision in the remainder of the largest float.
const fractionBits = 1280

// reduceLarge works in fixed point, as three floats hold too little of π.
func reduceLarge(x float64) (angle pair, quadrant int64) {
	quarter := fixedHalfPi()
	eighth := new(big.Int).Rsh(quarter, 1)
	fixed, _ := new(big.Float).SetMantExp(big.NewFloat(x), fractionBits).Int(nil)
	k, rest := new(big.Int).DivMod(fixed.Add(fixed, eighth), quarter, new(big.Int))
	exact := new(big.Float).SetInt(rest.Sub(rest, eighth))
	angle.high, _ = exact.SetMantExp(exact, -fractionBits).Float64()
	angle.low, _ = exact.Sub(exact, big.NewFloat(angle.high)).Float64()
	return angle, k.Mod(k, big.NewInt(4)).Int64()
}

// fixedHalfPi sums π/2 = 1 + 1/3 + (1·2)/(3·5) + ...
var fixedHalfPi = sync.OnceValue(func() *big.Int {
	sum, term := new(big.Int), new(big.Int).Lsh(big.NewInt(1), fractionBits)
	for n := int64(1); term.Sign() > 0; n++ {
		sum.Add(sum, term)
		term.Quo(term.Mul(term, big.NewInt(n)), big.NewInt(2*n+1))
	}
	return sum
})
