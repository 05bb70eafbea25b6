package value

import (
	"encoding/hex"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// Bytea is a string of any bytes.
var Bytea = define(Type{
	OID: 17, Name: "bytea", SQLName: "bytea", Size: -1, Category: CategoryUser, Exact: true,
	ParseText: func(text string, _ *time.Location) (Value, error) {
		if digits, ok := strings.CutPrefix(text, `\x`); ok {
			return ParseHexBytes(digits)
		}
		return ParseEscapedBytes(text)
	},
	ParseBinary: func(data []byte) (Value, error) { return String(string(data)), CheckSize(len(data)) },
	AppendText: func(dst []byte, v Value, _ *time.Location) []byte {
		return hex.AppendEncode(append(dst, `\x`...), []byte(v.Str()))
	},
	AppendBinary: appendStringBytes,
	AppendKey:    appendBytewiseKey,
	FastCompare:  compareBytewise,
})

// ParseHexBytes reads pairs of hexadecimal digits, which may have white space between them.
func ParseHexBytes(text string) (Value, error) {
	data := make([]byte, 0, len(text)/2)
	for {
		if text = strings.TrimLeft(text, " \t\n\r"); text == "" {
			return String(Borrow(data)), CheckSize(len(data))
		}
		var b byte
		for range 2 {
			if text == "" {
				return Null, sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
			}
			digit, err := strconv.ParseUint(text[:1], 16, 4)
			if err != nil {
				r, _ := utf8.DecodeRuneInString(text)
				return Null, sqlerr.New(sqlerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, r)
			}
			b, text = b<<4|byte(digit), text[1:]
		}
		data = append(data, b)
	}
}

// ParseEscapedBytes reads bytes among which a backslash starts another backslash or three octal digits.
func ParseEscapedBytes(text string) (Value, error) {
	data := make([]byte, 0, len(text))
	for {
		plain, rest, found := strings.Cut(text, `\`)
		if data = append(data, plain...); !found {
			return String(Borrow(data)), CheckSize(len(data))
		}
		if strings.HasPrefix(rest, `\`) {
			data, text = append(data, '\\'), rest[1:]
		} else if b, err := strconv.ParseUint(rest[:min(len(rest), 3)], 8, 8); err == nil && len(rest) >= 3 {
			data, text = append(data, byte(b)), rest[3:]
		} else {
			return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
}
