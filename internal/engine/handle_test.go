package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A brake is a clock that holds the background worker when it sets a timer. Fills then get only as far as readers take them.
type brake struct {
	systemClock
	released chan struct{}
}

func (b brake) After(time.Duration) <-chan time.Time {
	<-b.released
	return nil
}

// Lists 1 to 3 have 1,000 posts each, which is a hundred chunks. List 4 has one.
const postsSchema = `
	CREATE TABLE posts (list int, id int, author int, PRIMARY KEY (list, id));
	INSERT INTO posts SELECT 1 + n / 1000, n, n % 7 FROM generate_series(0, 3000) n;
	CREATE TABLE due (at timestamptz); INSERT INTO due VALUES (now())`

const (
	postsOfList = "SELECT id FROM posts WHERE list = $1 ORDER BY id"
	countOfList = "SELECT count(*) FROM posts WHERE list = $1"
)

// braked runs a test in a bubble, with the worker held until release.
func braked(t *testing.T, fills FillOptions, test func(t *testing.T, e *Engine, release func())) {
	synctest.Test(t, func(t *testing.T) {
		clock := brake{released: make(chan struct{})}
		e := open(t, Options{Clock: clock, Chunk: 10, Fills: fills})
		connect(t, e, postsSchema)
		must(t, e.NewPins(0).Pin(t.Context(), handleOf(e, "SELECT * FROM due WHERE at > now() - interval '1 year'"), []Key{intKey()}, PinTerms{}))
		synctest.Wait()
		held := true
		release := func() {
			if held {
				held = false
				close(clock.released)
			}
			synctest.Wait()
		}
		defer release()
		test(t, e, release)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func handleOf(e *Engine, sql string) *Handle {
	return e.Handle(sql, func(s *Session) (*Prepared, error) { return s.Prepare(sql, nil) })
}

func intKey(numbers ...int) Key {
	return func(*Session, *Prepared) (value.Row, error) { return integers(numbers), nil }
}

func intKeys(numbers ...int) (keys []Key) {
	for _, n := range numbers {
		keys = append(keys, intKey(n))
	}
	return keys
}

func statusOf(t *testing.T, h *Handle, key int) KeyStatus {
	t.Helper()
	statuses, err := h.Status(intKeys(key))
	must(t, err)
	return statuses[0]
}

func states(statuses []KeyStatus, err error) string {
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, s := range statuses {
		text := fmt.Sprint(s.Key.Values[0].Int(), " ", s.State)
		if s.Queued {
			text += " queued"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

func reading(t *testing.T, h *Handle, options ReadOptions, keys ...int) *Reading {
	t.Helper()
	r, err := h.Read(t.Context(), intKeys(keys...), options)
	must(t, err)
	return r
}

func TestPartialReadsShowOnlyTrueRows(t *testing.T) {
	braked(t, FillOptions{}, func(t *testing.T, e *Engine, release func()) {
		posts, count := handleOf(e, postsOfList), handleOf(e, countOfList)
		reading(t, posts, ReadOptions{}, 2) // teaches it how long a list is

		r := reading(t, posts, ReadOptions{Consistency: Partial, MinFillRatio: 0.3}, 1)
		equal(t, "state", r.State, ReadPartial)
		equal(t, "rows", r.Keys[0].Rows.Len(), 300)
		equal(t, "ratio", r.FillRatio, 0.3)
		equal(t, "status", r.Keys[0].Status.RowsRead, 300)
		equal(t, "start", r.Keys[0].Status.Started, time.Now())

		connect(t, e, "DELETE FROM posts WHERE list = 1 AND id > 1")
		r = reading(t, posts, ReadOptions{Consistency: Immediate}, 1)
		equal(t, "rows after a commit", outcome(r.Keys[0].Result, nil), "0; 1")
		equal(t, "complete", r.Keys[0].Complete, false)
		equal(t, "version", r.Version, e.Version())

		// A count so far is no part of the answer.
		r = reading(t, count, ReadOptions{Consistency: Partial}, 2)
		equal(t, "state of a count", r.State, ReadFilling)
		equal(t, "its rows", r.Keys[0].Rows.Len(), 0)
		equal(t, "its ratio", r.FillRatio, 0)
		equal(t, "its progress", r.Progress > 0, true)

		r = reading(t, count, ReadOptions{Consistency: Partial, MinFillRatio: 0.5}, 3, 4)
		equal(t, "half of two keys", fmt.Sprint(r.State, r.FillRatio, r.Keys[0].Complete, r.Keys[1].Complete), "partial0.5 false true")

		release()
		equal(t, "the fills went on", states(count.Status(nil)), "2 materialized, 3 materialized, 4 materialized")
	})
}

func TestFillsPastTheLimitWaitTheirTurn(t *testing.T) {
	braked(t, FillOptions{FillLimits: flow.FillLimits{Concurrent: 2}}, func(t *testing.T, e *Engine, release func()) {
		h := handleOf(e, countOfList)
		must(t, h.Prefetch(intKeys(1, 2, 3, 4)))
		equal(t, "at first", states(h.Status(nil)), "1 filling, 2 filling, 3 filling queued, 4 filling queued")
		equal(t, "in flight", e.Stats().Fills.InFlight, 4)
		counts, err := h.Counts(t.Context())
		must(t, err)
		equal(t, "counts", counts, Counts{Filling: 4, EstimatedKeys: 4})

		n, err := h.Evict(intKeys(1))
		must(t, err)
		equal(t, "stopped", n, 1)
		equal(t, "the next has its turn", states(h.Status(nil)), "2 filling, 3 filling, 4 filling queued")

		equal(t, "a reader works its way to the front", outcome(reading(t, h, ReadOptions{}, 4).Keys[0].Result, nil), "1")
		release()
		s := e.Stats().Fills
		equal(t, "in flight, queued, cancelled", [3]int64{s.InFlight, s.Queued, s.Cancelled}, [3]int64{0, 2, 1})
	})
}

// impatient is a context that ends once it has been asked so many times.
type impatient struct {
	context.Context
	cancel context.CancelFunc
	left   *int
}

func (c impatient) Err() error {
	if *c.left--; *c.left == 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func cancelledMidway(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	return impatient{ctx, cancel, new(10)}
}

func TestACancelledReadStopsItsFillUnlessAnotherWaits(t *testing.T) {
	braked(t, FillOptions{}, func(t *testing.T, e *Engine, release func()) {
		h := handleOf(e, countOfList)
		must(t, h.Prefetch(intKeys(2)))
		_, err := h.Read(cancelledMidway(t), intKeys(1, 2), ReadOptions{Timeout: NoTimeout})
		equal(t, "error", errors.Is(err, context.Canceled), true)
		equal(t, "states", states(h.Status(intKeys(1, 2))), "1 hole, 2 filling")

		err = e.NewPins(0).Pin(cancelledMidway(t), h, intKeys(3), PinTerms{})
		equal(t, "a pin's error", errors.Is(err, context.Canceled), true)
		release()
		equal(t, "at last", states(h.Status(nil)), "2 materialized")
		equal(t, "cancelled", e.Stats().Fills.Cancelled, 2)
	})
}

func TestAFillThatTimesOutBacksOff(t *testing.T) {
	braked(t, FillOptions{Timeout: time.Minute, Backoff: time.Second, MaxBackoff: 4 * time.Second}, func(t *testing.T, e *Engine, _ func()) {
		h := handleOf(e, countOfList)
		for _, most := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second, 4 * time.Second} {
			must(t, h.Prefetch(intKeys(1)))
			time.Sleep(time.Minute)
			synctest.Wait()
			s := statusOf(t, h, 1)
			equal(t, "cause", s.Err.Code, sqlerr.QueryCanceled)
			if wait := time.Until(s.RetryAt); s.State != FillError || wait < most/2 || wait > most {
				t.Errorf("%s for %v, want an error for up to %v", s.State, wait, most)
			}
			_, err := h.Read(t.Context(), intKeys(1), ReadOptions{})
			equal(t, "a read meanwhile", strings.Contains(sqlerr.From(err).Hint, "tried again in"), true)
			time.Sleep(time.Until(s.RetryAt))
		}
		equal(t, "then", outcome(reading(t, h, ReadOptions{}, 1).Keys[0].Result, nil), "1000")
		s := e.Stats().Fills
		equal(t, "failed, timed out, backoffs", [3]int64{s.Failed, s.TimedOut, s.Backoffs}, [3]int64{4, 4, 4})
	})
}

func TestBackoffIsJittered(t *testing.T) {
	options, seen := FillOptions{}.withDefaults(), map[time.Duration]bool{}
	for range 20 {
		seen[options.delay(1000)] = true
	}
	equal(t, "distinct delays", len(seen) > 10, true)
}

func TestAStatusWatchFollowsAFill(t *testing.T) {
	braked(t, FillOptions{}, func(t *testing.T, e *Engine, release func()) {
		h := handleOf(e, postsOfList)
		w, err := h.WatchStatus(intKeys(1, 2))
		must(t, err)
		equal(t, "at first", states(w.Next(t.Context())), "1 hole, 2 hole")
		must(t, h.Prefetch(intKeys(3, 2)))
		started, err := w.Next(t.Context())
		equal(t, "started", states(started, err), "2 filling")
		equal(t, "index", started[0].Index, 1)

		go reading(t, h, ReadOptions{Consistency: Partial, MinFillRatio: 0.1}, 2)
		later, err := w.Next(t.Context())
		equal(t, "later", states(later, err), "2 filling")
		equal(t, "progress", later[0].Progress > started[0].Progress, true)

		release()
		equal(t, "done", states(w.Next(t.Context())), "2 materialized")
		w.Close()
		equal(t, "listeners left", len(e.fills.listeners), 0)
	})
}

func TestPinsAreBoundedInNumberAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := open(t, Options{})
		connect(t, e, postsSchema)
		h, pins, holds := handleOf(e, countOfList), e.NewPins(2), new(atomic.Int32)
		terms := PinTerms{time.Minute, func() (func(), error) { holds.Add(1); return func() { holds.Add(-1) }, nil }}
		must(t, pins.Pin(t.Context(), h, intKeys(1), terms))
		equal(t, "too many", sqlerr.From(pins.Pin(t.Context(), h, intKeys(1, 2, 3), terms)).Code, sqlerr.ConfigurationLimitExceeded)
		must(t, pins.Pin(t.Context(), h, intKeys(4), terms))
		time.Sleep(30 * time.Second)
		must(t, pins.Pin(t.Context(), h, intKeys(4), terms))
		equal(t, "holds", holds.Load(), 2)

		time.Sleep(45 * time.Second)
		synctest.Wait()
		e.Evict()
		equal(t, "the renewed lease is left", states(h.Status(nil)), "4 materialized")
		pins.Close()
		e.Evict()
		equal(t, "holds, entries, pinned", [3]int{int(holds.Load()), int(e.Stats().Entries), len(e.pins.held)}, [3]int{})
		equal(t, "closed", sqlerr.From(pins.Pin(t.Context(), h, intKeys(1), terms)).Code, sqlerr.ObjectNotInPrerequisiteState)
	})
}

func TestDistinctKeysPastTheExactCount(t *testing.T) {
	s := newSketch()
	for i := range 300_000 {
		s.add(value.AppendIntKey(nil, int64(i%100_000)))
	}
	if n := s.count(); n < 90_000 || n > 110_000 || len(s.hashes) > mostExact {
		t.Errorf("counted %d of 100,000 with %d hashes", n, len(s.hashes))
	}
}
