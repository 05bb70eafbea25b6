package value

import (
	"iter"
	"math"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

const (
	// MaxDimensions is the most dimensions that an array can have.
	MaxDimensions = 6
	// MaxElements is the most elements, chosen so that they also fit in MaxSize as a Row.
	MaxElements = MaxSize / 16
)

// A Dimension is the range of one subscript of an array.
type Dimension struct{ Lower, Length int }

// Upper returns the last subscript.
func (d Dimension) Upper() int { return d.Lower + d.Length - 1 }

// An Array is an array value taken apart.
//
// Its stored form is a packed row: the number of dimensions, the lower bound and length of each, and the
// elements, with the last subscript varying fastest. An array with no elements has no dimensions.
type Array struct {
	Dims     []Dimension
	Elements Packed
}

// ArrayElements returns the elements of an array, of however many dimensions, in storage order.
func ArrayElements(array Value) Packed {
	dimensions, rest := Packed(array.Str()).Next()
	return rest.Skip(2 * int(dimensions.Int()))
}

// OpenArray takes an array apart. NULL opens as the empty array.
func OpenArray(array Value) Array {
	if array.IsNull() {
		return Array{}
	}
	count, rest := Packed(array.Str()).Next()
	dims := make([]Dimension, count.Int())
	for i := range dims {
		var lower, length Value
		lower, rest = rest.Next()
		length, rest = rest.Next()
		dims[i] = Dimension{int(lower.Int()), int(length.Int())}
	}
	return Array{dims, rest}
}

// NewArray returns an array of one dimension that starts at 1. The caller answers for its size.
func NewArray(elements Row) Value {
	return Array{[]Dimension{{1, len(elements)}}, elements.Pack()}.pack()
}

// Len returns the number of elements.
func (a Array) Len() int {
	n := min(len(a.Dims), 1)
	for _, d := range a.Dims {
		n *= d.Length
	}
	return n
}

// Value puts the array together, unless it is beyond the limits.
func (a Array) Value() (Value, error) {
	if err := CheckDimensions(a.Dims); err != nil {
		return Null, err
	}
	if len(a.Elements) > MaxSize {
		return Null, ErrArrayTooLarge
	}
	return a.pack(), nil
}

func (a Array) pack() Value {
	if a.Elements == "" {
		a.Dims = nil
	}
	buf := AppendIntKey(make([]byte, 0, 1+6*len(a.Dims)+len(a.Elements)), int64(len(a.Dims)))
	for _, d := range a.Dims {
		buf = AppendIntKey(AppendIntKey(buf, int64(d.Lower)), int64(d.Length))
	}
	return String(Borrow(append(buf, a.Elements...)))
}

// ErrArrayTooLarge refuses an array of too many elements or bytes.
var ErrArrayTooLarge error = sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed")

// CheckDimensions returns an error if no array can have this shape.
func CheckDimensions(dims []Dimension) error {
	if len(dims) > MaxDimensions {
		return tooManyDimensions(len(dims))
	}
	count := 1
	for _, d := range dims {
		if d.Length < 0 || d.Length > MaxElements || count*d.Length > MaxElements {
			return ErrArrayTooLarge
		}
		if d.Lower+d.Length > math.MaxInt32 {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "array lower bound is too large: %d", d.Lower)
		}
		count *= d.Length
	}
	return nil
}

func tooManyDimensions(n int) error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded,
		"number of array dimensions (%d) exceeds the maximum allowed (%d)", n, MaxDimensions)
}

// All yields the values of p. Strings share p's memory.
func (p Packed) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for rest := p; rest != ""; {
			var v Value
			if v, rest = rest.Next(); !yield(v) {
				return
			}
		}
	}
}

// Skip returns p without its first n values.
func (p Packed) Skip(n int) Packed {
	for range n {
		_, p = p.Next()
	}
	return p
}

// appendArrayKey orders by elements, with NULL last and a prefix first; then by lengths; then by lower bounds.
func appendArrayKey(dst []byte, elem *Type, v Value) []byte {
	a, part := OpenArray(v), KeyPart{Type: elem}
	for element := range a.Elements.All() {
		dst = part.Append(dst, element)
	}
	dst = append(dst, keyLowNull, byte(len(a.Dims)))
	for _, d := range a.Dims {
		dst = AppendIntKey(dst, int64(d.Length))
	}
	for _, d := range a.Dims {
		dst = AppendIntKey(dst, int64(d.Lower))
	}
	return dst
}
