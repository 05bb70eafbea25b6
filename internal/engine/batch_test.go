package engine

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

const createModeTables = `CREATE TABLE slow (id int PRIMARY KEY, n int); CREATE TABLE brisk (id int); CREATE TABLE prompt (id int)`

// inBatches runs a test on each store, where slow waits a second for three changes, brisk a tenth, and prompt not at all.
func inBatches(t *testing.T, test func(*testing.T, *Engine)) {
	eachStore(t, func(t *testing.T, options Options) {
		options.Invariants = true
		options.Updates = UpdateModes{Default: UpdateMode{Kind: Batch, Size: 3, Window: time.Second}, Tables: map[string]UpdateMode{
			"public.brisk": {Kind: Batch, Window: time.Second / 10}, "prompt": {Kind: Tuple},
		}}
		synctest.Test(t, func(t *testing.T) {
			e := open(t, options)
			connect(t, e, createModeTables)
			test(t, e)
		})
	})
}

func TestWhatEndsABatch(t *testing.T) {
	inBatches(t, func(t *testing.T, e *Engine) {
		c := connect(t, e)
		count := c.prepare("SELECT count(*) FROM slow")
		for i, step := range []struct {
			second string
			after  time.Duration
		}{
			{"SELECT 1", time.Second},
			{"INSERT INTO slow VALUES (-1)", time.Second},
			{"DELETE FROM slow WHERE id = -1; INSERT INTO slow VALUES (-1); DELETE FROM slow WHERE id = -1", 0},
			{"INSERT INTO brisk VALUES (1)", time.Second / 10},
			{"INSERT INTO prompt VALUES (1)", 0},
			{"CREATE TABLE other ()", 0},
			{"INSERT INTO slow VALUES (6)", 0}, // a duplicate, which its client may then look for
			{"DELETE FROM slow WHERE false", 0},
		} {
			start, before := time.Now(), c.read(count)
			first := connect(t, e).start(fmt.Sprint("INSERT INTO slow VALUES (", i, ")"))
			synctest.Wait()
			if i%2 == 0 {
				e.Evict()
			}
			equal(t, "the entry meanwhile", c.read(count), before)
			c.expect("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM slow", before)
			c.do("COMMIT")
			second := connect(t, e).start(step.second)
			equal(t, "the first commit", <-first, "")
			equal(t, step.second, time.Since(start), step.after)
			c.expect(fmt.Sprint("SELECT id FROM slow WHERE id = ", i), fmt.Sprint(i))
			<-second
		}
		equal(t, "rows", c.read(count), "8")
	})
}

func TestCancellingOrClosingEndsABatchAndLosesNothing(t *testing.T) {
	inBatches(t, func(t *testing.T, e *Engine) {
		start := time.Now()
		first := connect(t, e).start("INSERT INTO slow VALUES (1)")
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		equal(t, "the commit that timed out", outcome(e.NewSession().Script(ctx, "INSERT INTO slow VALUES (2)")), "")
		connect(t, e).expect("SELECT count(*) FROM slow", "2")
		last := connect(t, e).start("INSERT INTO slow VALUES (3)")
		synctest.Wait()
		equal(t, "closing", e.Close(), nil)
		equal(t, "the other commits", <-first+<-last, "")
		equal(t, "time", time.Since(start), time.Millisecond)
	})
}

func TestChangesThatCancelAreNotMaintained(t *testing.T) {
	inBatches(t, func(t *testing.T, e *Engine) {
		c := connect(t, e)
		sub := c.subscribe("SELECT id FROM slow")
		sub.expect("reset ")
		for _, sql := range []string{"INSERT INTO slow VALUES (1, 0)", "UPDATE slow SET n = 1", "DELETE FROM slow"} {
			connect(t, e).start(sql)
			synctest.Wait()
		}
		s := e.Stats().Updates
		equal(t, "batches, commits, changes and cancelled", fmt.Sprint(s.Commits.Count, s.Commits.Sum, s.Changes, s.Cancelled), "1 3 3 3")
	})
}

func TestConsolidationKeepsTheSum(t *testing.T) {
	sum := func(commits [][]table.Change) map[table.Change]int {
		weights := map[table.Change]int{}
		for _, changes := range commits {
			for _, c := range changes {
				weights[table.Change{Table: c.Table, New: c.Old}]--
				weights[table.Change{Table: c.Table, New: c.New}]++
			}
		}
		maps.DeleteFunc(weights, func(c table.Change, n int) bool { return n == 0 || c.New == "" })
		return weights
	}
	r, states := rand.New(rand.NewPCG(1, 2)), []value.Packed{"", "a", "b"}
	for range 2000 {
		rows, commits := [3]value.Packed{states[r.IntN(3)], states[r.IntN(3)], states[r.IntN(3)]}, make([][]table.Change, 4)
		for i := range 12 {
			id, next := r.IntN(3), states[r.IntN(3)]
			c := table.Change{Table: 1, Old: rows[id], New: next}
			for range id { // so that equal rows meet in different tables
				c.Table++
			}
			commits[i/3], rows[id] = append(commits[i/3], c), next
		}
		want := sum(commits)
		if left := consolidate(commits, 12); !maps.Equal(sum(commits), want) || left > len(want) {
			t.Fatalf("%v is left of %v", commits, want)
		}
	}
}

func TestAdaptiveBatchesOnlyWritersThatQueueAboveItsThroughput(t *testing.T) {
	for _, c := range []struct {
		throughput, writers int
		batches             bool
	}{{1, 1, false}, {1, 8, true}, {1000, 8, false}} {
		synctest.Test(t, func(t *testing.T) {
			e := open(t, Options{Updates: UpdateModes{Default: UpdateMode{Kind: Adaptive, Window: time.Second, Throughput: c.throughput}}})
			holder, start := connect(t, e, createModeTables, "BEGIN; INSERT INTO brisk VALUES (0)"), time.Now()
			for range c.writers - 1 {
				connect(t, e).start("INSERT INTO brisk VALUES (1)")
			}
			synctest.Wait()
			holder.do("COMMIT")
			synctest.Wait()
			holder.expect("SELECT count(*) FROM brisk", fmt.Sprint(c.writers))
			equal(t, fmt.Sprint("batches under ", c), e.Stats().Updates.Commits.Count > 0, c.batches)
			equal(t, "time", time.Since(start), 0)
		})
	}
}

// Each transaction adds a row to a ledger, and one to the total, so any version at all must show the two equal.
func TestWritersOfMixedModesAreSeenWholeInOrderAndOnceAcknowledged(t *testing.T) {
	eachStore(t, func(t *testing.T, options Options) {
		options.Chunk = 2
		options.Updates = UpdateModes{Default: UpdateMode{Kind: Batch, Size: 7}, Tables: map[string]UpdateMode{
			"l0": {Kind: Tuple}, "l1": {Kind: Adaptive, Throughput: 1},
		}}
		synctest.Test(t, func(t *testing.T) {
			e := open(t, options)
			connect(t, e, `CREATE TABLE total (n int); INSERT INTO total VALUES (0);
				CREATE TABLE l0 (n int); CREATE TABLE l1 (n int); CREATE TABLE l2 (n int); CREATE TABLE l3 (n int);
				CREATE VIEW ledger AS TABLE l0 UNION ALL TABLE l1 UNION ALL TABLE l2 UNION ALL TABLE l3`)
			var writers sync.WaitGroup
			for w := range 8 {
				writers.Go(func() {
					c := connect(t, e)
					check := c.prepare("SELECT count(*) = max(n), max(n) = (TABLE total), max(n) >= $1 FROM ledger")
					for i := range 25 {
						mine := c.do(fmt.Sprintf("UPDATE total SET n = n + 1; INSERT INTO l%d TABLE total RETURNING n", w%4))
						var n int
						_, _ = fmt.Sscan(outcome(mine, nil), &n)
						if equal(t, "whole, in order and visible", c.read(check, n), "t,t,t"); i%10 == 0 {
							e.Evict()
						}
						time.Sleep(time.Duration(w) * time.Millisecond)
					}
				})
			}
			writers.Wait()
			connect(t, e).expect("TABLE total", "200")
			equal(t, "some changes cancelled", e.Stats().Updates.Cancelled > 0, true)
		})
	})
}
