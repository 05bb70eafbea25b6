package engine

import (
	"sync"

	"github.com/freshetdb/freshet/internal/store"
)

// A snapshot is the database at one version.
type snapshot struct {
	store.Snapshot
	schema  *schema
	version uint64
	refs    int
}

// snapshots shares one snapshot among all readers of a version.
type snapshots struct {
	mu sync.Mutex
	// current is of the visible version. Unless commits are synced it is taken on demand, and is often nil: the
	// store's newest state is then the visible one, and a snapshot makes the memory store's next write copy.
	current *snapshot
	open    map[*snapshot]struct{}

	reading sync.RWMutex // held for reading while a statement reads a snapshot
}

// take returns a snapshot of the store's newest state, with one reference.
func (s *snapshots) take(from store.Store, sc *schema, version uint64) *snapshot {
	snap := &snapshot{from.Snapshot(), sc, version, 1}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[*snapshot]struct{}{}
	}
	s.open[snap] = struct{}{}
	return snap
}

// share returns a reference to the current snapshot, if there is one.
func (s *snapshots) share() *snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.refs++
	}
	return s.current
}

// replace passes a reference, or nil, to current, and returns the one that it had.
func (s *snapshots) replace(next *snapshot) (old *snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, s.current = s.current, next
	return old
}

func (s *snapshots) release(snap *snapshot) {
	if snap == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, open := s.open[snap]; open {
		if snap.refs--; snap.refs == 0 {
			delete(s.open, snap)
			snap.Close()
		}
	}
}

func (s *snapshots) closeAll() {
	s.reading.Lock()
	defer s.reading.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for snap := range s.open {
		snap.Close()
	}
	s.open, s.current = nil, nil
}

// snapshot returns a reference to the visible version.
func (e *Engine) snapshot() (snap *snapshot, err error) {
	if snap = e.snapshots.share(); snap != nil {
		return snap, nil
	}
	e.step(func() {
		if e.closed() {
			err = ErrClosed
		} else {
			snap = e.snapshotLocked()
		}
	})
	return snap, err
}

func (e *Engine) snapshotLocked() *snapshot {
	if snap := e.snapshots.share(); snap != nil {
		return snap
	}
	e.snapshots.replace(e.snapshots.take(e.store, e.schema.Load(), e.Version()))
	return e.snapshots.share()
}
