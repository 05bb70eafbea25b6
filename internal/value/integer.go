package value

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// The integer types. Their values are words, and they share one form of key.
var (
	Int2 = define(integerType(21, "int2", "smallint", 2))
	Int4 = define(integerType(23, "int4", "integer", 4))
	Int8 = define(integerType(20, "int8", "bigint", 8))
	OID  = define(oidType())
)

func integerType(oid uint32, name, sqlName string, size int) Type {
	return Type{
		OID: oid, Name: name, SQLName: sqlName, Size: int16(size), Category: CategoryNumeric, Word: true, Exact: true,
		ParseText: func(text string, _ *time.Location) (Value, error) {
			least := int64(-1) << (8*size - 1)
			return parseInteger(text, sqlName, least, ^least)
		},
		ParseBinary: func(data []byte) (Value, error) {
			n, err := readBigEndian(data, size)
			return Int(n), err
		},
		AppendText:   func(dst []byte, v Value, _ *time.Location) []byte { return strconv.AppendInt(dst, v.Int(), 10) },
		AppendBinary: func(dst []byte, v Value) []byte { return appendBigEndian(dst, v.Int(), size) },
		AppendKey:    appendIntegerKey,
		FastCompare:  compareIntegers,
	}
}

// oidType is unsigned, and takes negative input as the same 32 bits.
func oidType() Type {
	t := integerType(26, "oid", "oid", 4)
	unsigned := func(v Value, err error) (Value, error) { return Int(int64(uint32(v.Int()))), err }
	signedBinary := t.ParseBinary
	t.ParseBinary = func(data []byte) (Value, error) { return unsigned(signedBinary(data)) }
	t.ParseText = func(text string, _ *time.Location) (Value, error) {
		return unsigned(parseInteger(text, "oid", math.MinInt32, math.MaxUint32))
	}
	return t
}

func parseInteger(text, typeName string, least, greatest int64) (Value, error) {
	n, err := strconv.ParseInt(trimInput(text), 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return Null, invalidInput(typeName, text)
	} else if err != nil || n < least || n > greatest {
		return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, typeName)
	}
	return Int(n), nil
}
