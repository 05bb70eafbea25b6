package engine

import (
	"context"
	"time"

	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// Pins are the keys that one owner keeps resident. A pin is on a query's arguments and not on an entry: when the entry
// is dropped or the query gets another view, the key is filled again. They are safe for concurrent use.
type Pins struct {
	keeper *pinKeeper
	limit  int
	// Guarded by the keeper's lock.
	queries map[string]*pinnedQuery
	count   int
	closed  bool
}

type pinnedQuery struct {
	owner  *Pins
	handle *Handle
	schema *schema // that its pins were last taken under
	pins   map[value.Packed]*pin
}

type pin struct {
	key     Key
	release func()
	at      viewKey     // zero while the query or the key does not bind
	entry   *flow.Entry // may be gone
	expires time.Time   // zero if it lasts
	waiters int         // calls of Pin that wait for it
	kept    bool        // one of them succeeded
}

// NewPins returns an owner that may have so many pins, or any number for 0.
func (e *Engine) NewPins(limit int) *Pins {
	return &Pins{keeper: &e.pins, limit: limit, queries: map[string]*pinnedQuery{}}
}

// PinTerms are optional.
type PinTerms struct {
	// Lease ends the pins, up to a second late.
	Lease time.Duration
	// Hold counts each new pin against a limit of the caller's.
	Hold func() (release func(), err error)
}

// Pin fills keys and keeps them resident until Unpin. Pinning a key again only sets its lease. After an error, no key
// is pinned that was not before.
func (p *Pins) Pin(ctx context.Context, h *Handle, keys []Key, terms PinTerms) error {
	return h.attempt(keys, func(t *target, packed []value.Packed) error {
		pins, entries, err := p.add(h, t, keys, packed, terms)
		if err == nil {
			err = t.awaitAll(ctx, entries, false, func() {})
		}
		p.settle(h, pins, err == nil, terms.Lease)
		return err
	})
}

// add takes pins that last only while the caller waits for their entries.
func (p *Pins) add(h *Handle, t *target, keys []Key, packed []value.Packed, terms PinTerms) (pins []*pin, _ []*flow.Entry, err error) {
	k := p.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	q := p.queries[h.sql]
	if p.closed {
		return nil, nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the owner of the pins is closed")
	} else if q == nil {
		q = &pinnedQuery{owner: p, handle: h, schema: t.schema, pins: map[value.Packed]*pin{}}
		p.queries[h.sql], k.queries[q] = q, struct{}{}
		k.used.Store(true)
	}
	if k.follow(q); q.schema != t.schema {
		return nil, nil, flow.ErrStale
	}
	for i, key := range packed {
		if q.pins[key] == nil {
			if p.count == p.limit && p.limit > 0 {
				return pins, nil, sqlerr.New(sqlerr.ConfigurationLimitExceeded, "too many pins: the limit is %d", p.limit).AsSafe()
			}
			added := &pin{key: keys[i], release: func() {}}
			if terms.Hold != nil {
				if added.release, err = terms.Hold(); err != nil {
					return pins, nil, err
				}
			}
			q.pins[key] = added
			p.count++
		}
		q.pins[key].waiters++
		pins = append(pins, q.pins[key])
	}
	entries := make([]*flow.Entry, len(pins))
	return pins, entries, t.each(len(pins), func(i int) {
		k.take(pins[i], viewKey{t.view, packed[i]})
		entries[i] = pins[i].entry
	})
}

// settle ends a wait for pins.
func (p *Pins) settle(h *Handle, pins []*pin, keep bool, lease time.Duration) {
	k := p.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	var expires time.Time
	if lease > 0 {
		expires = time.Now().Add(lease)
		k.wakeBy(expires)
	}
	for _, pin := range pins {
		if pin.waiters--; keep {
			pin.kept, pin.expires = true, expires
		}
	}
	if q := p.queries[h.sql]; q != nil && (!keep || len(q.pins) == 0) {
		k.removeWhere(q, func(pin *pin) bool { return !pin.kept && pin.waiters == 0 })
	}
}

// Unpin lets go of keys, and returns how many of them this owner had pinned.
func (p *Pins) Unpin(h *Handle, keys []Key) (unpinned int, err error) {
	k := p.keeper
	err = h.attempt(keys, func(t *target, keys []value.Packed) error {
		k.mu.Lock()
		defer k.mu.Unlock()
		q := p.queries[h.sql]
		if q == nil {
			return nil
		} else if k.follow(q); q.schema != t.schema {
			return flow.ErrStale
		}
		for _, key := range keys {
			if pin := q.pins[key]; pin != nil && pin.kept {
				k.remove(q, key)
				unpinned++
			}
		}
		return nil
	})
	return unpinned, err
}

// UnpinAll lets go of all keys of a query, even one that no longer binds, and returns how many there were.
func (p *Pins) UnpinAll(h *Handle) (unpinned int) {
	p.keeper.mu.Lock()
	defer p.keeper.mu.Unlock()
	before := p.count
	if q := p.queries[h.sql]; q != nil {
		p.keeper.removeWhere(q, func(pin *pin) bool { return pin.kept })
	}
	return before - p.count
}

// Close lets go of all pins, and refuses more.
func (p *Pins) Close() {
	p.keeper.mu.Lock()
	defer p.keeper.mu.Unlock()
	p.closed = true
	for _, q := range p.queries {
		p.keeper.removeWhere(q, func(*pin) bool { return true })
	}
}
