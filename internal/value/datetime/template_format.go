package datetime

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value/picture"
)

// Format is to_char of a finite timestamp.
func (t Timestamp) Format(template string, zone *time.Location) (string, error) {
	day, micros, east := t.wall(zone)
	f := formatter{civil: civilOf(day), clock: clockOf(micros), east: east}
	f.yearDay = f.dayOfYear()
	if zone != nil {
		second, _ := floorDiv(int64(t), Second)
		f.zoneName, _ = zoneAt(zone, second)
	}
	return f.format(template)
}

// Format is to_char of an interval.
func (i Interval) Format(template string) (string, error) {
	months, days := int64(i.Months), int64(i.Days)
	f := formatter{
		civil: civil{months / 12, months % 12, days}, clock: clockOf(i.Micros),
		yearDay: months*daysPerMonth + days, interval: true,
	}
	return f.format(template)
}

// A formatter holds the fields of a timestamp or an interval.
type formatter struct {
	civil
	clock
	yearDay, east int64
	zoneName      string
	interval      bool
}

var matchCalendarOnly = picture.Matcher(strings.Fields("AD A.D. BC B.C. D DAY DY ID MON MONTH OF TZ TZH TZM")...)

func (f *formatter) format(template string) (string, error) {
	steps, err := parseTemplate(template)
	var out []byte
	for _, s := range steps {
		if !s.Pattern {
			out = append(out, s.Text...)
		} else if f.interval && matchCalendarOnly(s.name) == len(s.name) {
			return "", sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
				WithHint("Intervals are not tied to specific calendar dates.")
		} else if text, ok := f.words(s); ok {
			out = append(out, picture.InCaseOf(s.Text, text)...)
		} else {
			out = f.appendNumber(out, s)
		}
	}
	return string(out), err
}

// words formats the patterns that are not plain numbers.
func (f *formatter) words(s step) (string, bool) {
	padded := func(text string, width int) (string, bool) {
		if s.fill || s.translate {
			width = 0
		}
		return fmt.Sprintf("%-*s", width, text), true
	}
	either := func(second bool) (string, bool) {
		if second {
			return eitherOr[s.name][1], true
		}
		return eitherOr[s.name][0], true
	}
	switch s.name {
	case "AM", "PM", "A.M.", "P.M.":
		return either(f.hour%24 >= 12)
	case "AD", "BC", "A.D.", "B.C.":
		return either(f.year <= 0)
	case "MONTH":
		return padded(monthNames[f.month-1], len("September"))
	case "MON":
		return monthNames[f.month-1][:3], true
	case "DAY":
		return padded(dayNames[weekday(f.days())], len("Wednesday"))
	case "DY":
		return dayNames[weekday(f.days())][:3], true
	case "RM":
		if f.year == 0 && f.month == 0 {
			return "", true
		}
		return padded(picture.Roman(f.romanMonth()), len("VIII"))
	case "TZ":
		return f.zoneName, true
	case "TZH", "OF":
		return f.offset(s), true
	}
	return "", s.name == "FX" || s.name == "Q" && f.month == 0
}

// romanMonth counts an interval's negative months back from December.
func (f *formatter) romanMonth() int64 {
	switch {
	case f.month > 0:
		return f.month
	case f.month < 0:
		return 13 + f.month
	case f.year < 0:
		return 1
	}
	return 12
}

func (f *formatter) offset(s step) string {
	c, width := clockOf(abs(f.east)*Second), 2
	if s.fill && s.name == "OF" {
		width = 1
	}
	text := appendPadded(appendSign(nil, f.east), c.hour, width)
	if s.name == "OF" && f.east%3600 != 0 {
		text = appendPadded(append(text, ':'), c.minute, 2)
	}
	return string(text)
}

func (f *formatter) appendNumber(dst []byte, s step) []byte {
	start := len(dst)
	n, width := f.number(s.name)
	switch digits := fractionDigits(s.name); {
	case digits > 0:
		dst = fmt.Appendf(dst, "%0*d", digits, f.micro/int64(math.Pow10(MaxPrecision-digits)))
	case s.name == "Y,YYY":
		dst = fmt.Appendf(dst, "%d,%03d", n/1000, n%1000)
	case s.fill && s.name != "TZM":
		dst = appendPadded(dst, n, 1)
	case n < 0 && (strings.Contains(s.name, "DD") || s.name == "WW"): // here the sign counts as a digit
		dst = appendPadded(dst, n, width-1)
	default:
		dst = appendPadded(dst, n, width)
	}
	if s.ordinal != "" {
		dst = append(dst, picture.InCaseOf(s.ordinal, picture.Ordinal(string(dst[start:])))...)
	}
	return dst
}

// number returns a pattern's value and the digits to which it is padded.
func (f *formatter) number(name string) (n int64, width int) {
	switch name {
	case "HH", "HH12":
		if f.hour%12 == 0 {
			return 12, 2
		}
		return f.hour % 12, 2
	case "HH24":
		return f.hour, 2
	case "MI":
		return f.minute, 2
	case "SS":
		return f.second, 2
	case "SSSS", "SSSSS":
		return f.micros() / Second, 1
	case "TZM":
		return abs(f.east) / 60 % 60, 2
	case "MM":
		return f.month, 2
	case "DD":
		return f.day, 2
	case "DDD":
		return f.yearDay, 3
	case "D":
		return weekday(f.days()) + 1, 1
	case "W":
		return (f.day-1)/7 + 1, 1
	case "WW":
		return (f.yearDay-1)/7 + 1, 2
	case "Q":
		return (f.month-1)/3 + 1, 1
	case "J":
		return f.days() + julianEpoch, 1
	case "CC":
		if f.interval {
			return f.year / 100, 2
		}
		return extractCalendar(century, f.days()), 2
	case "Y", "YY", "YYY", "YYYY", "Y,YYY":
		return f.yearDigits(f.year, len(name))
	}
	return f.isoNumber(name)
}

func (f *formatter) isoNumber(name string) (n int64, width int) {
	day := f.days()
	year, week := isoWeek(day)
	switch name {
	case "ID":
		return isoWeekday(day), 1
	case "IW":
		return week, 2
	case "IDDD":
		return day - isoYearStart(year) + 1, 3
	}
	return f.yearDigits(year, len(name))
}

func (f *formatter) yearDigits(year int64, digits int) (n int64, width int) {
	if !f.interval {
		year = abs(signedYear(year))
	}
	if digits < 4 {
		year %= int64(math.Pow10(digits))
	}
	return year, digits
}
