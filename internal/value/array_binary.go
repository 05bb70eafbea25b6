package value

import (
	"encoding/binary"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// appendBinaryArray writes the number of dimensions, whether any element is NULL, the element type, the
// length and lower bound of each dimension, and the elements.
func appendBinaryArray(dst []byte, elem *Type, a Array) []byte {
	flags := len(dst) + 7
	dst = appendInt32s(dst, len(a.Dims), 0, int(elem.OID))
	for _, d := range a.Dims {
		dst = appendInt32s(dst, d.Length, d.Lower)
	}
	for v := range a.Elements.All() {
		if v.IsNull() {
			dst[flags] = 1
		}
		dst = appendBinaryItem(dst, elem, v)
	}
	return dst
}

func appendInt32s(dst []byte, numbers ...int) []byte {
	for _, n := range numbers {
		dst = binary.BigEndian.AppendUint32(dst, uint32(n))
	}
	return dst
}

// appendBinaryItem writes an element or a field after its length, which is -1 for NULL.
func appendBinaryItem(dst []byte, t *Type, v Value) []byte {
	dst = appendInt32s(dst, -1)
	if start := len(dst); !v.IsNull() {
		dst = t.AppendBinary(dst, v)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

// An arrayDecoder reads the binary form of an array. Past the end of its data it yields zeros.
type arrayDecoder struct {
	data      []byte
	truncated bool
}

func (d *arrayDecoder) int32() int {
	if len(d.data) < 4 {
		d.truncated = true
		return 0
	}
	n := int32(binary.BigEndian.Uint32(d.data))
	d.data = d.data[4:]
	return int(n)
}

func (d *arrayDecoder) header(elem *Type) ([]Dimension, error) {
	rank, flags, oid := d.int32(), d.int32(), uint32(d.int32())
	switch {
	case d.truncated || rank < 0 || flags&^1 != 0:
		return nil, errBinaryArray
	case rank > MaxDimensions:
		return nil, tooManyDimensions(rank)
	case oid != elem.OID && ByOID(oid) != nil && ByOID(elem.OID) != nil: // other OIDs differ between servers
		return nil, sqlerr.New(sqlerr.DatatypeMismatch,
			"binary data has array element type %d (%s) instead of expected %d (%s)",
			oid, ByOID(oid).SQLName, elem.OID, elem.SQLName)
	}
	dims := make([]Dimension, rank)
	for i := range dims {
		dims[i].Length = d.int32()
		dims[i].Lower = d.int32()
	}
	return dims, CheckDimensions(dims)
}

func (d *arrayDecoder) element(elem *Type) (Value, error) {
	size := d.int32()
	if d.truncated || size < -1 || size > len(d.data) {
		return Null, errBinaryArray
	}
	if size == -1 {
		return Null, nil
	}
	item := d.data[:size]
	d.data = d.data[size:]
	return elem.ParseBinary(item)
}

var errBinaryArray = sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format in array")

func parseBinaryArray(data []byte, elem *Type) (Value, error) {
	d := arrayDecoder{data: data}
	dims, err := d.header(elem)
	if err != nil {
		return Null, err
	}
	var elements []byte
	for range (Array{Dims: dims}).Len() {
		v, err := d.element(elem)
		if err != nil {
			return Null, err
		}
		if elements = v.AppendPacked(elements); len(elements) > MaxSize {
			return Null, ErrArrayTooLarge
		}
	}
	if d.truncated || len(d.data) > 0 {
		return Null, errBinaryArray
	}
	return Array{dims, Packed(Borrow(elements))}.Value()
}
