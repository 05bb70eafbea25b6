package exec

import (
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
)

func (r *run) recursive(env *expr.Env, n *plan.Recursive, emit emitter) error {
	const rowOverhead = 48
	var next []value.Packed
	var key []byte
	seen, bytes := map[string]bool{}, 0
	defer func() { r.held -= bytes }()
	found := func(row value.Row) error {
		if key = value.AppendKey(key[:0], row, n.Distinct); n.Distinct != nil {
			if seen[string(key)] {
				return nil
			}
			seen[string(key)] = true
		}
		next = append(next, row.Pack())
		size := len(key) + len(next[len(next)-1]) + rowOverhead
		bytes += size
		if err := r.charge(size); err != nil {
			return err
		}
		return r.repeat(row, 1, emit)
	}
	err := r.node(env, n.Base, nil, found)
	inner := innerEnv(env)
	var row value.Row
	for round := 0; len(next) > 0 && err == nil; round++ {
		if round == plan.MaxRounds {
			return plan.ErrEndless
		}
		last := next
		if next = nil; n.ByRound {
			last = []value.Packed{asOneValue(last)}
		}
		for i := 0; i < len(last) && err == nil; i++ {
			row = last[i].Unpack(row[:0])
			inner.Params, _ = env.AppendAll(inner.Params[:0], n.Args.Eval, row)
			err = r.node(inner, n.Step.Root, nil, found)
		}
	}
	return err
}

// asOneValue returns a row whose one value is what a plan.Round reads.
func asOneValue(rows []value.Packed) value.Packed {
	var list []byte
	for _, row := range rows {
		list = value.String(string(row)).AppendPacked(list)
	}
	return value.Row{value.String(string(list))}.Pack()
}
