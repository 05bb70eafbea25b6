package freshet

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// mostKept is the room for updates that a quiet set keeps.
const mostKept = 256

// run is a set's goroutine. It calls no handler itself, as one may never return, or end its goroutine.
func (s *Set) run() {
	var updates []engine.Update
	for {
		var err error
		if updates, err = s.set.Next(context.Background(), updates[:0]); errors.Is(err, ErrSetClosed) {
			return
		} else if err != nil {
			s.end(err)
			return
		}
		if s.together != nil {
			s.deliverTogether(updates)
		} else {
			s.enqueue(updates)
		}
		if clear(updates); cap(updates) > mostKept {
			updates = nil
		}
	}
}

func (s *Set) enqueue(updates []engine.Update) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members != nil {
		s.queue = append(s.queue, updates...)
		s.keepSpare()
	}
}

func (s *Set) pop(u *engine.Update) {
	*u, s.queue[s.head] = s.queue[s.head], engine.Update{}
	if s.head++; 2*s.head >= len(s.queue) {
		s.queue, s.head = slices.Delete(s.queue, 0, s.head), 0
	}
	if len(s.queue) == 0 && cap(s.queue) > mostKept {
		s.queue = nil
	}
}

// keepSpare sees to it that no update in the queue waits for a handler to return.
func (s *Set) keepSpare() {
	if len(s.queue) == 0 || s.spare {
		return
	}
	if s.spare = true; s.resting {
		s.resting = false
		s.rest.Signal()
	} else {
		go s.work()
	}
}

// work calls handlers. One such goroutine stays when the queue is empty, as to grow a new one's stack takes longer
// than a delivery.
func (s *Set) work() {
	var u engine.Update
	s.mu.Lock()
	for s.spare = false; s.members != nil && (len(s.queue) > 0 || !s.resting); {
		if len(s.queue) == 0 {
			s.resting = true
			s.rest.Wait()
			s.spare = false
			continue
		}
		s.pop(&u)
		s.keepSpare()
		s.mu.Unlock()
		s.deliver(&u)
		u = engine.Update{}
		s.mu.Lock()
	}
	s.mu.Unlock()
}

func (s *Set) deliverTogether(updates []engine.Update) {
	version, next := updates[0].Version, 0
	for done := make(chan struct{}); next <= len(updates); <-done {
		go func() {
			defer func() { done <- struct{}{} }()
			for next++; next <= len(updates); next++ {
				s.deliver(&updates[next-1])
			}
			s.mu.Lock()
			open := s.members != nil // or some handlers were not called
			if s.mu.Unlock(); open {
				s.protect(func() { s.together(version) }, s.end)
			}
		}()
	}
}

func (s *Set) deliver(u *engine.Update) {
	inner := u.Subscription
	sub := inner.Tag.(*Subscription)
	s.mu.Lock()
	handle, open := sub.handle, s.members != nil
	if s.mu.Unlock(); handle == nil || !open {
		return
	}
	s.protect(func() { handle(u) }, func(cause error) {
		inner.Close()
		sub.complete(cause)
	})
	if u.Ended != nil {
		sub.complete(u.Ended)
	} else if s.together == nil {
		inner.Resume()
	}
}

// protect runs a caller's code, and tells fail if that panics or ends its goroutine.
func (s *Set) protect(f func(), fail func(error)) {
	returned := false
	defer func() {
		if returned {
			return
		}
		err := sqlerr.New(sqlerr.ExternalRoutineException, "the subscriber ended its goroutine")
		if r := recover(); r != nil {
			err = sqlerr.New(sqlerr.ExternalRoutineException, "the subscriber panicked: %v", r)
		}
		s.engine.Options().Logger.Error("a subscriber failed", "error", err, "stack", string(debug.Stack()))
		fail(err)
	}()
	f()
	returned = true
}
