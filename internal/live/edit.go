package live

import (
	"slices"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/value"
)

// An Edit is the rows that go from a list and those that come, each in order. It is immutable.
type Edit struct{ gone, added []placed }

// A placed row has so many rows before it that are in both lists. So the i'th that goes was at kept+i, and the j'th
// that comes is at kept+j.
type placed struct {
	kept int
	row  value.Packed
}

// Compare returns how one list of rows differs from another. That is not at all if they show the same rows, whatever
// hidden keys they are sorted by. For two versions of one result it costs what changed.
func Compare(before, after bag.Snapshot) (e Edit) {
	bag.Diff(before, after, func(position int64, d bag.Item) {
		p := placed{int(position) - len(e.added), d.Row()}
		for range d.Weight {
			e.added = append(e.added, p)
		}
		for range -d.Weight {
			e.gone = append(e.gone, p)
		}
	})
	if n := len(e.gone); n > 0 && n == len(e.added) {
		start, end := min(e.gone[0].kept, e.added[0].kept), max(e.gone[n-1].kept, e.added[n-1].kept)+n
		if sameRows(before, after, int64(start), int64(end)) {
			return Edit{}
		}
	}
	return e
}

func sameRows(a, b bag.Snapshot, start, end int64) bool {
	for ; start < end; start++ {
		x, _ := a.At(start)
		if y, _ := b.At(start); x.Row() != y.Row() {
			return false
		}
	}
	return true
}

// Empty reports whether the lists are the same.
func (e Edit) Empty() bool { return len(e.gone)+len(e.added) == 0 }

// match returns for each added row a gone row with the same identity, or -1. None is taken twice.
func (e Edit) match(identity func(value.Packed) string) []int {
	from := slices.Repeat([]int{-1}, len(e.added))
	if len(e.gone) == 0 || len(e.added) == 0 {
		return from
	}
	if len(e.gone) == 1 && len(e.added) == 1 { // as most edits are
		if identity(e.gone[0].row) == identity(e.added[0].row) {
			from[0] = 0
		}
		return from
	}
	first, next := map[string]int{}, make([]int, len(e.gone)) // counted from 1
	for i, p := range slices.Backward(e.gone) {
		id := identity(p.row)
		first[id], next[i] = i+1, first[id]
	}
	for j, p := range e.added {
		id := identity(p.row)
		if from[j] = first[id] - 1; from[j] >= 0 {
			first[id] = next[from[j]]
		}
	}
	return from
}

func (e Edit) matchRows() []int { return e.match(func(row value.Packed) string { return string(row) }) }

// Apply returns the list that an edit makes of another. It decodes only the rows that were not in that.
func Apply[T any](e Edit, before []T, decode func(value.Packed, *T) error) ([]T, error) {
	after := make([]T, len(before)-len(e.gone)+len(e.added))
	var i, j, kept int
	copyUpTo := func(end int) {
		copy(after[kept+j:], before[kept+i:end+i])
		kept = end
	}
	for from := e.matchRows(); i < len(e.gone) || j < len(e.added); {
		if j == len(e.added) || i < len(e.gone) && e.gone[i].kept <= e.added[j].kept {
			copyUpTo(e.gone[i].kept)
			i++
			continue
		}
		copyUpTo(e.added[j].kept)
		if source := from[j]; source >= 0 {
			after[kept+j] = before[e.gone[source].kept+source]
		} else if err := decode(e.added[j].row, &after[kept+j]); err != nil {
			return nil, err
		}
		j++
	}
	copyUpTo(len(before) - i)
	return after, nil
}
