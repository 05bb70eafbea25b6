package builtin

import (
	"iter"
	"strings"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

func init() {
	text, none := value.Text, expr.NewConst(value.Text, value.Null)
	function("array_to_string", text, anyArray, text, text).defaults(none).takesNulls().perCall(joinElements)
	function("string_to_array", value.ArrayOf(text), text, text, text).defaults(none).takesNulls().nary(stringToArray)
	setFunction("string_to_table", text, text, text, text).defaults(none).rows(
		func(_ *expr.Env, args value.Row, emit func(value.Row) error) error {
			return emitEach(splitString(args), emit)
		})
}

// joinElements implements a function of an array, a separator, and what to write for NULL.
func joinElements(o *overload, _ []*expr.Expr) error {
	elem := o.args[0].Elem
	o.nary(func(env *expr.Env, args value.Row) (value.Value, error) {
		if args[0].IsNull() || args[1].IsNull() {
			return value.Null, nil
		}
		var joined []byte
		separator := ""
		for v := range value.ArrayElements(args[0]).All() {
			switch {
			case !v.IsNull():
				joined = elem.AppendText(append(joined, separator...), v, env.Zone)
			case !args[2].IsNull():
				joined = append(append(joined, separator...), args[2].Str()...)
			default:
				continue
			}
			if separator = args[1].Str(); len(joined) > value.MaxSize {
				break
			}
		}
		return boundedString(joined)
	})
	return nil
}

// boundedString makes a value of buf, which must not change afterwards, unless it is too large.
func boundedString(buf []byte) (value.Value, error) {
	if err := value.CheckSize(len(buf)); err != nil {
		return value.Null, err
	}
	return value.String(value.Borrow(buf)), nil
}

// splitString takes a string, a separator, and the text that stands for NULL. A NULL separator splits into
// characters, and an empty one not at all.
func splitString(args value.Row) iter.Seq[value.Value] {
	s, separator, nullText := args[0].Str(), args[1], args[2]
	parts := strings.SplitSeq(s, separator.Str())
	if !separator.IsNull() && separator.Str() == "" {
		parts = func(yield func(string) bool) { yield(s) }
	}
	return func(yield func(value.Value) bool) {
		for part := range parts {
			v := value.String(part)
			if value.Identical(v, nullText) {
				v = value.Null
			}
			if s == "" || !yield(v) {
				return
			}
		}
	}
}

func stringToArray(_ *expr.Env, args value.Row) (value.Value, error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	return collectList(splitString(args))
}

func collectList(elements iter.Seq[value.Value]) (value.Value, error) {
	var b arrayBuilder
	for v := range elements {
		b.add(v)
	}
	return b.list()
}

// emitEach emits a row of one column for each value.
func emitEach(values iter.Seq[value.Value], emit func(value.Row) error) error {
	row := make(value.Row, 1)
	for row[0] = range values {
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}
