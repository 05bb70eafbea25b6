package builtin

import (
	"cmp"
	"time"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/datetime"
)

// A timestampKind lets timestamp and timestamptz share their overloads. They differ only in the zone that they pass
// to package datetime, which is nil for a wall clock.
type timestampKind struct {
	t    *value.Type
	zone func(*expr.Env) *time.Location
}

var (
	wallClockKind  = timestampKind{value.Timestamp, func(*expr.Env) *time.Location { return nil }}
	timestampKinds = []timestampKind{wallClockKind, {value.Timestamptz, sessionZone}}
)

func sessionZone(env *expr.Env) *time.Location { return cmp.Or(env.Zone, time.UTC) }

func asDate(v value.Value) datetime.Date           { return datetime.Date(v.Int()) }
func asTime(v value.Value) datetime.Time           { return datetime.Time(v.Int()) }
func asTimestamp(v value.Value) datetime.Timestamp { return datetime.Timestamp(v.Int()) }

func momentResult[T ~int32 | ~int64](n T, err error) (value.Value, error) {
	if err != nil {
		return value.Null, err
	}
	return value.Int(int64(n)), nil
}

func intervalResult(i datetime.Interval, err error) (value.Value, error) {
	if err != nil {
		return value.Null, err
	}
	return value.IntervalOf(i), nil
}

func init() {
	for _, k := range timestampKinds {
		k.declareCasts()
	}
	castAndFunction(value.Timestamp, value.Timestamptz, Implicit, false,
		func(env *expr.Env, v value.Value) (value.Value, error) {
			return momentResult(asTimestamp(v).ToInstant(env.Zone))
		})
	castAndFunction(value.Timestamptz, value.Timestamp, Assignment, false,
		func(env *expr.Env, v value.Value) (value.Value, error) {
			return momentResult(asTimestamp(v).ToWall(env.Zone))
		})
	castAndFunction(value.Time, value.Interval, Implicit, true, func(_ *expr.Env, v value.Value) (value.Value, error) {
		return value.IntervalOf(datetime.Interval{Micros: v.Int()}), nil
	})
	castAndFunction(value.Interval, value.Time, Assignment, true, func(_ *expr.Env, v value.Value) (value.Value, error) {
		return momentResult(datetime.Time(0).Add(v.Interval().Micros), nil)
	})

	for _, t := range []*value.Type{value.Time, value.Timestamp, value.Timestamptz} {
		modifierRules[t.OID] = modifierRule{encodeSecondsPrecision, roundSeconds}
	}
	modifierRules[value.Interval.OID] = modifierRule{encodeIntervalModifier, restrictInterval}
}

func (k timestampKind) declareCasts() {
	castAndFunction(value.Date, k.t, Implicit, false, func(env *expr.Env, v value.Value) (value.Value, error) {
		return momentResult(asDate(v).Timestamp(k.zone(env)))
	})
	castAndFunction(k.t, value.Date, Assignment, true, func(env *expr.Env, v value.Value) (value.Value, error) {
		return momentResult(asTimestamp(v).Date(k.zone(env)), nil)
	})
	castAndFunction(k.t, value.Time, Assignment, true, func(env *expr.Env, v value.Value) (value.Value, error) {
		if !asTimestamp(v).IsFinite() {
			return value.Null, nil
		}
		return momentResult(asTimestamp(v).Time(k.zone(env)), nil)
	})
}

// castAndFunction declares a cast that can also be called by the name of its result, as in date(created_at).
func castAndFunction(from, to *value.Type, c CastContext, infallible bool, f unaryFunc) {
	cast(from, to, c).unary(f).fn.Infallible = infallible
	function(to.Name, to, from).unary(f).fn.Infallible = infallible
}

// encodeSecondsPrecision reduces a precision that is too great, as PostgreSQL does.
func encodeSecondsPrecision(args []int) (int32, error) {
	if len(args) != 1 {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "invalid type modifier")
	} else if args[0] < 0 {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "precision %d must not be negative", args[0])
	}
	return int32(min(args[0], datetime.MaxPrecision)), nil
}

func roundSeconds(v value.Value, digits int32, _ bool) (value.Value, error) {
	return momentResult(asTimestamp(v).Round(int(digits)), nil)
}

// An interval's typmod is its mask of fields above 16 bits of precision, which are all set if there is none.
const anyIntervalPrecision = 0xffff

// encodeIntervalModifier takes the mask, and optionally a precision.
func encodeIntervalModifier(args []int) (_ int32, err error) {
	fields, digits := datetime.Fields(args[0]), int32(anyIntervalPrecision)
	switch {
	case int(fields) != args[0] || !fields.IsValid():
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "invalid INTERVAL type modifier")
	case len(args) > 1:
		digits, err = encodeSecondsPrecision(args[1:])
	case fields == datetime.AllFields:
		return -1, nil
	}
	return int32(fields)<<16 | digits, err
}

func restrictInterval(v value.Value, modifier int32, _ bool) (value.Value, error) {
	return intervalResult(v.Interval().Restrict(datetime.Fields(modifier>>16), int(modifier&anyIntervalPrecision)))
}

// literalParser returns what reads a literal of type t. Only an interval's modifier changes what the text means:
// interval '1' day is not a second.
func literalParser(t *value.Type) textParser {
	if !t.Is(value.Interval) || t.Modifier < 0 {
		return t.WithModifier(-1).ParseText
	}
	return func(text string, _ *time.Location) (value.Value, error) {
		return intervalResult(datetime.ParseInterval(text, datetime.Fields(t.Modifier>>16)))
	}
}
