package freshet_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet"
	"github.com/freshetdb/freshet/internal/client"
	"github.com/freshetdb/freshet/internal/news"
)

type story struct {
	ID          int64
	Title, Name string
	Votes       int64
}

// A site is the news workload on the memory store. Loading takes seconds, so the benchmarks share one.
type site struct {
	db       *freshet.DB
	story    *freshet.View[story]
	size     news.Size
	lastVote int64
}

var loadSite, loadBareSite = sync.OnceValue(newSite), sync.OnceValue(newSite)

func newSite() *site {
	s := &site{db: must(freshet.Open(":memory:", freshet.WithMemory(1<<30), freshet.WithoutUpkeepLimit())), size: news.AtScale(1)}
	if err := news.Load(context.Background(), client.EngineOf(s.db), s.size, nil); err != nil {
		panic(err)
	}
	s.story, s.lastVote = must(freshet.NewView[story](s.db, news.Story)), s.size.Votes
	return s
}

func (s *site) read(ctx context.Context, b *testing.B, id int64) {
	if rows, err := s.story.Get(ctx, id); err != nil || len(rows) != 1 {
		b.Errorf("story %d: %v, %v", id, rows, err)
	}
}

func (s *site) readAll(b *testing.B) {
	for id := range s.size.Stories {
		s.read(b.Context(), b, id+1)
	}
	runtime.GC() // or what follows would pay for the fills' garbage
}

// popular draws story ids ahead of time, since a draw costs as much as a read.
func (s *site) popular() *[1 << 16]int64 {
	var ids [1 << 16]int64
	draw := s.size.Popular(1)
	for i := range ids {
		ids[i] = draw()
	}
	return &ids
}

// BenchmarkHotGet reads with all 100,000 stories resident.
func BenchmarkHotGet(b *testing.B) {
	s, ctx := loadSite(), b.Context()
	s.readAll(b)
	ids := s.popular()
	b.Run("one key", func(b *testing.B) {
		b.ReportAllocs()
		for id := s.size.Stories; b.Loop(); {
			s.read(ctx, b, id)
		}
	})
	b.Run("zipf", func(b *testing.B) {
		b.ReportAllocs()
		for i := uint16(0); b.Loop(); i++ {
			s.read(ctx, b, ids[i])
		}
	})
	b.Run("zipf in a sync.Map, to compare", func(b *testing.B) {
		var m sync.Map
		for id := range s.size.Stories {
			m.Store(id+1, must(s.story.Get(ctx, id+1)))
		}
		for i := uint16(0); b.Loop(); i++ {
			if rows, _ := m.Load(ids[i]); len(rows.([]story)) != 1 {
				b.Fatal(rows)
			}
		}
	})
	b.Run("zipf parallel", func(b *testing.B) {
		b.ReportAllocs()
		var offset atomic.Uint32
		b.RunParallel(func(pb *testing.PB) {
			for i := uint16(offset.Add(9973)); pb.Next(); i++ {
				s.read(ctx, b, ids[i])
			}
		})
	})
}

// BenchmarkColdFill reads stories that are not resident, each as often as any other.
func BenchmarkColdFill(b *testing.B) {
	s := loadSite()
	b.ReportAllocs()
	const stride = 7919 // a prime, so a round has every story once
	for i := int64(0); b.Loop(); i++ {
		if i%s.size.Stories == 0 {
			b.StopTimer()
			s.db.Evict()
			b.StartTimer()
		}
		s.read(b.Context(), b, 1+(i+1)*stride%s.size.Stories)
	}
}

// BenchmarkVote gives the same votes to a site with all its stories resident and to one with none. They take turns, so
// that whatever else the machine does falls on both alike.
func BenchmarkVote(b *testing.B) {
	const turn = 2000
	sites := [2]*site{loadSite(), loadBareSite()}
	ids := sites[0].popular()
	sites[0].readAll(b)
	entries := sites[0].db.Stats().Entries
	var took [2]time.Duration
	for first := 0; b.Loop(); first += turn {
		for n, s := range sites {
			start := time.Now()
			for i := first; i < first+turn; i++ {
				s.lastVote++
				must(s.db.Exec(b.Context(), news.Vote, s.lastVote, ids[uint16(i)]))
			}
			took[n] += time.Since(start)
		}
	}
	if left := sites[0].db.Stats().Entries; left < entries {
		b.Fatalf("%d of %d entries stayed resident", left, entries)
	}
	b.ReportMetric(float64(took[0])/float64(turn*b.N), "ns/op")
	b.ReportMetric(float64(took[1])/float64(turn*b.N), "no-keys-ns/op")
	b.ReportMetric(float64(took[0]-took[1])/float64(turn*b.N), "maintenance-ns/op")
}
