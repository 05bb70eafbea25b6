package memory

import (
	"testing"

	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/store/storetest"
)

func TestStore(t *testing.T) { storetest.Run(t, func(*testing.T) store.Store { return New() }) }

func BenchmarkStore(b *testing.B) {
	s := New()
	storetest.Benchmark(b, s, s.Sync)
}
