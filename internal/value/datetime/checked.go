package datetime

import "math"

// floorDiv divides by a positive number, with a remainder that is never negative.
func floorDiv(n, by int64) (quotient, remainder int64) {
	if n%by < 0 {
		return n/by - 1, n%by + by
	}
	return n / by, n % by
}

func abs(n int64) int64 { return max(n, -n) }

// A checked calculation remembers whether any step overflowed, so that it is tested once at the end.
type checked struct{ failed bool }

func (c *checked) add(a, b int64) int64 {
	c.failed = c.failed || (a+b > a) != (b > 0)
	return a + b
}

func (c *checked) sub(a, b int64) int64 {
	c.failed = c.failed || (a-b < a) != (b > 0)
	return a - b
}

// scale multiplies by a positive unit.
func (c *checked) scale(n, unit int64) int64 {
	c.failed = c.failed || n > math.MaxInt64/unit || n < math.MinInt64/unit
	return n * unit
}

func (c *checked) narrow(n int64) int32 {
	c.failed = c.failed || n != int64(int32(n))
	return int32(n)
}

// truncate drops the fraction. NaN fails.
func (c *checked) truncate(f float64) int64 {
	if f >= math.MinInt64 && f < math.MaxInt64 {
		return int64(f)
	}
	c.failed = true
	return 0
}

func (c *checked) round(f float64) int64 { return c.truncate(math.RoundToEven(f)) }

// interval ends a calculation.
func (c *checked) interval(months, days, micros int64) (Interval, error) {
	i := Interval{c.narrow(months), c.narrow(days), micros}
	if c.failed {
		return Interval{}, errIntervalRange
	}
	return i, nil
}
