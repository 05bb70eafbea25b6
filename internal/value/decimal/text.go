package decimal

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// ErrSyntax is Parse's error for text that is not a number.
var ErrSyntax = errors.New("not a number")

// Parse reads a number with no space around it. Its errors are ErrSyntax and ErrOverflow.
func Parse(text string) (Decimal, error) {
	unsigned, sign := text, 1
	if strings.HasPrefix(text, "-") {
		unsigned, sign = text[1:], -1
	} else if strings.HasPrefix(text, "+") {
		unsigned = text[1:]
	}
	switch {
	case strings.EqualFold(text, "nan"):
		return NaN(), nil
	case strings.EqualFold(unsigned, "inf") || strings.EqualFold(unsigned, "infinity"):
		return Inf(sign), nil
	}
	d, err := parseUnsigned(unsigned)
	if sign < 0 {
		d = d.Neg()
	}
	return d, err
}

func parseUnsigned(text string) (Decimal, error) {
	var exponent int64
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		var err error
		if exponent, err = strconv.ParseInt(text[i+1:], 10, 31); errors.Is(err, strconv.ErrRange) {
			return Decimal{}, ErrOverflow
		} else if err != nil {
			return Decimal{}, ErrSyntax
		}
		text = text[:i]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction
	if digits == "" || strings.ContainsFunc(digits, func(c rune) bool { return c < '0' || c > '9' }) {
		return Decimal{}, ErrSyntax
	}
	digits = strings.TrimLeft(digits, "0")
	scale := len(fraction) - int(exponent)
	switch {
	case scale > MaxScale || digits != "" && len(digits)-scale > MaxIntegerDigits:
		return Decimal{}, ErrOverflow
	case digits == "":
		return New(0, max(scale, 0)), nil
	case len(digits) < len(pow10):
		n, _ := strconv.ParseInt(digits, 10, 64) // few digits, and only digits
		return New(n, scale), nil
	}
	n, _ := new(big.Int).SetString(digits, 10)
	return FromBig(n, scale), nil
}

// AppendDigits appends the digits of the coefficient of a finite number, with no sign.
func (d Decimal) AppendDigits(dst []byte) []byte {
	if d.large != nil {
		return append(dst, strings.TrimPrefix(d.large.String(), "-")...)
	}
	return strconv.AppendUint(dst, magnitude(d.small), 10)
}

// Append appends the text form, which never has an exponent.
func (d Decimal) Append(dst []byte) []byte {
	if d.Sign() < 0 {
		dst = append(dst, '-')
	}
	if d.IsNaN() {
		return append(dst, "NaN"...)
	} else if !d.IsFinite() {
		return append(dst, "Infinity"...)
	}
	var buf [20]byte
	digits := d.AppendDigits(buf[:0])
	point := max(len(digits)-d.Scale(), 0)
	if dst = append(dst, digits[:point]...); point == 0 {
		dst = append(dst, '0')
	}
	if d.scale > 0 {
		dst = append(dst, '.')
	}
	for range d.Scale() - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[point:]...)
}

func (d Decimal) String() string { return string(d.Append(nil)) }

// Float64 returns the nearest float, which is an infinity or zero if d is out of range.
func (d Decimal) Float64() float64 {
	if d.IsFinite() && d.large == nil && magnitude(d.small) < 1<<53 && d.Scale() < len(pow10) {
		return float64(d.small) / math.Pow10(d.Scale()) // both are exact, so this rounds once
	}
	f, _ := strconv.ParseFloat(d.String(), 64)
	return f
}

// FromFloat returns f to the given number of significant digits, less trailing zeros.
func FromFloat(f float64, digits int) Decimal {
	d, _ := Parse(strconv.FormatFloat(f, 'g', digits, 64)) // every float is in range
	return d
}
