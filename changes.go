package freshet

import (
	"slices"

	"github.com/freshetdb/freshet/internal/convert"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/live"
)

// Changes lead from the result before them to the one at Version, by key. They belong to the subscriber that gets them.
type Changes[T any] struct {
	// Reset says to start again from Rows, which the columns that Key names tell apart. Otherwise there is only List.
	// The key of a query that has one row at most may have no columns.
	Reset bool
	Rows  []T
	Key   []string
	// List has one change for each key that is concerned.
	List []Change[T]
	// These are as in an [Update].
	Version, SchemaVersion uint64
	First                  bool
}

// A Change is what became of the row with one key. A row that has other values is an update, even if it also moved.
type Change[T any] struct {
	Kind OpKind
	// Row is the new row, or the one that is deleted or moved. Previous is the one that an update replaces.
	Row, Previous T
	// To keep the rows in order, take the changes in turn: remove the row at From, and then insert Row at To. An insert
	// has -1 for From, and a delete has it for To.
	From, To int
}

// AsChanges delivers changes by the key that some columns of the result make. With none named, the key is the one that
// the query implies, from primary keys, GROUP BY or DISTINCT; if it implies none, subscribing fails with SQLSTATE 42P10.
//
// While a key has a NULL the result is an error with SQLSTATE 23502, and while two rows share one, with 23505.
func (v *View[T]) AsChanges(key ...string) Form[Changes[T]] {
	request := engine.Request{Form: engine.Changes, Key: slices.Clone(key)}
	return Form[Changes[T]]{v.engine, v.sql, request, func() decoder[Changes[T]] {
		m := mapper[T]{view: v}
		return func(u *engine.Update) (Changes[T], error) {
			c := Changes[T]{Version: u.Version, SchemaVersion: u.SchemaVersion, First: u.First}
			err := m.decode(u, func(mapping *convert.Mapping) (err error) {
				if u.Reset {
					c.Rows, err = decodeAll[T](mapping, u.Rows)
				} else {
					c.List, err = decodeChanges[T](mapping, u.Ops)
				}
				return err
			})
			if c.Reset = u.Reset && err == nil; c.Reset {
				for _, column := range u.Key {
					c.Key = append(c.Key, u.Columns[column].Name)
				}
			}
			return c, err
		}
	}}
}

func decodeChanges[T any](m *convert.Mapping, ops []live.Op) ([]Change[T], error) {
	changes := make([]Change[T], len(ops))
	for i, op := range ops {
		c := &changes[i]
		c.Kind, c.From, c.To = OpKind(op.Kind), op.Index, op.To
		err := decodeRow(m, op.Row, &c.Row)
		switch {
		case op.Kind == live.Insert:
			c.From, c.To = -1, op.Index
		case op.Kind == live.Delete:
			c.To = -1
		case op.Kind == live.Update && err == nil:
			err = decodeRow(m, op.Previous, &c.Previous)
		}
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}
