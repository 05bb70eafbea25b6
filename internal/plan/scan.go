package plan

import (
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

// Scan yields some columns of the rows of a table that meet all its conditions. The expressions that look at
// a row see the whole of the table's row.
type Scan struct {
	Output
	Table  *catalog.Table
	Index  *catalog.Index
	Emit   []int         // the table's columns that are yielded
	Reads  []int         // those, and the ones that conditions look at
	Reader *table.Reader // of Reads through Index

	// Equal is what finds the entries that a changed row concerns. Its first Prefix fix the leading columns
	// of Index.
	Equal  []Match
	Prefix int
	Range  *Range
	Filter Expr
	// When is a condition on the parameters alone, which cannot fail. Unless it is true, nothing is read.
	When Expr

	// Bounded makes this the source of a Limit, which see.
	Bounded, Reverse bool
	Sorted           int
}

// A Match requires an expression of the row to equal one of the parameters alone.
type Match struct {
	Of        Expr // cannot fail; unset in a probe
	Value     Expr
	Part      value.KeyPart // how both become keys
	NullsJoin bool          // IS NOT DISTINCT FROM
}

// AppendValues appends the key that matching rows have. It reports false if no row can match.
func AppendValues(dst []byte, env *expr.Env, matches []Match, row value.Row) ([]byte, bool, error) {
	for i := range matches {
		m := &matches[i]
		v, err := m.Value.Eval(env, row)
		if err != nil || v.IsNull() && !m.NullsJoin {
			return dst, false, err
		}
		dst = m.Part.Append(dst, v)
	}
	return dst, true, nil
}

// AppendRowKey appends the key that a row has under matches.
func AppendRowKey(dst []byte, env *expr.Env, matches []Match, row value.Row) []byte {
	for i := range matches {
		v, _ := matches[i].Of.Eval(env, row)
		dst = matches[i].Part.Append(dst, v)
	}
	return dst
}

// A Range bounds one column. First and Last are its ends in the order of Part; either may be unset.
type Range struct {
	Part                value.KeyPart
	First, Last         Expr
	WithFirst, WithLast bool
	Indexed             bool // Part follows the scan's prefix in its index
	// Seek, if set, cuts an indexed range further. First and Last may then both be unset.
	Seek *Seek
}

// Keys returns the keys that lie in the range. Those between First and Last are never those of NULL.
func (r *Range) Keys(env *expr.Env) (store.Span, error) {
	if r.First.Expr == nil && r.Last.Expr == nil {
		return r.Seek.cut(env, store.Span{Start: expr.LowestKey, End: expr.HighestKey})
	}
	present := string(r.Part.AppendPresent(nil))
	span := store.Span{Start: present, End: value.PrefixEnd(present)}
	for _, end := range []struct {
		bound Expr
		after bool
		key   *string
	}{{r.First, !r.WithFirst, &span.Start}, {r.Last, r.WithLast, &span.End}} {
		if end.bound.Expr == nil {
			continue
		}
		v, err := end.bound.Eval(env, nil)
		if err != nil || v.IsNull() {
			return store.Span{Start: present, End: present}, err
		}
		if *end.key = string(r.Part.Append(nil, v)); end.after {
			*end.key = value.PrefixEnd(*end.key)
		}
	}
	if r.Seek != nil {
		return r.Seek.cut(env, span)
	}
	return span, nil
}

// A Target is a scan's conditions with the parameters filled in.
type Target struct {
	Key    string     // of Equal
	Prefix int        // how many bytes of Key belong to the index
	Range  store.Span // of Range.Part, if the scan has a range
}

// Target evaluates the scan's conditions. It reports false if no row can meet them.
func (s *Scan) Target(env *expr.Env) (t Target, ok bool, err error) {
	if ok, _ = env.Holds(s.When.Eval, nil); !ok {
		return t, false, nil
	}
	var buf [64]byte
	key, ok, err := AppendValues(buf[:0], env, s.Equal[:s.Prefix], nil)
	if t.Prefix = len(key); ok {
		key, ok, err = AppendValues(key, env, s.Equal[s.Prefix:], nil)
	}
	if ok && s.Range != nil {
		t.Range, err = s.Range.Keys(env)
		ok = err == nil && t.Range.Start < t.Range.End
	}
	t.Key = string(key)
	return t, ok, err
}

// Point reports whether the scan fixes the whole key of its index.
func (s *Scan) Point() bool { return s.Prefix == len(s.Index.Key) }

// Span returns the keys that start with the given index's ID and then with prefix, cut to the target's
// range if the index has its column next.
func (s *Scan) Span(index catalog.ID, prefix string, t Target) (base string, span store.Span) {
	var buf [64]byte
	base = string(append(table.AppendPrefix(buf[:0], index), prefix...))
	if s.Range != nil && s.Range.Indexed {
		return base, store.Span{Start: base + t.Range.Start, End: base + t.Range.End}
	}
	return base, store.Span{Start: base, End: value.PrefixEnd(base)}
}

// Matches reports whether a row of the index's span meets the equalities and the range that the span does
// not ensure. Scratch is reused between calls.
func (s *Scan) Matches(env *expr.Env, t Target, row value.Row, scratch *[]byte) bool {
	if s.Prefix < len(s.Equal) {
		if *scratch = AppendRowKey((*scratch)[:0], env, s.Equal[s.Prefix:], row); string(*scratch) != t.Key[t.Prefix:] {
			return false
		}
	}
	return s.Range == nil || s.Range.Indexed || s.InRange(t, row, scratch)
}

// InRange reports whether a row lies in the range of a scan that has one.
func (s *Scan) InRange(t Target, row value.Row, scratch *[]byte) bool {
	*scratch = s.Range.Part.Append((*scratch)[:0], row[s.Range.Part.Column])
	if seek := s.Range.Seek; seek != nil {
		*scratch = value.AppendKey(*scratch, row, s.Index.Key[s.Prefix:][1:seek.indexed()])
	}
	return t.Range.Start <= string(*scratch) && string(*scratch) < t.Range.End
}

// WantedKey returns the key of an index that would serve all the scan's equalities on columns, and keep its
// order. It returns nil if the scan's own index does.
func (s *Scan) WantedKey() []value.KeyPart {
	var key []value.KeyPart
	for _, m := range s.Equal {
		if m.Of.Op != expr.Column || m.Part.Column < 0 {
			break
		}
		key = append(key, m.Part)
	}
	if len(key) == s.Prefix || len(key) < len(s.Equal) {
		return nil
	}
	return append(key, s.Index.Key[s.Prefix:]...)
}

// ServingIndex returns the index of t, the scan's table as it is now, that has the wanted key, or nil.
func ServingIndex(t *catalog.Table, wanted []value.KeyPart) *catalog.Index {
	for _, index := range t.Indexes {
		if SameKey(index.Key, wanted) {
			return index
		}
	}
	return nil
}

// SameKey reports whether two keys order rows alike.
func SameKey(a, b []value.KeyPart) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if a[i].Column != b[i].Column || a[i].Desc != b[i].Desc || a[i].NullsFirst != b[i].NullsFirst {
			return false
		}
	}
	return true
}
