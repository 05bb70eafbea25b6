// Package live tells a subscriber how one result differs from the last.
package live

import (
	"cmp"
	"slices"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/value"
)

// A Kind is what an Op does.
type Kind string

// The kinds of Op.
const (
	Insert Kind = "insert"
	Delete Kind = "delete"
	Update Kind = "update" // replaces Previous at Index; under a key it may also take the row to To
	Move   Kind = "move"   // removes at Index, and then inserts at To
)

// An Op changes a list. Each applies to the list that the one before left.
type Op struct {
	Kind      Kind
	Index, To int
	Row       value.Packed // the new row, or the one that is deleted or moved
	Previous  value.Packed
}

// Patch returns the ops that turn one list of rows into another, and none if they show the same rows, whatever
// hidden keys they are sorted by. For two versions of one result it costs what changed.
func Patch(before, after bag.Snapshot) []Op { return Compare(before, after).Ops() }

// Ops returns the edit as ops. A row that is in both lists is moved or left alone, and never sent again.
func (e Edit) Ops() []Op { return e.ops(e.matchRows(), true) }

// An anchor is a row that goes and one that comes, which share a place in the list.
type anchor struct{ gone, added int }

// ops lays the rows that go and come on one line of slots, in which those that go are filled at first. Each op empties
// a slot, fills one or does both, and its positions count the filled slots before them.
//
// From has, for each added row, the gone row that it continues, or -1. With replace, other rows that go and come in
// one place become updates.
func (e Edit) ops(from []int, replace bool) []Op {
	if e.Empty() {
		return nil
	}
	to := slices.Repeat([]int{-1}, len(e.gone))
	for j, i := range from {
		if i >= 0 {
			to[i] = j
		}
	}
	l := e.layOut(from, to, e.anchors(from), replace)
	ops := make([]Op, 0, max(len(e.gone), len(e.added)))
	for _, s := range l.slots {
		i, j := s.gone, s.added
		if i < 0 {
			i = from[j]
		} else if j < 0 {
			j = to[i]
		}
		var op Op
		if i >= 0 {
			if l.ofGone[i] < 0 {
				continue // done at its other end
			}
			op = Op{Kind: Delete, Index: e.gone[i].kept + l.filled.before(l.ofGone[i]), Row: e.gone[i].row}
			l.filled.add(l.ofGone[i], -1)
			l.ofGone[i] = -1
		}
		if j >= 0 {
			at, row := e.added[j].kept+l.filled.before(l.ofAdded[j]), e.added[j].row
			l.filled.add(l.ofAdded[j], 1)
			switch {
			case i < 0:
				op = Op{Kind: Insert, Index: at, Row: row}
			case row != op.Row:
				op = Op{Kind: Update, Index: op.Index, To: at, Row: row, Previous: op.Row}
			case at != op.Index:
				op.Kind, op.To = Move, at
			default:
				continue
			}
		}
		ops = append(ops, op)
	}
	return ops
}

// anchors returns as many continued rows as can stay in place: the longest run that is in order on both sides.
func (e Edit) anchors(from []int) []anchor {
	var ends []int // for each length, the added row that ends the best run so long
	before := make([]int, len(from))
	for j, i := range from {
		if i < 0 || e.gone[i].kept != e.added[j].kept {
			continue
		}
		n, _ := slices.BinarySearchFunc(ends, i, func(end, i int) int { return cmp.Compare(from[end], i) })
		if n > 0 {
			before[j] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, j)
		}
		ends[n] = j
	}
	run := make([]anchor, len(ends), len(ends)+1)
	for n := len(ends) - 1; n >= 0; n-- {
		j := ends[n]
		if n < len(ends)-1 {
			j = before[run[n+1].added]
		}
		run[n] = anchor{from[j], j}
	}
	return run
}

type layout struct {
	slots           []anchor // with -1 for the side that a slot lacks
	ofGone, ofAdded []int
	filled          counts
}

func (e Edit) layOut(from, to []int, anchors []anchor, replace bool) layout {
	total := len(e.gone) + len(e.added)
	numbers := make([]int, 2*total)
	l := layout{make([]anchor, 0, total), numbers[:len(e.gone)], numbers[len(e.gone):total], numbers[total:]}
	var i, j int
	place := func(gone, added bool) {
		s := anchor{-1, -1}
		if gone {
			l.filled.add(len(l.slots), 1)
			s.gone, l.ofGone[i] = i, len(l.slots)
			i++
		}
		if added {
			s.added, l.ofAdded[j] = j, len(l.slots)
			j++
		}
		l.slots = append(l.slots, s)
	}
	for _, next := range append(anchors, anchor{len(e.gone), len(e.added)}) {
		for i < next.gone || j < next.added {
			switch {
			case j == next.added || i < next.gone && e.gone[i].kept < e.added[j].kept:
				place(true, false)
			case i == next.gone || e.added[j].kept < e.gone[i].kept:
				place(false, true)
			case !replace || to[i] >= 0:
				place(true, false)
			default:
				place(from[j] < 0, true)
			}
		}
		if i < len(e.gone) {
			place(true, true)
		}
	}
	return l
}

// counts is a Fenwick tree.
type counts []int

func (c counts) add(i, n int) {
	for ; i < len(c); i |= i + 1 {
		c[i] += n
	}
}

func (c counts) before(i int) (sum int) {
	for ; i > 0; i &= i - 1 {
		sum += c[i-1]
	}
	return sum
}
