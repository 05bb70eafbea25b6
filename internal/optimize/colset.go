package optimize

import (
	"encoding/binary"
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
)

// A colSet is an immutable set of column numbers.
type colSet []uint64

func setOf(cols ...rel.Col) (s colSet) {
	for _, c := range cols {
		s.insert(c.ID)
	}
	return s
}

// colsOf returns the columns that some expressions use. Nil ones are skipped.
func colsOf(exprs ...*expr.Expr) (s colSet) {
	for _, e := range exprs {
		if e != nil {
			s.insertUsed(e)
		}
	}
	return s
}

func (s *colSet) insertUsed(e *expr.Expr) {
	if e.Op == expr.Column {
		s.insert(e.Index)
	}
	for _, arg := range e.Args {
		s.insertUsed(arg)
	}
}

// insert, like insertAll and insertUsed, is only for a set that is still being built.
func (s *colSet) insert(id int) {
	for len(*s) <= id/64 {
		*s = append(*s, 0)
	}
	(*s)[id/64] |= 1 << (id % 64)
}

func (s *colSet) insertAll(other colSet) {
	for len(*s) < len(other) {
		*s = append(*s, 0)
	}
	for i, w := range other {
		(*s)[i] |= w
	}
}

func (s colSet) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

func (s colSet) has(id int) bool { return s.word(id/64)&(1<<(id%64)) != 0 }

func (s colSet) empty() bool { return s.within(nil) }

func (s colSet) within(other colSet) bool {
	for i, w := range s {
		if w&^other.word(i) != 0 {
			return false
		}
	}
	return true
}

func (s colSet) meets(other colSet) bool {
	for i, w := range s {
		if w&other.word(i) != 0 {
			return true
		}
	}
	return false
}

func (s colSet) union(other colSet) colSet {
	if other.within(s) {
		return s
	}
	u := make(colSet, max(len(s), len(other)))
	for i := range u {
		u[i] = s.word(i) | other.word(i)
	}
	return u
}

func (s colSet) minus(other colSet) colSet {
	d := make(colSet, len(s))
	for i, w := range s {
		d[i] = w &^ other.word(i)
	}
	return d
}

func (s colSet) intersect(other colSet) colSet { return s.minus(s.minus(other)) }

// pick returns those of cols that are in the set.
func (s colSet) pick(cols []rel.Col) []rel.Col {
	return slices.DeleteFunc(slices.Clone(cols), func(c rel.Col) bool { return !s.has(c.ID) })
}

// key returns the set as a map key.
func (s colSet) key() string {
	var key []byte
	for _, w := range s {
		key = binary.AppendUvarint(key, w)
	}
	return string(key)
}

func indexOf(cols []rel.Col, id int) int {
	return slices.IndexFunc(cols, func(c rel.Col) bool { return c.ID == id })
}

func colOf(e *expr.Expr) rel.Col { return rel.Col{ID: e.Index, Type: e.Type} }

func orderCols(order []rel.Order) []rel.Col {
	cols := make([]rel.Col, len(order))
	for i, by := range order {
		cols[i] = by.Col
	}
	return cols
}
