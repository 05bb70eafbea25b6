package builtin

import (
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/datetime"
	"github.com/freshetdb/freshet/internal/value/decimal"
	"github.com/freshetdb/freshet/internal/value/picture"
)

func init() {
	for _, k := range timestampKinds {
		function("to_char", value.Text, k.t, value.Text).binary(k.toChar)
	}
	function("to_char", value.Text, value.Interval, value.Text).binary(intervalToChar)
	for _, t := range []*value.Type{value.Int4, value.Int8, value.Numeric} {
		declareNumberToChar(t, func(n *picture.Number, v value.Value) string { return n.FormatDecimal(t.Text(v, nil)) })
	}
	for _, t := range []*value.Type{value.Float4, value.Float8} {
		bits := 8 * int(t.Size)
		declareNumberToChar(t, func(n *picture.Number, v value.Value) string { return n.FormatFloat(v.Float(), bits) })
	}

	function("to_number", value.Numeric, value.Text, value.Text).binary(readNumberByTemplate)
	function("to_date", value.Date, value.Text, value.Text).
		binary(func(_ *expr.Env, text, template value.Value) (value.Value, error) {
			return momentResult(datetime.ScanDate(text.Str(), template.Str()))
		})
	function("to_timestamp", value.Timestamptz, value.Text, value.Text).
		binary(func(env *expr.Env, text, template value.Value) (value.Value, error) {
			return momentResult(datetime.ScanTimestamp(text.Str(), template.Str(), env.Zone))
		})
}

func (k timestampKind) toChar(env *expr.Env, v, template value.Value) (value.Value, error) {
	if template.Str() == "" || !asTimestamp(v).IsFinite() {
		return value.Null, nil
	}
	text, err := asTimestamp(v).Format(template.Str(), k.zone(env))
	return value.String(text), err
}

func intervalToChar(_ *expr.Env, v, template value.Value) (value.Value, error) {
	if template.Str() == "" {
		return value.Null, nil
	}
	text, err := v.Interval().Format(template.Str())
	return value.String(text), err
}

func declareNumberToChar(t *value.Type, format func(*picture.Number, value.Value) string) {
	function("to_char", value.Text, t, value.Text).binary(func(_ *expr.Env, v, template value.Value) (value.Value, error) {
		n, err := picture.ParseNumber(template.Str())
		if err != nil {
			return value.Null, err
		}
		return value.String(format(n, v)), nil
	})
}

func readNumberByTemplate(_ *expr.Env, text, template value.Value) (value.Value, error) {
	n, err := picture.ParseNumber(template.Str())
	if err != nil || template.Str() == "" {
		return value.Null, err
	}
	digits, shift, err := n.Read(text.Str())
	if err != nil {
		return value.Null, err
	}
	v, err := value.Numeric.ParseText(digits, nil)
	if err != nil || shift == 0 {
		return v, err
	}
	const powerScale = 16 // the least that PostgreSQL gives a negative power of ten
	shifted, err := v.Decimal().Mul(decimal.New(1, shift).Round(max(shift, powerScale))).Fit()
	return value.Decimal(shifted), err
}
