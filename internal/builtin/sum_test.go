package builtin

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

var scalarAggregates = strings.Fields("count sum avg var_pop var_samp variance stddev stddev_pop stddev_samp " +
	"bool_and bool_or every string_agg bit_and bit_or bit_xor")

// Groups of three rows are compared, the last counted twice. Before its result is read, an invertible
// accumulator has had every sample added and taken back.
func TestAggregatesAgreeWithPostgres(t *testing.T) {
	j := newJudge(t)
	for _, o := range allOverloads {
		if o.kind != KindAggregate || len(o.args) == 0 || !slices.Contains(scalarAggregates, o.name) {
			continue
		}
		for _, types := range concreteTypes(o) {
			args, _ := columnsOfTypes(types)
			call, err := new(Resolver).Aggregate(o.name, args)
			if err != nil {
				t.Fatal(err)
			}
			sql := "SELECT %s(a) FROM (VALUES ($1), ($2), ($3), ($3)) v(a)"
			if len(types) == 2 {
				sql = "SELECT %s(a, b) FROM (VALUES ($1, $2), ($3, $4), ($5, $6), ($5, $6)) v(a, b)"
			}
			name, params := "exactly", slices.Repeat(types, 3)
			if o.result == value.Float4 || o.result == value.Float8 {
				name = "float aggregate"
			}
			ev := evaluator{[]*value.Type{call.Func.Result}, aggregateOutcome(call.Func, types)}
			cases := append(sampleGrid(name, params, 120), slices.Repeat([]string{nullSample}, len(params)))
			j.compare(t, name, fmt.Sprintf(sql, o.name), params, cases, ev)
		}
	}
}

func init() {
	tolerances["float aggregate"] = nearlyEqualFloats
	for _, argument := range []string{"1", "2", "3"} {
		argumentSamples["float aggregate/"+argument] = strings.Fields("0 -0 1 -2.5 0.125 1000 7 NaN Infinity -Infinity")
	}
}

func aggregateOutcome(f *expr.Aggregate, types []*value.Type) func(*expr.Env, value.Row) (string, error) {
	var passing value.Row
	if f.Kind == expr.Invertible {
		for _, text := range samples[types[0].Name] {
			v, _ := types[0].ParseText(text, time.UTC)
			passing = append(passing, v)
		}
	}
	return func(env *expr.Env, values value.Row) (string, error) {
		acc := f.New()
		for i, v := range passing {
			acc.Add(value.Row{v}, int64(1-i%2*4))
		}
		for i, row := range slices.Collect(slices.Chunk(values, len(types))) {
			if !row[0].IsNull() {
				acc.Add(row, int64(max(i, 1)))
			}
		}
		for i, v := range passing {
			acc.Add(value.Row{v}, -int64(1-i%2*4))
		}
		v, err := acc.Result(env)
		return f.Result.Text(v, env.Zone), err
	}
}

func newAccumulator(t *testing.T, name string, typ *value.Type) expr.Accumulator {
	call, err := new(Resolver).Aggregate(name, []*expr.Expr{expr.NewColumn(typ, 0)})
	if err != nil {
		t.Fatal(err)
	}
	return call.Func.New()
}

func TestFloatSumIsExactAndRecoversFromOverflow(t *testing.T) {
	sum, random := newAccumulator(t, "sum", value.Float8), rand.New(rand.NewPCG(5, 6))
	sum.Add(value.Row{value.Float(0.1)}, 1)
	sum.Add(value.Row{value.Float(1e308)}, 2)
	if _, err := sum.Result(nil); err == nil {
		t.Error("no overflow")
	}
	for range 1000 {
		f := random.NormFloat64() * 1e20
		sum.Add(value.Row{value.Float(f)}, 2)
		sum.Add(value.Row{value.Float(-2 * f)}, 1)
	}
	sum.Add(value.Row{value.Float(1e308)}, -2)
	if v, err := sum.Result(nil); err != nil || v.Float() != 0.1 {
		t.Errorf("got %v, %v", v.Float(), err)
	}
}

func TestAddingToASumDoesNotAllocate(t *testing.T) {
	for typ, text := range map[*value.Type]string{
		value.Int4: "7", value.Int8: "-9223372036854775808", value.Numeric: "19.99", value.Float8: "0.1",
	} {
		row, _ := parseSamples([]*value.Type{typ}, []string{text})
		sum := newAccumulator(t, "sum", typ)
		if n := testing.AllocsPerRun(100, func() { sum.Add(row, 1) }); n != 0 {
			t.Errorf("sum(%v) allocates %v times for a row", typ, n)
		}
	}
}
