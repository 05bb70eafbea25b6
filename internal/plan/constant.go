package plan

import (
	"fmt"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

// Each calls emit with each row of a node that reads no table: Values, Function, Round or Clock. The rows
// are borrowed.
func Each(env *expr.Env, n Node, emit func(value.Row) error) error {
	switch n := n.(type) {
	case *Values:
		return eachValues(env, n.Rows, emit)
	case *Clock:
		return eachValues(env, []Exprs{n.Exprs}, emit)
	case *Function:
		return n.each(env, emit)
	case *Round:
		return n.each(env, emit)
	}
	panic(fmt.Sprintf("%T reads more than its parameters", n))
}

func eachValues(env *expr.Env, rows []Exprs, emit func(value.Row) error) (err error) {
	var row value.Row
	for i := 0; i < len(rows) && err == nil; i++ {
		if row == nil {
			row = make(value.Row, 0, len(rows[i].Eval))
		}
		if row, err = env.AppendAll(row[:0], rows[i].Eval, nil); err == nil {
			err = emit(row)
		}
	}
	return err
}

func (f *Function) each(env *expr.Env, emit func(value.Row) error) error {
	args, err := env.AppendAll(nil, f.Args.Eval, nil)
	if err != nil {
		return err
	}
	if !f.Ordinality {
		return f.Func.Each(env, args, emit)
	}
	var numbered value.Row
	var ordinal int64
	return f.Func.Each(env, args, func(row value.Row) error {
		ordinal++
		numbered = append(append(numbered[:0], row...), value.Int(ordinal))
		return emit(numbered)
	})
}

func (r *Round) each(env *expr.Env, emit func(value.Row) error) error {
	rows, err := r.Rows.Eval(env, nil)
	var row value.Row
	for rest := value.Packed(rows.Str()); rest != "" && err == nil; {
		var packed value.Value
		packed, rest = rest.Next()
		row = value.Packed(packed.Str()).Unpack(row[:0])
		err = emit(row)
	}
	return err
}
