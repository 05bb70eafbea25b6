package plan

import (
	"iter"
	"math"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// Unlimited is the end of a limit that has no count. Adding a bag's length to it cannot overflow.
const Unlimited = math.MaxInt64 / 2

// Positions returns the range that the limit keeps: from start up to but not including end.
func (l *Limit) Positions(env *expr.Env) (start, end int64, err error) {
	if start, err = rowCount(env, l.Offset, 0, sqlerr.InvalidRowCountInOffset, "OFFSET"); err != nil {
		return 0, 0, err
	}
	count, err := rowCount(env, l.Count, Unlimited, sqlerr.InvalidRowCountInLimit, "LIMIT")
	return start, min(start+count, Unlimited), err
}

func rowCount(env *expr.Env, e Expr, ifNull int64, code, clause string) (int64, error) {
	if e.Expr == nil {
		return ifNull, nil
	}
	switch v, err := e.Eval(env, nil); {
	case err != nil:
		return 0, err
	case v.IsNull():
		return ifNull, nil
	case v.Int() < 0:
		return 0, sqlerr.New(code, "%s must not be negative", clause)
	default:
		return min(v.Int(), Unlimited), nil
	}
}

// Extent returns the positions in rows of the partition whose keys start with prefix.
func Extent(rows bag.Snapshot, prefix string) (first, end int64) {
	if next := value.PrefixEnd(prefix); next != "" {
		return rows.Rank(prefix), rows.Rank(next)
	}
	return rows.Rank(prefix), rows.Len()
}

// Kept returns the positions in rows, which are sorted by the limit's order, that it keeps of one partition.
func (l *Limit) Kept(rows bag.Snapshot, partition string, start, end int64) (from, to int64) {
	first, last := Extent(rows, partition)
	pastPeers := func(position int64) int64 {
		it, _ := rows.At(position)
		_, past := Extent(rows, it.SortKey())
		return min(past, last)
	}
	from, to = first+start, min(first+end, last)
	switch {
	case l.Peers == KeepPeers && to > from:
		to = pastPeers(to - 1)
	case l.Peers == CountPeerSets:
		for to = first; end > 0 && to < last; end-- {
			to = pastPeers(to)
		}
	}
	return from, to
}

// KeyPrefix returns the key of an item's row under the first parts of the order that it was made with.
func KeyPrefix(it bag.Item, parts []value.KeyPart) string {
	if len(parts) == 0 {
		return ""
	}
	var values [16]value.Value
	var key [96]byte
	return it.Key[:len(value.AppendKey(key[:0], it.Row().Unpack(values[:0]), parts))]
}

// Partitions yields the key prefix of each partition of rows, which are sorted by parts first.
func Partitions(rows bag.Snapshot, parts []value.KeyPart) iter.Seq[string] {
	return func(yield func(string) bool) {
		for it, ok := rows.At(0); ok; {
			prefix := KeyPrefix(it, parts)
			if !yield(prefix) {
				return
			}
			_, end := Extent(rows, prefix)
			it, ok = rows.At(end)
		}
	}
}
