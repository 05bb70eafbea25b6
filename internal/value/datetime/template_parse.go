package datetime

import (
	"cmp"
	"time"
)

// ScanTimestamp is to_timestamp with a template.
func ScanTimestamp(text, template string, zone *time.Location) (Timestamp, error) {
	r := scanner{text: text}
	day, micros, err := r.read(template)
	if err != nil {
		return 0, err
	}
	east := wallOffset(zone, day, micros)
	if r.zoneSign != 0 {
		east = r.zoneSign * (r.slots[zoneHourSlot]*3600 + r.slots[zoneMinuteSlot]*60)
	}
	t, err := timestampAt(day, micros-east*Second)
	return t.Round(cmp.Or(r.digits, MaxPrecision)), err
}

// ScanDate is to_date.
func ScanDate(text, template string) (Date, error) {
	r := scanner{text: text}
	day, _, err := r.read(template)
	if err != nil {
		return 0, err
	}
	d, err := dateAt(day)
	return d, inputError(err, "date", text)
}

func (r *scanner) read(template string) (day, micros int64, err error) {
	if err = r.scan(template); err != nil {
		return 0, 0, err
	}
	if micros, err = r.timeOfDay(); err == nil {
		day, err = r.day()
	}
	hours, minutes := r.slots[zoneHourSlot], r.slots[zoneMinuteSlot]
	if err == nil && (hours < 0 || hours > 15 || minutes < 0 || minutes > 59) {
		err = errZoneRange
	}
	return day, micros, inputError(err, "timestamp", r.text)
}

func (r *scanner) timeOfDay() (int64, error) {
	s := &r.slots
	c := clockOf(s[daySecondSlot] * Second)
	c = clock{
		cmp.Or(s[hourSlot], c.hour), cmp.Or(s[minuteSlot], c.minute), cmp.Or(s[secondSlot], c.second),
		s[milliSlot]*1000 + s[microSlot],
	}
	if r.twelveHour {
		if c.hour < 1 || c.hour > 12 {
			return 0, badFormat(`hour "%d" is invalid for the 12-hour clock`, c.hour).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		c.hour = c.hour%12 + 12*s[meridiemSlot]
	}
	if !c.valid() || c.hour > 23 || c.second > 59 || c.micro >= Second {
		return 0, errFieldRange
	}
	return c.micros(), nil
}

// year returns 1 BC if the template gave neither a year nor a century.
func (r *scanner) year() int64 {
	year, century := r.slots[yearSlot], r.slots[centurySlot]
	bc := r.slots[eraSlot] != 0
	if century == 0 || year != 0 && r.yearWidth > 2 {
		if bc {
			year = -year
		}
		return astronomicalYear(year)
	}
	within := int64(1)
	if year != 0 {
		within = cmp.Or(year%100, 100)
	}
	switch {
	case bc == (century < 0):
		return (abs(century)-1)*100 + within
	case year == 0:
		return 1 - abs(century)*100
	}
	return 1 - (abs(century)-1)*100 - within
}

func (r *scanner) day() (int64, error) {
	s := &r.slots
	c, yearDay := civil{r.year(), 1, 1}, s[yearDaySlot]
	if s[julianSlot] != 0 {
		c = civilOf(s[julianSlot] - julianEpoch)
	}
	if week := s[yearWeekSlot]; week != 0 && r.convention == isoWeeks {
		c = civilOf(isoYearStart(c.year) + 7*(week-1) + (cmp.Or(s[weekdaySlot], 2)+5)%7)
	} else if week != 0 {
		yearDay = 7*(week-1) + 1
	}
	c.month, c.day = cmp.Or(s[monthSlot], c.month), cmp.Or(s[daySlot], c.day)
	if week := s[monthWeekSlot]; week != 0 {
		c.day = 7*(week-1) + 1
	}
	if yearDay != 0 && (c.month <= 1 || c.day <= 1) {
		return r.applyYearDay(c, yearDay)
	}
	if !c.valid() {
		return 0, errFieldRange
	}
	return c.days(), nil
}

// applyYearDay supplies whichever of the month and the day is still the first.
func (r *scanner) applyYearDay(c civil, yearDay int64) (int64, error) {
	if c.year == 0 && r.slots[eraSlot] == 0 {
		return 0, badFormat("cannot calculate day of year without year information")
	} else if r.convention == isoWeeks {
		return isoYearStart(c.year) + yearDay - 1, nil
	}
	implied := civilOf(civil{c.year, 1, yearDay}.days())
	if c.month <= 1 {
		c.month = implied.month
	}
	if c.day <= 1 {
		c.day = implied.day
	}
	if implied.year != c.year || !c.valid() {
		return 0, errFieldRange
	}
	return c.days(), nil
}
