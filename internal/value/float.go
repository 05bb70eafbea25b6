package value

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// The floating-point types. A value of either is the bits of a float64, and they share one form of key.
var (
	Float4 = floatFormat{bits: 32, mantissa: 24, fixedBelow: 1e6}.define(700, "float4", "real")
	Float8 = floatFormat{bits: 64, mantissa: 53, fixedBelow: 1e15}.define(701, "float8", "double precision")
)

type floatFormat struct {
	bits, mantissa int
	fixedBelow     float64 // from here on text has an exponent
}

func (ff floatFormat) define(oid uint32, name, sqlName string) *Type {
	return define(Type{
		OID: oid, Name: name, SQLName: sqlName, Size: int16(ff.bits / 8), Category: CategoryNumeric, Word: true,
		ParseText:    func(text string, _ *time.Location) (Value, error) { return ff.parse(text, sqlName) },
		ParseBinary:  ff.parseBinary,
		AppendText:   ff.appendText,
		AppendBinary: ff.appendBinary,
		AppendKey: func(dst []byte, v Value) []byte {
			return binary.BigEndian.AppendUint64(dst, floatRank(v))
		},
		FastCompare: func(a, b Value) int { return cmp.Compare(floatRank(a), floatRank(b)) },
	})
}

// floatRank maps floats to integers in SQL's order, where -0 equals 0 and NaN is greatest.
func floatRank(v Value) uint64 {
	if v.Float() < 0 {
		return ^uint64(v.Int())
	}
	return uint64(v.Int()) | 1<<63
}

func (ff floatFormat) parse(text, typeName string) (Value, error) {
	number, exponentMark := strings.ToLower(trimInput(text)), "e"
	if number == "+nan" || number == "-nan" {
		number = "nan"
	} else if strings.Contains(number, "0x") {
		if exponentMark = "p"; !strings.Contains(number, "p") {
			number += "p0"
		}
	}
	f, err := strconv.ParseFloat(number, ff.bits)
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(number, "_") {
		return Null, invalidInput(typeName, text)
	}
	mantissa, _, _ := strings.Cut(number, exponentMark)
	if err != nil || f == 0 && strings.Trim(mantissa, "+-0.x") != "" {
		return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, text, typeName)
	}
	return Float(f), nil
}

func (ff floatFormat) parseBinary(data []byte) (Value, error) {
	n, err := readBigEndian(data, ff.bits/8)
	if ff.bits == 32 {
		return Float(float64(math.Float32frombits(uint32(n)))), err
	}
	return Float(math.Float64frombits(uint64(n))), err
}

func (ff floatFormat) appendBinary(dst []byte, v Value) []byte {
	const quietNaN = 0x7ff8 << 48 // Go's own has one more bit set
	switch {
	case ff.bits == 32:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float())))
	case math.IsNaN(v.Float()):
		return binary.BigEndian.AppendUint64(dst, quietNaN)
	}
	return appendBigEndian(dst, v.Int(), 8)
}

func (ff floatFormat) appendText(dst []byte, v Value, _ *time.Location) []byte {
	switch f, size := v.Float(), math.Abs(v.Float()); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case f == 0 || math.IsNaN(f) || size < ff.fixedBelow && size >= ff.round(1e-4):
		return strconv.AppendFloat(dst, f, 'f', -1, ff.bits)
	default:
		return append(dst, ff.scientific(f)...)
	}
}

func (ff floatFormat) round(f float64) float64 {
	if ff.bits == 32 {
		return float64(float32(f))
	}
	return f
}

// scientific returns the shortest text that is nearer to f than to any other float. Go's shortest text may
// lie halfway between two, as 1e+23 does, which PostgreSQL's never does.
func (ff floatFormat) scientific(f float64) string {
	text := strconv.FormatFloat(f, 'e', -1, ff.bits)
	if math.Abs(f) < math.Ldexp(1, ff.mantissa) {
		return text
	}
	for decimals := max(strings.IndexByte(strings.TrimPrefix(text, "-"), 'e')-1, 1); ; decimals++ {
		exact, _, _ := big.ParseFloat(text, 10, 1100, big.ToNearestEven)
		if back, _ := strconv.ParseFloat(text, ff.bits); back == f && int(exact.MinPrec()) != ff.mantissa+1 {
			return text
		}
		text = strconv.FormatFloat(f, 'e', decimals, ff.bits)
	}
}
