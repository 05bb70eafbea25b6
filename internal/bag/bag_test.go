package bag

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func expand(items func(func(Item) bool)) (keys []string) {
	for it := range items {
		for range it.Weight {
			keys = append(keys, it.Key)
		}
	}
	return keys
}

// randomKey returns keys of which some differ only after their first eight bytes.
func randomKey(rng *rand.Rand) string { return fmt.Sprintf("%0*d", 4+3*rng.IntN(3), rng.IntN(1000)) }

func TestBagAgreesWithASortedList(t *testing.T) {
	for seed := range uint64(6) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var b Bag
		var list, frozenList []string
		var frozen Snapshot
		for step := range 12000 {
			// The bag grows to three levels, then drains.
			if growing := step < 6000; len(list) == 0 || rng.IntN(5) > 0 == growing {
				key := randomKey(rng)
				i, _ := slices.BinarySearch(list, key)
				list = slices.Insert(list, i, key)
				b.Add(Item{Key: key, Weight: 1})
			} else {
				i := rng.IntN(len(list))
				b.Add(Item{Key: list[i], Weight: -1})
				list = slices.Delete(list, i, i+1)
			}
			if rng.IntN(100) > 0 {
				continue
			}
			checkReads(t, rng, b.Snapshot, list)
			if got := expand(frozen.All()); !slices.Equal(got, frozenList) {
				t.Fatalf("seed %d: a snapshot changed", seed)
			}
			Diff(frozen, b.Snapshot, func(at int64, d Item) {
				if d.Weight > 0 {
					frozenList = slices.Insert(frozenList, int(at), slices.Repeat([]string{d.Key}, int(d.Weight))...)
				} else {
					frozenList = slices.Delete(frozenList, int(at), int(at-d.Weight))
				}
			})
			if !slices.Equal(frozenList, list) {
				t.Fatalf("seed %d: the difference does not lead to the new list", seed)
			}
			frozen = b.Freeze()
		}
		for _, key := range list {
			b.Add(Item{Key: key, Weight: -1})
		}
		if !b.Empty() || b.bytes != 0 {
			t.Fatalf("seed %d: %d bytes left in an emptied bag", seed, b.bytes)
		}
	}
}

func checkReads(t *testing.T, rng *rand.Rand, s Snapshot, list []string) {
	t.Helper()
	key := randomKey(rng)
	rank, _ := slices.BinarySearch(list, key)
	if s.Len() != int64(len(list)) || s.Rank(key) != int64(rank) || !slices.Equal(expand(s.From(key)), list[rank:]) {
		t.Fatalf("wrong length, rank or rows from %q", key)
	}
	start := rng.IntN(len(list) + 1)
	end := start + rng.IntN(100)
	if got := expand(s.Between(int64(start), int64(end))); !slices.Equal(got, list[start:min(end, len(list))]) {
		t.Fatalf("wrong rows between %d and %d", start, end)
	}
}
