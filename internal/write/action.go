package write

import (
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

// A dependent is a child's row with what its parent has become: nothing, if that was deleted.
type dependent struct{ row, parent value.Packed }

// act carries out CASCADE, SET NULL or SET DEFAULT for changes to the parent.
func (tx *Tx) act(l *link, action catalog.Action, changes []table.Change) error {
	dependents, err := tx.dependents(l, changes)
	if err != nil || len(dependents) == 0 {
		return err
	}
	t, err := tx.target(l.child.ID)
	if err != nil {
		return err
	}
	var defaults []computed
	if action == catalog.SetDefault {
		defaults = compileColumns(t.defaults, func(c int) bool { return slices.Contains(l.Columns, c) })
	}
	w := writer{tx: tx, target: t}
	var old, row, parent value.Row
	for _, d := range dependents {
		old, parent = d.row.Unpack(old[:0]), d.parent.Unpack(parent[:0])
		row = append(row[:0], old...)
		switch {
		case action != catalog.Cascade:
			err = tx.detach(l, defaults, row)
		case d.parent != "":
			err = tx.follow(l, parent, row)
		default:
			if err := w.delete(d.row, old); err != nil {
				return err
			}
			continue
		}
		if err == nil {
			err = w.update(d.row, old, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) dependents(l *link, changes []table.Change) (found []dependent, err error) {
	children := search{tx: tx, link: l}
	var row value.Row
	for _, c := range changes {
		row = c.Old.Unpack(row[:0])
		children.addParent(row, c.New)
	}
	err = children.each(func(child value.Row, parent value.Packed) error {
		stored, err := tx.stored(l.child, child)
		found = append(found, dependent{stored, parent})
		return err
	})
	return found, err
}

// detach sets the foreign key of a row to its defaults, and to NULL where there are none.
func (tx *Tx) detach(l *link, defaults []computed, row value.Row) error {
	for _, c := range l.Columns {
		row[c] = value.Null
	}
	return compute(&tx.Env, defaults, row)
}

// follow makes a row refer to parent.
func (tx *Tx) follow(l *link, parent, row value.Row) (err error) {
	for _, p := range l.pairs {
		if row[p.child], err = p.assign(&tx.Env, parent); err != nil {
			return err
		}
	}
	return nil
}
