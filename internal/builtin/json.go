package builtin

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/jsondoc"
)

func init() {
	jsonReader[jsondoc.Text]{t: value.JSON, check: jsondoc.Text.CheckEscapes}.declare()
	jsonReader[jsondoc.Binary]{t: value.JSONB}.declare()

	cast(value.JSON, value.JSONB, Assignment).unary(func(env *expr.Env, v value.Value) (value.Value, error) {
		return value.JSONB.ParseText(v.Str(), env.Zone)
	})
	cast(value.JSONB, value.JSON, Assignment).unary(func(env *expr.Env, v value.Value) (value.Value, error) {
		return boundedString(value.JSONB.AppendText(nil, v, env.Zone))
	})
	declareJSONBCast(jsondoc.Boolean, value.Bool, value.Bool)
	for _, t := range []*value.Type{value.Numeric, value.Int2, value.Int4, value.Int8, value.Float4, value.Float8} {
		declareJSONBCast(jsondoc.Number, value.Numeric, t)
	}
	function("json_strip_nulls", value.JSON, value.JSON).unary(stripJSONNulls)
}

// declareJSONBCast casts a scalar of one kind by way of its natural type.
func declareJSONBCast(kind jsondoc.Kind, natural, to *value.Type) {
	unwrap := func(env *expr.Env, v value.Value) (value.Value, error) {
		doc := jsonbOf(v)
		if doc.Kind() == kind {
			return natural.ParseText(doc.Plain(), env.Zone)
		}
		found := doc.Kind().String()
		if doc.Kind() == jsondoc.Number {
			found = "numeric"
		}
		return value.Null, sqlerr.New(sqlerr.InvalidParameterValue, "cannot cast jsonb %s to type %s", found, to)
	}
	f := &expr.Func{Name: "jsonb_" + to.Name, Result: natural, Unary: unwrap}
	cast(value.JSONB, to, Explicit).rewrite(func(r *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return r.Cast(expr.NewCall(f, args...), to, Explicit)
	})
}

func stripJSONNulls(_ *expr.Env, v value.Value) (value.Value, error) {
	text := jsondoc.Text(v.Str())
	// Functions can nest json more deeply than its parser allows, and stripping recurses.
	if err := jsondoc.Validate(v.Str()); err != nil {
		return value.Null, err
	}
	if err := text.CheckEscapes(); err != nil {
		return value.Null, err
	}
	return boundedString(text.AppendStripped(nil))
}

// A jsonReader holds what json and jsonb have in common: the functions that look into a document.
type jsonReader[D jsondoc.Document[D]] struct {
	t     *value.Type
	check func(D) error // whether the strings of a document can be read; nil if they always can
}

// A jsonOutput is how a part of a document is returned: as JSON, or as text.
type jsonOutput[D jsondoc.Document[D]] struct {
	t              *value.Type
	arrow, suffix  string
	convert        func(D) value.Value
	decodesStrings bool
}

func (j jsonReader[D]) declare() {
	function(j.t.Name+"_typeof", value.Text, j.t).infallible().unary(func(_ *expr.Env, v value.Value) (value.Value, error) {
		return value.String(D(v.Str()).Kind().String()), nil
	})
	function(j.t.Name+"_array_length", value.Int4, j.t).unary(j.arrayLength)
	j.declareRows("_object_keys", jsondoc.Object, true, value.Text, j.keys)
	j.declareParts(jsonOutput[D]{j.t, ">", "", jsonPart[D], false})
	j.declareParts(jsonOutput[D]{value.Text, ">>", "_text", jsonPartAsText[D], true})
}

func (j jsonReader[D]) declareParts(out jsonOutput[D]) {
	find := func(o *overload, locate func(doc D, by value.Row) D) {
		o.fn.Infallible = j.check == nil
		o.nary(func(_ *expr.Env, args value.Row) (value.Value, error) {
			by := args[1:]
			if o.args[1].Elem != nil {
				if by = value.ArrayElements(by[0]).Unpack(nil); slices.ContainsFunc(by, value.Value.IsNull) {
					return value.Null, nil
				}
			}
			doc, err := j.open(args[0])
			if err != nil {
				return value.Null, err
			}
			return out.convert(locate(doc, by)), nil
		})
	}
	find(operator("-"+out.arrow, out.t, j.t, value.Text), func(doc D, by value.Row) D {
		doc, _ = doc.Field(by[0].Str())
		return doc
	})
	find(operator("-"+out.arrow, out.t, j.t, value.Int4), j.element)
	find(operator("#"+out.arrow, out.t, j.t, value.ArrayOf(value.Text)), j.follow)
	find(function(j.t.Name+"_extract_path"+out.suffix, out.t, j.t, value.Text).variadic(), j.follow)

	column := value.Field{Name: "value", Type: out.t}
	j.declareRows("_array_elements"+out.suffix, jsondoc.Array, out.decodesStrings, out.t, out.elements).columns(column)
	j.declareRows("_each"+out.suffix, jsondoc.Object, true, value.Record, out.members).
		columns(value.Field{Name: "key", Type: value.Text}, column)
}

func (j jsonReader[D]) open(v value.Value) (D, error) {
	if j.check == nil {
		return D(v.Str()), nil
	}
	return D(v.Str()), j.check(D(v.Str()))
}

func jsonPartAsText[D jsondoc.Document[D]](part D) value.Value {
	if part == "" || part.Kind() == jsondoc.Null {
		return value.Null
	}
	return value.String(part.Plain())
}

// element follows PostgreSQL in reading a jsonb scalar as an array of one element.
func (j jsonReader[D]) element(doc D, by value.Row) D {
	i := int(by[0].Int())
	if j.t != value.JSONB || !doc.Kind().IsScalar() || i != 0 && i != -1 {
		doc, _ = jsondoc.Index(doc, i)
	}
	return doc
}

func (jsonReader[D]) follow(doc D, path value.Row) D {
	for _, step := range path {
		var found bool
		if doc, found = jsondoc.Step(doc, step.Str()); !found {
			return ""
		}
	}
	return doc.Trimmed()
}

func (jsonReader[D]) arrayLength(_ *expr.Env, v value.Value) (value.Value, error) {
	switch doc := D(v.Str()); doc.Kind() {
	case jsondoc.Array:
		return value.Int(int64(doc.Len())), nil
	case jsondoc.Object:
		return value.Null, sqlerr.New(sqlerr.InvalidParameterValue, "cannot get array length of a non-array")
	default:
		return value.Null, sqlerr.New(sqlerr.InvalidParameterValue, "cannot get array length of a scalar")
	}
}

// declareRows declares a set function over a document of one kind.
func (j jsonReader[D]) declareRows(
	suffix string, kind jsondoc.Kind, decodesStrings bool, result *value.Type, each func(D, func(value.Row) error) error,
) *overload {
	name := j.t.Name + suffix
	rows := func(_ *expr.Env, args value.Row, emit func(value.Row) error) error {
		doc, err := j.open(args[0])
		switch {
		case doc.Kind() != kind:
			return sqlerr.New(sqlerr.InvalidParameterValue, "cannot call %s on a non-%s", name, kind)
		case err != nil && decodesStrings:
			return err
		}
		return each(doc, emit)
	}
	return setFunction(name, result, j.t).rows(strictRows(rows))
}

func (jsonReader[D]) keys(doc D, emit func(value.Row) error) error {
	row := make(value.Row, 1)
	for key := range doc.Members() {
		row[0] = value.String(key)
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}

func (out jsonOutput[D]) elements(doc D, emit func(value.Row) error) error {
	row := make(value.Row, 1)
	for element := range doc.Elements() {
		row[0] = out.convert(element)
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}

func (out jsonOutput[D]) members(doc D, emit func(value.Row) error) error {
	row := make(value.Row, 2)
	for key, member := range doc.Members() {
		row[0], row[1] = value.String(key), out.convert(member)
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}
