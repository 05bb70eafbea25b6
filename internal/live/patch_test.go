package live

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/value"
)

// item returns a row that shows one number and is sorted by a hidden one.
func item(shown, hidden, weight int64) bag.Item {
	return bag.NewItem(value.Row{value.Int(shown), value.Int(hidden)}, []value.KeyPart{{Column: 1, Type: value.Int8}}, 1, weight)
}

func list(s bag.Snapshot) (rows []value.Packed) {
	for row := range s.Rows() {
		rows = append(rows, row)
	}
	return rows
}

func TestPatchLeadsToTheNewListAndIsEmptyOnlyIfThatIsTheSame(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var b bag.Bag
	for range 20000 {
		before := b.Freeze()
		for range rng.IntN(3) {
			if it, ok := b.At(rng.Int64N(8)); ok {
				it.Weight = -1
				b.Add(it)
			}
			if b.Len() < 6 {
				b.Add(item(rng.Int64N(3), rng.Int64N(6), 1))
			}
		}
		rows, want, ops := list(before), list(b.Snapshot), Patch(before, b.Snapshot)
		if slices.Equal(rows, want) != (len(ops) == 0) {
			t.Fatalf("%q to %q gave %v", rows, want, ops)
		}
		for _, op := range ops {
			if op.Kind != Insert {
				rows = slices.Delete(rows, op.Index, op.Index+1)
			}
			if op.Kind == Move {
				op.Index = op.To
			}
			if op.Kind != Delete {
				rows = slices.Insert(rows, op.Index, op.Row)
			}
		}
		if !slices.Equal(rows, want) {
			t.Fatalf("%v led to %q, want %q", ops, rows, want)
		}
	}
}

func TestOneRowMovingInALongListIsOneOp(t *testing.T) {
	var b bag.Bag
	for i := range int64(10000) {
		b.Add(item(i, 2*i, 1))
	}
	before := b.Freeze()
	b.Add(item(9000, 18000, -1))
	b.Add(item(9000, 21, 1))
	if ops := Patch(before, b.Snapshot); len(ops) != 1 || ops[0].Kind != Move || ops[0].Index != 9000 || ops[0].To != 11 {
		t.Fatalf("got %v", ops)
	}
}
