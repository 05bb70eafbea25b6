package freshet_test

import (
	"runtime"
	"testing"

	"github.com/freshetdb/freshet"
	"github.com/freshetdb/freshet/internal/news"
)

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// BenchmarkAccounting fills queries of several shapes, and gives the bytes that the budget counts over the heap's growth.
func BenchmarkAccounting(b *testing.B) {
	const keys = 20_000
	for _, c := range []struct {
		name, sql string
		keys      int
	}{
		{"row", "SELECT id, title FROM stories WHERE id = $1", keys},
		{"story", news.Story, keys},
		{"thread", news.Thread, keys},
		{"range", "SELECT id, title FROM stories WHERE id BETWEEN $1 AND $1 + 9", keys},
		{"distinct", "SELECT count(DISTINCT user_id), max(id) FROM votes WHERE story_id = $1", keys},
		{"window", "SELECT id, rank() OVER (ORDER BY created_at) FROM comments WHERE story_id = $1", keys},
		{"exists", "SELECT id FROM comments c WHERE story_id = $1 AND EXISTS (SELECT FROM users u WHERE u.id = c.author_id)", keys},
		{"groups", "SELECT story_id, count(*) FROM votes GROUP BY story_id", 0},
		{"front", news.Front, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			db := loadSite().db
			for b.Loop() {
				db.Evict()
				heap, counted := liveHeap(), db.Stats().Bytes
				fillAny(b, db, c.sql, c.keys)
				counted = db.Stats().Bytes - counted
				b.ReportMetric(float64(counted)/float64(liveHeap()-heap), "counted/heap")
				b.ReportMetric(float64(counted)/float64(max(c.keys, 1)), "bytes/key")
			}
		})
	}
}

// fillAny reads so many keys of a query, or with none, its one result.
func fillAny(b *testing.B, db *freshet.DB, sql string, keys int) {
	for id := range max(keys, 2) { // text with no parameters gets an entry when it comes again
		args := []any{id + 1}
		if keys == 0 {
			args = nil
		}
		noError(b, errorOf(db.Query(b.Context(), sql, args...)))
	}
}
