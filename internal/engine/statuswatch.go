package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/value"
)

// progressEvery is how often a watch looks at the keys that are filling.
const progressEvery = 100 * time.Millisecond

// A StatusWatch follows the status of some keys, or of all. Events only tell it where to look, so a slow consumer skips
// states, and always ends at the present one. Next belongs to one goroutine.
type StatusWatch struct {
	listener
	handle *Handle
	keys   []Key // nil for all
	packed []value.Packed
	places map[value.Packed][]int // in keys

	schema  *schema
	stale   bool
	started bool
	last    map[value.Packed]KeyStatus // by the key without literals; without holes, if it follows all
	filling map[value.Packed]struct{}
}

// WatchStatus starts to follow keys, or all keys if there are none.
func (h *Handle) WatchStatus(keys []Key) (*StatusWatch, error) {
	w := &StatusWatch{
		listener: listener{engine: h.engine, wake: make(chan struct{}, 1)}, handle: h,
		last: map[value.Packed]KeyStatus{}, filling: map[value.Packed]struct{}{},
	}
	if len(keys) > 0 {
		w.keys = keys
	}
	if err := w.follow(); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *StatusWatch) follow() error {
	w.schema = w.engine.schema.Load()
	return w.handle.attempt(w.keys, func(t *target, packed []value.Packed) error {
		if w.keys != nil {
			w.packed, w.places = packed, map[value.Packed][]int{}
			for i, key := range packed {
				w.places[key] = append(w.places[key], i)
			}
		}
		return t.step(func() { w.listen(t, w.packed) })
	})
}

// Next returns at first the status of each key, which for all keys leaves out holes, and then waits for those that
// change. After an error, the watch can only be closed, unless the error is the context's.
func (w *StatusWatch) Next(ctx context.Context) (changed []KeyStatus, err error) {
	defer recoverInto(&err)
	e := w.engine
	for {
		replanned, health := e.fills.replanned.next(), e.fills.health.next()
		if changed, err = w.look(); err != nil || len(changed) > 0 || !w.started {
			w.started = true
			return changed, err
		}
		var tick <-chan time.Time
		if len(w.filling) > 0 {
			tick = time.After(progressEvery)
		}
		if err := w.wait(ctx, replanned, health, tick); err != nil {
			return nil, err
		}
	}
}

func (w *StatusWatch) look() (changed []KeyStatus, err error) {
	everywhere := !w.started
	if w.schema != w.engine.schema.Load() {
		types := w.target.prepared.Params
		if err := w.follow(); err != nil {
			return nil, err
		}
		if everywhere = true; !slices.EqualFunc(types, w.target.prepared.Params, (*value.Type).Is) {
			changed = w.forget()
		}
	}
	t := w.target
	queue, _, full := w.drain()
	stale := w.engine.stale(t.liveQuery)
	keys := w.keysToLook(queue, everywhere || full || stale != w.stale)
	statuses, err := t.statuses(keys)
	if errors.Is(err, flow.ErrStale) {
		more, err := w.look()
		return append(changed, more...), err
	} else if err != nil {
		return nil, err
	}
	holes := len(changed)
	for i, s := range statuses {
		if !w.note(t.unqualified(keys[i]), s) {
			continue
		} else if w.keys == nil {
			changed = append(changed, s)
		}
		for _, s.Index = range w.places[keys[i]] {
			changed = append(changed, s)
		}
	}
	if w.stale = stale; w.keys == nil {
		slices.SortStableFunc(changed[holes:], func(a, b KeyStatus) int { return a.Key.compare(b.Key) })
	}
	return changed, nil
}

func (w *StatusWatch) keysToLook(queue []heard, everywhere bool) (keys []value.Packed) {
	t := w.target
	if everywhere && w.keys != nil {
		return w.packed
	} else if everywhere {
		keys = t.knownKeys()
		for key := range w.last {
			keys = append(keys, key+t.literals)
		}
		return keys
	}
	for _, h := range queue {
		keys = append(keys, h.key)
	}
	for key := range w.filling {
		keys = append(keys, key+t.literals)
	}
	return keys
}

// note reports whether a status is news.
func (w *StatusWatch) note(key value.Packed, s KeyStatus) bool {
	last, known := w.last[key]
	if delete(w.filling, key); s.State == Filling {
		w.filling[key] = struct{}{}
	}
	if w.keys == nil && s.State == Hole {
		delete(w.last, key)
		return known
	}
	w.last[key] = s
	return !known || s.State != last.State || s.Progress != last.Progress || s.RowsRead != last.RowsRead || s.Queued != last.Queued ||
		s.Pinned != last.Pinned || s.Stale != last.Stale || !s.FilledAt.Equal(last.FilledAt) || !s.RetryAt.Equal(last.RetryAt)
}

// forget drops the keys of the parameters' old types. If it follows all, it returns them as holes.
func (w *StatusWatch) forget() (holes []KeyStatus) {
	for _, s := range w.last {
		if w.keys == nil {
			holes = append(holes, KeyStatus{Key: s.Key, State: Hole})
		}
	}
	clear(w.last)
	clear(w.filling)
	return holes
}
