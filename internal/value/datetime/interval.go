package datetime

import (
	"cmp"
	"math"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// An Interval keeps months, days and microseconds apart, since months and days vary in length.
type Interval struct {
	Months, Days int32
	Micros       int64
}

// Fields is the qualifier of an interval type, such as DAY TO SECOND, as PostgreSQL's mask.
type Fields uint16

// AllFields is the qualifier of a plain interval.
const AllFields Fields = 0x7fff

const (
	monthField  Fields = 1 << 1
	yearField   Fields = 1 << 2
	dayField    Fields = 1 << 3
	hourField   Fields = 1 << 10
	minuteField Fields = 1 << 11
	secondField Fields = 1 << 12
)

// smallestUnits has every qualifier that SQL can spell.
var smallestUnits = map[Fields]unit{
	AllFields: second, yearField: year, monthField: month, yearField | monthField: month, dayField: day,
	hourField: hour, dayField | hourField: hour,
	minuteField: minute, hourField | minuteField: minute, dayField | hourField | minuteField: minute,
	secondField: second, minuteField | secondField: second, hourField | minuteField | secondField: second,
	dayField | hourField | minuteField | secondField: second,
}

// IsValid reports whether SQL can spell f.
func (f Fields) IsValid() bool { return f.smallest() != noUnit }

func (f Fields) smallest() unit { return smallestUnits[f] }

// Restrict drops what is finer than a qualifier, and rounds seconds to some decimal digits.
func (i Interval) Restrict(qualifier Fields, digits int) (Interval, error) {
	if u := qualifier.smallest(); u != second {
		return i.truncate(u), nil
	}
	var c checked
	return c.interval(int64(i.Months), int64(i.Days), c.roundMicros(i.Micros, digits))
}

// MaxPrecision is the number of decimal digits that seconds have.
const MaxPrecision = 6

// roundMicros rounds to some decimal digits of a second, with halves away from zero.
func (c *checked) roundMicros(micros int64, digits int) int64 {
	step := int64(math.Pow10(MaxPrecision - min(digits, MaxPrecision)))
	micros = c.add(micros, int64(cmp.Compare(micros, 0))*(step/2))
	return micros - micros%step
}

// Span returns the length by which intervals are compared, in which a month is 30 days and a day 24 hours. Micros is
// less than a day, and not negative.
func (i Interval) Span() (days, micros int64) {
	days, micros = floorDiv(i.Micros, Day)
	return days + int64(i.Months)*daysPerMonth + int64(i.Days), micros
}

// Compare orders intervals by their spans.
func (i Interval) Compare(other Interval) int {
	days, micros := i.Span()
	otherDays, otherMicros := other.Span()
	return cmp.Or(cmp.Compare(days, otherDays), cmp.Compare(micros, otherMicros))
}

// Add returns i + other.
func (i Interval) Add(other Interval) (Interval, error) {
	var c checked
	months, days := int64(i.Months)+int64(other.Months), int64(i.Days)+int64(other.Days)
	return c.interval(months, days, c.add(i.Micros, other.Micros))
}

// Sub returns i - other.
func (i Interval) Sub(other Interval) (Interval, error) {
	var c checked
	months, days := int64(i.Months)-int64(other.Months), int64(i.Days)-int64(other.Days)
	return c.interval(months, days, c.sub(i.Micros, other.Micros))
}

// Negate returns -i.
func (i Interval) Negate() (Interval, error) { return Interval{}.Sub(i) }

// Multiply returns i * factor.
func (i Interval) Multiply(factor float64) (Interval, error) {
	return i.rescale(func(n float64) float64 { return n * factor })
}

// Divide returns i / divisor.
func (i Interval) Divide(divisor float64) (Interval, error) {
	if divisor == 0 {
		return Interval{}, sqlerr.New(sqlerr.DivisionByZero, "division by zero")
	}
	return i.rescale(func(n float64) float64 { return n / divisor })
}

// rescale applies f to each part. Fractions spill downwards, and nothing carries upwards. The conversions to float64
// keep the compiler from fusing operations, which would round differently.
func (i Interval) rescale(f func(float64) float64) (Interval, error) {
	toMicrosecond := func(n float64) float64 { return math.RoundToEven(n*Second) / Second }
	months, monthFraction := math.Modf(f(float64(i.Months)))
	days, dayFraction := math.Modf(f(float64(i.Days)))
	spilled := toMicrosecond(monthFraction * daysPerMonth)
	seconds := toMicrosecond((dayFraction + spilled - math.Trunc(spilled)) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	seconds -= carried * secondsPerDay
	var c checked
	return c.interval(c.truncate(months), c.truncate(days+math.Trunc(spilled)+carried),
		c.round(float64(f(float64(i.Micros)))+float64(seconds*Second)))
}

// JustifyHours turns each 24 hours into a day.
func (i Interval) JustifyHours() (Interval, error) {
	var c checked
	days, micros := carry(int64(i.Days), i.Micros, Day)
	return c.interval(int64(i.Months), days, micros)
}

// JustifyDays turns each 30 days into a month.
func (i Interval) JustifyDays() (Interval, error) {
	var c checked
	months, days := carry(int64(i.Months), int64(i.Days), daysPerMonth)
	return c.interval(months, days, i.Micros)
}

// Justify does both, and gives all parts one sign.
func (i Interval) Justify() (Interval, error) {
	var c checked
	days, micros := carry(int64(i.Months)*daysPerMonth+int64(i.Days), i.Micros, Day)
	return c.interval(days/daysPerMonth, days%daysPerMonth, micros)
}

// carry moves whole multiples of base from low to high, and leaves them with one sign.
func carry(high, low, base int64) (int64, int64) {
	high, low = high+low/base, low%base
	switch {
	case high > 0 && low < 0:
		return high - 1, low + base
	case high < 0 && low > 0:
		return high + 1, low - base
	}
	return high, low
}
