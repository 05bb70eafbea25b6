package builtin

import (
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func init() {
	aggregate("array_agg", anyArray, anyNonArray).takesNulls().perCall(collecting(finishArray))
	aggregate("array_agg", anyArray, anyArray).takesNulls().perCall(collecting(finishMatrix))
	for _, t := range []*value.Type{value.JSON, value.JSONB} {
		aggregate(t.Name+"_agg", t, anyElement).takesNulls().perCall(collecting(finishJSONArray))
		aggregate(t.Name+"_object_agg", t, anyType, anyType).takesNulls().perCall(collecting(finishJSONObject))
	}
}

// A collector keeps the arguments of every row, and leaves the rest to Result, which knows the time zone and
// can report an error.
type collector struct {
	call   *overload
	finish finishFunc
	items  arrayBuilder
}

// A finishFunc makes the result of an aggregate from the arguments of one or more rows.
type finishFunc func(env *expr.Env, call *overload, items *arrayBuilder) (value.Value, error)

func collecting(finish finishFunc) func(*overload, []*expr.Expr) error {
	return func(o *overload, _ []*expr.Expr) error {
		o.folded(func() expr.Accumulator { return &collector{call: o, finish: finish} })
		return nil
	}
}

func (c *collector) Add(args value.Row, weight int64) {
	for ; weight > 0 && !c.items.full(); weight-- {
		for _, v := range args {
			c.items.add(v)
		}
	}
}

func (c *collector) Result(env *expr.Env) (value.Value, error) {
	switch {
	case c.items.length == 0:
		return value.Null, nil
	case c.items.full():
		return value.Null, value.ErrArrayTooLarge
	}
	return c.finish(env, c.call, &c.items)
}

func (c *collector) Size() int { return 48 + cap(c.items.packed) }

func finishArray(_ *expr.Env, _ *overload, items *arrayBuilder) (value.Value, error) {
	return items.list()
}

func finishMatrix(_ *expr.Env, _ *overload, items *arrayBuilder) (value.Value, error) {
	arrays := items.elements().Unpack(nil)
	if !arrays[0].IsNull() && value.OpenArray(arrays[0]).Len() == 0 {
		return value.Null, sqlerr.New(sqlerr.ArraySubscriptError, "cannot accumulate empty arrays")
	}
	const mismatch = "cannot accumulate arrays of different dimensionality"
	for i, v := range arrays {
		if !v.IsNull() {
			continue
		}
		if i > 0 { // an earlier row's error comes first
			if _, err := stackArrays(arrays[:i], mismatch); err != nil {
				return value.Null, err
			}
		}
		return value.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "cannot accumulate null arrays")
	}
	return stackArrays(arrays, mismatch)
}

func finishJSONArray(env *expr.Env, call *overload, items *arrayBuilder) (value.Value, error) {
	layout := jsonLayout{result: call.result, beforeContainer: "\n "}
	return layout.array(env, withTypes(call.args, items.elements().All()))
}

var errNullFieldName = sqlerr.New(sqlerr.InvalidParameterValue, "field name must not be null")

func finishJSONObject(env *expr.Env, call *overload, items *arrayBuilder) (value.Value, error) {
	layout := jsonLayout{result: call.result, padding: " ", nullKey: errNullFieldName}
	return layout.object(env, withTypes(call.args, items.elements().All()))
}
