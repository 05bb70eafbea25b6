package expr

import (
	"cmp"
	"strings"

	"github.com/freshetdb/freshet/internal/value"
)

// A Keyset is the test of which side of a cursor a row lies on, under an order. Unlike SQL's comparison of rows, it
// places NULLs and descending columns as ORDER BY does, and is never NULL.
//
// A cursor is a packed list with the key of each part, or else one of the two keys below.
type Keyset struct {
	Order []value.KeyPart
	Op    Op // Ge, Le or Lt: how the row stands to the cursor
}

// Keys that lie before and after those of all values.
const (
	LowestKey  = "\x00"
	HighestKey = "\xff"
)

// NextKey returns the first key of a cursor, and the rest.
func NextKey(cursor value.Packed) (string, value.Packed) {
	if cursor == "" {
		return LowestKey, ""
	}
	key, rest := cursor.Next()
	return key.Str(), rest
}

// Test returns the condition on a cursor and on one column for each part of the order.
func (k Keyset) Test(cursor *Expr, columns []*Expr) *Expr {
	var name strings.Builder
	name.WriteString(map[Op]string{Ge: "from_cursor", Le: "to_cursor", Lt: "before_cursor"}[k.Op])
	for _, part := range k.Order {
		name.WriteString(map[bool]string{false: "_asc", true: "_desc"}[part.Desc])
		if part.NullsFirst != part.Desc {
			name.WriteString("_lownulls")
		}
	}
	f := &Func{Name: name.String(), Result: value.Bool, TakesNulls: true, Infallible: true, Variadic: k.holds, Keyset: &k}
	return NewCall(f, append([]*Expr{cursor}, columns...)...)
}

func (k Keyset) holds(_ *Env, args value.Row) (value.Value, error) {
	cursor, side := value.Packed(args[0].Str()), 0
	buf := make([]byte, 0, 32)
	for i := 0; i < len(k.Order) && side == 0; i++ {
		var key string
		key, cursor = NextKey(cursor)
		buf = k.Order[i].Append(buf[:0], args[i+1])
		side = cmp.Compare(value.Borrow(buf), key)
	}
	return value.Boolean(k.Op == Ge && side >= 0 || k.Op == Le && side <= 0 || k.Op == Lt && side < 0), nil
}
