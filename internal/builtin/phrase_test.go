package builtin

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/pgtest"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A phrase is one expression, both as SQL and as calls of a Resolver.
type phrase struct {
	sql   string
	build func(*Resolver) (*expr.Expr, error)
}

// phrases are alternatives. Whatever takes several lists of them yields every combination.
type phrases []phrase

const nullLiteral = "<null>"

var moodType = value.NewEnum(90001, 90002, "mood", []value.Label{
	{Name: "sad", Order: 1}, {Name: "happy", Order: 2}, {Name: "so so", Order: 1.5},
})

func bareLiterals(texts ...string) (all phrases) {
	for _, text := range texts {
		sql, v := "'"+strings.ReplaceAll(text, "'", "''")+"'", value.String(text)
		if text == nullLiteral {
			sql, v = "NULL", value.Null
		}
		all = append(all, phrase{sql, func(*Resolver) (*expr.Expr, error) { return expr.NewConst(value.Unknown, v), nil }})
	}
	return all
}

func literalsOf(t *value.Type, texts ...string) phrases { return bareLiterals(texts...).cast(t) }

func eachCombination(lists []phrases, visit func(phrases), chosen ...phrase) {
	if len(lists) == 0 {
		visit(slices.Clone(chosen))
		return
	}
	for _, p := range lists[0] {
		eachCombination(lists[1:], visit, append(chosen, p)...)
	}
}

func (p phrases) join(separator string) string {
	sql := make([]string, len(p))
	for i := range p {
		sql[i] = p[i].sql
	}
	return strings.Join(sql, separator)
}

func (p phrases) buildAll(r *Resolver) (args []*expr.Expr, err error) {
	args = make([]*expr.Expr, len(p))
	for i := 0; err == nil && i < len(p); i++ {
		args[i], err = p[i].build(r)
	}
	return args, err
}

type buildFunc = func(*Resolver, []*expr.Expr) (*expr.Expr, error)

// compose writes each combination of arguments, joined by separator, into format.
func compose(format, separator string, lists []phrases, build buildFunc) (all phrases) {
	eachCombination(lists, func(chosen phrases) {
		all = append(all, phrase{fmt.Sprintf(format, chosen.join(separator)), func(r *Resolver) (*expr.Expr, error) {
			args, err := chosen.buildAll(r)
			if err != nil {
				return nil, err
			}
			return build(r, args)
		}})
	})
	return all
}

func (p phrases) cast(t *value.Type) phrases {
	return compose("%s::"+t.String(), "", []phrases{p}, func(r *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return r.Cast(args[0], t, Explicit)
	})
}

func (p phrases) op(name string, right phrases) phrases {
	return compose("(%s)", " "+name+" ", []phrases{p, right}, func(r *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return r.Operator(name, args[0], args[1])
	})
}

func callsOf(name string, lists ...phrases) phrases {
	return compose(name+"(%s)", ", ", lists, func(r *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return r.Function(name, args)
	})
}

func rowsOf(lists ...phrases) phrases {
	return compose("ROW(%s)", ", ", lists, func(_ *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return Record(nil, args), nil
	})
}

func arraysOf(lists ...phrases) phrases {
	return compose("(ARRAY[%s])", ", ", lists, func(r *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return r.Array(args, nil)
	})
}

// A phraseJudge compares results with PostgreSQL's: their types, text and binary forms, or SQLSTATE.
type phraseJudge struct {
	*testing.T
	conn *pgconn.PgConn
	r    *Resolver
	env  *expr.Env
	// binaryToo is not the rule, because PostgreSQL's flag for NULL elements can outlive them.
	binaryToo bool
}

func newPhraseJudge(t *testing.T) phraseJudge {
	zone := time.FixedZone("", -3*3600)
	j := phraseJudge{T: t, conn: pgtest.Connect(t), r: &Resolver{Zone: zone}, env: &expr.Env{Zone: zone}}
	j.exec("SET TIME ZONE -3; CREATE TYPE mood AS ENUM ('sad', 'so so', 'happy')")
	return j
}

func (j phraseJudge) exec(sql string) {
	if _, err := j.conn.Exec(j.Context(), sql).ReadAll(); err != nil {
		j.Fatal(err)
	}
}

// agree checks the rows, or the error, of one query.
func (j phraseJudge) agree(sql string, types []*value.Type, rows []value.Row, err error) {
	j.Helper()
	want := j.conn.ExecParams(j.Context(), sql, nil, nil, nil, nil).Read()
	if err != nil || want.Err != nil {
		if err == nil || want.Err == nil || !strings.Contains(want.Err.Error(), "SQLSTATE "+sqlerr.From(err).Code) {
			j.Errorf("%s\n got %v\nwant %v %q", sql, err, want.Err, want.Rows)
		}
		return
	}
	j.agreeOnRows(sql, want, types, rows, func(t *value.Type, v value.Value) []byte {
		return t.AppendText([]byte{}, v, j.env.Zone)
	})
	if j.binaryToo {
		want = j.conn.ExecParams(j.Context(), sql, nil, nil, nil, []int16{1}).Read()
		j.agreeOnRows(sql, want, types, rows, j.binaryRoundTrip)
	}
}

func (j phraseJudge) binaryRoundTrip(t *value.Type, v value.Value) []byte {
	data := t.AppendBinary([]byte{}, v)
	if back, err := t.ParseBinary(data); !strings.HasPrefix(t.String(), "record") && !value.Identical(back, v) {
		j.Errorf("%s does not survive its binary form: %v", t.Text(v, time.UTC), err)
	}
	return data
}

func (j phraseJudge) agreeOnRows(
	sql string, want *pgconn.Result, types []*value.Type, rows []value.Row, form func(*value.Type, value.Value) []byte,
) {
	j.Helper()
	got := make([][][]byte, len(rows))
	for i, row := range rows {
		got[i] = make([][]byte, len(row))
		for c, v := range row {
			if !v.IsNull() {
				got[i][c] = form(types[c], v)
			}
		}
	}
	sameCell := func(a, b []byte) bool { return string(a) == string(b) && (a == nil) == (b == nil) }
	if !slices.EqualFunc(got, want.Rows, func(a, b [][]byte) bool { return slices.EqualFunc(a, b, sameCell) }) {
		j.Errorf("%s\n got %q\nwant %q", sql, got, want.Rows)
	}
	for i, field := range want.FieldDescriptions {
		if value.ByOID(field.DataTypeOID) != nil && field.DataTypeOID != types[i].OID {
			j.Errorf("%s\n got type %s, want %s", sql, types[i], value.ByOID(field.DataTypeOID))
		}
	}
}

func (j phraseJudge) check(lists ...phrases) {
	j.Helper()
	for _, p := range slices.Concat(lists...) {
		j.checkAs("SELECT "+p.sql, p)
	}
}

func (j phraseJudge) checkAs(sql string, p phrase) {
	j.Helper()
	e, err := p.build(j.r)
	if err != nil {
		j.agree(sql, nil, nil, err)
		return
	}
	v, err := expr.Compile(e)(j.env, nil)
	if err != nil && !e.CanFail() {
		j.Errorf("%s is infallible, but: %v", sql, err)
	}
	j.agree(sql, []*value.Type{e.Type}, []value.Row{{v}}, err)
}

func (j phraseJudge) checkRows(name string, lists ...phrases) {
	j.Helper()
	eachCombination(lists, func(chosen phrases) {
		types, rows, err := j.rows(name, chosen)
		j.agree("SELECT * FROM "+name+"("+chosen.join(", ")+")", types, rows, err)
	})
}

func (j phraseJudge) rows(name string, chosen phrases) (types []*value.Type, rows []value.Row, _ error) {
	args, err := chosen.buildAll(j.r)
	if err != nil {
		return nil, nil, err
	}
	f, args, err := j.r.SetFunction(name, args)
	if err != nil {
		return nil, nil, err
	}
	for _, column := range f.Columns {
		types = append(types, column.Type)
	}
	row, err := j.env.AppendAll(nil, expr.CompileAll(args), nil)
	if err == nil {
		err = f.Each(j.env, row, func(row value.Row) error { rows = append(rows, slices.Clone(row)); return nil })
	}
	return types, rows, err
}

// checkAggregate feeds an aggregate every combination of arguments, the first of them twice.
func (j phraseJudge) checkAggregate(name string, lists ...phrases) {
	j.Helper()
	var call expr.AggregateCall
	var state expr.Accumulator
	var tuples []string
	eachCombination(lists, func(chosen phrases) {
		args, err := chosen.buildAll(j.r)
		if err == nil {
			call, err = j.r.Aggregate(name, args)
		}
		row, evalErr := j.env.AppendAll(nil, expr.CompileAll(call.Args), nil)
		if err != nil || evalErr != nil {
			j.Fatal(name, err, evalErr)
		}
		weight := 1
		if state == nil {
			state, weight = call.Func.New(), 2
			v, err := state.Result(j.env)
			j.agree("SELECT "+name+"("+chosen.join(", ")+") WHERE false",
				[]*value.Type{call.Func.Result}, []value.Row{{v}}, err)
		}
		state.Add(row, int64(weight))
		tuples = append(tuples, slices.Repeat([]string{"(" + chosen.join(", ") + ")"}, weight)...)
	})
	v, err := state.Result(j.env)
	columns := strings.Join([]string{"a", "b"}[:len(lists)], ", ")
	sql := fmt.Sprintf("SELECT %s(%s) FROM (VALUES %s) v(%[2]s)", name, columns, strings.Join(tuples, ", "))
	j.agree(sql, []*value.Type{call.Func.Result}, []value.Row{{v}}, err)
}
