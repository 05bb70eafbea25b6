// Package live tells a subscriber how one result differs from the last.
package live

import (
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/value"
)

// A Kind is what an Op does.
type Kind string

// The kinds of Op.
const (
	Insert Kind = "insert"
	Delete Kind = "delete"
	Update Kind = "update"
	Move   Kind = "move" // removes at Index, and then inserts at To
)

// An Op changes a list. Each applies to the list that the one before left.
type Op struct {
	Kind      Kind
	Index, To int
	Row       value.Packed // the new row, or the one that is deleted or moved
}

// Patch returns the ops that turn one list of rows into another, and none if they show the same rows, whatever
// hidden keys they are sorted by. For two versions of one result it costs what changed.
func Patch(before, after bag.Snapshot) []Op {
	var ops []Op
	bag.Diff(before, after, func(position int64, d bag.Item) {
		for i := range d.Weight {
			ops = append(ops, Op{Kind: Insert, Index: int(position + i), Row: d.Row()})
		}
		for range -d.Weight {
			ops = append(ops, Op{Kind: Delete, Index: int(position), Row: d.Row()})
		}
	})
	if len(ops) == 0 || before.Len() == after.Len() && sameRows(before, after, int64(ops[0].Index), int64(ops[len(ops)-1].Index)+1) {
		return nil
	}
	return pairUp(ops)
}

func sameRows(a, b bag.Snapshot, start, end int64) bool {
	for end = min(end, a.Len()); start < end; {
		x, _ := a.At(start)
		y, _ := b.At(start)
		if start++; x.Row() != y.Row() {
			return false
		}
	}
	return true
}

// pairUp makes one op of a delete and an insert that follow each other, if they share their place or their row.
func pairUp(ops []Op) []Op {
	paired := ops[:0]
	for i := 0; i < len(ops); i++ {
		if i+1 == len(ops) || ops[i].Kind == ops[i+1].Kind {
			paired = append(paired, ops[i])
			continue
		}
		gone, added := ops[i], ops[i+1]
		if gone.Kind == Insert {
			gone, added = added, gone
			gone.Index-- // as it was before the insert
		}
		switch samePlace, sameRow := gone.Index == added.Index, gone.Row == added.Row; {
		case samePlace && sameRow:
		case samePlace:
			paired = append(paired, Op{Kind: Update, Index: added.Index, Row: added.Row})
		case sameRow:
			paired = append(paired, Op{Kind: Move, Index: gone.Index, To: added.Index, Row: added.Row})
		default:
			paired = append(paired, ops[i])
			continue
		}
		i++
	}
	return paired
}
