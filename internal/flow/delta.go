package flow

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A change adds copies of a row, or with a negative weight removes them.
//
// A change with a fault is an error row: an expression failed for it. It fails the results that it reaches,
// and is taken back like any other row, so they heal. It keeps the columns that it has while it is in a bounded
// limit's chain, so that the limit can tell whether it lies beyond the rows that count. Elsewhere it has none.
type change struct {
	row    value.Row
	weight int64
	fault  fault
}

// A delta and its rows last until the end of the step.
type delta []change

// A fault is an error as a string, so that equal errors cancel.
type fault string

func faultOf(err error) fault {
	e := sqlerr.From(err)
	return fault(strings.Join([]string{e.Code, e.Message, e.Detail, e.Hint}, "\x00"))
}

func (f fault) err() *sqlerr.Error {
	parts := strings.SplitN(string(f), "\x00", 4)
	return &sqlerr.Error{Code: parts[0], Message: parts[1], Detail: parts[2], Hint: parts[3]}
}

// unplaced returns an error row without its columns.
func (c change) unplaced() change { return change{weight: c.weight, fault: c.fault} }

// A merger finds the equal rows of a delta.
type merger struct {
	slots  []int32 // positions in the delta, from 1
	packed []byte
}

var seed = maphash.MakeSeed()

// consolidate adds up the weights of equal rows, in place, and drops those that cancel.
func (p *pass) consolidate(d delta) delta {
	if len(d) < 2 {
		return d
	}
	if len(d) == 2 && !d[0].sameRow(d[1]) {
		return d
	}
	m := &p.merger
	size := 1 << bits.Len(uint(2*len(d)))
	slots := slices.Grow(m.slots[:0], size)[:size]
	clear(slots)
	merged := d[:0]
	for _, c := range d {
		m.packed = append(c.row.AppendPacked(m.packed[:0]), c.fault...)
		i := int(maphash.Bytes(seed, m.packed)) & (size - 1)
		for slots[i] != 0 && !merged[slots[i]-1].sameRow(c) {
			i = (i + 1) & (size - 1)
		}
		if slots[i] != 0 {
			merged[slots[i]-1].weight += c.weight
		} else {
			merged = append(merged, c)
			slots[i] = int32(len(merged))
		}
	}
	if size <= 1<<16 {
		m.slots = slots
	}
	return slices.DeleteFunc(merged, func(c change) bool { return c.weight == 0 })
}

func (c change) sameRow(other change) bool {
	return c.fault == other.fault && c.row.Identical(other.row)
}
