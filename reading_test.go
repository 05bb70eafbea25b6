package freshet_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet"
	"github.com/freshetdb/freshet/source"
)

// A tardySource has a row for each ID, and takes as many seconds to load as the highest that it is asked for.
type tardySource struct {
	loads atomic.Int64
	down  atomic.Bool
}

func (s *tardySource) LoadKeys(ctx context.Context, keys source.Keys) (reply source.Reply, _ error) {
	if s.loads.Add(1); s.down.Load() {
		return reply, errors.New("out of order")
	}
	var highest int64
	for _, key := range keys.Keys {
		highest = max(highest, key["id"].(int64))
		reply.Rows = append(reply.Rows, key)
	}
	select {
	case <-time.After(time.Duration(highest) * time.Second):
	case <-ctx.Done():
	}
	return reply, ctx.Err()
}

func withTardySource(t *testing.T, config source.Config, test func(*testing.T, *freshet.DB, *freshet.View[int], *tardySource), options ...freshet.Option) {
	synctest.Test(t, func(t *testing.T) {
		src := new(tardySource)
		config.Timeout = time.Hour
		db := openAt(t, ":memory:", append(options, freshet.WithSource("far", src, config))...)
		exec(t, db, "CREATE FOREIGN TABLE things (id bigint PRIMARY KEY) SERVER far")
		test(t, db, newView[int](t, db, "SELECT id FROM things WHERE id = $1"), src)
	})
}

func TestSeveralKeysStartTheirFillsTogether(t *testing.T) {
	withTardySource(t, source.Config{}, func(t *testing.T, _ *freshet.DB, v *freshet.View[int], src *tardySource) {
		results, err := v.GetMany(t.Context(), keys(3, 1, 2)...)
		noError(t, err)
		equal(t, results, [][]int{{3}, {1}, {2}})
		noError(t, v.Prefetch(keys(4, 5)...))
		synctest.Wait()
		equal(t, src.loads.Load(), 2)
		equal(t, status(t, v, 4).State, freshet.KeyFilling)
	})
}

func TestEachConsistencyWaitsForItsShare(t *testing.T) {
	withTardySource(t, source.Config{BatchSize: 1}, func(t *testing.T, db *freshet.DB, v *freshet.View[int], _ *tardySource) {
		began := time.Now()
		read := func(options freshet.ReadOptions, state freshet.ReadState, seconds time.Duration, missing ...int64) *freshet.Reading[int] {
			t.Helper()
			r, err := v.Read(t.Context(), options, keys(1, 2, 50, 100)...)
			noError(t, err)
			equal(t, []any{r.State, time.Since(began), r.Missing}, []any{state, seconds * time.Second, keys(missing...)})
			return r
		}
		read(freshet.ReadOptions{Consistency: freshet.Partial}, freshet.ReadFilling, 0, 1, 2, 50, 100)
		read(freshet.ReadOptions{Consistency: freshet.Partial, MinFillRatio: 0.5}, freshet.ReadPartial, 2, 50, 100)
		r := read(freshet.ReadOptions{Consistency: freshet.Partial, MinFillRatio: 1, Timeout: time.Second}, freshet.ReadPartial, 3, 50, 100)

		_, err := v.Read(t.Context(), freshet.ReadOptions{}, keys(99)...)
		refused(t, err, "57014", "within 30s")
		causedBy(t, err, context.DeadlineExceeded)
		equal(t, status(t, v, 99).State, freshet.KeyHole)

		r, err = r.Wait(t.Context())
		noError(t, err)
		equal(t, []any{r.State, r.FilledAt.Sub(began), r.Results[3].Rows}, []any{freshet.ReadComplete, 100 * time.Second, []int{100}})
		equal(t, db.Stats().Fills.Latency.Mean(), (1+2+50+100)*time.Second/4)
	})
}

func TestAFillGoesOnWhileAnyReaderWaits(t *testing.T) {
	withTardySource(t, source.Config{}, func(t *testing.T, db *freshet.DB, v *freshet.View[int], _ *tardySource) {
		within := func(limit time.Duration, key int) error {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			return errorOf(v.Get(ctx, key))
		}
		patient := make(chan error)
		go func() { patient <- within(time.Hour, 10) }()
		causedBy(t, within(time.Second, 10), context.DeadlineExceeded)
		noError(t, <-patient)
		causedBy(t, within(time.Second, 11), context.DeadlineExceeded)
		refused(t, within(time.Hour, 100), "57014", "limit of 1m")
		s := db.Stats().Fills
		equal(t, [4]int64{s.Total, s.Cancelled, s.TimedOut, s.InFlight}, [4]int64{3, 1, 1, 0})
	}, freshet.WithFillTimeout(time.Minute))
}

func TestSubscriptionsAndReadersShareTheLimitOnFills(t *testing.T) {
	withTardySource(t, source.Config{}, func(t *testing.T, _ *freshet.DB, v *freshet.View[int], _ *tardySource) {
		began := time.Now()
		noError(t, v.Prefetch(keys(5)...))
		equal(t, follow(t, v.Watch(t.Context(), 2)).next().Rows, []int{2})
		equal(t, time.Since(began), 7*time.Second)
		refused(t, follow(t, v.Watch(t.Context(), 100)).failure(), "57014", "limit of 1m")
	}, freshet.WithMaxFills(1), freshet.WithFillTimeout(time.Minute))
}

func TestAFailingSourceShowsInStatusAndReadings(t *testing.T) {
	config := source.Config{Attempts: 1, BreakerFailures: 1, BreakerCooldown: time.Minute}
	withTardySource(t, config, func(t *testing.T, _ *freshet.DB, v *freshet.View[int], src *tardySource) {
		get(t, v, 1)
		first := follow(t, v.WatchStatus(t.Context(), keys(1)...))
		equal(t, first.next().Stale, false)
		src.down.Store(true)
		r, err := v.Read(t.Context(), freshet.ReadOptions{Consistency: freshet.Partial, MinFillRatio: 1}, keys(1, 2)...)
		noError(t, err)
		equal(t, []any{r.State, r.Stale, r.Results[0].Rows, r.Missing}, []any{freshet.ReadPartial, true, []int{1}, keys(2)})
		failed := r.Results[1]
		equal(t, []any{failed.State, failed.Err != nil, failed.RetryAt.After(time.Now())}, []any{freshet.KeyError, true, true})
		equal(t, first.next().Stale, true)
		equal(t, errorOf(v.GetMany(t.Context(), keys(1, 2)...)) != nil, true)
	})
}
