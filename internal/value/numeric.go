package value

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value/decimal"
)

// Numeric is numeric. Its values are what [decimal.Decimal.Encode] returns.
var Numeric = define(Type{
	OID: 1700, Name: "numeric", SQLName: "numeric", Size: -1, Category: CategoryNumeric,
	ParseText: func(text string, _ *time.Location) (Value, error) {
		d, err := decimal.Parse(trimInput(text))
		if errors.Is(err, decimal.ErrSyntax) {
			return Null, invalidInput("numeric", text)
		}
		return Decimal(d), err
	},
	ParseBinary:  parseBinaryNumeric,
	AppendText:   func(dst []byte, v Value, _ *time.Location) []byte { return v.Decimal().Append(dst) },
	AppendBinary: appendBinaryNumeric,
	AppendKey:    appendNumericKey,
	FastCompare:  func(a, b Value) int { return a.Decimal().Cmp(b.Decimal()) },
})

// Decimal returns a numeric. The number must be within the limits that [decimal.Decimal.Fit] checks.
func Decimal(d decimal.Decimal) Value { return String(d.Encode()) }

// Decimal returns the number that a numeric holds.
func (v Value) Decimal() decimal.Decimal { return decimal.Decode(v.Str()) }

// appendNumericKey appends a byte from 1 to 6 for -Infinity, negative, zero, positive, Infinity or NaN. For
// the negative and the positive there follow the exponent, the significant digits in pairs from 1 to 100, and a
// zero; complemented for the negative.
func appendNumericKey(dst []byte, v Value) []byte {
	const zero = 3
	d := v.Decimal()
	switch sign := d.Sign(); {
	case d.IsNaN():
		return append(dst, zero+3)
	case !d.IsFinite() || sign == 0:
		return append(dst, byte(zero+2*sign))
	default:
		dst = append(dst, byte(zero+sign))
	}
	var buf [21]byte
	start, digits := len(dst), d.AppendDigits(buf[:0])
	dst = AppendIntKey(dst, int64(len(digits)-d.Scale()))
	for digits = append(bytes.TrimRight(digits, "0"), '0'); len(digits) > 1; digits = digits[2:] {
		dst = append(dst, 1+10*(digits[0]-'0')+digits[1]-'0')
	}
	if dst = append(dst, 0); d.Sign() < 0 {
		Complement(dst[start:])
	}
	return dst
}

// The binary form is 16-bit numbers: how many groups of digits, the first one's power of 10,000, one of these
// signs, the scale, and the groups.
const (
	numericPositive         = 0x0000
	numericNegative         = 0x4000
	numericNaN              = 0xc000
	numericInfinity         = 0xd000
	numericNegativeInfinity = 0xf000

	numericHeaderSize = 8
	infinityScale     = 32 // meaningless, but what PostgreSQL sends
)

func appendBinaryNumeric(dst []byte, v Value) []byte {
	d := v.Decimal()
	sign, scale := numericPositive, d.Scale()
	switch {
	case d.IsNaN():
		sign = numericNaN
	case !d.IsFinite() && d.Sign() > 0:
		sign, scale = numericInfinity, infinityScale
	case !d.IsFinite():
		sign, scale = numericNegativeInfinity, infinityScale
	case d.Sign() < 0:
		sign = numericNegative
	}
	weight, groups := numericGroups(d)
	for _, n := range append([]int{len(groups), weight, sign, scale}, groups...) {
		dst = binary.BigEndian.AppendUint16(dst, uint16(n))
	}
	return dst
}

func numericGroups(d decimal.Decimal) (weight int, groups []int) {
	if !d.IsFinite() || d.Sign() == 0 {
		return 0, nil
	}
	digits := d.AppendDigits(nil)
	exponent := len(digits) - 1 - d.Scale()
	weight = exponent >> 2
	for i, digit := range bytes.TrimRight(digits, "0") {
		power := exponent - i
		if weight-power>>2 == len(groups) {
			groups = append(groups, 0)
		}
		groups[len(groups)-1] += int(digit-'0') * [...]int{1, 10, 100, 1000}[power&3]
	}
	return weight, groups
}

func parseBinaryNumeric(data []byte) (Value, error) {
	if len(data) < numericHeaderSize {
		return Null, checkBinarySize(data, numericHeaderSize)
	}
	field := func(i int) int { return int(binary.BigEndian.Uint16(data[2*i:])) }
	count, weight, sign, scale := field(0), int(int16(field(1))), field(2), field(3)
	if err := checkBinarySize(data, numericHeaderSize+2*count); err != nil {
		return Null, err
	} else if scale > decimal.MaxScale {
		return Null, invalidBinaryNumeric("scale")
	}
	digits := []byte("+0")
	switch sign {
	case numericNaN:
		return Decimal(decimal.NaN()), nil
	case numericInfinity:
		return Decimal(decimal.Inf(1)), nil
	case numericNegativeInfinity:
		return Decimal(decimal.Inf(-1)), nil
	case numericNegative:
		digits[0] = '-'
	case numericPositive:
	default:
		return Null, invalidBinaryNumeric("sign")
	}
	for i := range count {
		group := field(numericHeaderSize/2 + i)
		if group > 9999 {
			return Null, invalidBinaryNumeric("digit")
		}
		digits = fmt.Appendf(digits, "%04d", group)
	}
	coefficient, _ := new(big.Int).SetString(string(digits), 10)
	return Decimal(decimal.FromBig(coefficient, decimal.GroupDigits*(count-1-weight)).Trunc(scale)), nil
}

func invalidBinaryNumeric(part string) error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
}
