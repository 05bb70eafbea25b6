package evict

import (
	"slices"
	"testing"
)

func TestUsedItemsOutliveOlderUnusedOnes(t *testing.T) {
	var q LRU[int]
	links := make([]Link[int], 5)
	for i := range links {
		links[i].Item = i
		q.Add(&links[i])
	}
	q.Remove(&links[3])
	used := map[int]bool{0: true, 2: true}
	var order []int
	for q.Len() > 0 {
		victim := q.Victim(func(i int) bool { defer delete(used, i); return used[i] })
		q.Remove(&links[victim])
		order = append(order, victim)
	}
	if want := []int{1, 4, 0, 2}; !slices.Equal(order, want) {
		t.Fatalf("evicted %v, want %v", order, want)
	}
}
