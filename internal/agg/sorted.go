package agg

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

const wrapperSize = 64

// extreme is min or max. To find the runner-up when the extreme leaves, it must keep every value.
type extreme struct {
	*call
	retracts bool
	few      []tally // in place of values while they are few, and integers or the like
	values   bag.Bag
	best     value.Value // unless it retracts
}

func (e *extreme) Add(args value.Row, weight int64) {
	switch t := e.args[0].Type; {
	case !e.retracts:
		if e.best.IsNull() || e.beats(args[0]) {
			e.best = args[0]
		}
	case t.Word && t.Exact && e.values.Empty():
		e.tally(args[0].Int(), weight)
	default:
		e.values.Add(bag.NewItem(args, e.args, 1, weight))
	}
}

type tally struct{ word, weight int64 }

func (e *extreme) tally(word, weight int64) {
	const mostTallies = 256
	i, found := slices.BinarySearchFunc(e.few, word, func(t tally, word int64) int { return cmp.Compare(t.word, word) })
	if !found {
		e.few = slices.Insert(e.few, i, tally{word: word})
	}
	if e.few[i].weight += weight; e.few[i].weight == 0 {
		e.few = slices.Delete(e.few, i, i+1)
	}
	if len(e.few) > mostTallies {
		for _, t := range e.few {
			e.values.Add(bag.NewItem(value.Row{value.Int(t.word)}, e.args, 1, t.weight))
		}
		e.few = nil
	}
}

// beats settles a tie between equal values, such as 1.0 and 1.00, as the bag would.
func (e *extreme) beats(v value.Value) bool {
	t := e.args[0].Type
	c := 0
	if t.AppendKey != nil {
		c = t.Compare(v, e.best)
	}
	if c == 0 {
		if value.Identical(v, e.best) {
			return false
		}
		return value.Row{v}.Pack() < value.Row{e.best}.Pack() == (e.Func.Kind == expr.Least)
	}
	return c < 0 == (e.Func.Kind == expr.Least)
}

func (e *extreme) Result(*expr.Env) (value.Value, error) {
	var position int64
	if e.Func.Kind == expr.Greatest {
		position = e.values.Len() + int64(len(e.few)) - 1
	}
	if len(e.few) > 0 {
		return value.Int(e.few[position].word), nil
	}
	if it, ok := e.values.At(position); ok {
		v, _ := it.Row().Next()
		return v, nil
	}
	return e.best, nil
}

func (e *extreme) Size() int { return int(unsafe.Sizeof(*e)) + 16*cap(e.few) + e.values.Size() }

// folded is an aggregate that depends on order or cannot take a row back. It keeps its inputs sorted, and
// folds them for each result, which is about as long as they are.
type folded struct {
	*call
	inputs bag.Bag
}

func (f *folded) Add(inputs value.Row, weight int64) {
	key := value.AppendKey(nil, inputs, f.order)
	if f.Distinct {
		key = value.AppendKey(key, inputs, f.args)
	}
	f.inputs.Add(bag.Item{Split: len(key), Key: string(inputs[:len(f.args)].AppendPacked(key)), Weight: weight})
}

func (f *folded) Result(env *expr.Env) (value.Value, error) {
	fold := f.Func.New()
	var args value.Row
	var last string
	for it := range f.inputs.All() {
		if f.Distinct {
			if it.SortKey() == last {
				continue
			}
			last, it.Weight = it.SortKey(), 1
		}
		args = it.Row().Unpack(args[:0])
		fold.Add(args, it.Weight)
	}
	return fold.Result(env)
}

func (f *folded) Size() int { return wrapperSize + f.inputs.Size() }

// distinct feeds an invertible aggregate one of each set of equal values: the first in the bag.
type distinct struct {
	*call
	values bag.Bag
	inner  expr.Accumulator
}

func (d *distinct) Add(args value.Row, weight int64) {
	it := bag.NewItem(args, d.args, len(args), weight)
	before := d.first(it.SortKey())
	d.values.Add(it)
	after := d.first(it.SortKey())
	if before == after {
		return
	}
	if before != "" {
		d.inner.Add(before.Unpack(nil), -1)
	}
	if after != "" {
		d.inner.Add(after.Unpack(nil), 1)
	}
}

func (d *distinct) first(key string) value.Packed {
	for it := range d.values.WithPrefix(key) {
		return it.Row()
	}
	return ""
}

func (d *distinct) Result(env *expr.Env) (value.Value, error) { return d.inner.Result(env) }

func (d *distinct) Size() int { return wrapperSize + d.values.Size() + d.inner.Size() }
