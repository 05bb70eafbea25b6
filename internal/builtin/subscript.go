package builtin

import (
	"cmp"
	"math"
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A Subscript is one pair of brackets: [Upper], or if Slice is set [Lower:Upper], where either may be nil.
type Subscript struct {
	Lower, Upper *expr.Expr
	Slice        bool
}

func (s Subscript) index() *expr.Expr { return cmp.Or(s.Upper, s.Lower) }

func init() {
	// array_set(a, i, ..., x) is the value of a after UPDATE ... SET a[i]... = x.
	function("array_set", anyArray, anyType, anyType, anyType).variadic().uncast().rewrite(assignToSubscript)
}

// Subscript resolves the subscripts of an array or of jsonb.
func (r *Resolver) Subscript(e *expr.Expr, subscripts []Subscript) (*expr.Expr, error) {
	sliced := slices.ContainsFunc(subscripts, func(s Subscript) bool { return s.Slice })
	var bounds []*expr.Expr
	for _, s := range subscripts {
		switch {
		case s.Slice:
			bounds = append(bounds, cmp.Or(s.Lower, int4Const(math.MinInt32)), cmp.Or(s.Upper, int4Const(math.MaxInt32)))
		case sliced:
			bounds = append(bounds, int4Const(1), s.index())
		default:
			bounds = append(bounds, s.index())
		}
	}
	if e.Type.Is(value.JSONB) {
		return r.jsonbSubscript(e, bounds, sliced)
	}
	args, err := r.arrayAndSubscripts(e, bounds, len(subscripts))
	if err != nil {
		return nil, err
	}
	f := &expr.Func{Name: "element", Result: e.Type.Elem, Infallible: true, Variadic: arrayElement}
	if sliced {
		f.Name, f.Result, f.Variadic = "slice", e.Type, arraySlice
	}
	return expr.NewCall(f, args...), nil
}

func int4Const(n int64) *expr.Expr { return expr.NewConst(value.Int4, value.Int(n)) }

// arrayAndSubscripts returns the array, and then the subscripts as integers.
func (r *Resolver) arrayAndSubscripts(array *expr.Expr, subscripts []*expr.Expr, rank int) ([]*expr.Expr, error) {
	if array.Type.Elem == nil {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch,
			"cannot subscript type %s because it does not support subscripting", plainName(array.Type))
	}
	if err := value.CheckDimensions(make([]value.Dimension, rank)); err != nil {
		return nil, err
	}
	args := []*expr.Expr{array}
	for _, s := range subscripts {
		if !CanCast(s.Type, value.Int4, Assignment) {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "array subscript must have type integer")
		}
		s, err := r.Cast(s, value.Int4, Assignment)
		if err != nil {
			return nil, err
		}
		args = append(args, s)
	}
	return args, nil
}

// elementOffset returns the position in storage of an element, or false if there is no such element.
func elementOffset(dims []value.Dimension, subscripts value.Row) (offset int, ok bool) {
	if len(dims) != len(subscripts) {
		return 0, false
	}
	for i, d := range dims {
		n := int(subscripts[i].Int())
		if n < d.Lower || n > d.Upper() {
			return 0, false
		}
		offset = offset*d.Length + n - d.Lower
	}
	return offset, true
}

func arrayElement(_ *expr.Env, args value.Row) (v value.Value, _ error) {
	a := value.OpenArray(args[0])
	if offset, ok := elementOffset(a.Dims, args[1:]); ok {
		v, _ = a.Elements.Skip(offset).Next()
	}
	return v, nil
}

// arraySlice takes an array, and a lower and an upper bound for each of its first dimensions.
func arraySlice(_ *expr.Env, args value.Row) (value.Value, error) {
	a, bounds := value.OpenArray(args[0]), args[1:]
	if len(bounds) > 2*len(a.Dims) {
		return value.NewArray(nil), nil
	}
	kept := slices.Clone(a.Dims)
	for i := range len(bounds) / 2 {
		lower, upper := max(kept[i].Lower, int(bounds[2*i].Int())), min(kept[i].Upper(), int(bounds[2*i+1].Int()))
		kept[i] = value.Dimension{Lower: lower, Length: max(0, upper-lower+1)}
	}
	return sliceOf(a, kept)
}

// sliceOf returns the elements of a within the kept ranges, renumbered from 1.
func sliceOf(a value.Array, kept []value.Dimension) (value.Value, error) {
	var b arrayBuilder
	offset := 0
	for v := range a.Elements.All() {
		inside := true
		for i, rest := len(kept)-1, offset; i >= 0; i, rest = i-1, rest/a.Dims[i].Length {
			n := a.Dims[i].Lower + rest%a.Dims[i].Length
			inside = inside && kept[i].Lower <= n && n <= kept[i].Upper()
		}
		if offset++; inside {
			b.add(v)
		}
	}
	for i := range kept {
		kept[i].Lower = 1
	}
	return b.shaped(kept...)
}

func assignToSubscript(r *Resolver, given []*expr.Expr) (*expr.Expr, error) {
	target, subscripts, element := given[0], given[1:len(given)-1], given[len(given)-1]
	f := &expr.Func{Name: "array_set", Result: target.Type, TakesNulls: true, Variadic: setElement}
	var args []*expr.Expr
	var err error
	if target.Type.Is(value.JSONB) {
		f.Variadic = setJSONBElement
		args, err = r.jsonbAndSubscripts(target, subscripts)
	} else {
		args, err = r.arrayAndSubscripts(target, subscripts, len(subscripts))
	}
	if err != nil {
		return nil, err
	}
	elem := cmp.Or(target.Type.Elem, target.Type)
	if !CanCast(element.Type, elem, Assignment) {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch,
			"subscripted assignment requires type %s but expression is of type %s",
			plainName(elem), plainName(element.Type))
	}
	if element, err = r.Cast(element, elem, Assignment); err != nil {
		return nil, err
	}
	return expr.NewCall(f, append(args, element)...), nil
}

// setElement takes an array, subscripts and an element. Only an array of one dimension grows to fit.
func setElement(_ *expr.Env, args value.Row) (value.Value, error) {
	a, subscripts, element := value.OpenArray(args[0]), args[1:len(args)-1], args[len(args)-1]
	if slices.ContainsFunc(subscripts, value.Value.IsNull) {
		return value.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "array subscript in assignment must not be null")
	}
	var err error
	switch {
	case a.Len() == 0:
		for _, s := range subscripts {
			a.Dims = append(a.Dims, value.Dimension{Lower: int(s.Int()), Length: 1})
		}
		a.Elements = value.Row{value.Null}.Pack()
	case len(a.Dims) != len(subscripts):
		return value.Null, errSubscriptCount
	case len(a.Dims) == 1:
		if a, err = extendTo(a, int(subscripts[0].Int())); err != nil {
			return value.Null, err
		}
	}
	offset, ok := elementOffset(a.Dims, subscripts)
	if !ok {
		return value.Null, sqlerr.New(sqlerr.ArraySubscriptError, "array subscript out of range")
	}
	rest := a.Elements.Skip(offset)
	a.Elements = a.Elements[:len(a.Elements)-len(rest)] + value.Row{element}.Pack() + rest.Skip(1)
	return a.Value()
}

var errSubscriptCount = sqlerr.New(sqlerr.ArraySubscriptError, "wrong number of array subscripts")

// extendTo pads an array of one dimension with NULLs until it has the subscript.
func extendTo(a value.Array, subscript int) (value.Array, error) {
	old := a.Dims[0]
	lower, upper := min(old.Lower, subscript), max(old.Upper(), subscript)
	a.Dims[0] = value.Dimension{Lower: lower, Length: upper - lower + 1}
	if err := value.CheckDimensions(a.Dims); err != nil {
		return a, err
	}
	var b arrayBuilder
	b.repeat(value.Null, old.Lower-lower)
	b.packed = append(b.packed, a.Elements...)
	b.repeat(value.Null, upper-old.Upper())
	a.Elements = b.elements()
	return a, nil
}
