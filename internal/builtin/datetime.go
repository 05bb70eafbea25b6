package builtin

import (
	"cmp"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/datetime"
)

func init() {
	declareClocks()
	declareZoneConversions()
	declareDateConstructors()
	for _, k := range timestampKinds {
		k.declareFunctions()
	}
	function("date_trunc", value.Timestamptz, value.Text, value.Timestamptz, value.Text).nary(truncateInZone)
	function("date_trunc", value.Interval, value.Text, value.Interval).
		binary(func(_ *expr.Env, unit, v value.Value) (value.Value, error) {
			return intervalResult(v.Interval().Truncate(unit.Str()))
		})
	function("isfinite", value.Bool, value.Date).infallible().unary(func(_ *expr.Env, v value.Value) (value.Value, error) {
		return value.Boolean(asDate(v).IsFinite()), nil
	})
	function("isfinite", value.Bool, value.Interval).infallible().unary(func(*expr.Env, value.Value) (value.Value, error) {
		return value.Boolean(true), nil
	})
}

func declareClocks() {
	for _, name := range []string{"now", "transaction_timestamp", "statement_timestamp"} {
		function(name, value.Timestamptz).volatility(expr.ReadsClock).infallible().
			nary(func(env *expr.Env, _ value.Row) (value.Value, error) { return value.TimestamptzOf(env.Now) })
	}
	function("clock_timestamp", value.Timestamptz).volatility(expr.Volatile).infallible().
		nary(func(*expr.Env, value.Row) (value.Value, error) { return value.TimestamptzOf(time.Now()) })
}

// declareZoneConversions declares AT TIME ZONE.
func declareZoneConversions() {
	declareFor := func(zoneType *value.Type, load func(value.Value) (*time.Location, error)) {
		using := func(convert func(datetime.Timestamp, *time.Location) (datetime.Timestamp, error)) binaryFunc {
			return func(_ *expr.Env, name, t value.Value) (value.Value, error) {
				zone, err := load(name)
				if err != nil && asTimestamp(t).IsFinite() {
					return value.Null, err
				}
				return momentResult(convert(asTimestamp(t), zone))
			}
		}
		function("timezone", value.Timestamp, zoneType, value.Timestamptz).binary(using(datetime.Timestamp.ToWall))
		function("timezone", value.Timestamptz, zoneType, value.Timestamp).binary(using(datetime.Timestamp.ToInstant))
	}
	declareFor(value.Text, func(v value.Value) (*time.Location, error) { return datetime.NamedZone(v.Str()) })
	declareFor(value.Interval, func(v value.Value) (*time.Location, error) { return datetime.IntervalZone(v.Interval()) })
}

func declareDateConstructors() {
	date, clock := []*value.Type{value.Int4, value.Int4, value.Int4}, []*value.Type{value.Int4, value.Int4, value.Float8}
	function("make_date", value.Date, date...).nary(func(_ *expr.Env, a value.Row) (value.Value, error) {
		return momentResult(datetime.MakeDate(a[0].Int(), a[1].Int(), a[2].Int()))
	})
	function("make_time", value.Time, clock...).nary(func(_ *expr.Env, a value.Row) (value.Value, error) {
		return momentResult(datetime.MakeTime(a[0].Int(), a[1].Int(), a[2].Float()))
	})
	for _, k := range timestampKinds {
		function("make_"+k.t.Name, k.t, slices.Concat(date, clock)...).nary(k.fromParts)
		if k.t.Is(value.Timestamptz) {
			function("make_timestamptz", k.t, slices.Concat(date, clock, []*value.Type{value.Text})...).nary(k.fromParts)
		}
	}
	function("to_timestamp", value.Timestamptz, value.Float8).unary(func(_ *expr.Env, v value.Value) (value.Value, error) {
		return momentResult(datetime.FromUnix(v.Float()))
	})
}

// fromParts takes a year, month, day, hour, minute and second, and optionally a zone.
func (k timestampKind) fromParts(env *expr.Env, a value.Row) (value.Value, error) {
	date, dateErr := datetime.MakeDate(a[0].Int(), a[1].Int(), a[2].Int())
	clock, clockErr := datetime.MakeTime(a[3].Int(), a[4].Int(), a[5].Float())
	wall, err := date.At(clock)
	zone, err := k.zone(env), cmp.Or(dateErr, clockErr, err)
	if err == nil && len(a) > 6 {
		zone, err = datetime.OffsetOrNamedZone(a[6].Str())
	}
	if err != nil {
		return value.Null, err
	}
	return momentResult(wall.ToInstant(zone))
}

func (k timestampKind) declareFunctions() {
	function("isfinite", value.Bool, k.t).infallible().unary(func(_ *expr.Env, v value.Value) (value.Value, error) {
		return value.Boolean(asTimestamp(v).IsFinite()), nil
	})
	function("date_trunc", k.t, value.Text, k.t).binary(func(env *expr.Env, unit, v value.Value) (value.Value, error) {
		return momentResult(asTimestamp(v).Truncate(unit.Str(), k.zone(env)))
	})
	function("date_bin", k.t, value.Interval, k.t, k.t).nary(func(_ *expr.Env, a value.Row) (value.Value, error) {
		return momentResult(asTimestamp(a[1]).Bin(a[0].Interval(), asTimestamp(a[2])))
	})
	function("age", value.Interval, k.t, k.t).binary(func(env *expr.Env, a, b value.Value) (value.Value, error) {
		return intervalResult(asTimestamp(a).Age(asTimestamp(b), k.zone(env)))
	})
	function("age", value.Interval, k.t).volatility(expr.ReadsClock).unary(k.ageToday)
	setFunction("generate_series", k.t, k.t, k.t, value.Interval).rows(k.series)
}

func (k timestampKind) ageToday(env *expr.Env, v value.Value) (value.Value, error) {
	today, dateErr := datetime.DateFromGo(env.Now.In(sessionZone(env)))
	midnight, err := today.Timestamp(k.zone(env))
	if err = cmp.Or(dateErr, err); err != nil {
		return value.Null, err
	}
	return intervalResult(midnight.Age(asTimestamp(v), k.zone(env)))
}

func truncateInZone(_ *expr.Env, a value.Row) (value.Value, error) {
	zone, err := datetime.NamedZone(a[2].Str())
	if err != nil && asTimestamp(a[1]).IsFinite() {
		return value.Null, err
	}
	return momentResult(asTimestamp(a[1]).Truncate(a[0].Str(), zone))
}

// series adds the step to each value in turn, so that months stepped from 31 January stay on the 28th or 29th.
func (k timestampKind) series(env *expr.Env, args value.Row, emit func(value.Row) error) error {
	if slices.ContainsFunc(args, value.Value.IsNull) {
		return nil
	}
	stop, step, row := asTimestamp(args[1]), args[2].Interval(), make(value.Row, 1)
	direction := step.Compare(datetime.Interval{})
	if direction == 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero")
	}
	for t := asTimestamp(args[0]); cmp.Compare(t, stop) != direction; {
		next, err := t.Add(step, k.zone(env))
		if err != nil {
			return err
		} else if cmp.Compare(next, t) != direction {
			return sqlerr.Unsupported("a series whose step does not advance it")
		}
		row[0], t = value.Int(int64(t)), next
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}
