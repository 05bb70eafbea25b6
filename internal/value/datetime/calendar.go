// Package datetime is PostgreSQL's calendar: dates, times, timestamps and intervals, their arithmetic and their
// text forms. It never reads the clock.
//
// The calendar is proleptic Gregorian. Years are astronomical: year 0 is 1 BC.
package datetime

import (
	"math"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A Date counts days from 2000-01-01.
type Date int32

// A Time counts microseconds from midnight, up to and including 24:00.
type Time int64

// A Timestamp counts microseconds from 2000-01-01 00:00: in UTC if it is an instant, and otherwise on a wall clock.
type Timestamp int64

// Lengths in microseconds.
const (
	Second = 1_000_000
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// The infinities.
const (
	DateInfinity         Date      = math.MaxInt32
	DateNegativeInfinity Date      = math.MinInt32
	Infinity             Timestamp = math.MaxInt64
	NegativeInfinity     Timestamp = math.MinInt64
)

const (
	secondsPerDay = 86400
	daysPerMonth  = 30 // wherever an interval's months must become days

	julianEpoch  = 2451545     // the Julian day of 2000-01-01
	unixEpochDay = -10957      // 1970-01-01
	firstDay     = -2451545    // 4714-11-24 BC
	endDate      = 2145031949  // 5874898-01-01
	endDay       = 106_751_983 // 294277-01-01, where timestamps end

	unixEpochSecond = unixEpochDay * secondsPerDay
)

var (
	errDateRange      = overflow("date out of range")
	errTimestampRange = overflow("timestamp out of range")
	errIntervalRange  = overflow("interval out of range")
)

func overflow(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, format, args...)
}

// IsFinite reports whether d is neither infinity.
func (d Date) IsFinite() bool { return d != DateInfinity && d != DateNegativeInfinity }

// IsFinite reports whether t is neither infinity.
func (t Timestamp) IsFinite() bool { return t != Infinity && t != NegativeInfinity }

// Checked returns an error if d is outside PostgreSQL's range.
func (d Date) Checked() (Date, error) {
	if !d.IsFinite() {
		return d, nil
	}
	return dateAt(int64(d))
}

// Checked returns an error if t is outside PostgreSQL's range.
func (t Timestamp) Checked() (Timestamp, error) {
	if !t.IsFinite() {
		return t, nil
	}
	return t.inRange()
}

func (t Timestamp) inRange() (Timestamp, error) {
	if t < firstDay*Day || t >= endDay*Day {
		return 0, errTimestampRange
	}
	return t, nil
}

func dateAt(day int64) (Date, error) {
	if day < firstDay || day >= endDate {
		return 0, errDateRange
	}
	return Date(day), nil
}

// timestampAt returns the timestamp some microseconds, however many, from the start of a day.
func timestampAt(day, micros int64) (Timestamp, error) {
	carry, micros := floorDiv(micros, Day)
	if day += carry; day < firstDay || day >= endDay {
		return 0, errTimestampRange
	}
	return Timestamp(day*Day + micros), nil
}

func (t Timestamp) split() (day, micros int64) { return floorDiv(int64(t), Day) }

// A civil date is a day as a calendar names it.
type civil struct{ year, month, day int64 }

// The conversions count in eras of 400 years that start on 1 March, which puts the leap day last.
const (
	daysPerEra = 146097
	march2000  = 60
)

func civilOf(day int64) civil {
	era, ofEra := floorDiv(day-march2000, daysPerEra)
	year := (ofEra - ofEra/1460 + ofEra/36524 - ofEra/146096) / 365
	ofYear := ofEra - (365*year + year/4 - year/100)
	fromMarch := (5*ofYear + 2) / 153
	return civil{2000 + 400*era + year + fromMarch/10, (fromMarch+2)%12 + 1, ofYear - (153*fromMarch+2)/5 + 1}
}

// days returns the number of c's day. A month or a day out of range carries over.
func (c civil) days() int64 {
	carry, fromMarch := floorDiv(c.month-3, 12)
	era, year := floorDiv(c.year+carry-2000, 400)
	return march2000 + era*daysPerEra + 365*year + year/4 - year/100 + (153*fromMarch+2)/5 + c.day - 1
}

func (c civil) monthLength() int64 {
	return civil{c.year, c.month + 1, 1}.days() - civil{c.year, c.month, 1}.days()
}

func (c civil) valid() bool {
	return 1 <= c.month && c.month <= 12 && 1 <= c.day && c.day <= c.monthLength()
}

func (c civil) dayOfYear() int64 { return c.days() - civil{c.year, 1, 0}.days() }

// weekday counts from Sunday, which is 0.
func weekday(day int64) int64 {
	_, n := floorDiv(day+6, 7)
	return n
}

// isoWeekday counts from Monday, which is 1.
func isoWeekday(day int64) int64 { return weekday(day-1) + 1 }

// isoWeek returns the ISO 8601 year and week, which are those of the week's Thursday.
func isoWeek(day int64) (year, week int64) {
	thursday := civilOf(day + 4 - isoWeekday(day))
	return thursday.year, (thursday.dayOfYear()-1)/7 + 1
}

// isoYearStart returns the Monday of an ISO year's first week.
func isoYearStart(year int64) int64 {
	day := civil{year, 1, 4}.days()
	return day + 1 - isoWeekday(day)
}

// signedYear skips year 0, so that 1 BC is -1.
func signedYear(year int64) int64 {
	if year <= 0 {
		return year - 1
	}
	return year
}

// astronomicalYear is the inverse of signedYear.
func astronomicalYear(year int64) int64 {
	if year < 0 {
		return year + 1
	}
	return year
}

// A clock reading, or the time part of an interval, whose fields then share its sign.
type clock struct{ hour, minute, second, micro int64 }

func clockOf(micros int64) clock {
	return clock{micros / Hour, micros % Hour / Minute, micros % Minute / Second, micros % Second}
}

func (c clock) micros() int64 { return c.hour*Hour + c.minute*Minute + c.second*Second + c.micro }

// valid allows a leap second and 24:00.
func (c clock) valid() bool {
	return min(c.hour, c.minute, c.second, c.micro) >= 0 &&
		c.hour <= 24 && c.minute < 60 && c.second <= 60 && c.micros() <= Day
}

var (
	monthNames = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	dayNames = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)
