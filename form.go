package freshet

import (
	"context"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/convert"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A Form is a view, and the way in which its changes are delivered: as values of type D. The methods of [View] whose
// names start with As make them. A form is safe for concurrent use.
//
// The first delivery has the present result. Each later one follows a commit that changed it. A slow subscriber holds
// up nobody, and gets what it missed as one delivery.
//
// An error that the data or the schema causes, such as a division by zero, comes with a D that has only its versions
// and First. The subscription goes on, and starts afresh when the result heals. Any other error is the last delivery.
type Form[D any] struct {
	engine  *engine.Engine
	sql     string
	request engine.Request
	// newDecoder returns the decoder for one subscription.
	newDecoder func() decoder[D]
}

// A decoder makes a delivery of each update in turn.
type decoder[D any] func(*engine.Update) (D, error)

// Watch yields the deliveries for some arguments. The result stays resident while the loop runs. The end of ctx and
// [ErrClosed] are yielded too.
func (f Form[D]) Watch(ctx context.Context, args ...any) iter.Seq2[D, error] {
	request := f.requestFor(args)
	return func(yield func(D, error) bool) {
		var none D
		subscription, err := f.engine.FollowAs(request)
		if err != nil {
			yield(none, err)
			return
		}
		defer subscription.Close()
		u, decode := new(engine.Update), f.newDecoder()
		for ctx.Err() == nil {
			if *u, err = subscription.Next(ctx); err != nil {
				yield(none, err)
				return
			}
			delivery, err := decode(u)
			if *u = (engine.Update{}); !yield(delivery, err) {
				return
			}
		}
		yield(none, sqlerr.From(ctx.Err()))
	}
}

func (f Form[D]) requestFor(args []any) engine.Request {
	request, sql, args := f.request, f.sql, slices.Clone(args)
	request.Source = func(s *engine.Session) (*engine.Prepared, value.Row, error) {
		p, err := s.Prepare(sql, nil)
		if err != nil {
			return nil, nil, err
		}
		params, err := convert.Params(p.Params, args, time.UTC)
		return p, params, err
	}
	return request
}

// Tables returns the tables that the view now depends on, sorted, with their schema unless that is public.
func (v *View[T]) Tables() ([]string, error) {
	s := v.engine.NewSession()
	p, err := s.Prepare(v.sql, nil)
	if err != nil {
		return nil, err
	}
	tables, err := s.Tables(p)
	return slices.Clone(tables), err
}

// failureOf returns what an update has in place of rows.
func failureOf(u *engine.Update) error {
	if u.Err != nil {
		return u.Err
	}
	return u.Ended
}

// A mapper keeps the mapping of a subscription's columns. After a failure it makes the next update a reset, as the
// subscriber has nothing to build on.
type mapper[T any] struct {
	view    *View[T]
	mapping *convert.Mapping
}

func (m *mapper[T]) decode(u *engine.Update, decode func(*convert.Mapping) error) (err error) {
	if err = failureOf(u); err == nil && (u.Reset || m.mapping == nil) {
		u.Reset = true
		m.mapping, err = m.view.mappingFor(u.Result)
	}
	if err == nil {
		err = decode(m.mapping)
	}
	if err != nil {
		m.mapping = nil
	}
	return err
}

func (v *View[T]) mappingFor(r engine.Result) (*convert.Mapping, error) {
	if b := v.binding.Load(); slices.Equal(b.Columns, r.Columns) {
		return b.mapping, nil
	}
	return convert.NewMapping(reflect.TypeFor[T](), r.Columns, true)
}

// An Invalidation says that a result may have changed, and not how.
type Invalidation struct {
	// Tables are those that the query depends on. They are shared and read-only.
	Tables []string
	// These are as in an [Update].
	Version, SchemaVersion uint64
	First                  bool
}

// AsInvalidations delivers at once, and then after each commit that writes a table that the view depends on or changes
// the schema, and each second if the query reads the clock. It never runs the query and keeps no rows.
func (v *View[T]) AsInvalidations() Form[Invalidation] { return v.invalidations(engine.Invalidations) }

// AsDifferences is like [View.AsInvalidations], but delivers only when the rows really differ. For that it keeps the
// result, though it decodes none of it.
func (v *View[T]) AsDifferences() Form[Invalidation] { return v.invalidations(engine.Differences) }

func (v *View[T]) invalidations(form engine.Delivery) Form[Invalidation] {
	return Form[Invalidation]{v.engine, v.sql, engine.Request{Form: form}, func() decoder[Invalidation] {
		return func(u *engine.Update) (Invalidation, error) {
			return Invalidation{u.Tables, u.Version, u.SchemaVersion, u.First}, failureOf(u)
		}
	}}
}
