package write

import (
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

// A wave is the changes that a statement, or one referential action, made to one table. No row is in it twice.
type wave struct {
	target  *target
	changes []table.Change
}

// settle enforces foreign keys on the changes from first on, which are to t. Actions make further waves, which
// wait their turn as PostgreSQL's triggers do, so the depth of a cascade costs no stack.
func (tx *Tx) settle(t *target, first int) error {
	var waiting []wave
	for w := (wave{t, tx.changes[first:]}); ; w, waiting = waiting[0], waiting[1:] {
		for _, l := range w.target.children {
			first := len(tx.changes)
			if err := tx.enforceOnParents(l, w.changes); err != nil {
				return err
			}
			if len(tx.changes) > first {
				waiting = append(waiting, wave{tx.targets[l.child.ID], tx.changes[first:]})
			}
		}
		for _, l := range w.target.parents {
			if err := tx.enforceOnChildren(l, w.changes); err != nil {
				return err
			}
		}
		if len(waiting) == 0 {
			return nil
		}
	}
}

// enforceOnChildren sees that the rows which now have a new reference have a parent.
func (tx *Tx) enforceOnChildren(l *link, changes []table.Change) error {
	n := len(l.child.Columns)
	space := tx.push(2 * n)
	defer tx.pop(space)
	var few [4]value.Packed
	rows := few[:0]
	for _, c := range changes {
		if c.New != "" && (c.Old == "" || !identicalAt(l.Columns, c.Old.Unpack(space[:0]), c.New.Unpack(space[n:n]))) {
			rows = append(rows, c.New)
		}
	}
	if tx.timing.defers(l.ForeignKey) {
		tx.postpone(l, false, rows)
		return nil
	}
	return tx.checkChildren(l, rows)
}

// checkChildren fails if the reference of one of these rows, which may have changed since, has a child and
// no parent.
func (tx *Tx) checkChildren(l *link, rows []value.Packed) error {
	const remembered = 1 << 16
	row := tx.push(len(l.child.Columns))
	defer tx.pop(row)
	var orphans []value.Packed
	var present keySet
	for _, packed := range rows {
		if err := tx.step(); err != nil {
			return err
		}
		if !l.constrains(packed.Unpack(row[:0])) {
			continue
		}
		if tx.buf = l.appendReference(tx, tx.buf[:0], row); present.has(tx.buf) {
			continue
		}
		switch parent, err := tx.prober.find(tx.overlay, l.parentIndex, tx.buf); {
		case err != nil:
			return err
		case parent == "":
			orphans = append(orphans, packed)
		case len(rows) > manyProbes && len(present.rest) < remembered:
			present.add(tx.buf)
		}
	}
	if len(orphans) == 0 {
		return nil
	}
	return tx.checkGone(l, orphans)
}

// checkGone fails if one of these rows with no parent is still stored, as it was or under another key.
func (tx *Tx) checkGone(l *link, orphans []value.Packed) error {
	moved := search{tx: tx, link: l}
	var row value.Row
	for _, packed := range orphans {
		row = packed.Unpack(row[:0])
		if stored, err := tx.stored(l.child, row); err != nil {
			return err
		} else if stored == packed {
			return l.missingParent(&tx.Env, row)
		}
		moved.addChild(row)
	}
	return moved.each(func(child value.Row, _ value.Packed) error { return l.missingParent(&tx.Env, child) })
}

// enforceOnParents deals with the children of rows that were deleted or given another key.
func (tx *Tx) enforceOnParents(l *link, changes []table.Change) error {
	n := len(l.parent.Columns)
	space := tx.push(2 * n)
	defer tx.pop(space)
	var deleted, rekeyed []table.Change
	for _, c := range changes {
		switch old := c.Old.Unpack(space[:0]); {
		case c.Old == "" || anyNull(l.parentIndex.Key[:l.parentIndex.Declared], old):
		case c.New == "":
			deleted = append(deleted, c)
		case !identicalAt(l.ParentColumns, old, c.New.Unpack(space[n:n])):
			rekeyed = append(rekeyed, c)
		}
	}
	if err := tx.enforce(l, l.OnDelete, deleted); err != nil {
		return err
	}
	return tx.enforce(l, l.OnUpdate, rekeyed)
}

func (tx *Tx) enforce(l *link, action catalog.Action, changes []table.Change) error {
	if len(changes) == 0 {
		return nil
	}
	if action != catalog.NoAction && action != catalog.Restrict {
		// The default may be the very key that went, so SET DEFAULT goes on to the check.
		if err := tx.act(l, action, changes); err != nil || action != catalog.SetDefault {
			return err
		}
	}
	rows := make([]value.Packed, len(changes))
	for i, c := range changes {
		rows[i] = c.Old
	}
	if action == catalog.NoAction && tx.timing.defers(l.ForeignKey) {
		tx.postpone(l, true, rows)
		return nil
	}
	return tx.checkParents(l, rows, action != catalog.Restrict)
}

// checkParents fails if one of these former rows has a child, unless it is replaceable and another has its key.
func (tx *Tx) checkParents(l *link, rows []value.Packed, replaceable bool) error {
	row := tx.push(len(l.parent.Columns))
	defer tx.pop(row)
	children := search{tx: tx, link: l}
	for _, packed := range rows {
		if err := tx.step(); err != nil {
			return err
		}
		tx.buf = appendDeclaredKey(tx.buf[:0], l.parentIndex, packed.Unpack(row[:0]))
		if replaceable {
			if heir, err := tx.prober.find(tx.overlay, l.parentIndex, tx.buf); err != nil {
				return err
			} else if heir != "" {
				continue
			}
		}
		children.addParent(row, packed)
	}
	return children.each(func(_ value.Row, parent value.Packed) error {
		return l.stillReferenced(&tx.Env, parent.Unpack(nil))
	})
}
