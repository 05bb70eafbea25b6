package datetime

import (
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

func timestampType(zone *time.Location) string {
	if zone == nil {
		return "timestamp without time zone"
	}
	return "timestamp with time zone"
}

// Truncate returns the start of the named unit that holds t.
func (t Timestamp) Truncate(name string, zone *time.Location) (Timestamp, error) {
	if !t.IsFinite() {
		return t, nil
	}
	u := unitNamed(name)
	if u == noUnit || u > millennium {
		return 0, unitError(name, timestampType(zone), u != noUnit && u < epoch)
	}
	today, micros, east := t.wall(zone)
	if u < day {
		// Keeping the offset keeps a repeated hour distinct from its twin.
		return timestampAt(today, micros-micros%unitMicros[u]-east*Second)
	}
	return instantAt(zone, startOf(u, today), 0)
}

// startOf returns the first day of a unit of a day or more.
func startOf(u unit, today int64) int64 {
	switch u {
	case day:
		return today
	case week:
		return today + 1 - isoWeekday(today)
	}
	c := civilOf(today)
	months := c.year*12 + c.month - 1
	if u >= century {
		months -= 12 // these start with year 1
	}
	_, excess := floorDiv(months, unitMonths[u])
	return civil{c.year, c.month - excess, 1}.days()
}

// Truncate drops what is finer than the named unit.
func (i Interval) Truncate(name string) (Interval, error) {
	u := unitNamed(name)
	if u == noUnit || u == week || u > millennium {
		return Interval{}, unitError(name, "interval", u != noUnit && u < epoch)
	}
	return i.truncate(u), nil
}

func (i Interval) truncate(u unit) Interval {
	switch {
	case u > day:
		return Interval{Months: i.Months - i.Months%int32(unitMonths[u])}
	case u == day:
		i.Micros = 0
	default:
		i.Micros -= i.Micros % unitMicros[u]
	}
	return i
}

// Bin returns the start of the stride that holds t, where one stride starts at origin.
func (t Timestamp) Bin(stride Interval, origin Timestamp) (Timestamp, error) {
	var c checked
	width := c.add(c.scale(int64(stride.Days), Day), stride.Micros)
	distance := c.sub(int64(t), int64(origin))
	switch {
	case !t.IsFinite():
		return t, nil
	case !origin.IsFinite():
		return 0, overflow("origin out of range")
	case stride.Months != 0:
		return 0, sqlerr.New(sqlerr.FeatureNotSupported,
			"timestamps cannot be binned into intervals containing months or years")
	case c.failed:
		return 0, errIntervalRange
	case width <= 0:
		return 0, overflow("stride must be greater than zero")
	}
	_, excess := floorDiv(distance, width)
	day, micros := t.split()
	return timestampAt(day, micros-excess)
}
