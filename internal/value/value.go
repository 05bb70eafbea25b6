// Package value holds SQL's types and values: how they are kept, packed into rows, ordered, and written as
// text and in binary.
package value

import (
	"math"
	"unsafe"
)

// A Value is NULL, a 64-bit word or an immutable string of bytes. It does not know its SQL type: the plan
// does, and the [Type] says what the word or the bytes mean. The zero Value is NULL.
//
// It is two machine words, so that it travels in registers and an integer never allocates.
type Value struct {
	_    [0]func() // == would compare addresses; use Identical
	data *byte     // nil for NULL, &wordMark for a word, otherwise the first byte
	n    int64     // the word, or the number of bytes
}

// MaxSize is the most bytes that one value may take.
const MaxSize = 256 << 20

var wordMark, emptyMark byte

// Null is SQL's NULL.
var Null Value

// Int returns a word: an integer of any width, a date or a time.
func Int(n int64) Value { return Value{data: &wordMark, n: n} }

// Float returns a float4 or float8. All NaNs are one value.
func Float(f float64) Value {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	return Int(int64(math.Float64bits(f)))
}

// Boolean returns true or false.
func Boolean(b bool) Value {
	if b {
		return Int(1)
	}
	return Int(0)
}

// String returns text, or the internal form of any type that is not a word.
func String(s string) Value {
	if s == "" {
		return Value{data: &emptyMark}
	}
	return Value{data: unsafe.StringData(s), n: int64(len(s))}
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.data == nil }

// IsWord reports whether v was made by Int, Float or Boolean.
func (v Value) IsWord() bool { return v.data == &wordMark }

// Int returns the word as an integer.
func (v Value) Int() int64 { return v.n }

// Float returns the word as a float.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.n)) }

// Bool reports whether a boolean is true. NULL is not.
func (v Value) Bool() bool { return v.n != 0 }

// Str returns the bytes of a value made by String, and "" for any other.
func (v Value) Str() string {
	if v.IsWord() {
		return ""
	}
	return unsafe.String(v.data, v.n)
}

// Identical reports whether two values are the same in every way. That is stricter than SQL's equality,
// under which 1.0 equals 1.00.
func Identical(a, b Value) bool {
	if a.n != b.n {
		return false
	}
	return a.data == b.data || !a.IsNull() && !b.IsNull() && !a.IsWord() && !b.IsWord() && a.Str() == b.Str()
}

// Borrow views b as a string without copying it. The string is valid only until b changes.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
