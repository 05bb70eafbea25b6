package datetime

import (
	"math"
	"strconv"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// FromGo returns the instant t, without its nanoseconds.
func FromGo(t time.Time) (Timestamp, error) {
	day, second := floorDiv(t.Unix(), secondsPerDay)
	return timestampAt(day+unixEpochDay, second*Second+int64(t.Nanosecond()/1000))
}

// DateFromGo returns the day that t has in its own location.
func DateFromGo(t time.Time) (Date, error) {
	y, m, d := t.Date()
	return dateAt(civil{int64(y), int64(m), int64(d)}.days())
}

// Go returns a finite timestamp in UTC.
func (t Timestamp) Go() time.Time {
	return time.Unix(int64(t)/Second-unixEpochSecond, int64(t)%Second*1000).UTC()
}

// Go returns the start of a finite date in UTC.
func (d Date) Go() time.Time { return time.Unix(int64(d)*secondsPerDay-unixEpochSecond, 0).UTC() }

// Duration returns the span of i, unless it is too long for Go.
func (i Interval) Duration() (time.Duration, bool) {
	var c checked
	days, micros := i.Span()
	nanos := c.scale(c.add(c.scale(days, Day), micros), 1000)
	return time.Duration(nanos), !c.failed
}

// Date returns the day of t. Here and elsewhere, a timestamp is an instant seen from a zone, or is on a wall clock
// if the zone is nil.
func (t Timestamp) Date(zone *time.Location) Date {
	switch t {
	case Infinity:
		return DateInfinity
	case NegativeInfinity:
		return DateNegativeInfinity
	}
	day, _, _ := t.wall(zone)
	return Date(day)
}

// Time returns the time of day of a finite timestamp.
func (t Timestamp) Time(zone *time.Location) Time {
	_, micros, _ := t.wall(zone)
	return Time(micros)
}

// Timestamp returns the start of d.
func (d Date) Timestamp(zone *time.Location) (Timestamp, error) {
	switch d {
	case DateInfinity:
		return Infinity, nil
	case DateNegativeInfinity:
		return NegativeInfinity, nil
	}
	t, err := instantAt(zone, int64(d), 0)
	if err != nil || d >= endDay {
		return 0, overflow("date out of range for timestamp")
	}
	return t, nil
}

// Round rounds seconds to some decimal digits.
func (t Timestamp) Round(digits int) Timestamp {
	if !t.IsFinite() {
		return t
	}
	return Timestamp(new(checked).roundMicros(int64(t), digits))
}

// FromUnix returns the instant some seconds after 1970 began.
func FromUnix(seconds float64) (Timestamp, error) {
	switch {
	case math.IsNaN(seconds):
		return 0, overflow("timestamp cannot be NaN")
	case math.IsInf(seconds, 1):
		return Infinity, nil
	case math.IsInf(seconds, -1):
		return NegativeInfinity, nil
	}
	var c checked
	t, err := Timestamp(c.round((seconds + unixEpochSecond) * Second)).inRange()
	if err != nil || c.failed {
		return 0, overflow(`timestamp out of range: "%.6g"`, seconds)
	}
	return t, nil
}

// MakeDate returns a date. Years before Christ are negative.
func MakeDate(year, month, day int64) (Date, error) {
	c := civil{astronomicalYear(year), month, day}
	if year == 0 || !c.valid() {
		return 0, overflow("date field value out of range: %d-%02d-%02d", c.year, month, day)
	}
	d, err := dateAt(c.days())
	if err != nil {
		return 0, overflow("date out of range: %d-%02d-%02d", c.year, month, day)
	}
	return d, nil
}

// MakeTime returns a time of day.
func MakeTime(hour, minute int64, seconds float64) (Time, error) {
	var c checked
	micros := c.round(seconds * Second)
	reading := clock{hour: hour, minute: minute, micro: micros}
	if c.failed || micros > Minute || !reading.valid() {
		return 0, overflow("time field value out of range: %d:%02d:%02.6g", hour, minute, seconds)
	}
	return Time(reading.micros()), nil
}

// MakeInterval returns an interval from parts that each fit in 32 bits.
func MakeInterval(years, months, weeks, days, hours, minutes int64, seconds float64) (Interval, error) {
	var c checked
	return c.interval(12*years+months, 7*weeks+days, c.add(hours*Hour+minutes*Minute, c.round(seconds*Second)))
}

// OffsetOrNamedZone is like NamedZone, but reads a signed number as an offset to the east, as a timestamp's text does.
func OffsetOrNamedZone(name string) (*time.Location, error) {
	switch first := at(name, 0); {
	case isDigit(first):
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid input syntax for type numeric time zone: "%s"`, name)
	case first != '+' && first != '-':
		return NamedZone(name)
	}
	east, err := parseOffset(name)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "numeric time zone %s out of range", strconv.Quote(name))
	}
	return time.FixedZone(name, int(east)), nil
}
