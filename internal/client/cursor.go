package client

import (
	"slices"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/value"
)

// A Cursor steps through rows. Unlike iter.Pull, it needs no closing.
type Cursor struct {
	rows     bag.Snapshot
	position int64
	batch    []bag.Item
	next     int // in batch
}

// NewCursor returns a cursor before the first row.
func NewCursor(rows bag.Snapshot) Cursor { return Cursor{rows: rows} }

// Next returns the next row, if there is one.
func (c *Cursor) Next() (value.Packed, bool) {
	const batchSize = 128
	if c.position >= c.rows.Len() {
		return "", false
	}
	if c.next == len(c.batch) {
		end := min(c.position+batchSize, c.rows.Len())
		c.batch, c.next = slices.AppendSeq(c.batch[:0], c.rows.Between(c.position, end)), 0
	}
	item := &c.batch[c.next]
	if item.Weight--; item.Weight == 0 {
		c.next++
	}
	c.position++
	return item.Row(), true
}
