package live

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/value"
)

var pairColumns = []value.Field{{Name: "id", Type: value.Int8}, {Name: "n", Type: value.Int8}}

// pair returns a row that shows a key and a number, and is sorted by a hidden place.
func pair(id value.Value, n, place, weight int64) bag.Item {
	return bag.NewItem(value.Row{id, value.Int(n), value.Int(place)}, []value.KeyPart{{Column: 2, Type: value.Int8}}, 2, weight)
}

func idOf(row value.Packed) value.Value {
	id, _ := row.Next()
	return id
}

// shuffle changes a few rows of a list whose keys are mostly distinct.
func shuffle(rng *rand.Rand, b *bag.Bag) {
	for range rng.IntN(6) {
		it, ok := b.At(rng.Int64N(12))
		id, n := value.Int(rng.Int64N(200)), rng.Int64N(2)
		if rng.IntN(100) == 0 {
			id = value.Value{}
		}
		if it.Weight = -1; ok {
			if b.Add(it); rng.IntN(3) > 0 {
				id = idOf(it.Row())
			}
		}
		if rng.IntN(8) > 0 {
			b.Add(pair(id, n, rng.Int64N(20), 1))
		}
	}
}

func keyProblem(rows []value.Packed) (code string) {
	seen := map[int64]bool{}
	for _, row := range rows {
		id := idOf(row)
		if id.IsNull() {
			return "23502"
		} else if seen[id.Int()] {
			code = "23505"
		}
		seen[id.Int()] = true
	}
	return code
}

func TestKeyedOpsTouchEachKeyOnceAndBadKeysAreFound(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var b bag.Bag
	keys, seen := NewKeys(pairColumns, []int{0}, b.Snapshot), map[string]int{}
	for range 10000 {
		before := b.Freeze()
		shuffle(rng, &b)
		rows, want, edit := list(before), list(b.Snapshot), Compare(before, b.Snapshot)
		keys = keys.After(edit)
		code := ""
		if err := keys.Err(time.UTC); err != nil {
			code = err.Code
		}
		if seen[code]++; code != keyProblem(want) {
			t.Fatalf("%q gave %q", want, code)
		} else if code != "" || keyProblem(rows) != "" {
			continue
		}
		touched := map[int64]bool{}
		for _, op := range keys.Ops(edit) {
			id := idOf(op.Row).Int()
			if touched[id] || op.Kind == Update && (rows[op.Index] != op.Previous || idOf(op.Previous).Int() != id) {
				t.Fatalf("%v does not fit %q", op, rows)
			}
			if touched[id], seen[string(op.Kind)] = true, seen[string(op.Kind)]+1; op.Kind == Insert {
				op.To = op.Index
			} else {
				rows = slices.Delete(rows, op.Index, op.Index+1)
			}
			if op.Kind != Delete {
				rows = slices.Insert(rows, op.To, op.Row)
			}
		}
		if !slices.Equal(rows, want) {
			t.Fatalf("got %q, want %q", rows, want)
		}
	}
	if len(seen) != 7 {
		t.Errorf("some case never came up: %v", seen)
	}
}

func TestARowInBothListsIsNeverSentOrDecodedAgain(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	var b bag.Bag
	for range 10000 {
		before := b.Freeze()
		shuffle(rng, &b)
		rows, want, edit := list(before), list(b.Snapshot), Compare(before, b.Snapshot)
		fresh := slices.Clone(want)
		for _, row := range rows {
			if i := slices.Index(fresh, row); i >= 0 {
				fresh = slices.Delete(fresh, i, i+1)
			}
		}
		var sent, decoded int
		for _, op := range edit.Ops() {
			if op.Kind == Insert || op.Kind == Update {
				sent++
			}
		}
		got, _ := Apply(edit, rows, func(row value.Packed, dst *value.Packed) error {
			*dst, decoded = row, decoded+1
			return nil
		})
		if !slices.Equal(got, want) || sent != len(fresh) || decoded != len(fresh) {
			t.Fatalf("%q to %q gave %q, sending %d rows and decoding %d", rows, want, got, sent, decoded)
		}
	}
}

func TestRowsThatKeepTheirOrderStayWhenTheirHiddenKeysChange(t *testing.T) {
	var before, after bag.Bag
	for i := range int64(100) {
		if before.Add(item(i, i, 1)); i != 50 {
			after.Add(item(i, 1000+i, 1))
		}
	}
	if ops := Patch(before.Snapshot, after.Snapshot); len(ops) != 1 || ops[0].Kind != Delete || ops[0].Index != 50 {
		t.Fatalf("got %v", ops)
	}
}
