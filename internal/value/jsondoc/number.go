package jsondoc

import (
	"math"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// The range of numeric.
const (
	maxWholeDigits    = 131072
	maxFractionDigits = 16383
)

// A number is the parts of a JSON number.
type number struct{ sign, whole, fraction, exponent string }

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && '0' <= s[i] && s[i] <= '9' {
		i++
	}
	return s[:i], s[i:]
}

func splitNumber(s string) (n number, ok bool) {
	if strings.HasPrefix(s, "-") {
		n.sign, s = "-", s[1:]
	}
	if n.whole, s = cutDigits(s); n.whole == "" || len(n.whole) > 1 && n.whole[0] == '0' {
		return n, false
	}
	if strings.HasPrefix(s, ".") {
		if n.fraction, s = cutDigits(s[1:]); n.fraction == "" {
			return n, false
		}
	}
	if len(s) < 2 || s[0] != 'e' && s[0] != 'E' {
		return n, s == ""
	}
	n.exponent, s = s[1:], s[1:]
	if s[0] == '+' || s[0] == '-' {
		s = s[1:]
	}
	digits, rest := cutDigits(s)
	return n, digits != "" && rest == ""
}

// IsNumber reports whether text is a number in JSON's grammar.
func IsNumber(text string) bool {
	_, ok := splitNumber(text)
	return ok
}

var errNumberRange = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")

// newNumber rewrites a valid number as numeric prints it: no exponent, the same scale, and no negative zero.
func newNumber(text string) (Binary, error) {
	n, _ := splitNumber(text)
	if n.exponent == "" && n.sign == "" && len(text) <= maxFractionDigits {
		return newNode(Number, text), nil
	}
	exponent, _ := strconv.Atoi(n.exponent) // saturates, and is 0 if absent
	if exponent >= math.MaxInt32/2 || exponent <= -math.MaxInt32/2 {
		return "", errNumberRange
	}
	digits, scale := strings.TrimLeft(n.whole+n.fraction, "0"), len(n.fraction)-exponent
	if digits == "" {
		n.sign, scale = "", max(scale, 0)
	}
	if scale > maxFractionDigits || len(digits)-scale > maxWholeDigits {
		return "", errNumberRange
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits + strings.Repeat("0", max(0, -scale))
	if point := len(digits) - scale; scale > 0 {
		digits = digits[:point] + "." + digits[point:]
	}
	return newNode(Number, n.sign+digits), nil
}

// withoutScale makes equal numbers identical.
func withoutScale(decimal string) string {
	if !strings.Contains(decimal, ".") {
		return decimal
	}
	return strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
}
