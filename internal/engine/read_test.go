package engine

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// createItems makes 5000 rows, 50 to each of 100 shelves.
const (
	createItems = `CREATE TABLE items (id int PRIMARY KEY, shelf int, name text);
		INSERT INTO items SELECT i, i % 100, repeat('x', 40) FROM generate_series(1, 5000) i`
	countShelf = "SELECT count(*) FROM items WHERE shelf = $1"
)

func hitsAndMisses(e *Engine) string { return fmt.Sprint(e.Stats().Hits, "/", e.Stats().Misses) }

func TestEachReadIsAHitOrAMiss(t *testing.T) {
	e := open(t, Options{Invariants: true})
	c := connect(t, e, createCounter)
	p := c.prepare("SELECT n FROM counter WHERE id = $1")
	for _, step := range []struct {
		before       func()
		id           int
		rows, counts string
	}{
		{func() {}, 1, "0", "0/1"},
		{func() { c.do(increment) }, 1, "1", "1/1"},
		{func() {}, 2, "", "1/2"},
		{e.Evict, 1, "1", "1/3"},
		{func() { c.do("BEGIN") }, 1, "1", "2/3"},
		{func() { c.do(increment) }, 1, "2", "2/4"},
		{func() { c.do("ROLLBACK; CREATE TABLE other ()") }, 1, "1", "3/4"},
	} {
		step.before()
		equal(t, "rows", c.read(p, step.id), step.rows)
		equal(t, "hits/misses", hitsAndMisses(e), step.counts)
	}
}

func TestTextGetsAnEntryOnceItsShapeRepeats(t *testing.T) {
	e := open(t, Options{})
	c := connect(t, e, createCounter)
	c.expect("SELECT n FROM counter WHERE id = 2", "")
	equal(t, "entries after one read", e.Stats().Entries, 0)
	c.expect("SELECT n FROM counter WHERE id = 1", "0")
	c.expect("select n from counter where id=1", "0")
	equal(t, "hits/misses", hitsAndMisses(e), "1/2")
}

func TestEntriesStayWithinTheBudget(t *testing.T) {
	const budget = 64 << 10
	e := open(t, Options{Budget: budget})
	c := connect(t, e, createItems, "CREATE INDEX ON items (shelf)")
	p, held := c.prepare("SELECT * FROM items WHERE shelf = $1"), c.subscribe(countShelf, 0)
	held.expect("reset 50")
	for shelf := range 100 {
		r, err := c.Run(t.Context(), p, integers([]int{shelf}))
		if err != nil || r.Count != 50 {
			t.Fatalf("shelf %d has %d rows: %v", shelf, r.Count, err)
		}
		Remember(e, r.Entry, NewForm[byte]("form"), []byte("remembered"), 4<<10)
		if c.do(fmt.Sprint("UPDATE items SET name = name || name WHERE shelf = ", shelf)); e.Stats().Bytes > budget {
			t.Fatalf("entries hold %d bytes", e.Stats().Bytes)
		}
	}
	equal(t, "something was evicted", e.Stats().Evictions > 0, true)
	c.do("DELETE FROM items WHERE id = 100")
	held.expect("patch 49")
}

func TestWhatExceedsTheBudgetIsAnsweredButNotLive(t *testing.T) {
	const budget = 64 << 10
	e := open(t, Options{Budget: budget, Invariants: true})
	c := connect(t, e, createItems)
	p := c.prepare("SELECT * FROM items")
	for range 3 {
		r, err := c.Run(t.Context(), p, nil)
		equal(t, "rows", fmt.Sprint(r.Count, err), "5000 <nil>")
	}
	c.subscribe("SELECT * FROM items").expect(sqlerr.OutOfMemory)
	grows := c.subscribe("SELECT * FROM items WHERE shelf = $1", 100)
	grows.expect("reset ")
	c.do("UPDATE items SET shelf = 100")
	grows.expect(sqlerr.OutOfMemory)
	equal(t, "within the budget", e.Stats().Bytes <= budget, true)
}

func TestMaxKeysCapsEachQuery(t *testing.T) {
	e := open(t, Options{MaxKeys: 3, Invariants: true})
	c := connect(t, e, createCounter)
	for _, sql := range []string{"SELECT n FROM counter WHERE id = $1", "SELECT id FROM counter WHERE n = $1"} {
		p := c.prepare(sql)
		for key := range 10 {
			c.read(p, key)
		}
		equal(t, "the newest key is resident", e.Resident(p, value.Int(9).AppendPacked(nil)) != nil, true)
	}
	equal(t, "entries", e.Stats().Entries, 6)
}

const autoIndex = "items_shelf_auto"

func usesAutoIndex(c client) bool {
	return strings.Contains(c.try("EXPLAIN SELECT count(*) FROM items WHERE shelf = 1"), autoIndex)
}

func TestFillsGetTheIndexThatTheyLack(t *testing.T) {
	inBubble(t, func(t *testing.T, c, reader client) {
		c.do(createItems)
		p, sub := c.prepare(countShelf), c.subscribe(countShelf, 99)
		sub.expect("reset 50")
		synctest.Wait()
		equal(t, "an index after one fill", usesAutoIndex(c), false)
		reader.do("BEGIN ISOLATION LEVEL SERIALIZABLE; " + readCounter)
		for shelf := range 5 {
			equal(t, "count", c.read(p, shelf), "50")
		}
		synctest.Wait()
		equal(t, "an index after many", usesAutoIndex(c), true)
		reader.do(increment + "; COMMIT") // the engine's own commits conflict with nobody
		c.do("DELETE FROM items WHERE id < 100")
		sub.expect("patch 49")
		equal(t, "count", c.read(p, 50), "49")
		requireIndexesAgree(t, c.engine)
		c.do("ALTER TABLE items DROP name; INSERT INTO items VALUES (0, 99)")
		sub.expect("patch 50")
		requireIndexesAgree(t, c.engine)
	})
}

func TestAnIndexIsFinishedAfterARestart(t *testing.T) {
	options := on(vfs.NewMem())
	e := open(t, options)
	c := connect(t, e, createItems)
	items := e.schema.Load().catalog.Table(publicName("items"))
	err := e.transact(func(w *writer) error {
		key := []value.KeyPart{{Column: 1, Type: items.Columns[1].Type}}
		id := w.ensureIndex(flow.IndexRequest{Table: items.ID, Primary: items.Primary().ID, Key: key, Equalities: 1})
		_, _, err := w.Backfill(items.ID, id, "", 100)
		return err
	})
	equal(t, "the start of the build", err, nil)
	c.do("UPDATE items SET shelf = 1 WHERE id IN (2, 4002)")
	equal(t, "count", c.read(c.prepare(countShelf), 1), "52")
	equal(t, "Close", e.Close(), nil)

	e = open(t, options)
	for building := true; building; {
		next := e.versions.next()
		_, index := e.schema.Load().catalog.Index(publicName(autoIndex))
		if building = index.Building; building {
			<-next
		}
	}
	c = connect(t, e)
	equal(t, "it is used", usesAutoIndex(c), true)
	equal(t, "count", c.read(c.prepare(countShelf), 1), "52")
	requireIndexesAgree(t, e)
}
