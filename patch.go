package freshet

import (
	"slices"

	"github.com/freshetdb/freshet/internal/convert"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/live"
)

// A Patch leads from the result before it to the one at Version. It belongs to the loop that gets it.
type Patch[T any] struct {
	// Reset says to start again from Rows. Otherwise there are only Ops.
	Reset bool
	Rows  []T
	// Ops apply in order, each to the list that the one before left.
	Ops     []Op[T]
	Version uint64
}

// An Op is one change to a list of rows.
type Op[T any] struct {
	Kind      OpKind
	Index, To int
	// Row is the new row, or the one that is deleted or moved.
	Row T
}

// An OpKind is what an [Op] does.
type OpKind string

// The kinds of [Op].
const (
	OpInsert OpKind = "insert" // inserts Row at Index
	OpDelete OpKind = "delete" // removes the row at Index
	OpUpdate OpKind = "update" // replaces the row at Index with Row
	OpMove   OpKind = "move"   // removes the row at Index, and then inserts it at To
)

func decodeOps[T any](m *convert.Mapping, ops []live.Op) ([]Op[T], error) {
	decoded := make([]Op[T], len(ops))
	for i, op := range ops {
		if decoded[i] = (Op[T]{Kind: OpKind(op.Kind), Index: op.Index}); op.Kind == live.Move {
			decoded[i].To = op.To
		}
		if err := decodeRow(m, op.Row, &decoded[i].Row); err != nil {
			return nil, err
		}
	}
	return decoded, nil
}

// patched returns a new list with an update's rows. It decodes only those that are not in the list before.
func patched[T any](m *convert.Mapping, before []T, u engine.Update) ([]T, error) {
	if err := checkLength[T](u.Rows); err != nil {
		return nil, err
	}
	list := gapList[T]{items: make([]T, len(before)+len(u.Ops)), gapEnd: len(u.Ops)}
	copy(list.items[list.gapEnd:], before)
	for _, op := range u.Ops {
		var removed T
		if op.Kind != live.Insert {
			removed = list.remove(op.Index)
		}
		switch op.Kind {
		case live.Move:
			*list.insert(op.To) = removed
		case live.Insert, live.Update:
			if err := decodeRow(m, op.Row, list.insert(op.Index)); err != nil {
				return nil, err
			}
		}
	}
	return list.finish(), nil
}

// A gapList keeps its spare room where it was last edited. Ops come in order of position, so any number of them
// cost one pass.
type gapList[T any] struct {
	items            []T
	gapStart, gapEnd int
}

func (l *gapList[T]) moveGap(to int) {
	end := to + l.gapEnd - l.gapStart
	if to < l.gapStart {
		copy(l.items[end:], l.items[to:l.gapStart])
	} else {
		copy(l.items[l.gapStart:], l.items[l.gapEnd:end])
	}
	l.gapStart, l.gapEnd = to, end
}

func (l *gapList[T]) remove(i int) T {
	l.moveGap(i)
	l.gapEnd++
	return l.items[l.gapEnd-1]
}

// insert makes room for an item, which is zero.
func (l *gapList[T]) insert(i int) *T {
	l.moveGap(i)
	l.gapStart++
	clear(l.items[i : i+1])
	return &l.items[i]
}

func (l *gapList[T]) finish() []T {
	return slices.Clip(slices.Delete(l.items, l.gapStart, l.gapEnd))
}
