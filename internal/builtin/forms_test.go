package builtin

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

// inputs has odd and invalid text, by the name of the type that is to read it.
var inputs = map[string][]string{
	"bool":  {"", " TRUE ", "tr", "o", "on", "of", "ye", "n", "1", "0", "2", "truex"},
	"int2":  {"", " +12 ", "-0", "32768", "-32769", "1.0", "1 2", "+", "abc", "1e3"},
	"int4":  {"2147483648", "-2147483649", "007", "--1"},
	"int8":  {"9223372036854775808", "-9223372036854775809", "\t5\n"},
	"oid":   {"-1", "4294967296", "-2147483649", "x"},
	"bytea": {"", `abc\000\\`, `\x 61 62`, `\x6`, `\xzz`, `\400`, `\1`, `\`, "é"},
	"text":  {"\xff", "a\xc3", "a\x00b", "\xed\xa0\x80", "\ufffd"},
	"name":  {strings.Repeat("é", 40), strings.Repeat("a", 64)},
	"float4": {"", " 1e38 ", "1e39", "1e-46", "-inf", "+Infinity", "nan", ".5", "5.", ".", "1e", "0e-999", "1_0",
		"999999.9", "0.00009999999"},
	"float8": {"1e309", "1e-400", "0x10", "-NaN", "infi", "999999999999999.9", "0.00009999999999999999", "2e23"},
	"numeric": {"", " -1.50 ", "+.5", "5.", ".", "1e3", "1.50E-2", "1e", "1e+", "-0.0", "0e5", "nan", "-nan", "-inf",
		"1e131071", "1e131072", "1e-16383", "1e-16384", "1e99999999999", "1.2.3", "00012"},
	"uuid": {"{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11", "a0eebc99", "{", "{}",
		"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11-", "a0-eebc999c0b4ef8bb6d6bb9bd380a11", "g0eebc999c0b4ef8bb6d6bb9bd380a11"},
}

func sampledTypes() (types []*value.Type) {
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		if t := value.ByName(name); t != nil && !t.IsRecord() {
			types = append(types, t)
		}
	}
	return types
}

func singletons(texts []string) (cases [][]string) {
	for _, text := range texts {
		cases = append(cases, []string{text})
	}
	return cases
}

func TestTextFormsAgreeWithPostgres(t *testing.T) {
	j := newJudge(t)
	for _, typ := range sampledTypes() {
		ev, _ := scalarEvaluator(expr.NewColumn(typ, 0), nil)
		cases := singletons(slices.Concat(samples[typ.Name], inputs[typ.Name]))
		j.compare(t, typ.Name, "SELECT $1", []*value.Type{typ}, cases, ev)
	}
}

func TestShortestFloatsAgreeWithPostgres(t *testing.T) {
	j, random := newJudge(t), rand.New(rand.NewPCG(1, 2))
	var texts []string
	for range 2000 {
		texts = append(texts, fmt.Sprint(math.Ldexp(random.Float64(), random.IntN(120)-30)))
	}
	for _, typ := range []*value.Type{value.Float4, value.Float8} {
		ev, _ := scalarEvaluator(expr.NewColumn(typ, 0), nil)
		j.compare(t, typ.Name, "SELECT $1", []*value.Type{typ}, singletons(texts), ev)
	}
}

func TestBinaryFormsAgreeWithPostgres(t *testing.T) {
	j := newJudge(t)
	for _, typ := range sampledTypes() {
		for _, text := range samples[typ.Name] {
			v, err := typ.ParseText(text, time.UTC)
			if err != nil {
				continue
			}
			result := j.conn.ExecParams(t.Context(), "SELECT $1", [][]byte{[]byte(text)}, []uint32{typ.OID}, nil,
				[]int16{1}).Read()
			if result.Err != nil {
				t.Fatalf("%v %q: %v", typ, text, result.Err)
			}
			want := result.Rows[0][0]
			if got := typ.AppendBinary(nil, v); !bytes.Equal(got, want) {
				t.Errorf("%v %q is sent as %x, want %x", typ, text, got, want)
			}
			if back, err := typ.ParseBinary(want); err != nil || !value.Identical(back, v) {
				t.Errorf("%v %q is received as %q, %v", typ, text, back.Str(), err)
			}
			for size := range want {
				_, _ = typ.ParseBinary(want[:size]) // must not panic
			}
		}
	}
}

func TestBadBinaryIsRefused(t *testing.T) {
	for _, c := range []struct {
		t          *value.Type
		data, want string
	}{
		{value.Int4, "0001", "08P01"}, {value.Int2, "000001", "22P03"}, {value.UUID, "00", "08P01"},
		{value.Text, "6100", "22021"}, {value.Numeric, "00010000000000002710", "22P03"},
		{value.Numeric, "0000000012340000", "22P03"}, {value.Numeric, "0002000000000000", "08P01"},
	} {
		data, _ := hex.DecodeString(c.data)
		if _, err := c.t.ParseBinary(data); err == nil || errorOutcome(err) != "error "+c.want {
			t.Errorf("%v from %s: got %v, want %s", c.t, c.data, err, c.want)
		}
	}
}

// Each pair of types that can be compared must order by keys and by Compare as PostgreSQL orders it.
func TestOrderAgreesWithPostgres(t *testing.T) {
	j, r := newJudge(t), new(Resolver)
	for _, left := range sampledTypes() {
		for _, right := range sampledTypes() {
			types := []*value.Type{left, right}
			args, _ := columnsOfTypes(types)
			less, err := r.Operator("<", args[0], args[1])
			if err != nil || less.Op != expr.Lt {
				continue
			}
			ev := evaluator{[]*value.Type{value.Bool, value.Bool}, orderOutcome(less.Args)}
			j.compare(t, "<", "SELECT $1 < $2, $1 = $2", types, sampleGrid("<", types, 600), ev)
		}
	}
}

func orderOutcome(operands []*expr.Expr) func(*expr.Env, value.Row) (string, error) {
	compiled := expr.CompileAll(operands)
	return func(env *expr.Env, row value.Row) (string, error) {
		v, err := env.AppendAll(nil, compiled, row)
		if err != nil || v[0].IsNull() || v[1].IsNull() {
			return "NULL|NULL", err
		}
		a, b := operands[0].Type.AppendKey(nil, v[0]), operands[1].Type.AppendKey(nil, v[1])
		order := bytes.Compare(a, b)
		switch {
		case operands[0].Type.Compare(v[0], v[1]) != order:
			return "Compare disagrees with the keys", nil
		case order != 0 && (bytes.HasPrefix(a, b) || bytes.HasPrefix(b, a)):
			return "one key is a prefix of the other", nil
		case order == 0 && operands[0].Type.Exact && !value.Identical(v[0], v[1]):
			return "equal values of an exact type differ", nil
		}
		return strconv.FormatBool(order < 0)[:1] + "|" + strconv.FormatBool(order == 0)[:1], nil
	}
}

func TestModifiersAgreeWithPostgres(t *testing.T) {
	j, r := newJudge(t), new(Resolver)
	for _, c := range []struct {
		t    *value.Type
		args []int
	}{
		{value.Numeric, []int{5, 2}}, {value.Numeric, []int{4}}, {value.Numeric, []int{2, -3}},
		{value.Numeric, []int{2, 4}}, {value.Varchar, []int{2}}, {value.Bpchar, []int{3}},
	} {
		to, err := Modifier(c.t, c.args)
		if err != nil {
			t.Fatal(err)
		}
		create := fmt.Sprintf("DROP TABLE IF EXISTS t; CREATE TABLE t (c %v)", to)
		if err := j.conn.Exec(t.Context(), create).Close(); err != nil {
			t.Fatal(err)
		}
		for context, sql := range map[CastContext]string{
			Explicit: "SELECT $1::" + to.String(), Assignment: "INSERT INTO t VALUES ($1) RETURNING c",
		} {
			for _, from := range []*value.Type{value.Text, value.Numeric, value.Float8, value.Int4} {
				if ev, err := scalarEvaluator(r.Cast(expr.NewColumn(from, 0), to, context)); err == nil {
					j.compare(t, "cast", sql, []*value.Type{from}, singletons(samples[from.Name]), ev)
				}
			}
		}
	}
}

func TestTypeNamesAgreeWithPostgres(t *testing.T) {
	j := newJudge(t)
	for _, name := range []string{
		"int", "real", "numeric(10,2)", "numeric(3,-2)", "varchar", "varchar(5)", "char(2)", "varchar(5)[]", "time(2)",
		"timestamptz(3)", "interval(2)", "interval day to second(1)", "interval year",
	} {
		sql := fmt.Sprintf(`DROP TABLE IF EXISTS t; CREATE TABLE t (c %s); SELECT atttypid, atttypmod,
			format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum = 1`, name)
		results, err := j.conn.Exec(t.Context(), sql).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		row := results[2].Rows[0]
		oid, _ := strconv.Atoi(string(row[0]))
		modifier, _ := strconv.Atoi(string(row[1]))
		if got := value.ByOID(uint32(oid)).WithModifier(int32(modifier)).String(); got != string(row[2]) {
			t.Errorf("%s is named %q, want %q", name, got, row[2])
		}
	}
}

// Edge values seldom reach the rules for the scale of a result, or the last digit of a float. The inputs follow the order
// of registration. The C library misrounds a rare one, so after a change of that order, check which side is right.
func TestRandomNumbersAgreeWithPostgres(t *testing.T) {
	j, random := newJudge(t), rand.New(rand.NewPCG(3, 4))
	number := func(digits int) string {
		return strconv.FormatFloat((random.Float64()-0.2)*math.Pow10(random.IntN(digits)-2), 'f', random.IntN(12), 64)
	}
	for _, o := range allOverloads {
		if !slices.Contains(strings.Fields("* / % ^ sqrt exp ln log sin cos tan asin acos atan atan2"), o.name) ||
			o.result != value.Numeric && o.result != value.Float8 {
			continue
		}
		cases := make([][]string, 200)
		for i := range cases {
			cases[i] = []string{number(4 + i%2*14), number(5)}[:len(o.args)]
		}
		args, params := columnsOfTypes(o.args)
		sql, ev, err := bindCall(o, args, params)
		if err != nil {
			t.Fatal(err)
		}
		j.compare(t, o.name, sql, o.args, cases, ev)
	}
}

func TestLargeAnglesAgreeWithPostgres(t *testing.T) {
	j := newJudge(t)
	angles := strings.Fields("1e12 -1e12 19288811565431.22265625 -19288811565431.22265625 1e22 -3e100 1e295 1.7976931348623157e308")
	for _, name := range []string{"sin", "cos", "tan"} {
		o := functionsByName[name][0]
		args, params := columnsOfTypes(o.args)
		sql, ev, err := bindCall(o, args, params)
		if err != nil {
			t.Fatal(err)
		}
		j.compare(t, name, sql, o.args, singletons(angles), ev)
	}
}
