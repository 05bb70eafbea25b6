package value

import (
	"cmp"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// CheckSize refuses a value of more than MaxSize bytes.
func CheckSize(size int) error {
	if size > MaxSize {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a value may not be larger than %d bytes", MaxSize)
	}
	return nil
}

// Bool is boolean: the word 0 or 1.
var Bool = define(Type{
	OID: 16, Name: "bool", SQLName: "boolean", Size: 1, Category: CategoryBoolean, Word: true, Exact: true,
	ParseText: parseBool,
	ParseBinary: func(data []byte) (Value, error) {
		n, err := readBigEndian(data, 1)
		return Boolean(n != 0), err
	},
	AppendText:   func(dst []byte, v Value, _ *time.Location) []byte { return append(dst, "ft"[v.Int()]) },
	AppendBinary: func(dst []byte, v Value) []byte { return append(dst, byte(v.Int())) },
	AppendKey:    appendIntegerKey,
	FastCompare:  compareIntegers,
})

// Void is the type of a function that returns nothing. Its one value is the empty string.
var Void = define(Type{
	OID: 2278, Name: "void", SQLName: "void", Size: 4, Category: CategoryPseudo, Exact: true,
	ParseText:    func(string, *time.Location) (Value, error) { return String(""), nil },
	ParseBinary:  func([]byte) (Value, error) { return String(""), nil },
	AppendText:   func(dst []byte, _ Value, _ *time.Location) []byte { return dst },
	AppendBinary: func(dst []byte, _ Value) []byte { return dst },
})

func parseBool(text string, _ *time.Location) (Value, error) {
	word := strings.ToLower(trimInput(text))
	abbreviates := func(full string) bool { return word != "" && strings.HasPrefix(full, word) }
	switch {
	case abbreviates("true") || abbreviates("yes") || word == "on" || word == "1":
		return Boolean(true), nil
	case abbreviates("false") || abbreviates("no") || word == "off" || word == "of" || word == "0":
		return Boolean(false), nil
	}
	return Null, invalidInput("boolean", text)
}

func trimInput(text string) string {
	if text != "" && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return strings.Trim(text, " \t\n\r\v\f")
}

func invalidInput(typeName, text string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, typeName, text)
}

// checkBinarySize refuses a binary form that does not have exactly the given size.
func checkBinarySize(data []byte, size int) error {
	if len(data) < size {
		return sqlerr.New(sqlerr.ProtocolViolation, "insufficient data left in message")
	} else if len(data) > size {
		return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format")
	}
	return nil
}

// readBigEndian reads a signed integer of exactly the given size.
func readBigEndian(data []byte, size int) (int64, error) {
	if err := checkBinarySize(data, size); err != nil {
		return 0, err
	}
	n := int64(int8(data[0]))
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	return n, nil
}

func appendBigEndian(dst []byte, n int64, size int) []byte {
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}

func appendIntegerKey(dst []byte, v Value) []byte { return AppendIntKey(dst, v.Int()) }

func compareIntegers(a, b Value) int { return cmp.Compare(a.Int(), b.Int()) }
