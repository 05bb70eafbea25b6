package plan

import (
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/value"
)

// A Seek cuts an indexed range at the cursor of an expr.Keyset, by as many columns as the index shares with its order.
// It keeps the rows that tie with the cursor in those, so the keyset stays in the scan's filter.
type Seek struct {
	Cursor Expr
	Parts  []SeekPart
	// Flipped says that the index runs against the keyset's order, and Upto that its rows end at the cursor, in the
	// order of the index.
	Flipped, Upto bool
}

// A SeekPart is one part of the keyset's order. It is the index's next column, unless an equality fixes it.
type SeekPart struct {
	value.KeyPart
	Fixed Expr
}

// cut returns the keys of span, which follow the scan's prefix in its index, that are on the right side of the cursor.
func (s *Seek) cut(env *expr.Env, span store.Span) (store.Span, error) {
	v, err := s.Cursor.Eval(env, nil)
	if err != nil {
		return span, err
	}
	var bound []byte
	cursor := value.Packed(v.Str())
	for _, part := range s.Parts {
		var key string
		if key, cursor = expr.NextKey(cursor); part.Fixed.Expr == nil {
			bound = append(bound, key...)
			continue
		}
		if v, err = part.Fixed.Eval(env, nil); err != nil {
			return span, err
		}
		// Where the cursor has another value than all rows do, its later parts decide nothing.
		if fixed := string(part.Append(nil, v)); key < fixed {
			bound = append(bound, expr.LowestKey...)
			break
		} else if key > fixed {
			bound = append(bound, expr.HighestKey...)
			break
		}
	}
	if s.Flipped {
		value.Complement(bound)
	}
	if !s.Upto {
		span.Start = max(span.Start, string(bound))
	} else if end := value.PrefixEnd(string(bound)); end != "" {
		span.End = min(span.End, end)
	}
	return span, nil
}

// indexed returns how many parts are columns of the index.
func (s *Seek) indexed() (n int) {
	for _, part := range s.Parts {
		if part.Fixed.Expr == nil {
			n++
		}
	}
	return n
}
