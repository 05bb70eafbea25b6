package builtin

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

// inZone returns a judge whose session, and Freshet's, have a time zone.
func (j judge) inZone(t *testing.T, name string) judge {
	t.Helper()
	zone, err := value.LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	if err := j.conn.Exec(t.Context(), "SET TIME ZONE '"+name+"'").Close(); err != nil {
		t.Fatal(err)
	}
	j.zone = zone
	return j
}

func (j judge) compareCall(t *testing.T, o *overload, cases [][]string) {
	t.Helper()
	args, params := columnsOfTypes(o.args)
	sql, ev, err := bindCall(o, args, params)
	if err != nil {
		t.Fatal(err)
	}
	j.compare(t, o.name, sql, o.args, cases, ev)
}

func everyPair(left, right []string) (pairs [][]string) {
	for _, a := range left {
		for _, b := range right {
			pairs = append(pairs, []string{a, b})
		}
	}
	return pairs
}

// The zones have a change at 02:00, one at midnight, one of half an hour, and an offset with minutes.
var sessionZones = []string{"America/New_York", "America/Sao_Paulo", "Australia/Lord_Howe", "-3.5"}

func TestOverloadsAgreeInOtherZones(t *testing.T) {
	j := newJudge(t)
	for _, zone := range sessionZones {
		t.Run(zone, func(t *testing.T) {
			j := j.inZone(t, zone)
			for _, o := range allOverloads {
				zoned := o.result == value.Timestamptz || slices.Contains(o.args, value.Timestamptz)
				if zoned && o.kind != KindAggregate && o.fn.Volatility == expr.Immutable && o.name != "overlaps" &&
					notCompared[o.name]+notCompared[signatureOf(o.name, o.args)] == "" {
					j.compareCall(t, o, sampleGrid(o.name, o.args, 2*maxCases))
				}
			}
		})
	}
}

func TestTemplatesAgreeWithPostgres(t *testing.T) {
	j := newJudge(t).inZone(t, "America/St_Johns")
	numbers := map[bool][]string{
		true:  barSeparated("0|1|-1|12|-485|1234|3999|1234567|-2147483647"),
		false: barSeparated("0|0.5|-0.5|0.001|-0.004|1|12.345|-485.5|99.996|1234.5|100|1234567.891|1e20|NaN|-Infinity"),
	}
	for _, o := range functionsByName["to_char"] {
		values, templates := samples[o.args[0].Name], dateTemplates
		if o.args[0].Category == value.CategoryNumeric {
			values, templates = numbers[strings.HasPrefix(o.args[0].Name, "int")], numberTemplates
		}
		j.compareCall(t, o, everyPair(values, append(slices.Clip(templates), "")))
	}
	j.compareCall(t, functionsByName["to_number"][0], everyPair(
		barSeparated("12|-12| 123.45|1,234.56|12.3-|<12.5>|$1,234.50|+5|.5|12th|abc|1 2 3|0012"),
		barSeparated("999|9999.99|9,999.99|9G999D9|FM9,999.99|S999.9|99.9S|99.9MI|MI99|999.9PR|L9,999.99|99th|SG99|9 9 9|99V9")))

	var scans [][]string
	for _, pair := range scanSamples {
		text, template, _ := strings.Cut(pair, " ~ ")
		scans = append(scans, []string{text, template})
	}
	for _, o := range slices.Concat(functionsByName["to_date"], functionsByName["to_timestamp"]) {
		if len(o.args) == 2 {
			j.compareCall(t, o, scans)
		}
	}
}

var scanSamples = barSeparated(`2024-02-29 13:04:05 ~ YYYY-MM-DD HH24:MI:SS|2023-02-29 ~ YYYY-MM-DD|20240131 ~ YYYYMMDD
	05 Dec 2000 ~ DD Mon YYYY|5 december 00 ~ DD Month YY|1/2/3 ~ MM/DD/Y|Monday, 1st May 995 ~ Day, DDth Month YYY
	2000    JUN ~ YYYY MON|2000 - JUN ~ YYYY-MON|2000JUN ~ YYYY///MON|2000/JUN ~ FXYYYY MON|2000  JUN ~ FXYYYY MON
	2000y6m1d ~ yyyy"y"MM"m"DD"d"|2024-01-02T03:04:05.678Z ~ YYYY-MM-DD"T"HH24:MI:SS.MS"Z"|12.3 ~ SS.MS|1.0123 ~ SS.US
	2020 1.987654 ~ YYYY SS.FF3|2011-12-18 11:38 PM ~ YYYY-MM-DD HH12:MI AM|12 a.m. ~ HH A.M.|13 ~ HH|24 ~ HH24
	2011-12-18 11:38 -05:20 ~ YYYY-MM-DD HH:MI TZH:TZM|2000 -10 ~ YYYY TZH|2000 +16 ~ YYYY TZH|2000 EST ~ YYYY TZ
	2006-42-4 ~ IYYY-IW-ID|2006-42-7 ~ IYYY-IW-ID|2006-42 ~ IYYY-IW|2006-291 ~ IYYY-IDDD|2006-42-04 ~ IYYY-IW-DD
	2024 366 ~ YYYY DDD|2023 366 ~ YYYY DDD|100 ~ DDD|2005 27 ~ YYYY WW|2005 3 2 ~ YYYY MM W|2451187 ~ J|2,024 ~ Y,YYY
	44-03-15 BC ~ YYYY-MM-DD BC|-44-03-15 ~ YYYY-MM-DD|21 ~ CC|21 00 ~ CC YY|20 99 ~ CC YY|3 05 BC ~ CC YY BC|3 BC ~ CC BC
	2000 XII ~ YYYY RM|2000 viii ~ YYYY rm|2000 3 ~ YYYY Q|2000 86399 ~ YYYY SSSS|2000 86400 ~ YYYY SSSSS|2000 ~ YYYY-MM-DD
	2000 2001 ~ YYYY YYYY|200 ~ YYYYMM|20x001 ~ YYYYMM|abc ~ YYYY|2000 Foo ~ YYYY Mon|99999999999 ~ YYYY|2000-13 ~ YYYY-MM
	2000-00-00 ~ YYYY-MM-DD|9999999 ~ YYYY|20000-1116 ~ YYYY-MMDD|2024-03-10 02:30 ~ YYYY-MM-DD HH24:MI|60 ~ MI`)

func TestTimeModifiersAgreeWithPostgres(t *testing.T) {
	const month, year, day, hour, minute, second, all = 1 << 1, 1 << 2, 1 << 3, 1 << 10, 1 << 11, 1 << 12, 0x7fff
	intervals := barSeparated("1|1.5|-2|1 2|1:02|1:02.5|1-2|3 4:05:06.789|-1 year -7 mons -3 days -04:05:06.55|P1DT2.5S")
	j, r := newJudge(t), &Resolver{Zone: time.UTC}
	for _, c := range []struct {
		t    *value.Type
		args []int
	}{
		{value.Time, []int{0}}, {value.Timestamp, []int{0}}, {value.Timestamp, []int{2}}, {value.Timestamptz, []int{3}},
		{value.Timestamptz, []int{9}}, {value.Interval, []int{all, 1}}, {value.Interval, []int{year}},
		{value.Interval, []int{month}}, {value.Interval, []int{day}}, {value.Interval, []int{hour}},
		{value.Interval, []int{minute}}, {value.Interval, []int{second, 0}}, {value.Interval, []int{year | month}},
		{value.Interval, []int{day | hour}}, {value.Interval, []int{hour | minute}},
		{value.Interval, []int{minute | second}}, {value.Interval, []int{day | hour | minute | second, 2}},
	} {
		to, err := Modifier(c.t, c.args)
		if err != nil {
			t.Fatal(err)
		}
		literals := samples[c.t.Name]
		if c.t == value.Interval {
			literals = intervals
		}
		for _, literal := range literals {
			ev, err := scalarEvaluator(r.Cast(expr.NewConst(value.Unknown, value.String(literal)), to, Explicit))
			sql := fmt.Sprintf("SELECT '%s'::%s", literal, to)
			if err == nil {
				j.compare(t, "", sql, nil, [][]string{nil}, ev)
			} else if want := j.conn.Exec(t.Context(), sql).Close(); want == nil || errorOutcome(err) != errorOutcome(want) {
				t.Errorf("%s: %v, want %v", sql, err, want)
			}
		}
	}
}

func TestClockFunctionsReadEnv(t *testing.T) {
	zone, _ := value.LoadZone("Asia/Tokyo")
	env, r := &expr.Env{Zone: zone, Now: time.Date(2024, 2, 29, 20, 0, 0, 1500, time.UTC)}, &Resolver{Zone: zone}
	birth, _ := value.Timestamp.ParseText("2000-01-01", nil)
	for name, c := range map[string]struct {
		args []*expr.Expr
		want string
	}{
		"now":                 {nil, "2024-03-01 05:00:00.000001+09"},
		"statement_timestamp": {nil, "2024-03-01 05:00:00.000001+09"},
		"age":                 {[]*expr.Expr{expr.NewConst(value.Timestamp, birth)}, "24 years 2 mons"},
	} {
		e, err := r.Function(name, c.args)
		if err != nil {
			t.Fatal(err)
		}
		v, err := expr.Compile(e)(env, nil)
		if got := e.Type.Text(v, zone); err != nil || got != c.want || e.Volatility() != expr.ReadsClock {
			t.Errorf("%s = %s, %v with volatility %d, want %s", name, got, err, e.Volatility(), c.want)
		}
	}
}

func TestIntervalSumHealsAfterOverflow(t *testing.T) {
	sum := intervalSum{average: true}
	for _, step := range []struct {
		interval string
		weight   int64
		want     string
	}{
		{"1 mon -1 hour", 1, "1 mon -01:00:00"}, {"-2562047788 hours", 3, "error 22008"},
		{"1 day", 1, "error 22008"}, {"-2562047788 hours", -3, "15 days 11:30:00"},
		{"1 mon -1 hour", -1, "1 day"}, {"1 day", -1, "NULL"},
	} {
		v, _ := value.Interval.ParseText(step.interval, nil)
		sum.Add(value.Row{v}, step.weight)
		v, err := sum.Result(nil)
		got := value.Interval.Text(v, nil)
		if err != nil {
			got = errorOutcome(err)
		}
		if got != step.want {
			t.Errorf("after %d × %s the average is %s, want %s", step.weight, step.interval, got, step.want)
		}
	}
}
