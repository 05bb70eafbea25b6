package engine

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/feed"
	"github.com/freshetdb/freshet/internal/live"
	"github.com/freshetdb/freshet/internal/value"
)

var feedSeeds = flag.Int("feeds", 1, "how many histories each query of the feed's model gets")

const feedSchema = `
	CREATE TABLE t (id int PRIMARY KEY, a int, b text, c int NOT NULL, n numeric, u int NOT NULL);
	CREATE INDEX ON t (a); CREATE INDEX ON t (a DESC, b); CREATE INDEX ON t (u, c); CREATE INDEX ON t (c, a NULLS FIRST);
	CREATE TABLE users (id int PRIMARY KEY, name text); INSERT INTO users VALUES (0, 'x'), (1, 'y'), (2, 'y');
	CREATE TABLE follows (who int, whom int, PRIMARY KEY (who, whom)); INSERT INTO follows VALUES (1, 0), (1, 2), (2, 1);
	CREATE TABLE heap (a int, b text); CREATE VIEW renamed AS SELECT id AS key, a AS score FROM t`

// Each case has a feed's query, and what to add to its ORDER BY to get the order that the feed must have.
var feedCases = []struct{ sql, ties string }{
	{"SELECT id, b FROM t ORDER BY id", ""},
	{"SELECT id, b FROM t ORDER BY a", ", id"},
	{"SELECT id FROM t ORDER BY a DESC", ", id DESC"},
	{"SELECT id FROM t ORDER BY a NULLS FIRST", ", id"},
	{"SELECT id, a FROM t ORDER BY a DESC, b", ", id"},
	{"SELECT id, a FROM t ORDER BY a, b DESC", ", id DESC"},
	{"SELECT id FROM t ORDER BY c DESC NULLS LAST, a DESC NULLS LAST", ", id DESC"},
	{"SELECT id FROM t ORDER BY c, b DESC NULLS LAST", ", id DESC"},
	{"SELECT id FROM t WHERE u = 1 ORDER BY c DESC", ", id DESC"},
	{"SELECT id FROM t WHERE u = 1 ORDER BY u, c", ", id"},
	{"SELECT id FROM t WHERE a > 1 AND a <= 4 ORDER BY a DESC, b", ", id"},
	{"SELECT id FROM t WHERE c < 3 + u AND c > length(b) - 9 AND u < length('ab') ORDER BY id DESC", ""},
	{"SELECT id, n FROM t ORDER BY n DESC, upper(b)", ", id"},
	{"SELECT b FROM t ORDER BY a % 2", ", id"},
	{"SELECT t.id, name FROM t JOIN users ON users.id = u ORDER BY a", ", t.id"},
	{"SELECT t.id, name FROM t JOIN users ON users.id = u ORDER BY name, c", ", users.id, t.id"},
	{"SELECT t.id, users.id FROM t LEFT JOIN users ON users.id < a AND c = 1 ORDER BY a", ", t.id, users.id"},
	{"SELECT id FROM follows JOIN t ON u = whom WHERE who = 1 ORDER BY c DESC", ", id DESC"},
	{"SELECT id, (SELECT count(*) FROM heap WHERE heap.a = t.a) FROM t WHERE u IN (SELECT id FROM users WHERE name = 'y') ORDER BY a", ", id"},
	{"SELECT a, b, count(*) FROM t GROUP BY a, b ORDER BY 3 DESC", ", a DESC, b DESC"},
	{"SELECT key FROM renamed ORDER BY score", ", key"},
	{"SELECT * FROM (SELECT id, b FROM t ORDER BY id LIMIT 30) s ORDER BY b", ", id"},
	{"SELECT id, rank() OVER (ORDER BY c) FROM t ORDER BY 2", ", id"},
	{"SELECT a FROM heap ORDER BY a DESC", ""},
	{"SELECT u, c FROM t UNION ALL SELECT a, 1 FROM heap WHERE a >= 0 ORDER BY 1", ", 2"},
}

// A scroller checks a feed against the query's whole result, after each write and each load.
type scroller struct {
	client
	random  *rand.Rand
	options feed.Options
	feed    *Feed
	oracle  string
	page    FeedUpdate
	rows    []value.Packed // what the patches add up to
}

func TestFeedScrollsUnderRandomWrites(t *testing.T) {
	for i, c := range feedCases {
		t.Run(c.sql, func(t *testing.T) {
			for seed := range uint64(*feedSeeds) {
				random := rand.New(rand.NewPCG(seed, uint64(i)))
				e := open(t, Options{Invariants: true, Chunk: 1 + random.IntN(64)})
				s := &scroller{client: connect(t, e, feedSchema), random: random, oracle: c.sql + c.ties}
				s.options = feed.Options{
					Initial: 1 + random.IntN(5), Batch: 1 + random.IntN(5), Keep: []int{feed.All, 5, 9, 9}[random.IntN(4)],
					Prefetch: random.IntN(8) - 1, FromEnd: random.IntN(2) == 0, Hold: random.IntN(4) == 0,
				}
				t.Logf("seed %d: %+v", seed, s.options)
				s.insert(random.IntN(90))
				s.run(c.sql)
				if _ = e.Close(); t.Failed() {
					return
				}
			}
		})
	}
}

func (s *scroller) run(sql string) {
	s.feed = s.openFeed(sql, FeedSpec{Options: s.options})
	all := s.check()
	side := feed.Side(s.random.IntN(2))
	for step := 0; step < 50 && !s.t.Failed(); step++ {
		before, held := s.page, texts(s.page.Result, time.UTC)
		switch s.random.IntN(12) {
		case 0:
			side = feed.After - side
		case 1:
			s.feed.Close()
			s.feed = s.openFeed(sql, FeedSpec{Options: s.options, Bookmark: before.Bookmark})
			s.check()
			equal(s.t, "rows at a bookmark", fmt.Sprint(texts(s.page.Result, time.UTC)), fmt.Sprint(held))
		case 2, 3, 4, 5, 6:
			s.feed.Load(side, 0)
			s.checkLoad(side, s.check(), held)
		default:
			s.write()
			was := all
			all = s.check()
			s.checkStays(was, all, held)
		}
	}
	s.feed.Close()
}

func (s *scroller) pick(choices ...string) string { return choices[s.random.IntN(len(choices))] }
func (s *scroller) a() string                     { return s.pick("NULL", "0", "1", "2", "2", "2", "3", "4", "5") }
func (s *scroller) b() string                     { return s.pick("NULL", "''", "'a'", "'ab'", "'B'") }

func (s *scroller) insert(rows int) {
	var t, heap []string
	for range rows + 1 {
		t = append(t, fmt.Sprintf("(%d, %s, %s, %d, %s, %d)", s.random.IntN(400), s.a(), s.b(), s.random.IntN(5),
			s.pick("NULL", "1.0", "1.00", "2"), s.random.IntN(3)))
		heap = append(heap, fmt.Sprintf("(%s, %s)", s.a(), s.b()))
	}
	s.do("INSERT INTO t VALUES " + strings.Join(t, ",") + " ON CONFLICT DO NOTHING; INSERT INTO heap VALUES " + strings.Join(heap, ","))
}

func (s *scroller) write() {
	some := fmt.Sprintf(" WHERE id %% %s = %d", s.pick("3", "11", "40"), s.random.IntN(3))
	switch s.random.IntN(8) {
	case 0:
		s.insert(40)
	case 1, 2:
		s.insert(2)
	case 3:
		s.do("DELETE FROM t" + some + "; DELETE FROM heap WHERE a = " + s.a() + " AND b = " + s.b())
	case 4:
		s.do("UPDATE t SET a = " + s.a() + some)
	case 5:
		s.do("UPDATE t SET b = " + s.b() + ", c = (c + 1) % 5" + some)
	case 6:
		s.do("UPDATE t SET u = (u + 1) % 3" + some)
	default:
		s.engine.Evict()
	}
}

// check brings the feed to the present version, and requires that its window is a slice of the whole result, which it returns.
func (s *scroller) check() []string {
	s.t.Helper()
	for _, u := range s.catchUp(s.feed) {
		if s.page = u; u.Reset {
			s.rows = slices.Collect(u.Rows.Rows())
		}
		for _, op := range u.Ops {
			if op.Kind != live.Insert {
				s.rows = slices.Delete(s.rows, op.Index, op.Index+1)
			}
			if op.Kind == live.Move {
				s.rows = slices.Insert(s.rows, op.To, op.Row)
			} else if op.Kind != live.Delete {
				s.rows = slices.Insert(s.rows, op.Index, op.Row)
			}
		}
	}
	if !slices.Equal(s.rows, slices.Collect(s.page.Rows.Rows())) {
		s.t.Error("the patches do not add up to the window")
	}
	all, window := texts(s.do(s.oracle), time.UTC), texts(s.page.Result, time.UTC)
	if len(s.places(all, window, &s.page.More)) == 0 {
		s.t.Errorf("the window %q, with more %v, is no slice of %q", window, s.page.More, all)
	}
	if len(window) < min(s.options.Initial, len(all)) || s.options.Keep != feed.All && len(window) > s.options.Keep {
		s.t.Errorf("the window has %d rows of %d", len(window), len(all))
	}
	return all
}

// places returns where a window may be in the whole result. There is one place unless rows repeat.
func (s *scroller) places(all, window []string, more *[2]bool) (starts []int) {
	for i := 0; i+len(window) <= len(all); i++ {
		if slices.Equal(all[i:i+len(window)], window) && (more == nil || *more == [2]bool{i > 0, i+len(window) < len(all)}) {
			starts = append(starts, i)
		}
	}
	return starts
}

// checkLoad requires that a load moved its edge by just one batch.
func (s *scroller) checkLoad(side feed.Side, all, held []string) {
	window := texts(s.page.Result, time.UTC)
	for _, from := range s.places(all, held, nil) {
		for _, to := range s.places(all, window, &s.page.More) {
			if side == feed.Before && to == max(from-s.options.Batch, 0) ||
				side == feed.After && to+len(window) == min(from+len(held)+s.options.Batch, len(all)) {
				return
			}
		}
	}
	s.t.Errorf("a load on side %d led from %q to %q, in %q", side, held, window, all)
}

// checkStays requires that a window with room to spare has lost no row that a write left in its place.
func (s *scroller) checkStays(was, all, held []string) {
	window := texts(s.page.Result, time.UTC)
	inserted := slices.Equal(was, slices.DeleteFunc(slices.Clone(all), func(row string) bool { return !slices.Contains(was, row) }))
	if !inserted || len(all) == len(was) || len(window) >= int(s.feed.window.Room()) || strings.Contains(s.oracle, "count(*) FROM t") {
		return
	}
	for _, row := range held {
		if !slices.Contains(window, row) {
			s.t.Errorf("row %s left a window with room: it was %q, and is %q", row, held, window)
		}
	}
}
