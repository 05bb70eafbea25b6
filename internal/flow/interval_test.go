package flow

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/freshetdb/freshet/internal/store"
)

func TestStabFindsJustTheSpansThatHaveAKey(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	key := func() string { return fmt.Sprintf("%02d", rng.IntN(100)) }
	var root *interest
	var all []*interest
	for id := range uint64(3000) {
		in := &interest{intervalNode: intervalNode{span: store.Span{Start: key(), End: key()}, id: id}}
		root, all = root.insert(in), append(all, in)
		if i := rng.IntN(2 * len(all)); i < len(all) {
			root, all[i], all = root.remove(all[i]), all[len(all)-1], all[:len(all)-1]
		}
		probe, got, want := key(), map[*interest]int{}, map[*interest]int{}
		root.stab(probe, func(in *interest) { got[in]++ })
		for _, in := range all {
			if in.span.Contains(probe) {
				want[in]++
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("found %d spans with %q, want %d", len(got), probe, len(want))
		}
	}
}
