package freshet_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet"
)

const counters = 100_000

// A crowd is subscribers to one counter each, in a table of the same size however many they are.
type crowd struct {
	db      *freshet.DB
	size    int
	random  *rand.Rand
	unseen  atomic.Int64 // increments that have yet to reach their subscriber
	arrived chan struct{}
	leave   func()
}

func newCrowd(b *testing.B, size int, inSet bool) *crowd {
	c := &crowd{db: openAt(b, ":memory:"), size: size, random: rand.New(rand.NewPCG(1, 2)), arrived: make(chan struct{}, 1)}
	exec(b, c.db, fmt.Sprintf(`CREATE TABLE counters (id int PRIMARY KEY, n bigint NOT NULL);
		INSERT INTO counters SELECT generate_series(0, %d), 1`, counters-1))
	form := newView[int64](b, c.db, "SELECT n FROM counters WHERE id = $1").AsResults()
	ctx, cancel := context.WithCancel(b.Context())
	set := newSet(b, c.db, freshet.SetOptions{})
	var loops sync.WaitGroup
	c.leave = func() { cancel(); set.Close(); loops.Wait() }
	b.Cleanup(c.leave)
	c.unseen.Store(int64(size))
	for id := range size {
		var last int64
		handle := func(u freshet.Update[int64], err error) {
			if err != nil {
				return
			}
			if c.unseen.Add(last-u.Rows[0]) == 0 {
				c.arrived <- struct{}{}
			}
			last = u.Rows[0]
		}
		if inSet {
			must(form.Subscribe(set, handle, id))
			continue
		}
		loops.Go(func() {
			for u, err := range form.Watch(ctx, id) {
				handle(u, err)
			}
		})
	}
	<-c.arrived
	return c
}

// commit increments random counters, and returns how long it took until their subscribers had seen it all.
func (c *crowd) commit(b *testing.B, commits int) time.Duration {
	c.unseen.Store(int64(commits))
	ctx, start := b.Context(), time.Now()
	for range commits {
		if _, err := c.db.Exec(ctx, "UPDATE counters SET n = n + 1 WHERE id = $1", c.random.IntN(c.size)); err != nil {
			b.Fatal(err)
		}
	}
	<-c.arrived
	return time.Since(start)
}

// The two crowds take turns, so that the machine's noise falls on both.
func BenchmarkCommitAmongSubscriptions(b *testing.B) {
	for _, way := range []string{"set", "loops"} {
		b.Run(way, func(b *testing.B) {
			const commits = 10_000
			few, many := newCrowd(b, 1000, way == "set"), newCrowd(b, counters, way == "set")
			var withFew, withMany time.Duration
			for b.Loop() {
				withFew += few.commit(b, commits)
				withMany += many.commit(b, commits)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.N*commits)/withFew.Seconds(), "commits/s@1k")
			b.ReportMetric(float64(b.N*commits)/withMany.Seconds(), "commits/s@100k")
			b.ReportMetric(withMany.Seconds()/withFew.Seconds(), "time-ratio")
		})
	}
}

func BenchmarkLongestCommitBesideABigSet(b *testing.B) {
	var altering, closing, subscribing time.Duration
	for b.Loop() {
		start := time.Now()
		c := newCrowd(b, counters, true)
		subscribing += time.Since(start)
		exec(b, c.db, "CREATE TABLE other (n int)")
		c.commit(b, 1)
		longest := func(work func()) (longest time.Duration) {
			runtime.GC()
			var done atomic.Bool
			go func() { work(); done.Store(true) }()
			for !done.Load() {
				start := time.Now()
				exec(b, c.db, "INSERT INTO other VALUES (1)")
				longest = max(longest, time.Since(start))
				time.Sleep(100 * time.Microsecond)
			}
			return longest
		}
		altering += longest(func() {
			exec(b, c.db, "ALTER TABLE other ADD CHECK (true)")
			c.commit(b, 1) // which arrives once every subscription has its new plan
		})
		closing += longest(c.leave)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(subscribing.Seconds()*1e6/counters/float64(b.N), "µs/subscription")
	b.ReportMetric(altering.Seconds()*1e3/float64(b.N), "ms-during-schema-change")
	b.ReportMetric(closing.Seconds()*1e3/float64(b.N), "ms-during-close")
}

func BenchmarkOneRowMoving(b *testing.B) {
	for _, rows := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			db, random := openAt(b, ":memory:"), rand.New(rand.NewPCG(1, 2))
			exec(b, db, fmt.Sprintf(`CREATE TABLE list (id int PRIMARY KEY, place bigint);
				INSERT INTO list SELECT n, n FROM generate_series(0, %d) n`, rows-1))
			changes := follow(b, newView[int](b, db, "SELECT id FROM list ORDER BY place").AsChanges().Watch(b.Context()))
			changes.next()
			for place, id := rows, 0; b.Loop(); place++ {
				id = (id + 1 + random.IntN(rows-2)) % rows
				exec(b, db, "UPDATE list SET place = $1 WHERE id = $2", place, id)
				if list := changes.next().List; len(list) != 1 || list[0].Kind != freshet.OpMove {
					b.Fatalf("got %v", list)
				}
			}
		})
	}
}
