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

// An Update is a view's whole result at one commit.
type Update[T any] struct {
	// Rows are shared and read-only, as those of [View.Get] are. Later updates leave them as they are.
	Rows    []T
	Version uint64
}

// Watch yields the result for some arguments, at once and then whenever it changes. The result stays resident while
// the loop runs. A slow loop holds up nobody: it skips to the latest result.
//
// An error that the data or the schema causes, such as a division by zero, is yielded with its version. If the loop
// goes on, it gets rows again once they heal. Any other error, such as the end of ctx or [ErrClosed], is the last
// thing yielded.
func (v *View[T]) Watch(ctx context.Context, args ...any) iter.Seq2[Update[T], error] {
	args = slices.Clone(args)
	return func(yield func(Update[T], error) bool) {
		var rows []T
		v.follow(ctx, args, func(m *convert.Mapping, u engine.Update) (err error) {
			if u.Reset {
				rows, err = v.decodeShared(m, u.Result)
			} else {
				rows, err = v.shared(m, u.Result, func() ([]T, error) { return patched(m, rows, u) })
			}
			return err
		}, func(version uint64, err error) bool {
			if err != nil {
				rows = nil
			}
			return yield(Update[T]{Rows: rows, Version: version}, err)
		})
	}
}

// Patches is like [View.Watch], but yields only what changed. The first patch is a reset, as is the one after an
// error or a change of columns. It keeps no list of rows, so every other patch costs what changed, however long the
// result is.
func (v *View[T]) Patches(ctx context.Context, args ...any) iter.Seq2[Patch[T], error] {
	args = slices.Clone(args)
	return func(yield func(Patch[T], error) bool) {
		var next Patch[T]
		v.follow(ctx, args, func(m *convert.Mapping, u engine.Update) (err error) {
			if next.Reset = u.Reset; u.Reset {
				next.Rows, err = decodeAll[T](m, u.Rows)
			} else {
				next.Ops, err = decodeOps[T](m, u.Ops)
			}
			return err
		}, func(version uint64, err error) bool {
			var patch Patch[T]
			if err == nil {
				patch = next
			}
			patch.Version, next = version, Patch[T]{}
			return yield(patch, err)
		})
	}
}

// follow runs a subscription. It gives each update that has rows to decode, and then tells deliver the outcome.
func (v *View[T]) follow(ctx context.Context, args []any,
	decode func(*convert.Mapping, engine.Update) error, deliver func(version uint64, err error) bool,
) {
	subscription, err := v.subscribe(args)
	if err != nil {
		deliver(0, err)
		return
	}
	defer subscription.Close()
	var mapping *convert.Mapping // nil if the next update has nothing to build on
	for {
		if err := ctx.Err(); err != nil {
			deliver(0, sqlerr.From(err))
			return
		}
		u, err := subscription.Next(ctx)
		if err != nil {
			deliver(0, err)
			return
		}
		if u.Err != nil {
			err = u.Err
		} else if u.Reset = u.Reset || mapping == nil; u.Reset {
			mapping, err = v.mappingFor(u.Result)
		}
		if err == nil {
			err = decode(mapping, u)
		}
		if err != nil {
			mapping = nil
		}
		if !deliver(u.Version, err) {
			return
		}
	}
}

func (v *View[T]) subscribe(args []any) (*engine.Subscription, error) {
	return v.engine.Follow(func(s *engine.Session) (*engine.Prepared, value.Row, error) {
		p, err := s.Prepare(v.sql, nil)
		if err != nil {
			return nil, nil, err
		}
		params, err := convert.Params(p.Params, args, time.UTC)
		return p, params, err
	})
}

func (v *View[T]) mappingFor(r engine.Result) (*convert.Mapping, error) {
	if b := v.binding.Load(); slices.Equal(b.Columns, r.Columns) {
		return b.mapping, nil
	}
	return convert.NewMapping(reflect.TypeFor[T](), r.Columns, true)
}
