package builtin

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/decimal"
)

func init() {
	declareIntegerCasts()
	declareStringCasts()
	cast(value.Float4, value.Float8, Implicit)
	cast(value.Float8, value.Float4, Assignment).unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
		return float4Width.checked(a.Float(), isInfinite(a.Float()), a.Float() == 0)
	})
	for t, digits := range map[*value.Type]int{value.Float4: 6, value.Float8: 15} {
		cast(t, value.Numeric, Assignment).infallible().unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
			return value.Decimal(decimal.FromFloat(a.Float(), digits)), nil
		})
		cast(value.Numeric, t, Implicit).unary(numericToFloat(t))
	}
	cast(value.Bool, value.Int4, Explicit).infallible().unary(sameValue)
	cast(value.Int4, value.Bool, Explicit).infallible().unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
		return value.Boolean(a.Int() != 0), nil
	})
	modifierRules[value.Numeric.OID] = modifierRule{encodeNumericModifier, fitNumeric}
	modifierRules[value.Varchar.OID] = modifierRule{encodeLength("varchar"), fitVarchar}
	modifierRules[value.Bpchar.OID] = modifierRule{encodeLength("char"), fitBpchar}
}

// sameValue implements a cast that changes the meaning or the key of a value, which the planner must not see
// through.
func sameValue(_ *expr.Env, a value.Value) (value.Value, error) { return a, nil }

func declareIntegerCasts() {
	for i, w := range integerWidths {
		for _, wider := range integerWidths[i+1:] {
			cast(w.t, wider.t, Implicit)
			cast(wider.t, w.t, Assignment).unary(w.fromInteger)
		}
		cast(w.t, value.Float4, Implicit).infallible().unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
			return value.Float(float64(float32(a.Int()))), nil
		})
		cast(w.t, value.Float8, Implicit).infallible().unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
			return value.Float(float64(a.Int())), nil
		})
		cast(w.t, value.Numeric, Implicit).infallible().unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
			return value.Decimal(decimal.New(a.Int(), 0)), nil
		})
		cast(value.Float4, w.t, Assignment).unary(w.fromFloat)
		cast(value.Float8, w.t, Assignment).unary(w.fromFloat)
		cast(value.Numeric, w.t, Assignment).unary(w.fromNumeric)
		cast(w.t, value.OID, Implicit).unary(w.toOID).fn.Infallible = w != int8Width
	}
	cast(value.OID, value.Int8, Assignment)
	cast(value.OID, value.Int4, Assignment).infallible().unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
		return value.Int(int4Width.wrap(a.Int())), nil
	})
}

func (w *integerWidth) fromInteger(_ *expr.Env, a value.Value) (value.Value, error) {
	return w.checked(a.Int(), false)
}

func (w *integerWidth) fromFloat(_ *expr.Env, a value.Value) (value.Value, error) {
	f := math.RoundToEven(a.Float())
	return w.checked(int64(f), math.IsNaN(f) || f < -0x1p63 || f >= 0x1p63)
}

func (w *integerWidth) fromNumeric(_ *expr.Env, a value.Value) (value.Value, error) {
	d := a.Decimal()
	if d.IsNaN() {
		return value.Null, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert NaN to %s", w.t)
	} else if !d.IsFinite() {
		return value.Null, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert infinity to %s", w.t)
	}
	n, ok := d.Int64()
	return w.checked(n, !ok)
}

func (w *integerWidth) toOID(_ *expr.Env, a value.Value) (value.Value, error) {
	oid := int64(uint32(a.Int()))
	if w == int8Width && oid != a.Int() {
		return value.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "OID out of range")
	}
	return value.Int(oid), nil
}

func numericToFloat(t *value.Type) unaryFunc {
	return func(env *expr.Env, a value.Value) (value.Value, error) {
		d := a.Decimal()
		if t == value.Float8 {
			if f := d.Float64(); f != 0 && !isInfinite(f) {
				return value.Float(f), nil
			}
		}
		return t.ParseText(d.String(), env.Zone)
	}
}

func declareStringCasts() {
	unpad := func(_ *expr.Env, a value.Value) (value.Value, error) {
		return value.String(strings.TrimRight(a.Str(), " ")), nil
	}
	toName := func(env *expr.Env, a value.Value) (value.Value, error) {
		return value.Name.ParseText(a.Str(), env.Zone)
	}
	cast(value.Text, value.Varchar, Implicit)
	cast(value.Varchar, value.Text, Implicit)
	cast(value.Name, value.Text, Implicit)
	cast(value.Name, value.Varchar, Assignment)
	cast(value.Name, value.Bpchar, Assignment).infallible().unary(sameValue)
	cast(value.Bpchar, value.Name, Implicit).infallible().unary(func(env *expr.Env, a value.Value) (value.Value, error) {
		a, _ = toName(env, a)
		return unpad(env, a)
	})
	for _, t := range []*value.Type{value.Text, value.Varchar} {
		cast(t, value.Bpchar, Implicit).infallible().unary(sameValue)
		cast(value.Bpchar, t, Implicit).infallible().unary(unpad)
		cast(t, value.Name, Implicit).infallible().unary(toName)
	}
	for _, t := range []*value.Type{value.Text, value.Varchar, value.Bpchar} {
		cast(value.Bool, t, Assignment).infallible().unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
			return value.String(strconv.FormatBool(a.Bool())), nil
		})
	}
}

func badParameter(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func encodeNumericModifier(args []int) (int32, error) {
	const most = 1000
	precision, scale := args[0], 0
	if len(args) > 1 {
		scale = args[1]
	}
	switch {
	case len(args) > 2:
		return 0, badParameter("invalid NUMERIC type modifier")
	case precision < 1 || precision > most:
		return 0, badParameter("NUMERIC precision %d must be between 1 and %d", precision, most)
	case scale < -most || scale > most:
		return 0, badParameter("NUMERIC scale %d must be between %d and %d", scale, -most, most)
	}
	return value.NumericModifier(precision, scale), nil
}

func fitNumeric(v value.Value, modifier int32, _ bool) (value.Value, error) {
	precision, scale := value.PrecisionAndScale(modifier)
	d := v.Decimal().Round(scale)
	if d.IsNaN() || d.Sign() == 0 || d.IsFinite() && d.Exponent() < precision-scale {
		return value.Decimal(d), nil
	}
	err := sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow")
	const field = "A field with precision %d, scale %d "
	if !d.IsFinite() {
		return value.Null, err.WithDetail(field+"cannot hold an infinite value.", precision, scale)
	}
	return value.Null, err.WithDetail(field+"must round to an absolute value less than 10^%d.",
		precision, scale, precision-scale)
}

func encodeLength(typeName string) func([]int) (int32, error) {
	const most = 10 << 20
	return func(args []int) (int32, error) {
		switch {
		case len(args) > 1:
			return 0, badParameter("invalid type modifier")
		case args[0] < 1:
			return 0, badParameter("length for type %s must be at least 1", typeName)
		case args[0] > most:
			return 0, badParameter("length for type %s cannot exceed %d", typeName, most)
		}
		return int32(args[0] + value.LengthOffset), nil
	}
}

// cutAtCharacter splits s after n characters, or at its end.
func cutAtCharacter(s string, n int64) (head, tail string) {
	if n >= int64(len(s)) {
		return s, ""
	}
	for i := range s {
		if n--; n < 0 {
			return s[:i], s[i:]
		}
	}
	return s, ""
}

// fitLength cuts a string to its type's length. Only an explicit cast may drop more than spaces.
func fitLength(t *value.Type, s string, modifier int32, explicit bool) (string, error) {
	head, tail := cutAtCharacter(s, int64(modifier-value.LengthOffset))
	if !explicit && strings.TrimLeft(tail, " ") != "" {
		return "", sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s", t.WithModifier(modifier))
	}
	return head, nil
}

func fitVarchar(v value.Value, modifier int32, explicit bool) (value.Value, error) {
	s, err := fitLength(value.Varchar, v.Str(), modifier, explicit)
	return value.String(s), err
}

func fitBpchar(v value.Value, modifier int32, explicit bool) (value.Value, error) {
	s, err := fitLength(value.Bpchar, v.Str(), modifier, explicit)
	return value.String(s + strings.Repeat(" ", int(modifier)-value.LengthOffset-utf8.RuneCountInString(s))), err
}
