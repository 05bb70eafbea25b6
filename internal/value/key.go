package value

import "strings"

// A KeyPart is one column of an ordering, an index or a grouping.
type KeyPart struct {
	Column     int
	Type       *Type
	Desc       bool
	NullsFirst bool
}

// Reversed returns the opposite order. Its keys are the complement of p's.
func (p KeyPart) Reversed() KeyPart {
	p.Desc, p.NullsFirst = !p.Desc, !p.NullsFirst
	return p
}

// The first byte of a part, before a descending part is complemented.
const (
	keyLowNull  = 1
	keyPresent  = 2
	keyHighNull = 3
)

// Append appends the key of v. Keys sort bytewise in the part's order, values that SQL holds equal have
// equal keys, and no key is a prefix of another.
func (p KeyPart) Append(dst []byte, v Value) []byte {
	start := len(dst)
	switch {
	case v.IsNull() && p.NullsFirst != p.Desc:
		dst = append(dst, keyLowNull)
	case v.IsNull():
		dst = append(dst, keyHighNull)
	case p.Type.AppendKey == nil:
		// Users cannot sort or group by such a type, but the planner may, to carry a column along.
		dst = v.AppendPacked(append(dst, keyPresent))
	default:
		dst = p.Type.AppendKey(append(dst, keyPresent), v)
	}
	if p.Desc {
		Complement(dst[start:])
	}
	return dst
}

// AppendPresent appends the prefix that the keys of all values but NULL share.
func (p KeyPart) AppendPresent(dst []byte) []byte {
	if p.Desc {
		return append(dst, ^byte(keyPresent))
	}
	return append(dst, keyPresent)
}

// AppendKey appends the key of a row.
func AppendKey(dst []byte, row Row, parts []KeyPart) []byte {
	for i := range parts {
		dst = parts[i].Append(dst, row[parts[i].Column])
	}
	return dst
}

// Complement flips every bit, which reverses the order of keys.
func Complement(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

// AppendStringKey appends s in a self-delimiting form whose bytes sort as the strings do.
func AppendStringKey(dst []byte, s string) []byte {
	for {
		before, after, found := strings.Cut(s, "\x00")
		dst = append(dst, before...)
		if !found {
			return append(dst, 0, 1)
		}
		dst, s = append(dst, 0, 0xff), after
	}
}

// PrefixEnd returns the least key that is greater than every key that starts with prefix, or "" if there
// is none.
func PrefixEnd(prefix string) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return prefix[:i] + string([]byte{prefix[i] + 1})
		}
	}
	return ""
}
