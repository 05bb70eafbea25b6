package exec

import (
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
)

// Subsets returns the result of a subset's Alone query for a key.
type Subsets func(alone *plan.Query, key value.Packed) (bag.Snapshot, error)

func (r *run) subset(env *expr.Env, n *plan.Subset, enough *bool, emit emitter) error {
	values, ok, err := n.Values(env)
	if !ok {
		return err
	}
	if n.Order == nil {
		rows, err := r.Subsets(n.Alone, values.Pack())
		if err != nil {
			return err
		}
		return r.emitItems(rows.All(), emit)
	}
	// It reads ever longer beginnings of the subset, each from where the last one ended.
	var from, peers string
	var row value.Row
	for count := n.Page + 1; ; count *= 4 {
		rows, err := r.Subsets(n.Alone, append(values, value.Int(count)).Pack())
		if err != nil {
			return err
		}
		for it := range rows.From(from) {
			prefix := plan.KeyPrefix(it, n.Order[:n.Sorted])
			if *enough && prefix != peers {
				return nil
			}
			from, peers, row = value.PrefixEnd(it.SortKey()), prefix, it.Row().Unpack(row[:0])
			if err := r.repeat(row, 1, emit); err != nil {
				return err
			}
		}
		if rows.Len() < count {
			return nil
		}
	}
}
