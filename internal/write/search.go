package write

import (
	"cmp"

	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

// A search finds the children that have any of some references. It reads no part of the child twice, so
// without an index it is one scan, however many references there are.
type search struct {
	tx       *Tx
	link     *link
	wanted   map[string]value.Packed // for each reference, whatever the caller needs back
	prefixes []string
	seen     keySet // of prefixes
}

func (s *search) addParent(parent value.Row, tag value.Packed) {
	s.add(appendDeclaredKey(s.tx.buf[:0], s.link.parentIndex, parent), tag,
		func(p *pair) value.Value { return p.childValue(&s.tx.Env, parent) })
}

func (s *search) addChild(child value.Row) {
	s.add(s.link.appendReference(s.tx, s.tx.buf[:0], child), "", func(p *pair) value.Value { return child[p.child] })
}

func (s *search) add(reference []byte, tag value.Packed, childValue func(*pair) value.Value) {
	if s.wanted == nil {
		s.wanted = map[string]value.Packed{}
	}
	s.wanted[string(reference)] = tag
	prefix := table.AppendPrefix(reference[:0], s.link.childIndex.ID)
	for i := range s.link.leading {
		prefix = s.link.childIndex.Key[i].Append(prefix, childValue(&s.link.leading[i]))
	}
	if s.seen.add(prefix) {
		s.prefixes = append(s.prefixes, string(prefix))
	}
}

// each calls visit, which must not write, with each child found. Only the columns of the foreign key and of
// the primary key are set.
func (s *search) each(visit func(child value.Row, tag value.Packed) error) error {
	if len(s.prefixes) == 0 {
		return nil
	}
	tx, l := s.tx, s.link
	child := tx.push(len(l.child.Columns))
	defer tx.pop(child)
	var failed error
	match := func() bool {
		if failed = tx.step(); failed != nil || !l.constrains(child) {
			return failed == nil
		}
		tx.buf = l.appendReference(tx, tx.buf[:0], child)
		if tag, found := s.wanted[string(tx.buf)]; found {
			failed = visit(child, tag)
		}
		return failed == nil
	}
	for _, prefix := range s.prefixes {
		span := store.Span{Start: prefix, End: value.PrefixEnd(prefix)}
		err := l.children.Scan(tx.overlay, span, false, child, nil, match)
		if err = cmp.Or(failed, err, tx.step()); err != nil {
			return err
		}
	}
	return nil
}
