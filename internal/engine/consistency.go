package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// Consistency is how much of its answer a read waits for.
type Consistency string

// The levels.
const (
	Complete  Consistency = "complete"  // all of it
	Partial   Consistency = "partial"   // ReadOptions.MinFillRatio of it; the fills go on
	Immediate Consistency = "immediate" // none; it starts no fill
)

// ReadOptions say how to read. The zero value is a complete read with the default timeout.
type ReadOptions struct {
	Consistency  Consistency
	MinFillRatio float64
	// Timeout fails a complete read, and has a partial one return what there is.
	Timeout time.Duration
}

// NoTimeout leaves a read to its context.
const NoTimeout = time.Duration(1<<63 - 1)

func (o ReadOptions) check() error {
	switch {
	case o.Consistency != Complete && o.Consistency != Partial && o.Consistency != Immediate:
		return sqlerr.New(sqlerr.InvalidParameterValue, "consistency %.100q is not complete, partial or immediate", o.Consistency).AsSafe()
	case !(o.MinFillRatio >= 0 && o.MinFillRatio <= 1):
		return sqlerr.New(sqlerr.InvalidParameterValue, "the minimum fill ratio %v is not between 0 and 1", o.MinFillRatio).AsSafe()
	case o.MinFillRatio > 0 && o.Consistency != Partial:
		return sqlerr.New(sqlerr.InvalidParameterValue, "a minimum fill ratio needs partial consistency, not %s", o.Consistency).AsSafe()
	case o.Timeout < 0:
		return sqlerr.New(sqlerr.InvalidParameterValue, "the read's timeout %s is negative", o.Timeout).AsSafe()
	}
	return nil
}

// A ReadState says how much of its answer a reading has.
type ReadState string

// The states of a reading.
const (
	ReadComplete ReadState = "complete"
	ReadPartial  ReadState = "partial"
	ReadFilling  ReadState = "filling" // none yet, and a fill is under way
)

// A Reading is what some keys had at one version.
type Reading struct {
	State   ReadState
	Version uint64
	Columns []value.Field
	Keys    []KeyReading
	Stale   bool
	// Progress is the mean of the keys' progress. FillRatio counts only the progress whose rows are here.
	Progress, FillRatio float64
	// FilledAt is when the last of the complete keys was filled.
	FilledAt time.Time
}

// A KeyReading is one key's part of a reading.
type KeyReading struct {
	Result
	Status KeyStatus
	// Unless it is Complete, the rows are some of the answer's, or none.
	Complete bool
	shown    bool // though incomplete
}

// Read reads keys at one version. It starts all the fills that it needs before it waits for any.
func (h *Handle) Read(ctx context.Context, keys []Key, options ReadOptions) (r *Reading, err error) {
	options.Consistency = cmp.Or(options.Consistency, Complete)
	if err := options.check(); err != nil {
		return nil, err
	}
	limit := cmp.Or(options.Timeout, h.engine.options.Fills.ReadTimeout)
	if options.Consistency != Immediate && limit != NoTimeout {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, readTimeout(limit))
		defer cancel()
	}
	tries := 0
	err = h.attempt(keys, func(t *target, packed []value.Packed) (err error) {
		// An entry that keeps being dropped must not keep a read from ending.
		const mostFills = 3
		switch tries++; {
		case ctx.Err() != nil && !timedOut(ctx):
			return context.Cause(ctx)
		case options.Consistency == Immediate:
			r, err = t.readNow(packed)
		case options.Consistency == Partial:
			r, err = t.readPartial(ctx, packed, options.MinFillRatio)
		case tries > mostFills || t.restless:
			r, err = h.execute(ctx, keys)
		default:
			if r, err = t.readComplete(ctx, packed); sqlerr.Is(err, sqlerr.OutOfMemory) || errors.Is(err, errNoEntry) {
				r, err = h.execute(ctx, keys)
			}
		}
		if timedOut(ctx) && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, context.DeadlineExceeded)) {
			late := *sqlerr.From(context.DeadlineExceeded)
			late.Message = readTimeout(limit).Error()
			return late.AsSafe()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	r.sum()
	return r, nil
}

type readTimeout time.Duration

func (d readTimeout) Error() string {
	return "the read was not complete within " + time.Duration(d).String()
}

func timedOut(ctx context.Context) bool {
	_, ok := errors.AsType[readTimeout](context.Cause(ctx))
	return ok
}

// sum completes a reading from its keys.
func (r *Reading) sum() {
	missing, filling, some := false, false, false
	for i := range r.Keys {
		k := &r.Keys[i]
		if k.Status.FilledAt.After(r.FilledAt) {
			r.FilledAt = k.Status.FilledAt
		}
		if k.Complete {
			r.Progress, r.FillRatio = r.Progress+1, r.FillRatio+1
		} else if r.Progress += k.Status.Progress; k.shown {
			r.FillRatio += k.Status.Progress
		}
		missing, filling, some = missing || !k.Complete, filling || k.Status.State == Filling, some || k.Complete || k.Rows.Len() > 0
		r.Stale = r.Stale || k.Status.Stale
	}
	switch n := float64(len(r.Keys)); {
	case !missing:
		r.State, r.Progress, r.FillRatio = ReadComplete, 1, 1
	case filling && !some:
		r.State, r.Progress, r.FillRatio = ReadFilling, r.Progress/n, r.FillRatio/n
	default:
		r.State, r.Progress, r.FillRatio = ReadPartial, r.Progress/n, r.FillRatio/n
	}
}

// look reads what there is, under the graph lock.
func (t *target) look(keys []value.Packed) *Reading {
	e := t.engine
	r := &Reading{Version: e.Version(), Columns: t.Columns, Keys: make([]KeyReading, len(keys))}
	stale := e.stale(t.liveQuery)
	for i, key := range keys {
		k := &r.Keys[i]
		k.Status, k.Columns, k.Version = t.status(key, stale), t.Columns, r.Version
		k.Status.Key = t.args(key)
		if result, _ := t.view.Peek(key); result != nil {
			k.Result, k.Complete = entryResult(t.compiled, result, r.Version), result.Err() == nil
		} else if entry := t.view.Find(key); entry != nil && entry.HasSubset() {
			k.Result, k.shown, k.Status.Stale = selected(t.Columns, entry.RowsSoFar(), r.Version), true, stale
		}
	}
	return r
}

func (t *target) readNow(keys []value.Packed) (r *Reading, err error) {
	err = t.step(func() {
		t.catchUpWithClock()
		r = t.look(keys)
	})
	for i := 0; err == nil && i < len(keys); i++ {
		t.engine.reads.count(r.Keys[i].Entry != nil)
	}
	return r, err
}

func (c *readCounters) count(hit bool) {
	if hit {
		c.hits.add()
	} else {
		c.misses.Add(1)
	}
}

// hold pins the keys, which starts their fills, calls wait, and then lets go of each with release.
func (t *target) hold(keys []value.Packed, wait func([]*flow.Entry) error, release func(*flow.Entry)) error {
	e, entries, hits := t.engine, make([]*flow.Entry, 0, len(keys)), make([]bool, len(keys))
	defer e.step(func() {
		for _, entry := range entries {
			release(entry)
		}
	})
	err := t.each(len(keys), func(i int) {
		before := t.view.Find(keys[i])
		hits[i] = before != nil && !before.Pending()
		entries = append(entries, e.graph.Pin(t.view, keys[i]))
	})
	if err == nil {
		err = wait(entries)
	}
	for i := 0; err == nil && i < len(keys); i++ {
		e.reads.count(hits[i])
	}
	return err
}

func (t *target) readComplete(ctx context.Context, keys []value.Packed) (r *Reading, err error) {
	err = t.hold(keys, func(entries []*flow.Entry) error {
		return t.awaitAll(ctx, entries, true, func() { r = t.look(keys) })
	}, t.engine.graph.Unpin)
	return r, err
}

// awaitAll calls then, under the graph lock, once pinned entries all have rows. If the caller can do without
// them, one that is starved ends the wait with errNoEntry.
func (t *target) awaitAll(ctx context.Context, entries []*flow.Entry, dispensable bool, then func()) error {
	next := 0 // those before it were ready when last seen
	return t.drive(ctx, func() (bool, error) {
		for ready := 0; ready < len(entries); ready, next = ready+1, (next+1)%len(entries) {
			if dispensable && t.engine.graph.Starved(entries[next]) {
				return false, errNoEntry
			} else if err := entries[next].Err(); err != nil || entries[next].Pending() {
				return false, err
			}
		}
		for _, entry := range entries {
			if err := entry.ResultErr(); err != nil {
				return false, err
			}
		}
		then()
		return true, nil
	})
}

// readPartial also returns when no fill is left that could raise the ratio, and at its timeout.
func (t *target) readPartial(ctx context.Context, keys []value.Packed, least float64) (r *Reading, err error) {
	graph := t.engine.graph
	err = t.hold(keys, func(entries []*flow.Entry) error {
		enough := func() (bool, error) {
			have, filling := 0.0, false
			for _, entry := range entries {
				switch f := graph.FillOf(entry); {
				case errors.Is(entry.Err(), flow.ErrStale) && !timedOut(ctx):
					return false, flow.ErrStale
				case f != nil:
					if filling = true; entry.HasSubset() {
						have += graph.Progress(f)
					}
				case entry.Err() == nil && entry.ResultErr() == nil:
					have++
				}
			}
			if have/float64(len(entries)) >= least || !filling || timedOut(ctx) {
				r = t.look(keys)
			}
			return r != nil, nil
		}
		if err := t.drive(ctx, enough); err == nil || !timedOut(ctx) {
			return err
		}
		return t.drive(ctx, enough)
	}, func(entry *flow.Entry) {
		if r != nil {
			graph.Detach(entry)
		} else {
			graph.Unpin(entry)
		}
	})
	return r, err
}

// execute answers a complete read that entries cannot.
func (h *Handle) execute(ctx context.Context, keys []Key) (*Reading, error) {
	snap, err := h.engine.newSnapshot()
	if err != nil {
		return nil, err
	}
	defer snap.Close()
	r := &Reading{Version: snap.Version(), Keys: make([]KeyReading, len(keys))}
	for i, key := range keys {
		k := &r.Keys[i]
		k.Result, k.Status.Stale, err = snap.Read(ctx, func(s *Session) (*Prepared, value.Row, error) {
			p, params, err := h.Source(key)(s)
			if err == nil {
				k.Status.Key = Args{p.Params, params}
			}
			return p, params, err
		})
		if err != nil {
			return nil, err
		}
		if k.Complete, k.Status.State, r.Columns = true, Hole, k.Columns; k.Entry != nil {
			k.Status.State, k.Status.Progress = Materialized, 1
		}
	}
	return r, nil
}

// Source returns the handle's query with one key.
func (h *Handle) Source(key Key) Source {
	return func(s *Session) (*Prepared, value.Row, error) {
		p, err := h.describe(s)
		if err != nil {
			return nil, nil, err
		}
		params, err := key(s, p)
		return p, params, err
	}
}
