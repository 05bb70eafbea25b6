// Package agg keeps the aggregates of one group of rows: it adds FILTER, DISTINCT and ORDER BY to the bare
// accumulators, and lets every aggregate take a row back.
package agg

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

// Calls is a compiled list of aggregates. It is immutable.
type Calls struct {
	List  []expr.AggregateCall
	calls []call
}

// A call's inputs are its filter's result, its arguments and then its sort keys.
type call struct {
	expr.AggregateCall
	filter expr.Compiled
	inputs []expr.Compiled
	order  []value.KeyPart // over the arguments and sort keys
	args   []value.KeyPart
}

// Compile prepares aggregates whose columns are positions in the input row.
func Compile(list []expr.AggregateCall) *Calls {
	c := &Calls{List: list}
	for _, a := range list {
		compiled := call{AggregateCall: a, filter: expr.Compile(a.Filter), inputs: expr.CompileAll(a.Args)}
		for i, arg := range a.Args {
			compiled.args = append(compiled.args, value.KeyPart{Column: i, Type: arg.Type})
		}
		for _, key := range a.Order {
			compiled.order = append(compiled.order, value.KeyPart{
				Column: len(compiled.inputs), Type: key.Expr.Type, Desc: key.Desc, NullsFirst: key.NullsFirst,
			})
			compiled.inputs = append(compiled.inputs, expr.Compile(key.Expr))
		}
		c.calls = append(c.calls, compiled)
	}
	return c
}

// AppendInputs evaluates all that the aggregates need of a row. It is apart from Add so that a row that
// fails changes no state.
func (c *Calls) AppendInputs(dst value.Row, env *expr.Env, row value.Row) (value.Row, error) {
	for i := range c.calls {
		a := &c.calls[i]
		counts, err := env.Holds(a.filter, row)
		if err != nil {
			return dst, err
		}
		start := len(dst)
		if dst = append(dst, value.Null); !counts {
			dst = append(dst, make(value.Row, len(a.inputs))...)
			continue
		}
		if dst, err = env.AppendAll(dst, a.inputs, row); err != nil {
			return dst, err
		}
		dst[start] = value.Boolean(a.Func.TakesNulls || len(a.Args) == 0 || !dst[start+1].IsNull())
	}
	return dst, nil
}

// A Group is the state of each aggregate for one group.
type Group []expr.Accumulator

// NewGroup returns an empty group. Unless it retracts, it takes only positive weights, and keeps less.
func (c *Calls) NewGroup(retracts bool) Group { return c.NewGroupIn(nil, retracts) }

// NewGroupIn is NewGroup in the caller's memory, if that is enough.
func (c *Calls) NewGroupIn(room Group, retracts bool) Group {
	g := slices.Grow(room[:0], len(c.calls))[:len(c.calls)]
	for i := range c.calls {
		switch a := &c.calls[i]; {
		case a.Func.Kind == expr.Least || a.Func.Kind == expr.Greatest:
			g[i] = &extreme{call: a, retracts: retracts}
		case a.Func.Kind == expr.Folded:
			g[i] = &folded{call: a}
		case a.Distinct:
			g[i] = &distinct{call: a, inner: a.Func.New()}
		default:
			g[i] = a.Func.New()
		}
	}
	return g
}

// Add counts a row weight times, given its inputs.
func (c *Calls) Add(g Group, inputs value.Row, weight int64) {
	for i := range c.calls {
		a := &c.calls[i]
		n := len(a.inputs)
		if inputs[0].Bool() {
			if a.Func.Kind == expr.Folded {
				g[i].Add(inputs[1:1+n], weight)
			} else {
				g[i].Add(inputs[1:1+len(a.Args)], weight)
			}
		}
		inputs = inputs[1+n:]
	}
}

// AppendResults appends the value of each aggregate.
func (g Group) AppendResults(dst value.Row, env *expr.Env) (value.Row, error) {
	for _, a := range g {
		v, err := a.Result(env)
		if err != nil {
			return dst, err
		}
		dst = append(dst, v)
	}
	return dst, nil
}

// Size estimates the bytes held.
func (g Group) Size() (bytes int) {
	const interfaceSize = 16
	for _, a := range g {
		bytes += interfaceSize + a.Size()
	}
	return bytes
}
