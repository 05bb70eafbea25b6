package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// An EventKind is what happened to a key.
type EventKind string

// The kinds of event. Each start is followed by one of the next three.
const (
	FillStarted   EventKind = "fill_started"
	FillCompleted EventKind = "fill_completed"
	FillFailed    EventKind = "fill_failed"
	FillCancelled EventKind = "fill_cancelled"
	Evicted       EventKind = "evicted"
)

// An Event is a change of one key's state.
type Event struct {
	Kind EventKind // empty for a change that only the key's status shows
	Key  Args
	At   time.Time
	// Took and Rows are the cost of a fill that has ended.
	Took time.Duration
	Rows int64
	Err  *sqlerr.Error
	// Missed counts the events before this one that were dropped because the listener was too slow.
	Missed int64
}

// A subject is one key of a view, or all of them.
type subject struct {
	viewKey
	all bool
}

// A listener queues the events of some subjects for one consumer. The graph never waits for it: a full queue drops its
// oldest event.
type listener struct {
	engine *Engine
	wake   chan struct{}
	closed atomic.Bool
	// Set under the graph lock.
	target   *target
	subjects []subject

	mu     sync.Mutex
	queue  []heard
	missed int64
}

type heard struct {
	Event
	target *target
	key    value.Packed
}

const mostHeard = 4096

func (t *fillTracker) tell(entry *flow.Entry, event Event) { t.tellKey(keyOf(entry), event) }

func (t *fillTracker) tellKey(key viewKey, event Event) {
	if len(t.listeners) == 0 {
		return
	}
	for l := range t.listeners[subject{viewKey: key}] {
		l.hear(key.key, event)
	}
	for l := range t.listeners[subject{viewKey{view: key.view}, true}] {
		if l.target.owns(key.key) {
			l.hear(key.key, event)
		}
	}
}

func (l *listener) hear(key value.Packed, event Event) {
	if event.At.IsZero() {
		event.At = time.Now()
	}
	l.mu.Lock()
	if len(l.queue) == mostHeard {
		l.missed += value.Boolean(l.queue[0].Kind != "").Int()
		l.queue = l.queue[1:]
	}
	l.queue = append(l.queue, heard{event, l.target, key})
	l.mu.Unlock()
	nudge(l.wake)
}

// drain also reports whether the queue may have dropped anything.
func (l *listener) drain() (queue []heard, missed int64, full bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue, missed, l.queue, l.missed = l.queue, l.missed, nil, 0
	return queue, missed, len(queue) == mostHeard
}

// listen replaces the subjects, under the graph lock, by some keys of a query, or all of them for nil.
func (l *listener) listen(t *target, keys []value.Packed) {
	listeners := l.engine.fills.listeners
	for _, old := range l.subjects {
		if delete(listeners[old], l); len(listeners[old]) == 0 {
			delete(listeners, old)
		}
	}
	if l.subjects = nil; l.closed.Load() {
		return
	}
	if l.target = t; keys == nil {
		l.subjects = append(l.subjects, subject{viewKey{view: t.view}, true})
	}
	for _, key := range keys {
		l.subjects = append(l.subjects, subject{viewKey: viewKey{t.view, key}})
	}
	for _, now := range l.subjects {
		if listeners[now] == nil {
			listeners[now] = map[*listener]struct{}{}
		}
		listeners[now][l] = struct{}{}
	}
}

// Close may be called from any goroutine, and more than once.
func (l *listener) Close() {
	l.engine.step(func() {
		l.closed.Store(true)
		l.listen(nil, nil)
	})
	nudge(l.wake)
}

// wait returns when there may be news, or at a tick. The signals are taken before the consumer last looked.
func (l *listener) wait(ctx context.Context, replanned, health <-chan struct{}, tick <-chan time.Time) error {
	if l.closed.Load() && ctx.Err() == nil {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the listener is closed")
	}
	select {
	case <-l.wake:
	case <-replanned:
	case <-health:
	case <-tick:
	case <-ctx.Done():
		return sqlerr.From(context.Cause(ctx))
	case <-l.engine.life.Done():
		return ErrClosed
	}
	return nil
}

// Events are those of a query's keys. Next belongs to one goroutine.
type Events struct {
	listener
	handle *Handle
	schema *schema
}

// Events starts to listen.
func (h *Handle) Events() (*Events, error) {
	events := &Events{listener: listener{engine: h.engine, wake: make(chan struct{}, 1)}, handle: h}
	if err := events.follow(); err != nil {
		return nil, err
	}
	return events, nil
}

// follow moves to the view that serves the query now. To the query, the keys of the old view are gone and those of
// the new one have come, so it says that.
func (ev *Events) follow() error {
	ev.schema = ev.engine.schema.Load()
	return ev.handle.attempt(nil, func(t *target, _ []value.Packed) error {
		return t.step(func() {
			old := ev.target
			moves := old != nil && (old.view != t.view || old.literals != t.literals)
			if moves {
				ev.hearAll(old.fillingKeys(), FillCancelled)
				ev.hearAll(old.residentKeys(true), Evicted)
			}
			if ev.listen(t, nil); moves {
				ev.hearAll(t.residentKeys(true), FillStarted, FillCompleted)
				ev.hearAll(t.fillingKeys(), FillStarted)
			}
		})
	})
}

func (l *listener) hearAll(keys []value.Packed, kinds ...EventKind) {
	for _, key := range keys {
		for _, kind := range kinds {
			l.hear(key, Event{Kind: kind})
		}
	}
}

// Next waits for events, and returns all that are queued. While the query does not bind there are none.
func (ev *Events) Next(ctx context.Context) (events []Event, _ error) {
	for {
		replanned := ev.engine.fills.replanned.next()
		if ev.schema != ev.engine.schema.Load() {
			_ = ev.follow() // it is tried again under the next schema
		}
		queue, missed, _ := ev.drain()
		for _, h := range queue {
			if h.Kind != "" {
				h.Key, h.Missed, missed = h.target.args(h.key), missed, 0
				events = append(events, h.Event)
			}
		}
		if len(events) > 0 {
			return events, nil
		}
		ev.mu.Lock()
		ev.missed += missed
		ev.mu.Unlock()
		if err := ev.wait(ctx, replanned, nil, nil); err != nil {
			return nil, err
		}
	}
}
