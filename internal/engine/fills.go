package engine

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// Defaults of FillOptions.
const (
	DefaultMaxFills         = 4096
	DefaultFillBackoff      = 100 * time.Millisecond
	DefaultMaxFillBackoff   = 30 * time.Second
	DefaultReadTimeout      = 30 * time.Second
	DefaultMaxSnapshots     = 1024
	DefaultSnapshotLifetime = 5 * time.Minute
)

// FillOptions are the guardrails on fills and on the reads that wait for them. Depth, Width, Rows and Timeout are
// unlimited by default.
type FillOptions struct {
	flow.FillLimits
	// Timeout fails a fill, for all who wait for it.
	Timeout time.Duration
	// A key whose fill failed is not filled again for about Backoff, which doubles with each failure up to MaxBackoff.
	Backoff, MaxBackoff time.Duration
	// ReadTimeout is the default of ReadOptions.Timeout.
	ReadTimeout time.Duration
	// MaxSnapshots may be open at a time, each for SnapshotLifetime.
	MaxSnapshots     int
	SnapshotLifetime time.Duration
}

func (o FillOptions) withDefaults() FillOptions {
	o.Concurrent = cmp.Or(o.Concurrent, DefaultMaxFills)
	o.Backoff = cmp.Or(o.Backoff, DefaultFillBackoff)
	o.MaxBackoff = max(cmp.Or(o.MaxBackoff, DefaultMaxFillBackoff), o.Backoff)
	o.ReadTimeout = cmp.Or(o.ReadTimeout, DefaultReadTimeout)
	o.MaxSnapshots = cmp.Or(o.MaxSnapshots, DefaultMaxSnapshots)
	o.SnapshotLifetime = cmp.Or(o.SnapshotLifetime, DefaultSnapshotLifetime)
	return o
}

// A viewKey names an entry, whether or not it exists.
type viewKey struct {
	view *flow.View
	key  value.Packed
}

func keyOf(entry *flow.Entry) viewKey { return viewKey{entry.View(), entry.Key()} }

// fillTracker is the graph's observer. The graph lock guards its maps.
type fillTracker struct {
	engine    *Engine
	failures  map[viewKey]*fillFailure
	listeners map[subject]map[*listener]struct{}
	counters  fillCounters

	ended     signal // rings at the end of each fill
	replanned signal // rings when plans are to be made anew
	health    signal // rings when results may have become stale, or ceased to be

	snapshots atomic.Int64 // that clients have open
}

func (t *fillTracker) init(e *Engine) {
	t.engine, t.failures, t.listeners = e, map[viewKey]*fillFailure{}, map[subject]map[*listener]struct{}{}
}

type fillFailure struct {
	cause    *sqlerr.Error
	attempts int
	retryAt  time.Time
}

// Admit refuses a key that is backing off. One that did not fit in memory is let in, since room may have been made.
func (t *fillTracker) Admit(f *flow.Fill, v *flow.View, key value.Packed) error {
	f.Began = time.Now()
	last := t.failures[viewKey{v, key}]
	if last == nil || !f.Began.Before(last.retryAt) || last.cause.Code == sqlerr.OutOfMemory {
		return nil
	}
	t.counters.backoffs.Add(1)
	return last.cause.WithHint("The last fill of this key failed, and it can be tried again in %s.",
		(last.retryAt.Sub(f.Began) + time.Millisecond).Truncate(time.Millisecond))
}

func (t *fillTracker) FillStarted(f *flow.Fill) {
	if f.Began.IsZero() {
		f.Began = time.Now()
	}
	t.counters.started(f)
	if limit := t.engine.options.Fills.Timeout; limit > 0 && f.Entry.Pending() && f.Entry.Err() == nil {
		f.Note = time.AfterFunc(limit, func() {
			t.engine.step(func() {
				if t.engine.graph.FillOf(f.Entry) == f {
					t.counters.timedOut.Add(1)
					t.engine.graph.Abort(f, sqlerr.New(sqlerr.QueryCanceled, "a fill took longer than the limit of %s", limit).AsSafe())
				}
			})
		})
	}
	t.tell(f.Entry, Event{Kind: FillStarted, At: f.Began})
}

func (t *fillTracker) FillEnded(f *flow.Fill) {
	if timer, ok := f.Note.(*time.Timer); ok {
		timer.Stop()
	}
	took := time.Since(f.Began)
	event := Event{At: f.Began.Add(took), Took: took, Rows: f.Rows}
	switch err := f.Entry.Err(); {
	case err == nil:
		event.Kind, f.Entry.FilledAt = FillCompleted, event.At.UnixNano()
		if delete(t.failures, keyOf(f.Entry)); f.Entry.ResultErr() != nil {
			event.Kind, event.Err = FillFailed, f.Entry.ResultErr()
		}
	case errors.Is(err, flow.ErrStale):
		event.Kind = FillCancelled
	default:
		event.Kind, event.Err = FillFailed, t.noteFailure(f.Entry, f.Began, event.At)
	}
	t.counters.ended(f, &event)
	t.tell(f.Entry, event)
	t.engine.pins.noteEnd(f.Entry)
	t.ended.ring()
}

func (t *fillTracker) ErrorChanged(entry *flow.Entry) { t.tell(entry, Event{}) }

func (t *fillTracker) Dropped(entry *flow.Entry) {
	event := Event{Kind: Evicted}
	if !errors.Is(entry.Err(), flow.ErrStale) {
		event.At = time.Now()
		event.Err = t.noteFailure(entry, event.At, event.At)
	}
	t.tell(entry, event)
	t.engine.pins.noteEnd(entry)
}

// noteFailure sets the time from which an entry's key may be filled again. Failures long before the attempt began
// no longer count.
func (t *fillTracker) noteFailure(entry *flow.Entry, began, now time.Time) *sqlerr.Error {
	options, key := &t.engine.options.Fills, keyOf(entry)
	f := t.failures[key]
	if f == nil || began.Sub(f.retryAt) > 2*options.MaxBackoff {
		f = new(fillFailure)
		t.makeRoomForFailure()
		t.failures[key] = f
	}
	f.attempts++
	f.cause, f.retryAt = sqlerr.From(entry.Err()), now.Add(options.delay(f.attempts))
	return f.cause
}

// delay is between half and all of the backoff after so many failures, so that keys that failed together do not come
// back together.
func (o *FillOptions) delay(failures int) time.Duration {
	d := o.Backoff
	for ; failures > 1 && d < o.MaxBackoff; failures-- {
		d += min(d, o.MaxBackoff-d)
	}
	return d - rand.N(d/2+1)
}

// makeRoomForFailure forgets any one failure if there are too many. Its key becomes a hole.
func (t *fillTracker) makeRoomForFailure() {
	const mostFailures = 16 << 10
	for key := range t.failures {
		if len(t.failures) < mostFailures {
			return
		}
		t.tellKey(key, Event{})
		delete(t.failures, key)
	}
}
