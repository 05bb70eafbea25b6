package bag

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/value"
)

func keyed(key int, row string, weight int64) Item {
	prefix := value.AppendIntKey(nil, int64(key))
	return Item{Key: string(prefix) + row, Split: len(prefix), Weight: weight}
}

func TestDigestFollowsTheListAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var b Bag
	var held []Item
	var digest *Digest
	lists := map[[2]uint64]string{}
	for step := range 240 {
		// The tree grows to three levels, and shrinks to nothing.
		for range random.IntN(40) {
			if step < 100 {
				held = append(held, keyed(random.IntN(5000), string(rune('a'+random.IntN(3))), 1+random.Int64N(5)))
				b.Add(held[len(held)-1])
			} else if len(held) > 0 {
				it := held[0]
				held, it.Weight = held[1:], -it.Weight
				b.Add(it)
			}
		}
		rows := b.Freeze()
		digest = digest.Next(rows)
		var list strings.Builder
		for row := range rows.Rows() {
			list.WriteString(string(row))
		}
		if other, ok := lists[digest.Sum()]; ok && other != list.String() {
			t.Fatalf("step %d: two lists have one digest", step)
		}
		if lists[digest.Sum()] = list.String(); step%8 != 0 {
			continue
		}
		var renumbered Bag
		for i, row := range list.String() {
			renumbered.Add(keyed(i, string(row), 1))
		}
		if fresh := (*Digest)(nil).Next(renumbered.Freeze()); fresh.Sum() != digest.Sum() {
			t.Fatalf("step %d: one list has two digests", step)
		}
	}
}

func TestDigestTellsOrdersOfRepeatedRowsApart(t *testing.T) {
	sum := func(list string) [2]uint64 {
		var b Bag
		for i, row := range list {
			b.Add(keyed(i, string(row), 1))
		}
		return (*Digest)(nil).Next(b.Freeze()).Sum()
	}
	if sum("abaca") == sum("acaba") || sum("aa") == sum("a") || sum("a") == sum("") {
		t.Error("different lists have one digest")
	}
}

func TestDigestCostsWhatChanged(t *testing.T) {
	var b Bag
	for i := range 50_000 {
		b.Add(keyed(2*i, "row", 1))
	}
	digest := (*Digest)(nil).Next(b.Freeze())
	b.Add(keyed(4001, "new", 1))
	rows := b.Freeze()
	if allocations := testing.AllocsPerRun(1, func() { digest.Next(rows) }); allocations > 200 {
		t.Errorf("one new row took %v allocations", allocations)
	}
}
