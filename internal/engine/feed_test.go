package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/feed"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func (c client) tryFeed(sql string, spec FeedSpec) (*Feed, error) {
	spec.Source = func(s *Session) (*Prepared, value.Row, error) {
		p, err := s.Prepare(sql, nil)
		return p, nil, err
	}
	return c.engine.OpenFeed(spec)
}

func (c client) openFeed(sql string, spec FeedSpec) *Feed {
	c.t.Helper()
	f, err := c.tryFeed(sql, spec)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(f.Close)
	return f
}

// catchUp returns the update that brings a feed to the present version, if it takes one.
func (c client) catchUp(f *Feed) []FeedUpdate {
	c.t.Helper()
	for f.Prefetch(); ; <-f.set.Wake() {
		switch u, turn, err := f.poll(c.t.Context()); {
		case err != nil:
			c.t.Fatal(err)
		case turn == Changed:
			return []FeedUpdate{u}
		case turn == Unchanged:
			return nil
		}
	}
}

// sees requires that a feed's next window is as given, with dots where there are more rows, or "" if there is none.
func (c client) sees(f *Feed, want string) {
	c.t.Helper()
	var got string
	for _, u := range c.catchUp(f) {
		dots := map[bool]string{true: ".."}
		if got = dots[u.More[feed.Before]] + "[" + strings.Join(texts(u.Result, time.UTC), " ") + "]" + dots[u.More[feed.After]]; u.Err != nil {
			got = u.Err.Code
		}
	}
	equal(c.t, "window", got, want)
}

func tens(t *testing.T) client {
	return connect(t, open(t, Options{Invariants: true}), "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT 10 * generate_series(1, 9)")
}

func startAt(values ...int) feed.Start {
	return feed.Start{Values: len(values), Convert: func(i int, _ *value.Type) (value.Value, error) { return integers(values)[i], nil }}
}

func TestFeedKeepsItsPlaceAndRefills(t *testing.T) {
	c := tens(t)
	f := c.openFeed("SELECT id FROM t ORDER BY id", FeedSpec{Options: feed.Options{Initial: 2, Keep: 4}})
	c.sees(f, "[10 20]..")
	f.Load(feed.After, 0)
	f.Load(feed.After, 0)
	c.sees(f, "[10 20 30 40]..")
	f.Load(feed.After, 0)
	c.sees(f, "..[30 40 50 60]..")
	c.do("INSERT INTO t VALUES (1), (2), (29), (61); DELETE FROM t WHERE id = 10")
	c.sees(f, "")
	c.do("INSERT INTO t SELECT generate_series(41, 49)")
	c.sees(f, "..[48 49 50 60]..")
	c.do("DELETE FROM t WHERE id BETWEEN 41 AND 60")
	c.sees(f, "..[61 70]..")
	f.Load(feed.Before, 100)
	c.sees(f, "..[20 29 30 40]..")
	f.Load(feed.Before, 0)
	c.sees(f, "[1 2 20 29]..")
	f.Load(feed.Before, 0)
	c.sees(f, "[1 2 20 29]..")
	c.do("TRUNCATE t")
	c.sees(f, "[]")
	c.do("INSERT INTO t VALUES (500)")
	c.sees(f, "[500]")
}

func TestFeedSticksToItsNewestEnd(t *testing.T) {
	c := tens(t)
	chat := c.openFeed("SELECT id FROM t ORDER BY id", FeedSpec{Options: feed.Options{Initial: 2, Keep: 4, FromEnd: true}})
	held := c.openFeed("SELECT id FROM t ORDER BY id DESC", FeedSpec{Options: feed.Options{Initial: 2, Hold: true}})
	c.sees(chat, "..[80 90]")
	c.sees(held, "[90 80]..")
	c.do("INSERT INTO t SELECT generate_series(100, 1000)")
	c.sees(chat, "..[997 998 999 1000]")
	c.sees(held, "..[90 80]..")
	held.Load(feed.Before, 0)
	c.sees(held, "..[101 100 90 80]..")

	// A reader who has scrolled back is left where they are.
	chat.Load(feed.Before, 0)
	c.sees(chat, "..[995 996 997 998]..")
	c.do("INSERT INTO t VALUES (1001)")
	c.sees(chat, "")
	chat.Load(feed.After, 3)
	c.sees(chat, "..[998 999 1000 1001]")
	c.do("INSERT INTO t VALUES (1002)")
	c.sees(chat, "..[999 1000 1001 1002]")
}

func TestFeedStartsAtAPoint(t *testing.T) {
	c := tens(t)
	for _, want := range []struct {
		start   int
		fromEnd bool
		window  string
	}{{30, false, "..[30 40].."}, {31, false, "..[40 50].."}, {30, true, "..[20 30].."}, {99, false, "..[80 90]"}, {0, true, "[10 20].."}} {
		c.sees(c.openFeed("SELECT id FROM t ORDER BY id", FeedSpec{Options: feed.Options{Initial: 2, FromEnd: want.fromEnd}, Start: startAt(want.start)}), want.window)
	}
	c.sees(c.openFeed("SELECT id FROM t ORDER BY id / 30 DESC", FeedSpec{Options: feed.Options{Initial: 2}, Start: startAt(1)}), "..[50 40]..")
}

func TestFeedOutlivesErrorsAndSchemaChanges(t *testing.T) {
	c := tens(t)
	c.do("ALTER TABLE t ADD n int NOT NULL DEFAULT 1")
	f := c.openFeed("SELECT id / n FROM t ORDER BY id", FeedSpec{Options: feed.Options{Initial: 2}, Start: startAt(50)})
	c.sees(f, "..[50 60]..")
	c.do("UPDATE t SET n = 0 WHERE id = 60")
	c.sees(f, sqlerr.DivisionByZero)
	f.Load(feed.After, 1)
	c.sees(f, "")
	c.do("UPDATE t SET n = 1")
	c.sees(f, "..[50 60 70]..")
	c.do("ALTER TABLE t DROP CONSTRAINT t_pkey")
	c.sees(f, "")
	c.do("ALTER TABLE t RENAME TO u")
	c.sees(f, sqlerr.UndefinedTable)
	c.do("ALTER TABLE u RENAME TO t")
	c.sees(f, "..[50 60 70]..")
	c.do("ALTER TABLE t ALTER id TYPE numeric; ALTER TABLE t ALTER n TYPE float8")
	c.sees(f, "[10 20]..")
}

func TestFeedOverNoTable(t *testing.T) {
	c := connect(t, open(t, Options{}))
	f := c.openFeed("SELECT n, '{}'::json FROM generate_series(1, 3) n ORDER BY n / 10", FeedSpec{Options: feed.Options{Initial: 2}})
	c.sees(f, "[1,{} 2,{}]..")
}

func TestFeedRefusals(t *testing.T) {
	c := tens(t)
	const ordered = "SELECT id FROM t ORDER BY id"
	for _, refused := range []struct {
		sql  string
		spec FeedSpec
		want string
	}{
		{"SELECT id FROM t", FeedSpec{}, "must have an ORDER BY"},
		{"DELETE FROM t", FeedSpec{}, "only a SELECT"},
		{"BEGIN", FeedSpec{}, "only a SELECT"},
		{"SELECT id FROM t ORDER BY random()", FeedSpec{}, "cannot be live"},
		{ordered, FeedSpec{Options: feed.Options{Batch: -1}}, "batch must be from 0"},
		{ordered, FeedSpec{Options: feed.Options{Initial: 10, Keep: 5}}, "keep (5) must be at least"},
		{ordered, FeedSpec{Start: startAt(1, 2)}, "start has 2 values"},
		{ordered, FeedSpec{Bookmark: "x!"}, "bookmark is not valid"},
	} {
		if _, err := c.tryFeed(refused.sql, refused.spec); err == nil || !strings.Contains(err.Error(), refused.want) {
			t.Errorf("%s: got %v, want %q", refused.sql, err, refused.want)
		}
	}
	equal(t, "subscriptions", c.engine.Stats().Subscriptions, 0)
}

// Each side of the buffer must stop at its limit, and start at the cursor by so many of the index's columns.
func TestFeedSeeksItsIndex(t *testing.T) {
	c := connect(t, open(t, Options{}), feedSchema)
	for sql, parts := range map[string]int{
		"SELECT * FROM t ORDER BY id DESC":                                     1,
		"SELECT * FROM t ORDER BY a NULLS LAST":                                2,
		"SELECT * FROM t ORDER BY a, b DESC":                                   3,
		"SELECT * FROM t WHERE u = 1 ORDER BY u, c DESC":                       3,
		"SELECT * FROM t WHERE a > 1 ORDER BY a":                               2,
		"SELECT * FROM renamed ORDER BY key":                                   1,
		"SELECT * FROM t JOIN users ON users.id = u ORDER BY a":                2,
		"SELECT * FROM t LEFT JOIN users ON users.id < u ORDER BY a":           2,
		"SELECT * FROM follows JOIN t ON u = whom WHERE who = 1 ORDER BY c":    2,
		"SELECT id, (SELECT count(*) FROM heap WHERE a = u) FROM t ORDER BY 1": 1,
		"SELECT * FROM t ORDER BY n":                                           0,
	} {
		f := c.openFeed(sql, FeedSpec{})
		var seeks []int
		plan.Walk(f.sub.topic.compiled.live.Load().plan.Root, func(n plan.Node) {
			if s, ok := n.(*plan.Scan); ok && s.Bounded && s.Range != nil && s.Range.Seek != nil {
				seeks = append(seeks, len(s.Range.Seek.Parts))
			}
		})
		equal(t, sql, fmt.Sprint(seeks), fmt.Sprint(slices.Repeat([]int{parts}, min(2*parts, 2))))
	}
}

func TestScrollingHoldsOneBuffer(t *testing.T) {
	e := open(t, Options{})
	c := connect(t, e, `CREATE TABLE t (id int PRIMARY KEY, kind int); CREATE INDEX ON t (kind);
		INSERT INTO t SELECT n, nullif(n % 3, 0) FROM generate_series(1, 6000) n`)
	f := c.openFeed("SELECT id FROM t ORDER BY kind", FeedSpec{Options: feed.Options{Initial: 20}})
	seen, most := map[string]bool{}, int64(0)
	for more := true; more; f.Load(feed.After, 0) {
		u := c.catchUp(f)[0]
		for _, row := range texts(u.Result, time.UTC) {
			seen[row] = true
		}
		more, most = u.More[feed.After], max(most, e.Stats().Bytes)
	}
	equal(t, "rows", len(seen), 6000)
	if most > 40_000 {
		t.Errorf("the entries held %d bytes", most)
	}
	f.Close()
	equal(t, "entries", e.Stats().Entries, 0)
}
