// Package decimal is the arithmetic of PostgreSQL's numeric type, with its rules for the scale of each result.
package decimal

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// The most digits that a stored number may have before and after its point.
const (
	MaxIntegerDigits = 131072
	MaxScale         = 16383
)

// ErrOverflow is the error for a number with too many digits.
var ErrOverflow error = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")

// ErrDivisionByZero is the error for a zero divisor.
var ErrDivisionByZero error = sqlerr.New(sqlerr.DivisionByZero, "division by zero")

// A form sorts as the numbers that have it do.
type form int8

const (
	negativeInfinity form = iota - 1
	finite
	positiveInfinity
	notANumber
)

// A Decimal is an immutable coefficient × 10^-scale, an infinity or NaN. The zero Decimal is 0.
type Decimal struct {
	small int64    // the coefficient if large is nil; never math.MinInt64
	large *big.Int // only for a coefficient that small cannot hold
	scale int32    // never negative
	form  form
}

// NaN returns the number that is equal to itself and greater than all others.
func NaN() Decimal { return Decimal{form: notANumber} }

// Inf returns the infinity with the given sign.
func Inf(sign int) Decimal {
	if sign < 0 {
		return Decimal{form: negativeInfinity}
	}
	return Decimal{form: positiveInfinity}
}

// New returns coefficient × 10^-scale.
func New(coefficient int64, scale int) Decimal {
	if coefficient == math.MinInt64 || scale < 0 {
		return FromBig(big.NewInt(coefficient), scale)
	}
	return Decimal{small: coefficient, scale: int32(scale)}
}

// FromBig returns coefficient × 10^-scale, and may keep coefficient.
func FromBig(coefficient *big.Int, scale int) Decimal {
	if scale < 0 {
		coefficient, scale = new(big.Int).Mul(coefficient, bigPow10(-scale)), 0
	}
	if coefficient.BitLen() < 64 {
		return Decimal{small: coefficient.Int64(), scale: int32(scale)}
	}
	return Decimal{large: coefficient, scale: int32(scale)}
}

// IsFinite reports whether d is neither NaN nor an infinity.
func (d Decimal) IsFinite() bool { return d.form == finite }

// IsNaN reports whether d is NaN.
func (d Decimal) IsNaN() bool { return d.form == notANumber }

// Scale returns the number of digits shown after the point.
func (d Decimal) Scale() int { return int(d.scale) }

// Sign returns -1, 0 or 1. It is 1 for NaN.
func (d Decimal) Sign() int {
	if d.large != nil {
		return d.large.Sign()
	}
	return cmp.Or(cmp.Compare(d.form, finite), cmp.Compare(d.small, 0))
}

// Cmp orders two numbers, whatever their scales.
func (d Decimal) Cmp(e Decimal) int {
	if d.form != finite || e.form != finite {
		return cmp.Compare(d.form, e.form)
	}
	return d.Sub(e).Sign()
}

// Int64 rounds d to an integer, and reports whether that fits.
func (d Decimal) Int64() (int64, bool) {
	if d = d.Round(0); d.large != nil {
		return d.large.Int64(), d.large.IsInt64()
	}
	return d.small, d.form == finite
}

// Exponent returns the power of ten of the first digit of a finite number that is not zero.
func (d Decimal) Exponent() int {
	var buf [20]byte
	return len(d.AppendDigits(buf[:0])) - 1 - d.Scale()
}

// Fit returns d as it can be stored, rounded to MaxScale, or ErrOverflow.
func (d Decimal) Fit() (Decimal, error) {
	if d.scale > MaxScale {
		d = d.Round(MaxScale)
	}
	const bitsPerDigit = 3 // at least
	if d.large != nil && d.large.BitLen() > bitsPerDigit*MaxIntegerDigits && d.Exponent() >= MaxIntegerDigits {
		return Decimal{}, ErrOverflow
	}
	return d, nil
}

// coefficient returns a number that must not be changed.
func (d Decimal) coefficient() *big.Int {
	if d.large != nil {
		return d.large
	}
	return big.NewInt(d.small)
}

// Headers below this are those of the forms that are not finite.
const firstFiniteHeader = 4

// Encode returns the stored form, which is part of the disk format: a uvarint header, then the magnitude of
// the coefficient in big-endian bytes with no leading zeros. The header is 0 for -Infinity, 2 for Infinity, 3
// for NaN, and otherwise 4 + 2 × scale, plus 1 if the number is negative.
func (d Decimal) Encode() string {
	if d.form != finite {
		return string([]byte{byte(d.form - negativeInfinity)})
	}
	header := uint64(firstFiniteHeader + 2*d.scale)
	if d.Sign() < 0 {
		header++
	}
	buf := binary.AppendUvarint(make([]byte, 0, 16), header)
	if d.large != nil {
		return string(append(buf, d.large.Bytes()...))
	}
	n := magnitude(d.small)
	for shift := (bits.Len64(n)+7)&^7 - 8; shift >= 0; shift -= 8 {
		buf = append(buf, byte(n>>shift))
	}
	return string(buf)
}

// Decode undoes Encode.
func Decode(stored string) Decimal {
	header, size := binary.Uvarint([]byte(stored[:min(len(stored), 3)]))
	if header < firstFiniteHeader {
		return Decimal{form: form(header) + negativeInfinity}
	}
	d, body := Decimal{scale: int32(header-firstFiniteHeader) / 2}, stored[size:]
	if len(body) > 8 || len(body) == 8 && body[0] >= 0x80 {
		d.large = new(big.Int).SetBytes([]byte(body))
	} else {
		for i := range len(body) {
			d.small = d.small<<8 | int64(body[i])
		}
	}
	if header&1 != 0 {
		return d.Neg()
	}
	return d
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// Size estimates the bytes that d holds beyond itself.
func (d Decimal) Size() int {
	if d.large == nil {
		return 0
	}
	return 32 + d.large.BitLen()/8
}
