package engine

import (
	"context"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A KeyState is what the graph has for a key.
type KeyState string

// The states of a key.
const (
	Hole         KeyState = "hole"
	Filling      KeyState = "filling"
	Materialized KeyState = "materialized"
	FillError    KeyState = "error"
)

// A KeyStatus is a key's state, and what is known of it in that state.
type KeyStatus struct {
	Key Args
	// Index is the key's place among those that were asked for.
	Index int
	State KeyState
	// Progress is 1 if it is materialized, an estimate below 1 while it fills, and otherwise 0.
	Progress float64
	Pinned   bool

	// While it fills.
	Started  time.Time
	RowsRead int64
	Queued   bool

	// Once it is materialized.
	FilledAt time.Time
	Stale    bool

	// After a fill failed, or while the result is an error. RetryAt is zero for an error that the data causes.
	Err     *sqlerr.Error
	RetryAt time.Time
}

// status needs the graph lock. It leaves out the key's values, which need none.
func (t *target) status(key value.Packed, stale bool) KeyStatus {
	e, entry := t.engine, t.view.Find(key)
	s := KeyStatus{State: Hole, Pinned: e.pins.held[viewKey{t.view, key}] > 0}
	if f := e.graph.FillOf(entry); f != nil {
		s.State, s.Progress, s.Started, s.RowsRead, s.Queued = Filling, e.graph.Progress(f), f.Began, f.Rows, f.Queued
	} else if entry != nil && entry.ResultErr() != nil {
		s.State, s.Err, s.RetryAt = FillError, entry.ResultErr(), e.retryTime(t.liveQuery, entry.ResultErr())
	} else if entry != nil {
		s.State, s.Progress, s.FilledAt, s.Stale = Materialized, 1, time.Unix(0, entry.FilledAt), stale
	} else if f := e.fills.failures[viewKey{t.view, key}]; f != nil {
		s.State, s.Err, s.RetryAt = FillError, f.cause, f.retryAt
	}
	return s
}

// retryTime returns when a result's error is tried again, if a remote source is its cause.
func (e *Engine) retryTime(q *liveQuery, cause *sqlerr.Error) time.Time {
	if class := cause.Code[:2]; class == "HV" || class == "08" {
		return e.sourceRetry(q)
	}
	return time.Time{}
}

func (t *target) statuses(keys []value.Packed) ([]KeyStatus, error) {
	statuses, stale := make([]KeyStatus, len(keys)), t.engine.stale(t.liveQuery)
	err := t.each(len(keys), func(i int) { statuses[i] = t.status(keys[i], stale) })
	for i, key := range keys {
		statuses[i].Key, statuses[i].Index = t.args(key), i
	}
	return statuses, err
}

// Status returns the status of each key, or with none, of each that is not a hole, in the order of their values. It
// fills nothing, and does not count as a use.
func (h *Handle) Status(keys []Key) (statuses []KeyStatus, err error) {
	if len(keys) == 0 {
		return h.allStatuses()
	}
	err = h.attempt(keys, func(t *target, keys []value.Packed) error {
		statuses, err = t.statuses(keys)
		return err
	})
	return statuses, err
}

func (h *Handle) allStatuses() (statuses []KeyStatus, err error) {
	err = h.attempt(nil, func(t *target, _ []value.Packed) error {
		statuses, err = t.statuses(t.knownKeys())
		return err
	})
	statuses = slices.DeleteFunc(statuses, func(s KeyStatus) bool { return s.State == Hole })
	slices.SortFunc(statuses, func(a, b KeyStatus) int { return a.Key.compare(b.Key) })
	return statuses, err
}

// knownKeys returns the keys that are not holes.
func (t *target) knownKeys() (keys []value.Packed) {
	t.engine.step(func() { keys = append(t.fillingKeys(), t.failedKeys()...) })
	keys = append(keys, t.residentKeys(true)...)
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (t *target) fillingKeys() (keys []value.Packed) {
	for f := range t.engine.graph.Fills() {
		if f.Entry.View() == t.view && t.owns(f.Entry.Key()) {
			keys = append(keys, f.Entry.Key())
		}
	}
	return keys
}

func (t *target) failedKeys() (keys []value.Packed) {
	for k := range t.engine.fills.failures {
		if k.view == t.view && t.owns(k.key) && t.view.Find(k.key) == nil {
			keys = append(keys, k.key)
		}
	}
	return keys
}

// Counts say how many of a query's keys are in each state.
type Counts struct {
	Materialized, Filling, Errors int64
	// EstimatedKeys is how many keys the tables have rows for, and no fewer than those above. It and the rest are 0
	// if the query gives no way to tell.
	EstimatedKeys, Holes int64
	// FillRatio is Materialized over EstimatedKeys.
	FillRatio float64
}

// Counts may read a table to estimate its keys, for as long as ctx allows.
func (h *Handle) Counts(ctx context.Context) (c Counts, err error) {
	err = h.attempt(nil, func(t *target, _ []value.Packed) error {
		total, known, err := t.estimateKeys(ctx)
		if err != nil {
			return err
		}
		c = Counts{}
		err = t.step(func() { c.Filling, c.Errors = int64(len(t.fillingKeys())), int64(len(t.failedKeys())) })
		for key, r := range t.view.Results() {
			if owns := t.owns(key); owns && r.Err() == nil {
				c.Materialized++
			} else if owns {
				c.Errors++
			}
		}
		if seen := c.Materialized + c.Filling + c.Errors; known {
			c.EstimatedKeys = max(total, seen)
			c.Holes, c.FillRatio = c.EstimatedKeys-seen, float64(c.Materialized)/float64(max(c.EstimatedKeys, 1))
		}
		return err
	})
	return c, err
}
