package datetime

import "time"

// AddDays returns d + days.
func (d Date) AddDays(days int64) (Date, error) {
	if !d.IsFinite() {
		return d, nil
	}
	return dateAt(int64(d) + days)
}

// Sub returns the days from other to d.
func (d Date) Sub(other Date) (int64, error) {
	if !d.IsFinite() || !other.IsFinite() {
		return 0, overflow("cannot subtract infinite dates")
	}
	return int64(d - other), nil
}

// At returns the wall-clock timestamp of a time on d.
func (d Date) At(t Time) (Timestamp, error) {
	start, err := d.Timestamp(nil)
	if err != nil || !start.IsFinite() {
		return start, err
	}
	return timestampAt(int64(d), int64(t))
}

// Add moves t around the clock.
func (t Time) Add(micros int64) Time {
	_, wrapped := floorDiv(int64(t)+micros%Day, Day)
	return Time(wrapped)
}

// Add returns t + i. Months go first, and stop at the end of a shorter month. They and days move the zone's wall
// clock, so that a day later is the same time of day even across a change of offset. Microseconds are elapsed time.
func (t Timestamp) Add(i Interval, zone *time.Location) (_ Timestamp, err error) {
	if !t.IsFinite() {
		return t, nil
	}
	if i.Months != 0 {
		day, micros, _ := t.wall(zone)
		c := civilOf(day)
		c.month += int64(i.Months)
		c.day = min(c.day, c.monthLength())
		if t, err = instantAt(zone, c.days(), micros); err != nil {
			return 0, err
		}
	}
	if i.Days != 0 {
		day, micros, _ := t.wall(zone)
		if t, err = instantAt(zone, day+int64(i.Days), micros); err != nil {
			return 0, err
		}
	}
	day, micros := t.split()
	return timestampAt(day+i.Micros/Day, micros+i.Micros%Day)
}

// Sub returns the time elapsed from other to t, in days of 24 hours.
func (t Timestamp) Sub(other Timestamp) (Interval, error) {
	if !t.IsFinite() || !other.IsFinite() {
		return Interval{}, overflow("cannot subtract infinite timestamps")
	}
	var c checked
	micros := c.sub(int64(t), int64(other))
	return c.interval(0, micros/Day, micros%Day)
}

// Age subtracts other from t field by field. A borrowed month has the length of the earlier one's month.
func (t Timestamp) Age(other Timestamp, zone *time.Location) (Interval, error) {
	if !t.IsFinite() || !other.IsFinite() {
		return Interval{}, errTimestampRange
	}
	sign := int64(1)
	if t < other {
		t, other, sign = other, t, -1
	}
	lateDay, lateMicros, _ := t.wall(zone)
	earlyDay, earlyMicros, _ := other.wall(zone)
	late, early := civilOf(lateDay), civilOf(earlyDay)
	borrowed, micros := floorDiv(lateMicros-earlyMicros, Day)
	months, days := 12*(late.year-early.year)+late.month-early.month, late.day-early.day+borrowed
	if days < 0 {
		months, days = months-1, days+early.monthLength()
	}
	return new(checked).interval(sign*months, sign*days, sign*micros)
}
