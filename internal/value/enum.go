package value

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// NewEnum returns an enum type, with its Labels in order. A value is stored as its label, and its key is that
// of the label's Order as a float8.
func NewEnum(oid, arrayOID uint32, name string, labels []Label) *Type {
	labels = slices.SortedFunc(slices.Values(labels), func(a, b Label) int { return cmp.Compare(a.Order, b.Order) })
	byName := make(map[string]Label, len(labels))
	for _, label := range labels {
		byName[label.Name] = label
	}
	parse := func(text string, _ *time.Location) (Value, error) {
		label, ok := byName[text]
		if !ok {
			return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, name, text)
		}
		return String(label.Name), nil
	}
	return &Type{
		OID: oid, ArrayOID: arrayOID, Name: name, SQLName: name, Size: 4,
		Category: CategoryEnum, Modifier: -1, Labels: labels, Exact: true,

		ParseText:    parse,
		ParseBinary:  func(data []byte) (Value, error) { return parse(string(data), nil) },
		AppendText:   func(dst []byte, v Value, _ *time.Location) []byte { return append(dst, v.Str()...) },
		AppendBinary: func(dst []byte, v Value) []byte { return append(dst, v.Str()...) },
		AppendKey: func(dst []byte, v Value) []byte {
			if label, ok := byName[v.Str()]; ok {
				return Float8.AppendKey(dst, Float(label.Order))
			}
			// A label that another version of the type has must not pass for one of these.
			return AppendStringKey(Float8.AppendKey(dst, Float(math.Inf(1))), v.Str())
		},
	}
}
