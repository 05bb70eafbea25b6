package value

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// The string types. Their values are UTF-8 with no NUL, and sort bytewise, as in the C locale.
var (
	Text    = define(textType(25, "text", "text"))
	Varchar = define(textType(1043, "varchar", "character varying"))
	// Bpchar is character(n). Its values keep their trailing spaces, which comparisons ignore.
	Bpchar = define(bpcharType())
	// Name is an identifier, cut to 63 bytes.
	Name = define(nameType())
	// Unknown is the type of a literal or a parameter that has not been given one yet.
	Unknown = define(unknownType())
)

const maxNameSize = 63

func textType(oid uint32, name, sqlName string) Type {
	return Type{
		OID: oid, Name: name, SQLName: sqlName, Size: -1, Category: CategoryString, Exact: true,
		ParseText:    func(text string, _ *time.Location) (Value, error) { return String(text), CheckText(text) },
		ParseBinary:  func(data []byte) (Value, error) { return String(string(data)), CheckText(Borrow(data)) },
		AppendText:   func(dst []byte, v Value, _ *time.Location) []byte { return append(dst, v.Str()...) },
		AppendBinary: appendStringBytes,
		AppendKey:    appendBytewiseKey,
		FastCompare:  compareBytewise,
	}
}

func bpcharType() Type {
	t := textType(1042, "bpchar", "character")
	unpadded := func(v Value) string { return strings.TrimRight(v.Str(), " ") }
	t.Exact = false
	t.AppendKey = func(dst []byte, v Value) []byte { return AppendStringKey(dst, unpadded(v)) }
	t.FastCompare = func(a, b Value) int { return strings.Compare(unpadded(a), unpadded(b)) }
	return t
}

func nameType() Type {
	t := textType(19, "name", "name")
	t.Size = maxNameSize + 1
	t.ParseText = parseName
	t.ParseBinary = func(data []byte) (Value, error) { return parseName(string(data), nil) }
	return t
}

func parseName(text string, _ *time.Location) (Value, error) {
	end := min(len(text), maxNameSize)
	for 0 < end && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return String(text[:end]), CheckText(text)
}

func unknownType() Type {
	t := textType(705, "unknown", "unknown")
	t.Size, t.Category = -2, CategoryUnknown
	return t
}

// CheckText refuses a string that is not UTF-8, has a NUL or is too large.
func CheckText(text string) error {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return CheckSize(len(text))
	}
	for {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire,
				`invalid byte sequence for encoding "UTF8": 0x%02x`, text[0])
		}
		text = text[size:]
	}
}

func appendStringBytes(dst []byte, v Value) []byte { return append(dst, v.Str()...) }

func appendBytewiseKey(dst []byte, v Value) []byte { return AppendStringKey(dst, v.Str()) }

func compareBytewise(a, b Value) int { return strings.Compare(a.Str(), b.Str()) }
