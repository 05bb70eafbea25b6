package builtin

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// The last argument of each of these is the one in WITHIN GROUP, and rows arrive in its order.
func init() {
	fractions := value.ArrayOf(value.Float8)
	for t, between := range map[*value.Type]interpolator{value.Float8: betweenFloats, value.Interval: betweenIntervals} {
		aggregate("percentile_cont", t, value.Float8, t).perCall(percentiles(between.percentile))
		aggregate("percentile_cont", value.ArrayOf(t), fractions, t).perCall(percentiles(between.percentile))
	}
	aggregate("percentile_disc", anyElement, value.Float8, anyElement).perCall(percentiles(discretePercentile))
	aggregate("percentile_disc", anyArray, fractions, anyElement).perCall(percentiles(discretePercentile))
	aggregate("mode", anyElement, anyElement).perCall(func(o *overload, _ []*expr.Expr) error {
		o.folded(func() expr.Accumulator { return &modeFold{t: o.args[0]} })
		return nil
	})
}

// IsOrderedSet reports whether name is that of an aggregate that takes WITHIN GROUP.
func IsOrderedSet(name string) bool {
	return name == "percentile_cont" || name == "percentile_disc" || name == "mode"
}

// A ranking is sorted values, each with the number of rows up to and including its own.
type ranking []rankedValue

type rankedValue struct {
	v    value.Value
	upTo int64
}

func (r ranking) rows() int64 {
	if len(r) == 0 {
		return 0
	}
	return r[len(r)-1].upTo
}

// at returns the value of a row, counted from 1.
func (r ranking) at(row int64) value.Value {
	i, _ := slices.BinarySearchFunc(r, row, func(v rankedValue, row int64) int { return cmp.Compare(v.upTo, row) })
	return r[min(i, len(r)-1)].v
}

type percentileFunc = func(r ranking, fraction float64) (value.Value, error)

func discretePercentile(r ranking, fraction float64) (value.Value, error) {
	return r.at(int64(math.Ceil(fraction * float64(r.rows())))), nil
}

// An interpolator returns the value that is a share of the way from low to high.
type interpolator func(low, high value.Value, share float64) (value.Value, error)

func (between interpolator) percentile(r ranking, fraction float64) (value.Value, error) {
	whole, share := math.Modf(fraction * float64(r.rows()-1))
	row := int64(whole) + 1
	if share == 0 {
		return r.at(row), nil
	}
	return between(r.at(row), r.at(row+1), share)
}

func betweenFloats(low, high value.Value, share float64) (value.Value, error) {
	return value.Float(low.Float() + float64(share*(high.Float()-low.Float()))), nil // the conversion prevents fusing
}

func betweenIntervals(low, high value.Value, share float64) (value.Value, error) {
	gap, err := high.Interval().Sub(low.Interval())
	if err != nil {
		return value.Null, err
	}
	if gap, err = gap.Multiply(share); err != nil {
		return value.Null, err
	}
	return intervalResult(gap.Add(low.Interval()))
}

type percentileFold struct {
	pick     percentileFunc
	several  bool // fraction is an array
	fraction value.Value
	values   ranking
}

func percentiles(pick percentileFunc) func(*overload, []*expr.Expr) error {
	return func(o *overload, _ []*expr.Expr) error {
		o.folded(func() expr.Accumulator { return &percentileFold{pick: pick, several: o.args[0].Elem != nil} })
		return nil
	}
}

func (f *percentileFold) Add(args value.Row, weight int64) {
	if f.fraction = args[0]; !args[1].IsNull() {
		f.values = append(f.values, rankedValue{args[1], f.values.rows() + weight})
	}
}

func (f *percentileFold) Result(*expr.Env) (value.Value, error) {
	if !f.several {
		return f.percentile(f.fraction)
	} else if len(f.values) == 0 {
		return value.Null, nil
	}
	var results arrayBuilder
	fractions := value.OpenArray(f.fraction)
	for fraction := range fractions.Elements.All() {
		v, err := f.percentile(fraction)
		if err != nil {
			return value.Null, err
		}
		results.add(v)
	}
	return results.shaped(fractions.Dims...)
}

func (f *percentileFold) percentile(fraction value.Value) (value.Value, error) {
	switch p := fraction.Float(); {
	case fraction.IsNull():
	case p < 0 || p > 1 || math.IsNaN(p):
		return value.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", p)
	case len(f.values) > 0:
		return f.pick(f.values, p)
	}
	return value.Null, nil
}

func (f *percentileFold) Size() int {
	return int(unsafe.Sizeof(*f)) + cap(f.values)*int(unsafe.Sizeof(rankedValue{}))
}

// A modeFold finds the first of the longest runs of equal values.
type modeFold struct {
	t                 *value.Type
	current, best     value.Value
	length, bestSoFar int64
}

func (f *modeFold) Add(args value.Row, weight int64) {
	if f.length == 0 || f.t.Compare(f.current, args[0]) != 0 {
		f.current, f.length = args[0], 0
	}
	if f.length += weight; f.length > f.bestSoFar {
		f.best, f.bestSoFar = f.current, f.length
	}
}

func (f *modeFold) Result(*expr.Env) (value.Value, error) { return f.best, nil }

func (f *modeFold) Size() int { return int(unsafe.Sizeof(*f)) }
