package datetime

import (
	"bytes"
	"strconv"
	"time"
)

// Append appends d in ISO style.
func (d Date) Append(dst []byte) []byte {
	if !d.IsFinite() {
		return appendInfinity(dst, d < 0)
	}
	c := civilOf(int64(d))
	return c.appendEra(c.append(dst))
}

// Append appends t in ISO style.
func (t Time) Append(dst []byte) []byte { return clockOf(int64(t)).append(dst) }

// Append appends t in ISO style: as an instant with the zone's offset, or without one if zone is nil.
func (t Timestamp) Append(dst []byte, zone *time.Location) []byte {
	if !t.IsFinite() {
		return appendInfinity(dst, t < 0)
	}
	day, micros, east := t.wall(zone)
	c := civilOf(day)
	dst = clockOf(micros).append(append(c.append(dst), ' '))
	if zone != nil {
		dst = appendOffset(dst, east)
	}
	return c.appendEra(dst)
}

// Append appends i in the postgres style.
func (i Interval) Append(dst []byte) []byte {
	start, afterNegative := len(dst), false
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if n < 0 {
			dst = append(dst, '-')
		} else if afterNegative {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for unit, n := range [...]int32{i.Months / 12, i.Months % 12, i.Days} {
		if n != 0 {
			begin(int64(n))
			dst = append(appendPadded(dst, abs(int64(n)), 1), [...]string{" year", " mon", " day"}[unit]...)
			if n != 1 {
				dst = append(dst, 's')
			}
		}
	}
	if i.Micros != 0 || len(dst) == start {
		begin(i.Micros)
		c := clockOf(i.Micros)
		dst = clock{abs(c.hour), abs(c.minute), abs(c.second), abs(c.micro)}.append(dst)
	}
	return dst
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func (c civil) append(dst []byte) []byte {
	dst = appendPadded(dst, abs(signedYear(c.year)), 4)
	dst = appendPadded(append(dst, '-'), c.month, 2)
	return appendPadded(append(dst, '-'), c.day, 2)
}

func (c civil) appendEra(dst []byte) []byte {
	if c.year <= 0 {
		return append(dst, " BC"...)
	}
	return dst
}

func (c clock) append(dst []byte) []byte {
	dst = appendPadded(dst, c.hour, 2)
	dst = appendPadded(append(dst, ':'), c.minute, 2)
	dst = appendPadded(append(dst, ':'), c.second, 2)
	if c.micro != 0 {
		dst = bytes.TrimRight(appendPadded(append(dst, '.'), c.micro, 6), "0")
	}
	return dst
}

// appendOffset leaves out minutes and seconds that are zero.
func appendOffset(dst []byte, east int64) []byte {
	c := clockOf(abs(east) * Second)
	dst = appendPadded(appendSign(dst, east), c.hour, 2)
	if c.minute != 0 || c.second != 0 {
		dst = appendPadded(append(dst, ':'), c.minute, 2)
	}
	if c.second != 0 {
		dst = appendPadded(append(dst, ':'), c.second, 2)
	}
	return dst
}

func appendSign(dst []byte, n int64) []byte {
	if n < 0 {
		return append(dst, '-')
	}
	return append(dst, '+')
}

// appendPadded appends at least width digits, after any minus sign.
func appendPadded(dst []byte, n int64, width int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for limit := int64(10); width > 1; width, limit = width-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, n, 10)
}
