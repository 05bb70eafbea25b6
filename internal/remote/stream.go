package remote

import (
	"errors"
	"fmt"
	"sync"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/source"
)

// A stream is the source.Stream of one call of Watch.
type stream struct {
	*Source
	mu             sync.Mutex
	started, ended bool
	received       uint64
	// held are the transactions that wait to catch up with replies, and heldChanges counts their changes.
	held        []transaction
	heldChanges int

	catalog *catalog.Catalog
	tables  map[string][]*catalog.Table // of that catalog, by the source's names
}

// A transaction has been checked against a catalog. With none, it invalidates all the source's tables.
type transaction struct {
	catalog *catalog.Catalog
	changes []change
}

type change struct {
	table *catalog.Table
	kind  source.Kind
	checkedRow
}

var (
	errEnded   = errors.New("the stream has ended")
	errStarted = errors.New("a stream must be started once, before its first commit")
)

func (st *stream) Position() uint64 {
	st.mu.Lock()
	defer st.mu.Unlock()
	applied, _ := st.feed.positions()
	return max(applied, st.received)
}

func (st *stream) Start(position uint64) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.ended {
		return errEnded
	} else if st.started {
		return errStarted
	}
	f := &st.feed
	defer f.start()
	st.started, st.received = true, position
	if applied, _ := f.positions(); position != 0 && position == applied {
		f.update(func() { f.connected = true })
		return nil
	}
	restart := func() { f.update(func() { f.connected, f.position, f.ahead = true, position, 0 }) }
	var loaded bool
	st.host.Step(func(*flow.Graph) {
		if loaded = st.batches.Load() > 0; !loaded {
			restart()
		}
	})
	if !loaded {
		return nil
	}
	return st.host.Commit(func(g *flow.Graph) {
		// Results must be stale from the invalidation before they cease to be so from the stream. Its loads are held to
		// the new position, which may be lower.
		f.update(func() { f.position, f.ahead = position, 0 })
		st.apply(g, transaction{})
		restart()
	})
}

// end reports whether the stream had started.
func (st *stream) end() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.ended = true
	st.feed.update(func() { st.feed.connected = false })
	st.feed.start()
	return st.started
}

func (st *stream) Begin() source.Tx { return &tx{stream: st} }

type tx struct {
	stream    *stream
	changes   []source.Change
	committed bool
}

func (t *tx) Write(c source.Change) { t.changes = append(t.changes, c) }

func (t *tx) Commit(position uint64) error {
	st := t.stream
	st.mu.Lock()
	defer st.mu.Unlock()
	switch {
	case t.committed:
		return errors.New("the transaction has been committed")
	case st.ended:
		return errEnded
	case !st.started:
		return errStarted
	}
	if t.committed = true; position != 0 && position <= st.received {
		return nil
	}
	checked, malformed := st.check(t.changes)
	st.changes.Add(int64(len(t.changes)))
	st.received = max(st.received, position)
	const mostHeld = 100_000
	if st.held, st.heldChanges = append(st.held, checked), st.heldChanges+len(checked.changes); len(st.held) > 1 && st.heldChanges > mostHeld {
		st.held = []transaction{{}}
	}
	if _, ahead := st.feed.positions(); position != 0 && position < ahead {
		return malformed
	}
	return errors.Join(malformed, st.flush())
}

func (st *stream) flush() error {
	held, changes := st.held, st.heldChanges
	st.held, st.heldChanges = nil, 0
	applied := false
	apply := func(g *flow.Graph) {
		for _, t := range held {
			st.apply(g, t)
		}
		st.feed.update(func() { st.feed.position = st.received })
		applied = true
	}
	if changes == 0 && len(held) == 1 { // a heartbeat needs no version
		st.host.Step(func(g *flow.Graph) {
			if held[0].catalog == st.host.Catalog() {
				apply(g)
			}
		})
	}
	if applied {
		return nil
	}
	err := st.host.Commit(apply)
	if err != nil { // what follows would have a gap before it
		st.ended = true
		st.feed.update(func() { st.feed.connected = false })
	}
	return err
}

// check returns a transaction that invalidates everything, and the reason, if a change is malformed.
func (st *stream) check(changes []source.Change) (transaction, error) {
	if cat := st.host.Catalog(); cat != st.catalog {
		st.catalog, st.tables = cat, map[string][]*catalog.Table{}
		st.eachTableOf(cat, func(t *catalog.Table) { st.tables[t.Remote.Name] = append(st.tables[t.Remote.Name], t) })
	}
	checked := transaction{catalog: st.catalog}
	for i, c := range changes {
		if c.Kind != source.Put && c.Kind != source.Delete && c.Kind != source.Invalidate {
			return transaction{}, fmt.Errorf("change %d of %q: %q is no kind of change", i+1, c.Table, c.Kind)
		}
		for _, t := range st.tables[c.Table] {
			var row checkedRow
			if c.Kind != source.Invalidate || c.Row != nil {
				var err error
				if row, err = checkRow(t, c.Row, c.Kind); err != nil {
					return transaction{}, fmt.Errorf("change %d of %q: %w", i+1, c.Table, err)
				}
			}
			checked.changes = append(checked.changes, change{t, c.Kind, row})
		}
	}
	return checked, nil
}

// apply invalidates a table that has been created or altered since the transaction was checked.
func (st *stream) apply(g *flow.Graph, t transaction) {
	cat, how := st.host.Catalog(), st.config.Reconstruction
	if t.catalog != cat {
		st.eachTable(func(table *catalog.Table) {
			if t.catalog == nil || t.catalog.Tables[table.ID] != table {
				g.Invalidate(table, nil, how)
			}
		})
	}
	for _, c := range t.changes {
		switch {
		case cat.Tables[c.table.ID] != c.table:
		case c.kind != source.Invalidate:
			g.Push(c.table, c.RemoteRow)
		default:
			var key value.Row
			for i := 0; c.values != nil && i < len(c.table.Primary().Key); i++ {
				key = append(key, c.values[c.table.Primary().Key[i].Column])
			}
			g.Invalidate(c.table, key, how)
		}
	}
}
