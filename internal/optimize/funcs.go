package optimize

import (
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// This file has the functions that rewrites introduce, which SQL has no name for.

// limitEnd is LIMIT plus OFFSET. A negative count stays negative, to be refused as such.
var limitEnd = &expr.Func{
	Name: "limit_end", Result: value.Int8, TakesNulls: true, Infallible: true,
	Binary: func(_ *expr.Env, count, offset value.Value) (value.Value, error) {
		if count.IsNull() || count.Int() <= 0 {
			return count, nil
		}
		return value.Int(min(count.Int(), plan.Unlimited) + min(max(offset.Int(), 0), plan.Unlimited)), nil
	},
}

// rankLimit is the count that keeps the ranks up to a bound.
var rankLimit = &expr.Func{
	Name: "rank_limit", Result: value.Int8, TakesNulls: true, Infallible: true,
	Unary: func(_ *expr.Env, bound value.Value) (value.Value, error) { return value.Int(max(bound.Int(), 0)), nil },
}

// copies returns how many copies of a row a set operation yields, given how many each side has.
func copies(name string, count func(left, right int64) int64) *expr.Func {
	return &expr.Func{
		Name: name, Result: value.Int8, Infallible: true,
		Binary: func(_ *expr.Env, left, right value.Value) (value.Value, error) {
			return value.Int(count(left.Int(), right.Int())), nil
		},
	}
}

var (
	intersectAll = copies("intersect_all", func(l, r int64) int64 { return min(l, r) })
	intersectSet = copies("intersect", func(l, r int64) int64 { return min(l, r, 1) })
	exceptAll    = copies("except_all", func(l, r int64) int64 { return max(l-r, 0) })
	exceptSet    = copies("except", func(l, r int64) int64 { return max(min(l, 1)-r, 0) })
)

func elementsOf(elem *value.Type) *expr.SetFunc {
	return &expr.SetFunc{
		Name: "elements", Columns: []value.Field{{Name: "element", Type: elem}},
		Each: func(_ *expr.Env, args value.Row, emit func(value.Row) error) (err error) {
			if args[0].IsNull() {
				return nil
			}
			row := make(value.Row, 1)
			for rest := value.ArrayElements(args[0]); rest != "" && err == nil; {
				row[0], rest = rest.Next()
				err = emit(row)
			}
			return err
		},
	}
}

func extremeOf(kind expr.AggregateKind, e *expr.Expr) expr.AggregateCall {
	name := "min"
	if kind == expr.Greatest {
		name = "max"
	}
	return expr.AggregateCall{Func: &expr.Aggregate{Name: name, Result: e.Type, Kind: kind}, Args: []*expr.Expr{e}}
}

// onlyValue is the value of a scalar subquery that may have several rows.
func onlyValue(t *value.Type) *expr.Aggregate {
	return &expr.Aggregate{
		Name: "only", Result: t, Kind: expr.Folded, TakesNulls: true, New: func() expr.Accumulator { return new(only) },
	}
}

type only struct {
	value value.Value
	rows  int64
}

func (a *only) Add(args value.Row, weight int64) { a.value, a.rows = args[0], a.rows+weight }
func (a *only) Size() int                        { return 24 }

func (a *only) Result(*expr.Env) (value.Value, error) {
	if a.rows > 1 {
		return value.Null, sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
	}
	return a.value, nil
}

// The aggregates over bigints that add up counts and partial sums. Unlike sum they yield a bigint.
var (
	countRows = &expr.Aggregate{Name: "count", Result: value.Int8, New: func() expr.Accumulator { return new(counter) }}
	addUp     = &expr.Aggregate{Name: "add_up", Result: value.Int8, New: func() expr.Accumulator { return new(total) }}
)

type counter int64

func (c *counter) Add(_ value.Row, weight int64)         { *c += counter(weight) }
func (c *counter) Result(*expr.Env) (value.Value, error) { return value.Int(int64(*c)), nil }
func (c *counter) Size() int                             { return 8 }

type total struct{ sum, rows int64 }

func (t *total) Add(args value.Row, weight int64) {
	t.sum, t.rows = t.sum+args[0].Int()*weight, t.rows+weight
}
func (t *total) Size() int { return 16 }

func (t *total) Result(*expr.Env) (value.Value, error) {
	if t.rows == 0 {
		return value.Null, nil
	}
	return value.Int(t.sum), nil
}
