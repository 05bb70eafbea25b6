package freshet

import (
	"context"
	"iter"
	"reflect"
	"sync/atomic"

	"github.com/freshetdb/freshet/internal/convert"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/live"
	"github.com/freshetdb/freshet/internal/value"
)

// An Update is a view's whole result at one commit.
type Update[T any] struct {
	// Rows are shared and read-only, unless they come from [View.AsCopies]. Later updates leave them as they are.
	Rows    []T
	Version uint64
	// SchemaVersion is the version of the last schema change, or if that is later, the one that the database opened at.
	SchemaVersion uint64
	// First is true of a subscription's first delivery.
	First bool
}

// Watch yields the result for some arguments, at once and then whenever it changes. The result stays resident while
// the loop runs. A slow loop holds up nobody: it skips to the latest result.
//
// An error that the data or the schema causes, such as a division by zero, is yielded with its version. If the loop
// goes on, it gets rows again once they heal. Any other error, such as the end of ctx or [ErrClosed], is the last
// thing yielded.
func (v *View[T]) Watch(ctx context.Context, args ...any) iter.Seq2[Update[T], error] {
	return v.AsResults().Watch(ctx, args...)
}

// AsResults delivers whole results, which subscribers share. Only the rows that changed are decoded, and the others
// keep their identity: if T is a pointer, it is the same pointer as in the update before.
func (v *View[T]) AsResults() Form[Update[T]] {
	return Form[Update[T]]{v.engine, v.sql, engine.Request{Form: engine.Results}, func() decoder[Update[T]] {
		m, last := mapper[T]{view: v}, list[T]{}
		return func(u *engine.Update) (Update[T], error) {
			before := last
			last = list[T]{}
			err := m.decode(u, func(mapping *convert.Mapping) (err error) {
				last, err = v.listAfter(before, mapping, u)
				return err
			})
			return Update[T]{last.rows, u.Version, u.SchemaVersion, u.First}, err
		}
	}}
}

// AsCopies delivers whole results that belong to the subscriber, with all that they point to.
func (v *View[T]) AsCopies() Form[Update[T]] {
	return Form[Update[T]]{v.engine, v.sql, engine.Request{Form: engine.Results}, func() decoder[Update[T]] {
		m := mapper[T]{view: v}
		return func(u *engine.Update) (Update[T], error) {
			update := Update[T]{nil, u.Version, u.SchemaVersion, u.First}
			err := m.decode(u, func(mapping *convert.Mapping) (err error) {
				update.Rows, err = decodeAll[T](mapping, u.Rows)
				return err
			})
			return update, err
		}
	}}
}

// A list is a result in Go. If its rows hold pointers, it may only be shared by subscribers that had the same list
// before, or the rows that did not change would seem new to some.
type list[T any] struct {
	rows       []T
	id, parent uint64
}

var listsMade atomic.Uint64

func (v *View[T]) listAfter(before list[T], m *convert.Mapping, u *engine.Update) (after list[T], err error) {
	build := func() ([]T, error) {
		if u.Reset {
			return decodeAll[T](m, u.Rows)
		} else if err := checkLength[T](u.Rows); err != nil {
			return nil, err
		}
		return live.Apply(u.Edit, before.rows, func(row value.Packed, dst *T) error { return decodeRow(m, row, dst) })
	}
	if !m.Copies || u.Entry == nil {
		after.rows, err = v.shared(m, u.Result, build)
		return after, err
	}
	form := engine.NewForm[list[T]](m.Key)
	kept, found := form.Recall(u.Entry)
	if found && (u.Reset || kept[0].parent == before.id) {
		return kept[0], nil
	}
	after, built := list[T]{id: listsMade.Add(1)}, false
	after.rows, err = v.shared(m, u.Result, func() ([]T, error) {
		built = true
		return build()
	})
	bytes := int(reflect.TypeFor[list[T]]().Size())
	if !u.Reset {
		if after.parent = before.id; !built {
			after.rows, err = build()
			bytes += len(after.rows) * int(reflect.TypeFor[T]().Size())
		}
	}
	if err == nil && !found {
		engine.Remember(v.engine, u.Entry, form, []list[T]{after}, bytes)
	}
	return after, err
}
