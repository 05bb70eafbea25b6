package storetest

import (
	"math/rand/v2"
	"testing"

	"github.com/freshetdb/freshet/internal/store"
)

// Benchmark loads an empty store with three million keys in one batch, and measures what the engine does most.
// Settle waits for the background work that the load caused.
func Benchmark(b *testing.B, s store.Store, settle func() error) {
	const n = 3_000_000
	Must(b, s.Apply(Numbered(n)))
	Must(b, settle())
	visit := func(_, _ string) bool { return true }
	write := func(i int) error {
		row := store.Write{Key: NumberedKey(i) + "x", Value: "row"}
		return s.Apply(BatchOf(row, store.Write{Key: "\x00\x00@\x02" + NumberedKey(i)}))
	}
	get := func(key string) error {
		_, _, err := s.Get(key)
		return err
	}
	for _, op := range []struct {
		name string
		run  func(i int) error
	}{
		{"ScanAll", func(int) error { return s.Scan(store.Span{}, false, visit) }},
		{"Get", func(i int) error { return get(NumberedKey(i)) }},
		{"GetAbsent", func(i int) error { return get(NumberedKey(i) + "?") }},
		{"Scan10", func(i int) error {
			return s.Scan(store.Span{Start: NumberedKey(i), End: NumberedKey(i + 10)}, false, visit)
		}},
		{"Apply2", write},
	} {
		b.Run(op.name, func(b *testing.B) {
			for b.Loop() {
				if err := op.run(rand.IntN(n)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	Must(b, s.Close())
}
