package datetime

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value/picture"
)

// A slot is a quantity that a template can give. Zero means that it gave none.
type slot uint8

const (
	ignoredSlot slot = iota
	yearSlot
	centurySlot
	eraSlot
	monthSlot
	daySlot
	yearDaySlot
	weekdaySlot // from Sunday, which is 1
	yearWeekSlot
	monthWeekSlot
	julianSlot
	hourSlot
	meridiemSlot
	minuteSlot
	secondSlot
	daySecondSlot
	milliSlot
	microSlot
	zoneHourSlot
	zoneMinuteSlot
	slotCount
)

// A convention is a way of naming days. One template cannot mix them.
type convention uint8

const (
	gregorian convention = iota + 1
	isoWeeks
)

// numericPatterns gives the slot of each pattern that reads digits, and how many it takes if nothing delimits them.
var numericPatterns = map[string]struct {
	slot       slot
	width      int
	convention convention
}{
	"Y": {yearSlot, 1, gregorian}, "YY": {yearSlot, 2, gregorian}, "YYY": {yearSlot, 3, gregorian},
	"YYYY": {yearSlot, 4, gregorian}, "Y,YYY": {yearSlot, 5, gregorian}, "CC": {centurySlot, 2, 0},
	"I": {yearSlot, 1, isoWeeks}, "IY": {yearSlot, 2, isoWeeks}, "IYY": {yearSlot, 3, isoWeeks},
	"IYYY": {yearSlot, 4, isoWeeks}, "IW": {yearWeekSlot, 2, isoWeeks}, "ID": {weekdaySlot, 1, isoWeeks},
	"IDDD": {yearDaySlot, 3, isoWeeks}, "MM": {monthSlot, 2, gregorian}, "DD": {daySlot, 2, gregorian},
	"DDD": {yearDaySlot, 3, gregorian}, "D": {weekdaySlot, 1, gregorian}, "WW": {yearWeekSlot, 2, gregorian},
	"W": {monthWeekSlot, 1, gregorian}, "J": {julianSlot, 1, 0}, "Q": {ignoredSlot, 1, 0},
	"HH": {hourSlot, 2, 0}, "HH12": {hourSlot, 2, 0}, "HH24": {hourSlot, 2, 0}, "MI": {minuteSlot, 2, 0},
	"SS": {secondSlot, 2, 0}, "SSSS": {daySecondSlot, 4, 0}, "SSSSS": {daySecondSlot, 5, 0},
	"MS": {milliSlot, 3, 0}, "US": {microSlot, 6, 0}, "FF1": {microSlot, 1, 0}, "FF2": {microSlot, 2, 0},
	"FF3": {microSlot, 3, 0}, "FF4": {microSlot, 4, 0}, "FF5": {microSlot, 5, 0}, "FF6": {microSlot, 6, 0},
	"TZH": {zoneHourSlot, 2, 0}, "TZM": {zoneMinuteSlot, 2, 0},
}

// A scanner fills slots from text. Unless FX makes it exact, it skips spaces around fields, and lets any separator
// stand for any other or for none.
type scanner struct {
	text string
	pos  int
	// slack counts the characters skipped since the last field, beyond those that the template asked for.
	slack int

	slots             [slotCount]int64
	convention        convention
	yearWidth, digits int
	zoneSign          int64
	exact, twelveHour bool
}

func badFormat(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, format, args...)
}

func (r *scanner) scan(template string) error {
	steps, err := parseTemplate(template)
	for i := 0; err == nil && i < len(steps) && r.pos < len(r.text); i++ {
		s := steps[i]
		if r.exact = r.exact || s.name == "FX"; s.Pattern || i == 0 {
			r.skipSpaces()
		}
		if !s.Pattern {
			r.literal(s)
			continue
		}
		err = r.field(s, delimited(s, steps[i+1:]))
		r.slack = 0
		r.skipSpaces()
	}
	return err
}

// delimited reports whether the digits of s cannot run into those of the next step.
func delimited(s step, following []step) bool {
	if s.fill || s.ordinal != "" || len(following) == 0 {
		return true
	}
	next := following[0]
	_, numeric := numericPatterns[next.name]
	return (!numeric || next.name == "TZH") && !isDigit(next.Text[0])
}

func (r *scanner) skipSpaces() {
	if !r.exact {
		end := skip(r.text, r.pos, isSpace, "")
		r.pos, r.slack = end, r.slack+end-r.pos
	}
}

func (r *scanner) skipCharacter() {
	_, size := utf8.DecodeRuneInString(r.text[r.pos:])
	r.pos += size
}

func (r *scanner) literal(s step) {
	separates := func(c byte) bool { return isSpace(c) || isPunctuation(c) }
	switch separator := !s.Quoted && separates(s.Text[0]); {
	case r.exact, separator && separates(at(r.text, r.pos)), !separator && r.slack <= 0:
		r.skipCharacter()
	default:
		r.slack--
	}
}

func (r *scanner) field(s step, delimited bool) error {
	switch s.name {
	case "FX":
		return nil
	case "TZ", "OF":
		return sqlerr.New(sqlerr.FeatureNotSupported, `formatting field "%s" is only supported in to_char`, s.Text)
	case "AM", "PM", "A.M.", "P.M.":
		r.twelveHour = true
		return r.name(s, meridiemSlot, eitherOr[s.name], 0)
	case "AD", "BC", "A.D.", "B.C.":
		return r.name(s, eraSlot, eitherOr[s.name], 0)
	case "DAY", "DY":
		return r.name(s, weekdaySlot, dayNames, 1)
	case "MONTH", "MON", "RM":
		names := monthNames
		if s.name == "RM" {
			names = make([]string, len(monthNames))
			for i := range names {
				names[i] = picture.Roman(int64(i + 1))
			}
		}
		if err := r.follow(gregorian); err != nil {
			return err
		}
		return r.name(s, monthSlot, names, 1)
	}
	return r.number(s, delimited)
}

func (r *scanner) follow(c convention) error {
	if c != 0 && r.convention != 0 && c != r.convention {
		return badFormat("invalid combination of date conventions").
			WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.")
	}
	r.convention = max(r.convention, c)
	return nil
}

func (r *scanner) set(s step, to slot, n int64) error {
	if to != ignoredSlot && r.slots[to] != 0 && r.slots[to] != n {
		return badFormat(`conflicting values for "%s" field in formatting string`, s.Text)
	}
	r.slots[to] = n
	return nil
}

// name reads the longest of some names, which are numbered from first.
func (r *scanner) name(s step, to slot, names []string, first int64) error {
	rest, found, size := r.text[r.pos:], 0, 0
	for i, name := range names {
		if s.name == "MON" || s.name == "DY" {
			name = name[:3]
		}
		if len(name) > size && len(name) <= len(rest) && strings.EqualFold(rest[:len(name)], name) {
			found, size = i, len(name)
		}
	}
	if size == 0 {
		word, _, _ := strings.Cut(rest, " ")
		return badFormat(`invalid value "%s" for "%s"`, word, s.Text)
	}
	r.pos += size
	return r.set(s, to, first+int64(found))
}

func (r *scanner) number(s step, delimited bool) error {
	p := numericPatterns[s.name]
	if err := r.follow(p.convention); err != nil {
		return err
	}
	if p.slot == zoneHourSlot {
		r.readZoneSign()
	}
	start := r.pos
	n, err := r.integer(s, p.width, delimited || s.name == "Y,YYY")
	if err != nil {
		return err
	}
	if n, err = r.interpret(s, n, r.pos-start); err != nil {
		return err
	}
	if s.ordinal != "" {
		r.skipCharacter()
		r.skipCharacter()
	}
	return r.set(s, p.slot, n)
}

// readZoneSign also finds a minus that was skipped as a separator.
func (r *scanner) readZoneSign() {
	r.zoneSign = 1
	if c := at(r.text, r.pos); c == '+' || c == '-' || c == ' ' {
		r.pos++
	} else if r.slack <= 0 {
		return
	}
	if r.text[r.pos-1] == '-' {
		r.zoneSign = -1
	}
}

func (r *scanner) integer(s step, width int, delimited bool) (int64, error) {
	r.pos = skip(r.text, r.pos, isSpace, "")
	field := r.text[r.pos:]
	if !delimited {
		if len(field) < width {
			return 0, badFormat(`source string too short for "%s" formatting field`, s.Text)
		}
		field = field[:width]
	}
	n, rest, err := leadingInt(field, 32)
	switch {
	case err != nil:
		return 0, overflow(`value for "%s" in source string is out of range`, s.Text)
	case len(rest) == len(field) || !delimited && rest != "":
		return 0, badFormat(`invalid value "%s" for "%s"`, strings.ToValidUTF8(field[:min(width, len(field))], ""), s.Text)
	}
	r.pos += len(field) - len(rest)
	return n, nil
}

// interpret turns a number that took some characters into the value of its slot.
func (r *scanner) interpret(s step, n int64, length int) (int64, error) {
	p := numericPatterns[s.name]
	switch {
	case s.name == "Y,YYY":
		r.yearWidth = p.width
		if at(r.text, r.pos) != ',' {
			return 0, badFormat(`invalid input string for "Y,YYY"`)
		}
		r.pos++
		years, err := r.integer(s, 3, skip(r.text, r.pos, isDigit, "") < r.pos+3)
		return 1000*n + years, err
	case p.slot == yearSlot:
		if r.yearWidth = p.width; p.width < 4 && length < 4 {
			return yearNear2020(n), nil
		}
	case p.slot == milliSlot:
		return n * int64(math.Pow10(max(0, 3-length))), nil
	case p.slot == microSlot:
		if s.name != "US" {
			r.digits = p.width
		}
		return n * int64(math.Pow10(max(0, MaxPrecision-length))), nil
	case p.slot == zoneMinuteSlot && r.zoneSign == 0:
		r.zoneSign = 1
	case s.name == "HH" || s.name == "HH12":
		r.twelveHour = true
	case s.name == "ID" && n >= 7:
		return 1, nil
	case s.name == "ID":
		return n + 1, nil
	}
	return n, nil
}

func yearNear2020(n int64) int64 {
	switch {
	case n < 70, 100 <= n && n < 520:
		return n + 2000
	case n < 100:
		return n + 1900
	}
	return n + 1000
}
