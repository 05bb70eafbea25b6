package exec

import (
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
)

func (r *run) limit(env *expr.Env, n *plan.Limit, emit emitter) error {
	start, end, err := n.Positions(env)
	if err != nil || start == end {
		return err
	}
	if n.Lazy {
		return r.firstRows(env, n.Input, start, end, emit)
	}
	rows := new(bag.Bag)
	defer func() { r.drop(rows) }()
	var enough bool
	var key []byte
	var cutoff string // with one partition, no row whose sort key is greater can be kept
	const leastTrim = 256
	trimAt := int64(leastTrim)
	err = r.node(env, n.Input, &enough, func(row value.Row) error {
		if key = value.AppendKey(key[:0], row, n.Order); cutoff != "" && string(key) > cutoff {
			return nil
		}
		split := len(key)
		key = row.AppendPacked(key)
		if err := r.keep(rows, bag.Item{Key: string(key), Split: split, Weight: 1}); err != nil {
			return err
		}
		if enough = rows.Len() >= end; enough && rows.Len() >= trimAt {
			rows, cutoff = r.trim(n, rows, end)
			trimAt = 2*rows.Len() + leastTrim
		}
		return nil
	})
	if err != nil {
		return err
	}
	for partition := range plan.Partitions(rows.Snapshot, n.Order[:n.Partition]) {
		if err := r.emitItems(rows.Between(n.Kept(rows.Snapshot, partition, start, end)), emit); err != nil {
			return err
		}
	}
	return nil
}

// trim drops the rows that have already lost their place.
func (r *run) trim(n *plan.Limit, rows *bag.Bag, end int64) (kept *bag.Bag, cutoff string) {
	kept = new(bag.Bag)
	for partition := range plan.Partitions(rows.Snapshot, n.Order[:n.Partition]) {
		for it := range rows.Between(n.Kept(rows.Snapshot, partition, 0, end)) {
			kept.Add(it)
		}
	}
	if last, _ := kept.At(kept.Len() - 1); n.Partition == 0 && kept.Len() < rows.Len() {
		cutoff = last.SortKey()
	}
	r.held += kept.Size() - rows.Size()
	return kept, cutoff
}

func (r *run) firstRows(env *expr.Env, input plan.Node, start, end int64, emit emitter) error {
	var seen int64
	return until(func(stop error) error {
		return r.node(env, input, nil, func(row value.Row) error {
			if seen++; seen > start {
				if err := emit(row); err != nil {
					return err
				}
			}
			if seen == end {
				return stop
			}
			return nil
		})
	})
}

func (r *run) sort(env *expr.Env, n *plan.Sort, enough *bool, emit emitter) error {
	rows, err := r.sorted(env, n.Input, n.Order)
	defer r.drop(rows)
	if err != nil {
		return err
	}
	return r.emitItems(func(yield func(bag.Item) bool) {
		var peers string
		for it := range rows.All() {
			if *enough && it.SortKey() != peers || !yield(it) {
				return
			}
			peers = it.SortKey()
		}
	}, emit)
}
