package builtin

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func init() {
	list, item := anyCompatibleArray, anyCompatible
	function("array_cat", list, list, list).takesNulls().binary(concatenateArrays)
	function("array_append", list, list, item).takesNulls().binary(appendElement)
	function("array_prepend", list, item, list).takesNulls().binary(prependElement)
	operator("||", list, list, list).takesNulls().binary(concatenateArrays)
	operator("||", list, list, item).takesNulls().binary(appendElement)
	operator("||", list, item, list).takesNulls().binary(prependElement)

	ints := value.ArrayOf(value.Int4)
	function("array_fill", anyArray, anyElement, ints).takesNulls().nary(fillArray)
	function("array_fill", anyArray, anyElement, ints, ints).takesNulls().nary(fillArray)
	function("trim_array", anyArray, anyArray, value.Int4).binary(trimArray)

	function("cardinality", value.Int4, anyArray).infallible().unary(cardinality)
	function("array_ndims", value.Int4, anyArray).infallible().unary(ofShape(func(a value.Array) value.Value {
		return value.Int(int64(len(a.Dims)))
	}))
	function("array_dims", value.Text, anyArray).infallible().unary(ofShape(func(a value.Array) value.Value {
		return value.String(string(a.AppendBounds(nil)))
	}))
	declareOfDimension("array_length", func(d value.Dimension) int { return d.Length })
	declareOfDimension("array_lower", func(d value.Dimension) int { return d.Lower })
	declareOfDimension("array_upper", value.Dimension.Upper)

	setFunction("unnest", anyElement, anyArray).rows(unnest)
	setFunction("unnest", value.Record, anyType, anyType).variadic().rows(unnest).perCall(nameUnnestColumns)
	setFunction("generate_subscripts", value.Int4, anyArray, value.Int4, value.Bool).
		defaults(expr.NewBool(false)).rows(strictRows(generateSubscripts))
}

func cardinality(_ *expr.Env, v value.Value) (value.Value, error) {
	return value.Int(int64(value.OpenArray(v).Len())), nil
}

// ofShape implements a function that is NULL for an empty array.
func ofShape(f func(value.Array) value.Value) unaryFunc {
	return func(_ *expr.Env, v value.Value) (value.Value, error) {
		if a := value.OpenArray(v); a.Len() > 0 {
			return f(a), nil
		}
		return value.Null, nil
	}
}

func nthDimension(array, n value.Value) (d value.Dimension, ok bool) {
	if dims := value.OpenArray(array).Dims; 1 <= n.Int() && n.Int() <= int64(len(dims)) {
		return dims[n.Int()-1], true
	}
	return d, false
}

func declareOfDimension(name string, f func(value.Dimension) int) {
	function(name, value.Int4, anyArray, value.Int4).infallible().binary(
		func(_ *expr.Env, array, n value.Value) (value.Value, error) {
			if d, ok := nthDimension(array, n); ok {
				return value.Int(int64(f(d))), nil
			}
			return value.Null, nil
		})
}

// concatenateArrays joins along the first dimension. An array of one dimension fewer joins as a single item.
func concatenateArrays(_ *expr.Env, left, right value.Value) (value.Value, error) {
	a, b := value.OpenArray(left), value.OpenArray(right)
	switch {
	case a.Len() == 0 && !right.IsNull():
		return right, nil
	case b.Len() == 0:
		return left, nil
	case len(a.Dims)+1 == len(b.Dims):
		a.Dims = slices.Insert(a.Dims, 0, value.Dimension{Lower: b.Dims[0].Lower, Length: 1})
	case len(a.Dims) == len(b.Dims)+1:
		b.Dims = slices.Insert(b.Dims, 0, value.Dimension{Length: 1})
	}
	if !slices.Equal(a.Dims[1:], b.Dims[1:]) {
		return value.Null, sqlerr.New(sqlerr.ArraySubscriptError, "cannot concatenate incompatible arrays")
	}
	a.Dims[0].Length += b.Dims[0].Length
	a.Elements += b.Elements
	return a.Value()
}

func appendElement(_ *expr.Env, array, element value.Value) (value.Value, error) {
	return surroundElements("", array, value.Row{element}.Pack())
}

func prependElement(_ *expr.Env, element, array value.Value) (value.Value, error) {
	return surroundElements(value.Row{element}.Pack(), array, "")
}

// surroundElements adds one element, which is either before or after.
func surroundElements(before value.Packed, array value.Value, after value.Packed) (value.Value, error) {
	a := value.OpenArray(array)
	switch len(a.Dims) {
	case 0:
		a.Dims = []value.Dimension{{Lower: 1, Length: 1}}
	case 1:
		a.Dims[0].Length++
	default:
		return value.Null, sqlerr.New(sqlerr.DataException, "argument must be empty or one-dimensional array")
	}
	a.Elements = before + a.Elements + after
	return a.Value()
}

// fillArray takes an element, the lengths, and perhaps the lower bounds.
func fillArray(_ *expr.Env, args value.Row) (value.Value, error) {
	if slices.ContainsFunc(args[1:], value.Value.IsNull) {
		return value.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
	}
	var dims []value.Dimension
	for i, arg := range args[1:] {
		a := value.OpenArray(arg)
		if len(a.Dims) > 1 || i > 0 && a.Len() != len(dims) {
			return value.Null, errSubscriptCount
		}
		for j, n := range a.Elements.Unpack(nil) {
			switch {
			case n.IsNull():
				return value.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
			case i == 0:
				dims = append(dims, value.Dimension{Lower: 1, Length: int(n.Int())})
			default:
				dims[j].Lower = int(n.Int())
			}
		}
	}
	if err := value.CheckDimensions(dims); err != nil {
		return value.Null, err
	}
	element, count := value.Row{args[0]}.Pack(), value.Array{Dims: dims}.Len()
	if len(element)*count > value.MaxSize {
		return value.Null, value.ErrArrayTooLarge
	}
	var b arrayBuilder
	b.repeat(args[0], count)
	return b.shaped(dims...)
}

func trimArray(_ *expr.Env, array, count value.Value) (value.Value, error) {
	a, n := value.OpenArray(array), int(count.Int())
	first, ok := nthDimension(array, value.Int(1))
	if n < 0 || n > first.Length {
		return value.Null, sqlerr.New(sqlerr.ArraySubscriptError,
			"number of elements to trim must be between 0 and %d", first.Length)
	}
	kept := slices.Clone(a.Dims)
	if ok {
		kept[0].Length -= n
	}
	return sliceOf(a, kept)
}

// strictRows makes a set function yield no rows if any argument is NULL.
func strictRows(f rowsFunc) rowsFunc {
	return func(env *expr.Env, args value.Row, emit func(value.Row) error) error {
		if slices.ContainsFunc(args, value.Value.IsNull) {
			return nil
		}
		return f(env, args, emit)
	}
}

func nameUnnestColumns(o *overload, _ []*expr.Expr) error {
	for _, t := range o.args {
		if t.Elem == nil {
			return functionError(o.name, []*value.Type{t}, false)
		}
		o.set.Columns = append(o.set.Columns, value.Field{Name: o.name, Type: t.Elem.WithModifier(-1)})
	}
	return nil
}

// unnest walks its arrays side by side, and pads the shorter with NULLs.
func unnest(_ *expr.Env, arrays value.Row, emit func(value.Row) error) error {
	rests, row, longest := make([]value.Packed, len(arrays)), make(value.Row, len(arrays)), 0
	for i, array := range arrays {
		a := value.OpenArray(array)
		rests[i], longest = a.Elements, max(longest, a.Len())
	}
	for range longest {
		for i, rest := range rests {
			if row[i] = value.Null; rest != "" {
				row[i], rests[i] = rest.Next()
			}
		}
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}

func generateSubscripts(_ *expr.Env, args value.Row, emit func(value.Row) error) error {
	d, _ := nthDimension(args[0], args[1])
	first, step, row := d.Lower, 1, make(value.Row, 1)
	if args[2].Bool() {
		first, step = d.Upper(), -1
	}
	for i := range d.Length {
		row[0] = value.Int(int64(first + i*step))
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}
