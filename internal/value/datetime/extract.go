package datetime

import (
	"math"
	"time"
)

// A Quantity is an extracted field. It is exactly Whole + Part/Per, unless Float is infinite.
type Quantity struct {
	Whole, Part int64
	// Per is 1, 1000, Second or Day. It is 0 for a field that an infinity does not have, which is NULL.
	Per int64
	// Float is the field as date_part rounds it.
	Float float64
}

func whole(n int64) Quantity { return Quantity{Whole: n, Per: 1, Float: float64(n)} }

func mixed(n, part, per int64) Quantity {
	return Quantity{n, part, per, float64(n) + float64(part)/float64(per)}
}

// Extract returns the named field of t.
func (t Timestamp) Extract(name string, zone *time.Location) (Quantity, error) {
	u := unitNamed(name)
	switch {
	case u != noUnit && !t.IsFinite():
		return extractInfinite(u, t < 0), nil
	case u == noUnit, zone == nil && zoneOffset <= u && u <= zoneMinute:
		return Quantity{}, unitError(name, timestampType(zone), u != noUnit)
	}
	today, micros, east := t.wall(zone)
	switch {
	case u == epoch:
		q := mixed(-unixEpochSecond, int64(t), Second)
		if sinceUnix := int64(t) - unixEpochSecond*Second; sinceUnix > int64(t) {
			q.Float = float64(sinceUnix) / Second
		}
		return q, nil
	case u == julian:
		return mixed(today+julianEpoch, micros, Day), nil
	case u == zoneOffset:
		return whole(east), nil
	case u == zoneHour:
		return whole(east / 3600), nil
	case u == zoneMinute:
		return whole(east / 60 % 60), nil
	case u < day:
		return extractClock(u, micros), nil
	}
	return whole(extractCalendar(u, today)), nil
}

// Extract returns the named field of d.
func (d Date) Extract(name string) (Quantity, error) {
	u := unitNamed(name)
	switch {
	case u < day, zoneOffset <= u && u <= zoneMinute:
		return Quantity{}, unitError(name, "date", u != noUnit)
	case !d.IsFinite():
		return extractInfinite(u, d < 0), nil
	}
	return whole(extractCalendar(u, int64(d))), nil
}

// Extract returns the named field of t.
func (t Time) Extract(name string) (Quantity, error) {
	u := unitNamed(name)
	switch {
	case u == epoch:
		return mixed(0, int64(t), Second), nil
	case u == noUnit || u >= day:
		return Quantity{}, unitError(name, "time without time zone", u != noUnit)
	}
	return extractClock(u, int64(t)), nil
}

// Extract returns the named field of i.
func (i Interval) Extract(name string) (Quantity, error) {
	u, months := unitNamed(name), int64(i.Months)
	switch {
	case u == epoch:
		const secondsPerYear = 365.25 * secondsPerDay
		parts := [...]int64{
			months / 12 * secondsPerYear, months % 12 * daysPerMonth * secondsPerDay, int64(i.Days) * secondsPerDay,
		}
		q := mixed(0, i.Micros, Second)
		for _, seconds := range parts {
			q.Whole, q.Float = q.Whole+seconds, q.Float+float64(seconds)
		}
		return q, nil
	case u == noUnit || u == week || u > millennium:
		return Quantity{}, unitError(name, "interval", u != noUnit)
	case u < day:
		return extractClock(u, i.Micros), nil
	case u == day:
		return whole(int64(i.Days)), nil
	case u == month:
		return whole(months % 12), nil
	case u == quarter:
		return whole(months%12/3 + 1), nil
	}
	return whole(months / unitMonths[u]), nil
}

// extractInfinite gives an infinity for the fields that only grow, and nothing for those that cycle.
func extractInfinite(u unit, negative bool) Quantity {
	switch grows := year <= u && u <= millennium || u == epoch || u == isoYear || u == julian; {
	case !grows:
		return Quantity{}
	case negative:
		return Quantity{Per: 1, Float: math.Inf(-1)}
	}
	return Quantity{Per: 1, Float: math.Inf(1)}
}

func extractClock(u unit, micros int64) Quantity {
	switch c := clockOf(micros); u {
	case hour:
		return whole(c.hour)
	case minute:
		return whole(c.minute)
	case microsecond:
		return whole(micros % Minute)
	default:
		return mixed(c.second*Second/unitMicros[u], c.micro, unitMicros[u])
	}
}

func extractCalendar(u unit, today int64) int64 {
	switch c := civilOf(today); u {
	case day:
		return c.day
	case month:
		return c.month
	case quarter:
		return (c.month + 2) / 3
	case year:
		return signedYear(c.year)
	case decade:
		n, _ := floorDiv(c.year, 10)
		return n
	case century, millennium:
		n, _ := floorDiv(c.year-1, unitMonths[u]/12)
		return signedYear(n + 1)
	case week:
		_, n := isoWeek(today)
		return n
	case isoYear:
		n, _ := isoWeek(today)
		return signedYear(n)
	case dayOfWeek:
		return weekday(today)
	case isoDayOfWeek:
		return isoWeekday(today)
	case dayOfYear:
		return c.dayOfYear()
	case julian:
		return today + julianEpoch
	default:
		return (today - unixEpochDay) * secondsPerDay
	}
}
