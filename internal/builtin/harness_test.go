package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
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

func TestMain(m *testing.M) { pgtest.Main(m) }

// Test files add to these in their init functions.
var (
	// samples has edge values as text, by the name of their type ("int4", "_text"). An overload is compared
	// with PostgreSQL once all its arguments have samples.
	samples = map[string][]string{}
	// argumentSamples overrides them for one argument, counted from 1: "repeat/2", or "like_escape/2/text" for
	// one type only.
	argumentSamples = map[string][]string{}
	// notCompared gives the reason why a function or an operator cannot be compared, by its name or by its
	// signature: "name(int4,text)".
	notCompared = map[string]string{}
	// tolerances says which different outcomes are acceptable, by name.
	tolerances = map[string]func(args []string, got, want string) bool{}
)

const (
	nullSample = "\x00" // stands for NULL among samples
	maxCases   = 250    // of one overload
	maxSetRows = 20
)

// A judge runs statements on PostgreSQL. An outcome is the rows as text, or "error" and a SQLSTATE.
type judge struct {
	conn *pgconn.PgConn
	zone *time.Location // the session's
}

func newJudge(t *testing.T) judge {
	conn := pgtest.Connect(t)
	if err := conn.Exec(t.Context(), "SET plan_cache_mode = force_generic_plan").Close(); err != nil {
		t.Fatal(err)
	}
	return judge{conn, time.UTC}
}

func errorOutcome(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return "error " + e.Code
	}
	return "error " + sqlerr.From(err).Code
}

// outcomes runs a prepared statement with each list of parameters.
func (j judge) outcomes(t *testing.T, statement string, cases [][]string) []string {
	pipeline := j.conn.StartPipeline(t.Context())
	defer pipeline.Close()
	for _, args := range cases {
		params := make([][]byte, len(args))
		for i, arg := range args {
			if arg != nullSample {
				params[i] = []byte(arg)
			}
		}
		pipeline.SendQueryPrepared(statement, params, nil, nil)
		pipeline.SendPipelineSync()
	}
	if err := pipeline.Flush(); err != nil {
		t.Fatal(err)
	}
	outcomes := make([]string, len(cases))
	for i := range cases {
		next, err := pipeline.GetResults()
		if reader, ok := next.(*pgconn.ResultReader); ok {
			result := reader.Read()
			outcomes[i], err = rowsOutcome(result.Rows), result.Err
		}
		if err != nil {
			outcomes[i] = errorOutcome(err)
		}
		if _, err := pipeline.GetResults(); err != nil {
			t.Fatal(err)
		}
	}
	return outcomes
}

func rowsOutcome(rows [][][]byte) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			if cell == nil {
				cell = []byte("NULL")
			}
			lines[i] += "|" + string(cell)
		}
		lines[i] = lines[i][1:]
	}
	return strings.Join(lines, "\n")
}

// An evaluator is Freshet's side of a statement.
type evaluator struct {
	columns []*value.Type
	run     func(env *expr.Env, args value.Row) (string, error)
}

func scalarEvaluator(e *expr.Expr, err error) (evaluator, error) {
	if err != nil {
		return evaluator{}, err
	}
	compiled := expr.Compile(e)
	return evaluator{[]*value.Type{e.Type}, func(env *expr.Env, args value.Row) (string, error) {
		v, err := compiled(env, args)
		if err != nil && !e.CanFail() {
			return "failed though marked infallible", nil
		} else if err != nil {
			return "", err
		}
		return e.Type.Text(v, env.Zone), nil
	}}, nil
}

func setEvaluator(f *expr.SetFunc, args []*expr.Expr, err error) (ev evaluator, _ error) {
	if err != nil {
		return ev, err
	}
	for _, column := range f.Columns {
		ev.columns = append(ev.columns, column.Type)
	}
	compiled, errEnough := expr.CompileAll(args), errors.New("enough rows")
	ev.run = func(env *expr.Env, row value.Row) (string, error) {
		values, err := env.AppendAll(nil, compiled, row)
		if err != nil {
			return "", err
		}
		var rows [][][]byte
		err = f.Each(env, values, func(out value.Row) error {
			cells := make([][]byte, len(out))
			for i, v := range out {
				cells[i] = []byte(ev.columns[i].Text(v, env.Zone))
			}
			if rows = append(rows, cells); len(rows) == maxSetRows {
				return errEnough
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			err = nil
		}
		return rowsOutcome(rows), err
	}
	return ev, nil
}

func parseSamples(types []*value.Type, texts []string) (row value.Row, err error) {
	row = make(value.Row, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		if texts[i] != nullSample {
			row[i], err = types[i].ParseText(texts[i], time.UTC)
		}
	}
	return row, err
}

// compare checks that sql, with parameters of the given types, has the column types and outcomes of ev.
// Freshet may refuse a case as unsupported, but not every case.
func (j judge) compare(t *testing.T, name, sql string, types []*value.Type, cases [][]string, ev evaluator) {
	t.Helper()
	oids := make([]uint32, len(types))
	for i, param := range types {
		oids[i] = param.OID
	}
	description, err := j.conn.Prepare(t.Context(), "compared", sql, oids)
	if err != nil {
		t.Errorf("%s %v: %v", sql, types, err)
		return
	}
	defer func() { _ = j.conn.Deallocate(t.Context(), "compared") }() // the next Prepare would report a failure
	if !slices.EqualFunc(ev.columns, description.Fields,
		func(t *value.Type, f pgconn.FieldDescription) bool { return t.OID == f.DataTypeOID }) {
		t.Errorf("%s %v has type %v, want %+v", sql, types, ev.columns, description.Fields)
	}
	failures, agreed := 0, 0
	for i, want := range j.outcomes(t, "compared", cases) {
		var got string
		args, err := parseSamples(types, cases[i])
		if err == nil {
			got, err = ev.run(&expr.Env{Zone: j.zone}, args)
		}
		if err != nil {
			got = errorOutcome(err)
		}
		if tolerate := tolerances[name]; got == want || tolerate != nil && tolerate(cases[i], got, want) {
			agreed++
		} else if !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
			if failures++; failures <= 4 {
				t.Errorf("%s %v with %.60q = %.200q, want %.200q", sql, types, cases[i], got, want)
			}
		}
	}
	if agreed == 0 {
		t.Errorf("%s %v agreed on none of %d cases", sql, types, len(cases))
	}
}

// sampleGrid returns every combination of the samples and NULL, or a fixed random choice of limit of them. It
// returns none if a type has no samples.
func sampleGrid(name string, types []*value.Type, limit int) [][]string {
	axes, total := make([][]string, len(types)), 1
	for i, t := range types {
		key := fmt.Sprint(name, "/", i+1)
		for _, axis := range [][]string{samples[t.Name], argumentSamples[key], argumentSamples[key+"/"+t.Name]} {
			if axis != nil {
				axes[i] = append(slices.Clip(axis), nullSample)
			}
		}
		total = min(total*len(axes[i]), limit+1)
	}
	random := rand.New(rand.NewPCG(1, uint64(len(name))))
	cases := make([][]string, min(total, limit))
	for n := range cases {
		rest := n
		for _, axis := range axes {
			if total > limit {
				rest = random.IntN(len(axis))
			}
			cases[n], rest = append(cases[n], axis[rest%len(axis)]), rest/len(axis)
		}
	}
	return cases
}

// concreteTypes returns lists of argument types with which to try an overload.
func concreteTypes(o *overload) (lists [][]*value.Type) {
	counts := []int{len(o.args)}
	if o.repeats {
		counts = append(counts, len(o.args)+1)
	} else if len(o.optional) > 0 {
		counts = append(counts, len(o.args)-len(o.optional))
	}
	for _, n := range counts {
		for _, element := range []*value.Type{value.Int4, value.Text, value.Numeric, value.Bool} {
			params, _ := o.parameters(n)
			list := slices.Clone(params)
			for i, param := range params {
				if list[i], _ = (typeBinding{element, element}).actual(param); param == anyType {
					list[i] = element
				}
			}
			_, fits := bindTypes(params, list)
			if fits && !slices.ContainsFunc(lists, func(l []*value.Type) bool { return slices.Equal(l, list) }) {
				lists = append(lists, list)
			}
		}
	}
	return lists
}

func columnsOfTypes(types []*value.Type) (columns []*expr.Expr, params []string) {
	for i, t := range types {
		columns, params = append(columns, expr.NewColumn(t, i)), append(params, fmt.Sprint("$", i+1))
	}
	return columns, params
}

// bindCall resolves a call, and writes it in SQL.
func bindCall(o *overload, args []*expr.Expr, params []string) (sql string, ev evaluator, err error) {
	r := &Resolver{Zone: time.UTC}
	sql = fmt.Sprintf("%q(%s)", o.name, strings.Join(params, ", "))
	switch {
	case o.kind == KindCast:
		sql = fmt.Sprintf("$1::%q", o.name)
		ev, err = scalarEvaluator(r.Cast(args[0], o.result, Explicit))
	case o.kind == KindOperator && len(args) == 1:
		sql = o.name + " " + params[0]
		ev, err = scalarEvaluator(r.Operator(o.name, nil, args[0]))
	case o.kind == KindOperator:
		sql = params[0] + " " + o.name + " " + params[1]
		ev, err = scalarEvaluator(r.Operator(o.name, args[0], args[1]))
	case o.kind == KindSetFunction:
		if ev, err = setEvaluator(r.SetFunction(o.name, args)); len(ev.columns) > 1 {
			sql = "* FROM " + sql
		}
		sql += fmt.Sprint(" LIMIT ", maxSetRows)
	default:
		if o.name == "greatest" || o.name == "least" {
			sql = strings.ReplaceAll(sql, `"`, "")
		}
		ev, err = scalarEvaluator(r.Function(o.name, args))
	}
	return "SELECT " + sql, ev, err
}

func signatureOf(name string, types []*value.Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.Name
	}
	return name + "(" + strings.Join(names, ",") + ")"
}

func TestOverloadsAgreeWithPostgres(t *testing.T) {
	j := newJudge(t)
	for _, o := range allOverloads {
		if o.kind == KindAggregate || o.fn.Volatility != expr.Immutable {
			continue
		}
		for _, types := range concreteTypes(o) {
			cases, signature := sampleGrid(o.name, types, maxCases), signatureOf(o.name, types)
			if len(cases) == 0 || cmp.Or(notCompared[o.name], notCompared[signature]) != "" {
				continue
			}
			t.Run(signature, func(t *testing.T) {
				args, params := columnsOfTypes(types)
				sql, ev, err := bindCall(o, args, params)
				if err != nil && slices.Contains(o.args, anyType) {
					return // it takes only some types, which the declaration cannot say
				} else if err != nil {
					t.Fatal(err)
				}
				j.compare(t, o.name, sql, types, cases, ev)
			})
		}
	}
}
