package engine

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/live"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A Subscription follows the result of a SELECT. It keeps just the last result that it gave, and a commit only wakes
// it, so a slow subscriber gets one merged patch, and holds up nobody. It belongs to one goroutine.
type Subscription struct {
	engine   *Engine
	prepared *Prepared
	context  *planContext
	params   value.Packed
	source   Source // if it is set, the parameters may change type

	compiled *compiled
	entry    *flow.Entry
	// What to wait for before looking again. Both are nil at first.
	superseded, altered <-chan struct{}
	last                Update
	started, closed     bool
}

// An Update is a result that differs from the one before.
type Update struct {
	Result
	// Err, if set, is what the query now gives in place of rows. The subscription goes on.
	Err *sqlerr.Error
	// Reset means that the update does not build on the one before: it is the first, follows an error, or has other
	// columns. Otherwise Ops lead to its rows from the last.
	Reset bool
	Ops   []live.Op
}

// Subscribe starts to follow a SELECT under the session's present settings. The subscription is independent of the
// session from then on.
func (s *Session) Subscribe(p *Prepared, params value.Row) (_ *Subscription, err error) {
	defer recoverInto(&err)
	if s.engine.closed() {
		return nil, ErrClosed
	}
	if p.Empty() || p.statement.command != nil || p.statement.IsSchemaChange() {
		return nil, errNotLive
	}
	if err := p.checkArity(params); err != nil {
		return nil, err
	}
	sub := &Subscription{engine: s.engine, prepared: p, context: s.settings.context, params: params.Pack()}
	if _, _, err := sub.plan(); err != nil {
		return nil, err
	}
	s.engine.reads.subscriptions.Add(1)
	return sub, nil
}

// A Source prepares a SELECT, and converts its client's arguments to the types that it then takes.
type Source func(*Session) (*Prepared, value.Row, error)

// Follow subscribes under default settings. If a schema change leaves the query unable to bind with the types that
// its parameters had, as when an enum is replaced, the subscription goes back to its source.
func (e *Engine) Follow(source Source) (*Subscription, error) {
	s := e.NewSession()
	defer s.Close()
	p, params, err := source(s)
	if err != nil {
		return nil, err
	}
	sub, err := s.Subscribe(p, params)
	if err == nil {
		sub.source = source
	}
	return sub, err
}

// Zone returns the time zone that the query is read in.
func (sub *Subscription) Zone() *time.Location { return sub.context.zone }

var errNotLive = sqlerr.New(sqlerr.FeatureNotSupported, "only a SELECT can be live")

func (sub *Subscription) plan() (*compiled, *liveQuery, error) {
	c, err := sub.engine.compileAs(sub.prepared, sub.engine.schema.Load(), sub.context)
	if err != nil {
		return nil, nil, err
	}
	if _, ok := c.Statement.(*rel.Select); !ok {
		return nil, nil, errNotLive
	}
	if err := c.checkParams(len(sub.prepared.Params)); err != nil {
		return nil, nil, err
	}
	q, err := c.liveQuery()
	if err == nil && q.view == nil {
		err = sqlerr.New(sqlerr.FeatureNotSupported, "a query with %s cannot be live", q.why)
	}
	return c, q, err
}

// replan is plan, with parameters of other types if it takes that.
func (sub *Subscription) replan() (*compiled, *liveQuery, error) {
	if c, q, err := sub.plan(); err == nil || sub.source == nil {
		return c, q, err
	}
	s := sub.engine.NewSession()
	defer s.Close()
	p, params, err := sub.source(s)
	if err != nil {
		return nil, nil, err
	}
	sub.prepared, sub.params = p, params.Pack()
	return sub.plan()
}

// Next waits until the result differs from the last that it returned. After an error, the subscription can only be
// closed, unless the error is the context's.
func (sub *Subscription) Next(ctx context.Context) (_ Update, err error) {
	defer recoverInto(&err)
	if sub.closed {
		return Update{}, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the subscription is closed")
	}
	for {
		if sub.altered != nil {
			select {
			case <-sub.superseded:
			case <-sub.altered:
				sub.compiled = nil
			case <-ctx.Done():
				return Update{}, sqlerr.From(context.Cause(ctx))
			case <-sub.engine.life.Done():
				return Update{}, ErrClosed
			}
		}
		u, err := sub.look(ctx)
		if err != nil {
			sub.altered = nil
			return Update{}, sqlerr.From(err)
		}
		if sub.differs(&u) {
			return u, nil
		}
	}
}

// look returns the present result.
func (sub *Subscription) look(ctx context.Context) (Update, error) {
	e := sub.engine
	for {
		if sub.compiled == nil || sub.altered == nil {
			sub.altered, sub.superseded = e.schemas.next(), nil
			c, q, err := sub.replan()
			if err != nil {
				sub.unpin()
				return Update{Result: Result{Version: max(e.Version(), e.altered.Load())}, Err: sqlerr.From(err)}, nil
			}
			if err := sub.pin(c, q); errors.Is(err, flow.ErrStale) {
				continue
			} else if err != nil {
				return Update{}, err
			}
		}
		r, version := sub.entry.Peek()
		var err error
		if r == nil || e.altered.Load() > sub.compiled.schema.since {
			r, version, err = e.await(ctx, sub.compiled, sub.entry)
		}
		if errors.Is(err, flow.ErrStale) {
			sub.compiled = nil
			continue
		} else if err != nil {
			return Update{}, err
		}
		sub.superseded = r.Superseded()
		u := Update{Result: entryResult(sub.compiled, r, version)}
		if err := r.Err(); err != nil {
			u.Err = sqlerr.From(err)
		}
		return u, nil
	}
}

// pin moves the subscription to a query's entry. It takes the new one first, as they are often the same.
func (sub *Subscription) pin(c *compiled, q *liveQuery) (err error) {
	e := sub.engine
	sub.compiled = nil
	e.step(func() {
		if err = e.current(c); err != nil {
			return
		}
		if q.clocked {
			e.graph.Advance(e.options.Clock.Now())
		}
		old := sub.entry
		if sub.compiled, sub.entry = c, e.graph.Pin(q.view, sub.params+q.literals); old != nil {
			e.graph.Unpin(old)
		}
	})
	return err
}

func (sub *Subscription) unpin() {
	if sub.entry != nil {
		sub.engine.step(func() { sub.engine.graph.Unpin(sub.entry) })
	}
	sub.compiled, sub.entry = nil, nil
}

// differs completes an update from the last one, and reports whether it has anything to say.
func (sub *Subscription) differs(u *Update) bool {
	last, started := sub.last, sub.started
	sub.last, sub.started = *u, true
	if u.Err != nil {
		return last.Err == nil || last.Err.Code != u.Err.Code // which of several bad rows it names is no news
	}
	if u.Reset = !started || last.Err != nil || !sameColumns(last.Columns, u.Columns); !u.Reset {
		u.Ops = live.Patch(last.Rows, u.Rows)
	}
	return u.Reset || len(u.Ops) > 0
}

// Close lets go of the entry.
func (sub *Subscription) Close() {
	if !sub.closed {
		sub.closed, sub.last = true, Update{}
		sub.engine.reads.subscriptions.Add(-1)
		sub.unpin()
	}
}
