package datetime

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A token is a piece of a date, time or interval, in lower case.
type token struct {
	kind tokenKind
	text string
}

type tokenKind uint8

const (
	numberToken tokenKind = iota // 12, 1.5 or 20240131
	timeToken                    // 12:30:00.5
	dateToken                    // 2024-01-31, 31-jan-2024, 1-2 or europe/paris
	signedToken                  // -5 or +05:30
	wordToken                    // january or -infinity
)

const (
	maxTokens     = 25
	maxTokenBytes = 256
)

// The ways in which input can be wrong. inputError words them for the user.
var (
	errSyntax     = errors.New("syntax")
	errFieldRange = errors.New("field range")
	errZoneRange  = errors.New("zone range")
)

func inputError(err error, typeName, text string) error {
	switch {
	case errors.Is(err, errSyntax):
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
	case errors.Is(err, errFieldRange) && typeName == "interval":
		return sqlerr.New(sqlerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case errors.Is(err, errFieldRange):
		return overflow(`date/time field value out of range: "%s"`, text)
	case errors.Is(err, errZoneRange):
		return sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
	case errors.Is(err, errDateRange):
		return overflow(`date out of range: "%s"`, text)
	case errors.Is(err, errTimestampRange):
		return overflow(`timestamp out of range: "%s"`, text)
	}
	return err
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }

// isPunctuation is true of printable ASCII other than letters, digits and the space.
func isPunctuation(c byte) bool { return ' ' < c && c < 0x7f && !isDigit(c) && !isLetter(c) }

func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }

// at returns a byte of s, or 0 past its end.
func at(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// skip returns the first position from i whose byte is neither in a class nor among extra.
func skip(s string, i int, class func(byte) bool, extra string) int {
	for i < len(s) && (class(s[i]) || strings.IndexByte(extra, s[i]) >= 0) {
		i++
	}
	return i
}

// tokenize appends the tokens of text to dst. Punctuation between them is ignored.
func tokenize(dst []token, text string) ([]token, error) {
	size := 0
	for s := strings.ToLower(text); s != ""; {
		var t token
		switch c := s[0]; {
		case isDigit(c):
			t = scanDigits(s)
		case c == '.':
			t = token{numberToken, s[:skip(s, 1, isDigit, "")]}
		case isLetter(c):
			t = scanWord(s)
		case c == '+' || c == '-':
			if start := skip(s, 1, isSpace, ""); start > 1 {
				s = s[:1] + s[start:]
			}
			if t = scanSigned(s); len(t.text) == 1 {
				return nil, errSyntax
			}
		case isSpace(c) || isPunctuation(c):
			s = s[1:]
			continue
		default:
			return nil, errSyntax
		}
		if size += len(t.text) + 1; size > maxTokenBytes || len(dst) == maxTokens {
			return nil, errSyntax
		}
		dst, s = append(dst, t), s[len(t.text):]
	}
	return dst, nil
}

func scanDigits(s string) token {
	end := skip(s, 0, isDigit, "")
	switch at(s, end) {
	case ':':
		return token{timeToken, s[:skip(s, end, isDigit, ":.")]}
	case '-', '/', '.':
	default:
		return token{numberToken, s[:end]}
	}
	separator := s[end : end+1]
	if !isDigit(at(s, end+1)) {
		return token{dateToken, s[:skip(s, end, isAlphanumeric, separator)]}
	}
	switch end = skip(s, end+1, isDigit, ""); {
	case at(s, end) == separator[0]:
		return token{dateToken, s[:skip(s, end, isDigit, separator)]}
	case separator == ".":
		return token{numberToken, s[:end]}
	}
	return token{dateToken, s[:end]}
}

// scanWord lets a word run on into a date or a zone, unless it is a keyword before a number, as in t12:30.
func scanWord(s string) token {
	end := skip(s, 0, isLetter, "")
	next := at(s, end)
	if next == '-' || next == '/' || next == '.' || (next == '+' || isDigit(next)) && keywords[s[:end]].kind == notKeyword {
		return token{dateToken, s[:skip(s, end, isAlphanumeric, "+-/_.:")]}
	}
	return token{wordToken, s[:end]}
}

func scanSigned(s string) token {
	if isDigit(at(s, 1)) {
		return token{signedToken, s[:skip(s, 1, isDigit, ":.-")]}
	}
	return token{wordToken, s[:skip(s, 1, isLetter, "")]}
}

// leadingInt reads an optionally signed integer that fits in some bits. With no digits it is 0 and reads nothing.
func leadingInt(s string, bits int) (n int64, rest string, err error) {
	start := 0
	if at(s, 0) == '+' || at(s, 0) == '-' {
		start = 1
	}
	end := skip(s, start, isDigit, "")
	if end == start {
		return 0, s, nil
	}
	if n, err = strconv.ParseInt(s[:end], 10, bits); err != nil {
		return 0, "", errFieldRange
	}
	return n, s[end:], nil
}

// fraction reads nothing, or a point and any digits.
func fraction(s string) (float64, error) {
	switch {
	case s == "" || s == ".":
		return 0, nil
	case s[0] != '.' || skip(s, 1, isDigit, "") < len(s):
		return 0, errSyntax
	}
	return strconv.ParseFloat(s, 64)
}

func fractionMicros(s string) (int64, error) {
	f, err := fraction(s)
	return int64(math.RoundToEven(f * Second)), err
}

// parseClock reads h:m, h:m:s or m:s with a fraction. The hours are unbounded.
func parseClock(s string, minutesFirst bool) (c clock, err error) {
	if c.hour, s, err = leadingInt(s, 64); err != nil {
		return c, err
	} else if at(s, 0) != ':' {
		return c, errSyntax
	}
	if c.minute, s, err = leadingInt(s[1:], 32); err != nil {
		return c, err
	}
	if at(s, 0) == ':' {
		if c.second, s, err = leadingInt(s[1:], 32); err != nil {
			return c, err
		}
	} else if s != "" || minutesFirst {
		c = clock{minute: c.hour, second: c.minute}
	}
	if c.micro, err = fractionMicros(s); err == nil && (c.minute > 59 || c.second > 60) {
		err = errFieldRange
	}
	return c, err
}

// parseOffset reads a signed h, hhmm, h:m or h:m:s as seconds east.
func parseOffset(text string) (int64, error) {
	var parts [3]int64
	s, count := text, 0
	for ; count == 0 || count < len(parts) && at(s, 0) == ':'; count++ {
		var err error
		if parts[count], s, err = leadingInt(s[1:], 32); err != nil {
			return 0, errZoneRange
		}
	}
	if count == 1 && s == "" && len(text) > 3 {
		parts[0], parts[1] = parts[0]/100, parts[0]%100
	}
	east := parts[0]*3600 + parts[1]*60 + parts[2]
	switch {
	case min(parts[0], parts[1], parts[2]) < 0 || parts[0] > 15 || parts[1] > 59 || parts[2] > 59:
		return 0, errZoneRange
	case s != "":
		return 0, errSyntax
	case text[0] == '-':
		return -east, nil
	}
	return east, nil
}
