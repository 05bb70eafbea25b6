package builtin

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/decimal"
)

// A spread is a member of the family of variance and standard deviation.
type spread struct{ sample, root bool }

var spreads = map[string]spread{
	"var_pop": {}, "var_samp": {sample: true}, "variance": {sample: true},
	"stddev_pop": {root: true}, "stddev_samp": {true, true}, "stddev": {true, true},
}

// divisor returns the degrees of freedom among count numbers. The spread is NULL unless that is positive.
func (s spread) divisor(count int64) int64 {
	if s.sample {
		return count - 1
	}
	return count
}

func init() {
	num := value.Numeric
	for _, t := range []*value.Type{value.Int2, value.Int4} {
		aggregate("sum", value.Int8, t).invertible(func() expr.Accumulator { return new(integerSum) })
	}
	aggregate("sum", num, value.Int8).invertible(func() expr.Accumulator { return new(bigintSum) })
	aggregate("sum", num, num).invertible(func() expr.Accumulator { return new(numericSum) })
	aggregate("avg", num, num).invertible(func() expr.Accumulator { return new(numericMean) })
	for _, w := range integerWidths {
		aggregate("avg", num, w.t).invertible(func() expr.Accumulator { return new(integerMean) })
	}
	for name, s := range spreads {
		for _, t := range []*value.Type{value.Int2, value.Int4, value.Int8, num} {
			aggregate(name, num, t).invertible(func() expr.Accumulator { return &numericSpread{spread: s} })
		}
	}
}

// An integerSum has 128 bits, so that it overflows only if its result does.
type integerSum struct {
	count, high int64
	low         uint64
}

func (s *integerSum) Add(args value.Row, weight int64) {
	high, low := multiplyWide(args[0].Int(), weight)
	low, carry := bits.Add64(s.low, low, 0)
	s.count, s.high, s.low = s.count+weight, s.high+high+int64(carry), low
}

func (s *integerSum) fitsWord() bool { return s.high == int64(s.low)>>63 }

func (s *integerSum) Result(*expr.Env) (value.Value, error) {
	if s.count == 0 {
		return value.Null, nil
	}
	return int8Width.checked(int64(s.low), !s.fitsWord())
}

func (s *integerSum) Size() int { return 24 }

func (s *integerSum) total() dec {
	if s.fitsWord() {
		return decimal.New(int64(s.low), 0)
	}
	n := big.NewInt(s.high)
	return decimal.FromBig(n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(s.low)), 0)
}

type bigintSum struct{ integerSum }

func (s *bigintSum) Result(*expr.Env) (value.Value, error) {
	if s.count == 0 {
		return value.Null, nil
	}
	return value.Decimal(s.total()), nil
}

type integerMean struct{ integerSum }

func (s *integerMean) Result(*expr.Env) (value.Value, error) { return decimalMean(s.total(), s.count) }

func decimalMean(total dec, count int64) (value.Value, error) {
	if count == 0 {
		return value.Null, nil
	}
	return storedNumeric(total.Div(decimal.New(count, 0)))
}

// nonFinites counts the NaNs and infinities among numbers, which a sum could not give back.
type nonFinites struct{ nans, positive, negative int64 }

func (c *nonFinites) add(f float64, weight int64) {
	switch {
	case f > 0:
		c.positive += weight
	case f < 0:
		c.negative += weight
	default:
		c.nans += weight
	}
}

// sum returns their sum, or 0 if there are none.
func (c *nonFinites) sum() float64 {
	switch {
	case c.nans != 0 || c.positive != 0 && c.negative != 0:
		return math.NaN()
	case c.positive != 0:
		return math.Inf(1)
	case c.negative != 0:
		return math.Inf(-1)
	}
	return 0
}

// A numericSum counts its numbers by scale, since the scale of a sum is the greatest among those that remain.
type numericSum struct {
	count   int64
	finite  dec
	scales  []scaleCount
	special nonFinites
}

type scaleCount struct {
	scale int
	count int64
}

func (s *numericSum) Add(args value.Row, weight int64) { s.add(args[0].Decimal(), weight) }

func (s *numericSum) add(d dec, weight int64) {
	if s.count += weight; !d.IsFinite() {
		s.special.add(d.Float64(), weight)
		return
	}
	s.finite = s.finite.Add(d.Mul(decimal.New(weight, 0)))
	i := slices.IndexFunc(s.scales, func(c scaleCount) bool { return c.scale == d.Scale() })
	if i < 0 {
		s.scales = append(s.scales, scaleCount{d.Scale(), weight})
	} else if s.scales[i].count += weight; s.scales[i].count == 0 {
		s.scales = slices.Delete(s.scales, i, i+1)
	}
}

func (s *numericSum) total() dec {
	if f := s.special.sum(); f != 0 {
		return decimal.FromFloat(f, 1)
	}
	scale := 0
	for _, c := range s.scales {
		scale = max(scale, c.scale)
	}
	return s.finite.Trunc(scale)
}

func (s *numericSum) Result(*expr.Env) (value.Value, error) {
	if s.count == 0 {
		return value.Null, nil
	}
	return storedNumeric(s.total(), nil)
}

func (s *numericSum) Size() int { return 80 + 16*cap(s.scales) + s.finite.Size() }

type numericMean struct{ numericSum }

func (s *numericMean) Result(*expr.Env) (value.Value, error) { return decimalMean(s.total(), s.count) }

// A numericSpread takes integers or numerics, and uses variance = (n Σx² - (Σx)²) / (n × divisor).
type numericSpread struct {
	numericSum
	spread
	squares dec
}

func (s *numericSpread) Add(args value.Row, weight int64) {
	d := decimal.New(args[0].Int(), 0)
	if !args[0].IsWord() {
		d = args[0].Decimal()
	}
	if s.add(d, weight); d.IsFinite() {
		s.squares = s.squares.Add(d.Mul(d).Mul(decimal.New(weight, 0)))
	}
}

func (s *numericSpread) Result(*expr.Env) (value.Value, error) {
	total, n := s.total(), decimal.New(s.count, 0)
	if s.divisor(s.count) <= 0 {
		return value.Null, nil
	} else if !total.IsFinite() {
		return value.Decimal(decimal.NaN()), nil
	}
	deviations := n.Mul(s.squares.Trunc(2 * total.Scale())).Sub(total.Mul(total))
	if deviations.Sign() <= 0 {
		return value.Decimal(dec{}), nil
	}
	variance, err := deviations.Div(n.Mul(decimal.New(s.divisor(s.count), 0)))
	if err == nil && s.root {
		variance = variance.SqrtTo(variance.Scale())
	}
	return storedNumeric(variance, err)
}

func (s *numericSpread) Size() int { return s.numericSum.Size() + 32 + s.squares.Size() }
