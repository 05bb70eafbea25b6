package engine

import (
	"context"
	"errors"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// run runs a statement that reads or writes rows. It starts again if it finds that the schema has moved on since the
// statement was bound, which can only be before it has done anything.
func (s *Session) run(ctx context.Context, p *Prepared, params value.Row) (Result, error) {
	for try := 0; ; try++ {
		c, err := s.engine.compilePrepared(p, s.schema(), s.settings.context)
		if err == nil {
			err = c.checkParams(len(params))
		}
		if err != nil {
			return Result{}, err
		}
		var result Result
		if query, ok := c.Statement.(*rel.Select); ok {
			// An entry that keeps being dropped must not keep a read from ending.
			const mostFills = 3
			result, err = s.query(ctx, c, query, params, try < mostFills, p.Named || len(params) > 0)
		} else {
			result, err = s.mutate(ctx, c, c.arguments(params))
		}
		if !errors.Is(err, flow.ErrStale) {
			return result, err
		}
	}
}

func (s *Session) env(params value.Row) expr.Env {
	return expr.Env{Params: params, Zone: s.Zone(), Now: s.now(), Session: (*functions)(s)}
}

func (s *Session) query(ctx context.Context, c *compiled, query *rel.Select, params value.Row, mayFill, atOnce bool) (Result, error) {
	if s.tx.queried = true; s.readsEntries() && mayFill {
		q, err := c.liveQuery()
		if err != nil {
			return Result{}, err
		}
		// Within a transaction now() stands still, and a view's does not.
		keepsTime := !q.clocked || !q.restless && s.tx.began.IsZero()
		if q.view != nil && keepsTime && (atOnce || s.engine.statements.repeats(q.view)) {
			r, version, err := s.engine.readEntry(ctx, c, q, params)
			if err == nil {
				return entryResult(c, r, version), r.Err()
			} else if !errors.Is(err, errNoEntry) {
				return Result{}, err
			}
		}
	}
	planned, err := c.oneOff()
	if err != nil {
		return Result{}, err
	}
	params = c.arguments(params)
	if query.Locks || planned.Volatility == expr.Writes {
		if _, err := s.writeUnder(ctx, c, "SELECT that writes or locks"); err != nil {
			return Result{}, err
		}
	}
	if w := s.tx.writer; w != nil {
		s.engine.reads.misses.Add(1)
		rows, err := s.engine.collect(s.engine.input(ctx, w.Reader(), s.env(params)), planned.Query)
		return selected(c.Columns, rows, 0), err
	}
	return s.querySnapshot(ctx, c, planned.Query, params)
}

func (s *Session) querySnapshot(ctx context.Context, c *compiled, q *plan.Query, params value.Row) (_ Result, err error) {
	e, snap := s.engine, s.tx.snapshot
	if snap == nil {
		if snap, err = e.snapshot(); err != nil {
			return Result{}, err
		}
		if s.readsEntries() {
			defer e.snapshots.release(snap)
		} else {
			s.tx.snapshot = snap
		}
	}
	if snap.schema.catalog != c.schema.catalog {
		return Result{}, flow.ErrStale
	}
	e.snapshots.reading.RLock()
	defer e.snapshots.reading.RUnlock()
	if e.closed() {
		return Result{}, ErrClosed
	}
	e.reads.misses.Add(1)
	rows, err := e.collect(e.input(ctx, snap, s.env(params)), q)
	return selected(c.Columns, rows, snap.version), err
}

// writeUnder returns the writer, if it has the catalog that c was bound under.
func (s *Session) writeUnder(ctx context.Context, c *compiled, command string) (*writer, error) {
	w, err := s.write(ctx, command)
	if err == nil && w.schema.catalog != c.schema.catalog {
		err = flow.ErrStale
	}
	return w, err
}

func (s *Session) mutate(ctx context.Context, c *compiled, params value.Row) (Result, error) {
	result, name := Result{Counted: true, Columns: c.Columns}, ""
	switch st := c.Statement.(type) {
	case *rel.Insert:
		name, result.Command = "INSERT", "INSERT 0"
	case *rel.Update:
		name, result.Command = "UPDATE", "UPDATE"
	case *rel.Delete:
		name, result.Command = "DELETE", "DELETE"
	case *rel.CopyFrom:
		return s.copyFrom(ctx, c, st)
	}
	statement, err := c.write()
	if err != nil {
		return Result{}, err
	}
	w, err := s.writeUnder(ctx, c, name)
	if err != nil {
		return Result{}, err
	}
	if c.Columns == nil {
		result.Count, err = statement.Run(w.Tx, params, nil)
		return result, err
	}
	var returned rowList
	count, err := statement.Run(w.Tx, params, func(row value.Row) error {
		returned.add(row)
		return nil
	})
	result.Count, result.Rows = count, returned.Snapshot
	return result, err
}

func (s *Session) copyFrom(ctx context.Context, c *compiled, copyFrom *rel.CopyFrom) (Result, error) {
	if s.CopyIn == nil {
		return Result{}, sqlerr.Unsupported("COPY FROM STDIN with no data to read")
	}
	w, err := s.writeUnder(ctx, c, "COPY FROM")
	if err != nil {
		return Result{}, err
	}
	data, err := s.CopyIn(len(copyFrom.Columns), copyFrom.Format.Binary)
	if err != nil {
		return Result{}, err
	}
	rows, err := w.Copy(copyFrom, data)
	return Result{Command: "COPY", Counted: true, Count: rows}, err
}

func (s *Session) changeSchema(ctx context.Context, st *statement) (Result, error) {
	w, err := s.write(ctx, "a schema change")
	if err != nil {
		return Result{}, err
	}
	before := w.Catalog()
	change, err := st.SchemaChange(s.settings.context.env(before))
	if err != nil {
		return Result{}, err
	}
	for id, def := range change.Catalog.Sequences {
		if before.Sequences[id] == nil {
			w.createSequence(def)
			delete(s.lastSeen, id)
		}
	}
	for id, next := range change.Restart {
		w.restart(change.Catalog.Sequences[id], next)
	}
	// The defaults that a load evaluates name the sequences of the new catalog.
	w.schema, w.altered = &schema{catalog: change.Catalog}, true
	loaded, err := w.ChangeSchema(change)
	if err != nil {
		return Result{}, err
	}
	w.schema = &schema{catalog: w.Catalog()}
	w.noteSizes(before, change, loaded)
	for _, n := range change.Notices {
		s.notify(n.Warning, n.Code, n.Message)
	}
	return Result{Command: change.Tag, Counted: change.CountRows, Count: loaded}, nil
}

// noteSizes remembers the sizes of the tables that a schema change made or emptied. One that it rewrote keeps its own.
func (w *writer) noteSizes(before *catalog.Catalog, change *rel.SchemaChange, loaded int64) {
	for id, t := range change.Catalog.Tables {
		old := before.Tables[id]
		if old != nil && (old.Primary().ID == t.Primary().ID || len(change.Loads) > 0) {
			continue
		}
		if w.loaded == nil {
			w.loaded = map[catalog.ID]int64{}
		}
		w.loaded[id] = loaded
	}
}
