package value

import (
	"encoding/hex"
	"strings"
	"time"
)

const uuidSize = 16

// UUID is uuid. A value and its key are its 16 bytes.
var UUID = define(Type{
	OID: 2950, Name: "uuid", SQLName: "uuid", Size: uuidSize, Category: CategoryUser, Exact: true,
	ParseText:    parseUUID,
	ParseBinary:  func(data []byte) (Value, error) { return String(string(data)), checkBinarySize(data, uuidSize) },
	AppendText:   appendUUID,
	AppendBinary: appendStringBytes,
	AppendKey:    appendStringBytes,
	FastCompare:  compareBytewise,
})

// parseUUID allows braces, and a hyphen after any group of four digits.
func parseUUID(text string, _ *time.Location) (Value, error) {
	rest, data := text, make([]byte, 0, uuidSize)
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		rest = text[1 : len(text)-1]
	}
	for len(rest) >= 4 && len(data) < uuidSize {
		var err error
		if data, err = hex.AppendDecode(data, []byte(rest[:4])); err != nil {
			return Null, invalidInput("uuid", text)
		}
		if rest = rest[4:]; len(data) < uuidSize {
			rest = strings.TrimPrefix(rest, "-")
		}
	}
	if len(data) < uuidSize || rest != "" {
		return Null, invalidInput("uuid", text)
	}
	return String(Borrow(data)), nil
}

func appendUUID(dst []byte, v Value, _ *time.Location) []byte {
	data := []byte(v.Str())
	for _, size := range [...]int{4, 2, 2, 2} {
		dst, data = append(hex.AppendEncode(dst, data[:size]), '-'), data[size:]
	}
	return hex.AppendEncode(dst, data)
}
