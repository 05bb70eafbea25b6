package builtin

import (
	"math"
	"math/big"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

func init() {
	for t, w := range map[*value.Type]floatWidth{value.Float4: float4Width, value.Float8: float8Width} {
		aggregate("sum", t, t).invertible(func() expr.Accumulator { return &floatSum{width: w} })
		aggregate("avg", value.Float8, t).invertible(func() expr.Accumulator { return new(floatMean) })
		for name, s := range spreads {
			aggregate(name, value.Float8, t).invertible(func() expr.Accumulator { return &floatSpread{spread: s} })
		}
	}
}

// An exactSum is total × 2^exponent. It never rounds, so what is added can be taken back without a trace.
type exactSum struct {
	total    big.Int
	exponent int
	term     big.Int // kept so that adding seldom allocates
}

// add adds f^power × weight, for a finite f.
func (s *exactSum) add(f float64, power int, weight int64) {
	const mantissaBits = 53
	if f == 0 {
		return
	}
	fraction, exponent := math.Frexp(f)
	exponent = power * (exponent - mantissaBits)
	if s.term.SetInt64(int64(fraction * (1 << mantissaBits))); power == 2 {
		s.term.Mul(&s.term, &s.term)
	}
	if weight == -1 {
		s.term.Neg(&s.term)
	} else if weight != 1 {
		s.term.Mul(&s.term, big.NewInt(weight))
	}
	if s.total.Sign() == 0 {
		s.exponent = exponent
	} else if exponent < s.exponent {
		s.total.Lsh(&s.total, uint(s.exponent-exponent))
		s.exponent = exponent
	}
	s.total.Add(&s.total, s.term.Lsh(&s.term, uint(exponent-s.exponent)))
}

func (s *exactSum) exact() *big.Float {
	x := new(big.Float).SetInt(&s.total)
	return x.SetMantExp(x, s.exponent)
}

func (s *exactSum) size() int { return 72 + 8*(cap(s.total.Bits())+cap(s.term.Bits())) }

// A floatSum rounds once, on output, where PostgreSQL rounds after each row.
type floatSum struct {
	count, negativeZeros int64
	finite               exactSum
	special              nonFinites
	width                floatWidth
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

func (s *floatSum) Add(args value.Row, weight int64) {
	s.count += weight
	switch f := args[0].Float(); {
	case !isFinite(f):
		s.special.add(f, weight)
	case f == 0 && math.Signbit(f):
		s.negativeZeros += weight
	default:
		s.finite.add(f, 1, weight)
	}
}

func (s *floatSum) Result(*expr.Env) (value.Value, error) {
	if s.count != 0 && s.count == s.negativeZeros {
		return value.Float(math.Copysign(0, -1)), nil
	}
	return s.dividedBy(1)
}

func (s *floatSum) dividedBy(n int64) (value.Value, error) {
	if s.count == 0 {
		return value.Null, nil
	} else if f := s.special.sum(); f != 0 {
		return value.Float(f), nil
	}
	total, _ := s.finite.exact().Float64()
	return s.width.checked(total/float64(n), false, true)
}

func (s *floatSum) Size() int { return 48 + s.finite.size() }

type floatMean struct{ floatSum }

func (s *floatMean) Result(*expr.Env) (value.Value, error) { return s.dividedBy(s.count) }

// A floatSpread works out Σ(x - mean)² = (n Σx² - (Σx)²) / n exactly before it rounds.
type floatSpread struct {
	floatSum
	spread
	squares exactSum
}

func (s *floatSpread) Add(args value.Row, weight int64) {
	if s.floatSum.Add(args, weight); isFinite(args[0].Float()) {
		s.squares.add(args[0].Float(), 2, weight)
	}
}

func (s *floatSpread) Result(*expr.Env) (value.Value, error) {
	const exactBits = 4600 // more than the squares of all floats span
	if s.divisor(s.count) <= 0 {
		return value.Null, nil
	} else if s.special.sum() != 0 {
		return value.Float(math.NaN()), nil
	}
	n, total := new(big.Float).SetInt64(s.count), s.finite.exact()
	scaled := new(big.Float).SetPrec(exactBits).Mul(n, s.squares.exact())
	scaled.Sub(scaled, new(big.Float).SetPrec(exactBits).Mul(total, total))
	deviations, _ := new(big.Float).SetPrec(53).Quo(scaled, n).Float64()
	result := deviations / float64(s.divisor(s.count))
	if s.root {
		result = math.Sqrt(result)
	}
	return float8Width.checked(result, false, true)
}

func (s *floatSpread) Size() int { return s.floatSum.Size() + s.squares.size() }
