package value

import (
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

const recordOID = 2249

// Record is the type of a record whose fields are not known. Its only value is NULL.
var Record = define(*newRecordType(nil))

// RecordOf returns the type of records with these fields. A record is stored as the packed row of its fields.
func RecordOf(fields []Field) *Type { return newRecordType(append([]Field{}, fields...)) }

// IsRecord reports whether t is a record type.
func (t *Type) IsRecord() bool { return t.OID == recordOID }

var errRecordInput = sqlerr.New(sqlerr.FeatureNotSupported, "input of anonymous composite types is not implemented")

func newRecordType(fields []Field) *Type {
	t := &Type{
		OID: recordOID, ArrayOID: arrayOIDs[recordOID], Name: "record", SQLName: "record", Size: -1,
		Category: CategoryPseudo, Modifier: -1, Fields: fields,
		Exact: !slices.ContainsFunc(fields, func(f Field) bool { return !f.Type.Exact }),

		ParseText:   func(string, *time.Location) (Value, error) { return Null, errRecordInput },
		ParseBinary: func([]byte) (Value, error) { return Null, errRecordInput },
	}
	t.AppendText, t.AppendBinary = t.appendRecordText, t.appendBinaryRecord
	if !slices.ContainsFunc(fields, func(f Field) bool { return f.Type.AppendKey == nil }) {
		t.AppendKey = t.appendRecordKey
	}
	return t
}

// sameFields reports whether values of one record type, or array of records, can be read as the other's.
func (t *Type) sameFields(other *Type) bool {
	if t.Elem != nil {
		return t.Elem.Is(other.Elem)
	}
	return t.Fields == nil || other.Fields == nil ||
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Type.Is(b.Type) })
}

// eachField folds the fields of a record into dst.
func (t *Type) eachField(dst []byte, record Value, add func(dst []byte, i int, v Value) []byte) []byte {
	rest := Packed(record.Str())
	for i := range t.Fields {
		var v Value
		v, rest = rest.Next()
		dst = add(dst, i, v)
	}
	return dst
}

func (t *Type) appendRecordText(dst []byte, record Value, zone *time.Location) []byte {
	dst = t.eachField(append(dst, '('), record, func(dst []byte, i int, v Value) []byte {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.IsNull() {
			return dst
		}
		start := len(dst)
		dst = t.Fields[i].Type.AppendText(dst, v, zone)
		if text := Borrow(dst[start:]); text == "" || strings.ContainsAny(text, `(),"\`+containerSpace) {
			return appendQuotedItem(dst[:start], strings.Clone(text), '"')
		}
		return dst
	})
	return append(dst, ')')
}

func (t *Type) appendBinaryRecord(dst []byte, record Value) []byte {
	return t.eachField(appendInt32s(dst, len(t.Fields)), record, func(dst []byte, i int, v Value) []byte {
		field := t.Fields[i].Type
		return appendBinaryItem(appendInt32s(dst, int(field.OID)), field, v)
	})
}

// appendRecordKey orders field by field, with NULL last.
func (t *Type) appendRecordKey(dst []byte, record Value) []byte {
	return t.eachField(dst, record, func(dst []byte, i int, v Value) []byte {
		return KeyPart{Type: t.Fields[i].Type}.Append(dst, v)
	})
}
