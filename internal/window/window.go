// Package window computes window functions over one partition.
package window

import (
	"github.com/freshetdb/freshet/internal/agg"
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// Calls is a compiled list of window functions. It is immutable.
type Calls struct {
	List  []expr.WindowCall
	calls []call
}

type call struct {
	expr.WindowCall
	args       []expr.Compiled
	aggregate  *agg.Calls
	start, end bound
}

// Compile prepares calls whose columns are positions in the input row. Order is the window's own.
func Compile(list []expr.WindowCall, order []value.KeyPart) *Calls {
	c := &Calls{List: list}
	for _, w := range list {
		compiled := call{
			WindowCall: w, args: expr.CompileAll(w.Args),
			start: compileBound(w.Frame.Start, order), end: compileBound(w.Frame.End, order),
		}
		if w.Name == "" {
			compiled.aggregate = agg.Compile([]expr.AggregateCall{w.Aggregate})
		}
		c.calls = append(c.calls, compiled)
	}
	return c
}

// A partition is sorted rows, divided into sets of peers.
type partition struct {
	env    *expr.Env
	rows   []value.Row
	set    []int // for each row, the number of its set
	starts []int // for each set, its first row; and then the number of rows
}

// Compute returns the rows whose keys start with prefix, each with the calls' values appended. Rows with
// the same sort key are peers.
func (c *Calls) Compute(env *expr.Env, rows bag.Snapshot, prefix string, width int) ([]value.Row, error) {
	p := partition{env: env}
	var last string
	for it := range rows.WithPrefix(prefix) {
		if len(p.rows) == 0 || it.SortKey() != last {
			p.starts, last = append(p.starts, len(p.rows)), it.SortKey()
		}
		for range it.Weight {
			p.rows = append(p.rows, it.Row().Unpack(make(value.Row, 0, width+len(c.calls))))
			p.set = append(p.set, len(p.starts)-1)
		}
	}
	p.starts = append(p.starts, len(p.rows))
	for i := range c.calls {
		valueAt := p.function(&c.calls[i])
		for r := range p.rows {
			v, err := valueAt(r)
			if err != nil {
				return nil, err
			}
			p.rows[r] = append(p.rows[r], v)
		}
	}
	return p.rows, nil
}

// function returns a call's value at each row. It must be asked for the rows in order.
func (p *partition) function(c *call) func(row int) (value.Value, error) {
	n := len(p.rows)
	switch c.Name {
	case "row_number":
		return func(i int) (value.Value, error) { return value.Int(int64(i + 1)), nil }
	case "rank":
		return func(i int) (value.Value, error) { return value.Int(int64(p.starts[p.set[i]] + 1)), nil }
	case "dense_rank":
		return func(i int) (value.Value, error) { return value.Int(int64(p.set[i] + 1)), nil }
	case "percent_rank":
		return func(i int) (value.Value, error) {
			return value.Float(float64(p.starts[p.set[i]]) / float64(max(n-1, 1))), nil
		}
	case "cume_dist":
		return func(i int) (value.Value, error) { return value.Float(float64(p.starts[p.set[i]+1]) / float64(n)), nil }
	case "ntile":
		return func(i int) (value.Value, error) { return p.ntile(c, i) }
	case "lag", "lead":
		return func(i int) (value.Value, error) { return p.neighbour(c, i) }
	case "":
		return (&slider{partition: p, call: c}).at
	}
	return func(i int) (value.Value, error) { return p.nth(c, i) }
}

// ntile deals the rows into buckets, the larger ones first.
func (p *partition) ntile(c *call, i int) (value.Value, error) {
	buckets, err := c.args[0](p.env, p.rows[0])
	if err != nil || buckets.IsNull() {
		return value.Null, err
	}
	if buckets.Int() <= 0 {
		return value.Null, sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
	}
	row, size, larger := int64(i), int64(len(p.rows))/buckets.Int(), int64(len(p.rows))%buckets.Int()
	if inLarger := larger * (size + 1); row >= inLarger {
		return value.Int(larger + (row-inLarger)/size + 1), nil
	}
	return value.Int(row/(size+1) + 1), nil
}

func (p *partition) neighbour(c *call, i int) (value.Value, error) {
	offset, err := c.args[1](p.env, p.rows[i])
	if err != nil || offset.IsNull() {
		return value.Null, err
	}
	at := int64(i) + offset.Int()
	if c.Name == "lag" {
		at = int64(i) - offset.Int()
	}
	if at < 0 || at >= int64(len(p.rows)) {
		return c.args[2](p.env, p.rows[i])
	}
	return c.args[0](p.env, p.rows[at])
}

// nth is first_value, last_value and nth_value.
func (p *partition) nth(c *call, i int) (value.Value, error) {
	runs, err := p.frame(c, i)
	if err != nil {
		return value.Null, err
	}
	var skip int64
	switch c.Name {
	case "last_value":
		skip = int64(runs[0].len()+runs[1].len()+runs[2].len()) - 1
	case "nth_value":
		n, err := c.args[1](p.env, p.rows[i])
		if err != nil || n.IsNull() {
			return value.Null, err
		}
		if skip = n.Int() - 1; skip < 0 {
			return value.Null, sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
		}
	}
	for _, r := range runs {
		if 0 <= skip && skip < int64(r.len()) {
			return c.args[0](p.env, p.rows[r.start+int(skip)])
		}
		skip -= int64(r.len())
	}
	return value.Null, nil
}
