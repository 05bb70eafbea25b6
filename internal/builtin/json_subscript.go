package builtin

import (
	"slices"
	"strconv"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/jsondoc"
)

func (r *Resolver) jsonbSubscript(doc *expr.Expr, subscripts []*expr.Expr, sliced bool) (*expr.Expr, error) {
	if sliced {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "jsonb subscript does not support slices")
	}
	args, err := r.jsonbAndSubscripts(doc, subscripts)
	if err != nil {
		return nil, err
	}
	fetch := func(_ *expr.Env, args value.Row) (value.Value, error) {
		doc, found := jsonbOf(args[0]), true
		for i := 1; found && i < len(args); i++ {
			doc, found = jsondoc.Step(doc, subscriptStep(args[i]))
		}
		return jsonPart(doc), nil
	}
	return expr.NewCall(&expr.Func{Name: "element", Result: value.JSONB, Infallible: true, Variadic: fetch}, args...), nil
}

// jsonbAndSubscripts returns the document, and then each subscript as text or an integer.
func (r *Resolver) jsonbAndSubscripts(doc *expr.Expr, subscripts []*expr.Expr) ([]*expr.Expr, error) {
	args := []*expr.Expr{doc}
	for _, s := range subscripts {
		t := value.Text
		if !CanCast(s.Type, t, Implicit) {
			t = value.Int4
		}
		if !CanCast(s.Type, t, Implicit) {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "subscript type %s is not supported", plainName(s.Type)).
				WithHint("jsonb subscript must be coercible to either integer or text.")
		}
		s, err := r.Cast(s, t, Implicit)
		if err != nil {
			return nil, err
		}
		args = append(args, s)
	}
	return args, nil
}

func subscriptStep(subscript value.Value) string {
	if subscript.IsWord() {
		return strconv.FormatInt(subscript.Int(), 10)
	}
	return subscript.Str()
}

// setJSONBElement takes a document, subscripts and a value. A NULL document starts as whichever container the
// type of the first subscript suggests.
func setJSONBElement(_ *expr.Env, args value.Row) (value.Value, error) {
	doc, subscripts, element := jsonbOf(args[0]), args[1:len(args)-1], args[len(args)-1]
	if slices.ContainsFunc(subscripts, value.Value.IsNull) {
		return value.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "jsonb subscript in assignment must not be null")
	}
	if args[0].IsNull() {
		if doc = jsondoc.EmptyObject; subscripts[0].IsWord() {
			doc = jsondoc.EmptyArray
		}
	}
	path, v := make([]string, len(subscripts)), jsonbOf(element)
	for i, s := range subscripts {
		path[i] = subscriptStep(s)
	}
	if element.IsNull() {
		v = jsondoc.NullBinary
	}
	return jsonbResult(jsondoc.Assign(doc, path, v))
}

func jsonbOf(v value.Value) jsondoc.Binary { return jsondoc.Binary(v.Str()) }

func jsonbResult(doc jsondoc.Binary, err error) (value.Value, error) { return jsonPart(doc), err }

// jsonPart returns what was found in a document, or NULL for nothing.
func jsonPart[D jsondoc.Document[D]](part D) value.Value {
	if part == "" {
		return value.Null
	}
	return value.String(string(part))
}
