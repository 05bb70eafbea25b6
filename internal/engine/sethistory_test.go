package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/live"
	"github.com/freshetdb/freshet/internal/value"
)

var historyQueries = []string{
	"SELECT * FROM posts ORDER BY score DESC, id LIMIT 5",
	"SELECT id, topic FROM posts WHERE topic < 2 ORDER BY score, id",
	"SELECT topic, sum(score) FROM posts GROUP BY topic ORDER BY 2, 1",
	"SELECT DISTINCT score / 4 FROM posts",
	"SELECT p.id, t.weight FROM posts p JOIN topics t ON t.id = p.topic WHERE p.score > 10 ORDER BY t.weight, p.id",
	"SELECT id, 12 / weight FROM topics",
}

// A history has each query's answer after each write, from the executor.
type history struct {
	versions []uint64
	answers  [][]string
}

func describe(columns []value.Field, rows []value.Packed) string {
	var text strings.Builder
	for _, c := range columns {
		text.WriteString(c.Name + " " + c.Type.Name + ", ")
	}
	return fmt.Sprintf("%s%q", text.String(), rows)
}

func (h *history) record(c client, version uint64) {
	var answers []string
	for _, sql := range historyQueries {
		c.do("BEGIN ISOLATION LEVEL REPEATABLE READ")
		r, err := c.Script(c.t.Context(), sql)
		c.do("ROLLBACK")
		if answers = append(answers, describe(r.Columns, slices.Collect(r.Rows.Rows()))); err != nil {
			answers[len(answers)-1] = outcome(r, err)
		}
	}
	h.versions, h.answers = append(h.versions, version), append(h.answers, answers)
}

func (h *history) at(version uint64, query int) string {
	i, _ := slices.BinarySearch(h.versions, version+1)
	return h.answers[i-1][query]
}

// A follower keeps what a client would, and notes what it then takes to be true, for when the history is complete.
type follower struct {
	query   int
	form    Delivery
	sub     *Subscription
	rows    []value.Packed
	version uint64
	schema  uint64
	beliefs []belief
}

// A belief is that the answer at a version, if it is given, still held at a later one.
type belief struct {
	answer      string
	from, until uint64
}

func (f *follower) take(t *testing.T, u Update) {
	if u.Ended != nil || u.First != (len(f.beliefs) == 0) || u.Version < f.version || u.SchemaVersion < f.schema || u.SchemaVersion > u.Version {
		t.Errorf("after version %d came %+v", f.version, u)
	}
	f.version, f.schema = u.Version, u.SchemaVersion
	switch {
	case u.Err != nil:
	case u.Reset || f.form == Differences:
		f.rows = slices.Collect(u.Rows.Rows())
	case f.form == Results:
		f.rows, _ = live.Apply(u.Edit, f.rows, func(row value.Packed, dst *value.Packed) error { *dst = row; return nil })
	default:
		for _, op := range u.Ops {
			if op.Kind == live.Update {
				f.rows = slices.Insert(slices.Delete(f.rows, op.Index, op.Index+1), op.To, op.Row)
			} else {
				f.rows = applyOps(f.rows, []live.Op{op})
			}
		}
	}
	answer := describe(u.Columns, f.rows)
	if u.Err != nil {
		answer = u.Err.Code
	} else if f.form == Invalidations {
		answer = ""
	}
	if n := len(f.beliefs); n > 0 && answer != "" && f.beliefs[n-1].answer == answer {
		t.Errorf("%s was delivered twice", answer)
	}
	f.beliefs = append(f.beliefs, belief{answer, u.Version, u.Version})
}

func (f *follower) stillAt(version uint64) {
	if len(f.beliefs) > 0 {
		f.beliefs = append(f.beliefs, belief{f.beliefs[len(f.beliefs)-1].answer, f.version, version})
	}
}

// A consumer follows queries through one set, and lags at random behind the writes that it hears of.
type consumer struct {
	testSet
	rng       *rand.Rand
	open, all []*follower
	writes    chan struct{}
}

func (c *consumer) follow(query int, form Delivery) *follower {
	f := &follower{query: query, form: form}
	if sub, err := c.Subscribe(Request{Source: sourceOf(historyQueries[query]), Form: form, Tag: f}); err == nil {
		f.sub = sub
	}
	c.all = append(c.all, f)
	return f
}

func (c *consumer) pass() (updates int) {
	batch, reached, err := c.Poll(c.t.Context(), nil)
	if err != nil {
		c.t.Error(err)
	}
	for _, u := range batch {
		equal(c.t, "an update's version", u.Version, reached)
		u.Subscription.Tag.(*follower).take(c.t, u)
	}
	for _, f := range c.open {
		if c.options.Together && reached > 0 {
			f.stillAt(reached)
		} else if c.options.Paced && f.sub != nil && c.rng.IntN(3) == 0 {
			f.sub.Resume()
		}
	}
	return len(batch)
}

func (c *consumer) run(lag int) {
	for range c.writes {
		if c.rng.IntN(lag) == 0 {
			c.pass()
		}
		if i := c.rng.IntN(4 * len(c.open)); i < len(c.open) {
			old := c.open[i]
			if old.sub != nil {
				old.sub.Close()
			}
			c.open[i] = c.follow(old.query, old.form) // which fails while the query does not bind
		}
	}
}

// catchUp returns once no subscription has anything more to come.
func (c *consumer) catchUp(h *history) {
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	last := h.versions[len(h.versions)-1]
	for _, f := range c.open {
		for f.sub != nil && (len(f.beliefs) == 0 || h.at(f.version, f.query) != h.at(last, f.query)) {
			if f.sub.Resume(); c.pass() > 0 {
				continue
			}
			select {
			case <-c.Wake():
			case <-ctx.Done():
				c.t.Fatalf("%+v: %s is stuck at version %d", c.options, historyQueries[f.query], f.version)
			}
		}
	}
}

func randomWrite(rng *rand.Rand) string {
	id, topic, score := rng.IntN(160), rng.IntN(4), rng.IntN(20)
	if rng.IntN(8) == 0 {
		return []string{
			"ALTER TABLE posts ADD COLUMN IF NOT EXISTS extra int DEFAULT 1", "ALTER TABLE posts DROP COLUMN IF EXISTS extra",
			"ALTER TABLE posts ALTER score TYPE bigint", "ALTER TABLE posts ALTER score TYPE int",
			"CREATE INDEX IF NOT EXISTS by_score ON posts (score DESC, id)", "DROP INDEX IF EXISTS by_score",
			"ALTER TABLE IF EXISTS topics RENAME TO away", "ALTER TABLE IF EXISTS away RENAME TO topics",
			"ALTER TABLE IF EXISTS away RENAME TO topics",
		}[rng.IntN(9)]
	}
	return []string{
		fmt.Sprintf("INSERT INTO posts (id, topic, score) VALUES (%d, %d, %d) ON CONFLICT (id) DO UPDATE SET score = %[3]d", id, topic, score),
		fmt.Sprintf("UPDATE posts SET score = (score + id) %% 20 WHERE id %% 17 = %d", score),
		fmt.Sprintf("DELETE FROM posts WHERE id = %d OR score = 19", id),
		fmt.Sprintf("UPDATE topics SET weight = %d WHERE id = %d; UPDATE posts SET topic = %[2]d WHERE id = %d", score%7, topic, id),
	}[rng.IntN(4)]
}

func TestEveryDeliveryIsWhatARerunGivesAtItsVersion(t *testing.T) {
	seed := uint64(0)
	eachStore(t, func(t *testing.T, options Options) {
		seed++
		options.Chunk = 8
		rng, c := rand.New(rand.NewPCG(seed, 0)), connect(t, open(t, options))
		var h history
		h.record(c, c.do(`CREATE TABLE posts (id int PRIMARY KEY, topic int, score int); CREATE TABLE topics (id int PRIMARY KEY, weight int);
			INSERT INTO posts SELECT n, n % 4, n % 19 FROM generate_series(1, 120) n;
			INSERT INTO topics SELECT n, n + 1 FROM generate_series(0, 3) n`).Version)
		var consumers []*consumer
		var running sync.WaitGroup
		for i, o := range []SetOptions{{Together: true}, {Together: true, Rerun: true}, {Paced: true}, {Together: true}, {Rerun: true, Paced: true}} {
			k := &consumer{testSet: c.newSet(o), rng: rand.New(rand.NewPCG(seed, uint64(i+1))), writes: make(chan struct{}, 2)}
			for query := range historyQueries {
				for form := range Differences + 1 {
					k.open = append(k.open, k.follow(query, form))
					equal(t, "it is subscribed", k.all[len(k.all)-1].sub != nil, true)
				}
			}
			consumers = append(consumers, k)
			running.Go(func() { k.run(1 + i) })
		}
		for range 80 {
			r, err := c.Script(t.Context(), randomWrite(rng))
			for _, k := range consumers {
				k.writes <- struct{}{}
			}
			if err == nil && r.Version > h.versions[len(h.versions)-1] {
				h.record(c, r.Version)
			}
			if rng.IntN(4) == 0 {
				c.engine.Evict()
			}
		}
		for _, k := range consumers {
			close(k.writes)
		}
		running.Wait()
		checked := 0
		for _, k := range consumers {
			k.catchUp(&h)
			for _, f := range k.all {
				for _, b := range f.beliefs {
					want := h.at(b.until, f.query)
					if checked++; h.at(b.from, f.query) != want || b.answer != "" && b.answer != want {
						t.Fatalf("seed %d, %+v, form %d, %s, from version %d:\n got %s\nwant %s at %d",
							seed, k.options, f.form, historyQueries[f.query], b.from, b.answer, want, b.until)
					}
				}
			}
			k.Close()
		}
		c.engine.Evict()
		stats := c.engine.Stats()
		equal(t, "enough was checked", checked > 500, true)
		equal(t, "what is left", fmt.Sprint(stats.Subscriptions, stats.Entries, stats.Bytes, len(c.engine.hub.topics), len(c.engine.hub.byTable)), "0 0 0 0 0")
	})
}
