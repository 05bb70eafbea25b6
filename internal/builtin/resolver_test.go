package builtin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

var resolvedTypes = []*value.Type{
	value.Unknown, value.Bool, value.Int2, value.Int4, value.Int8, value.Float4, value.Float8, value.Numeric,
	value.Text, value.Varchar, value.Bpchar, value.Bytea, value.Date, value.Interval,
}

// checkResolution compares the types of the result and of the parameters, or the error.
func (j judge) checkResolution(t *testing.T, sql string, types []*value.Type,
	resolve func(r *Resolver, args []*expr.Expr) (*value.Type, error),
) {
	t.Helper()
	oids, args := make([]uint32, len(types)), make([]*expr.Expr, len(types))
	for i, typ := range types {
		if args[i] = expr.NewParam(typ, i); typ != value.Unknown {
			oids[i] = typ.OID
		}
	}
	var got, want string
	if d, err := j.conn.Prepare(t.Context(), "", "SELECT "+sql, oids); err != nil {
		want = errorOutcome(err)
	} else {
		want = fmt.Sprint(d.Fields[0].DataTypeOID, d.ParamOIDs)
	}
	r := &Resolver{InferParam: func(i int, typ *value.Type) error { oids[i] = typ.OID; return nil }}
	if result, err := resolve(r, args); err != nil {
		got = errorOutcome(err)
	} else {
		got = fmt.Sprint(result.OID, oids)
	}
	if got != want {
		t.Errorf("%s with %v: got %s, want %s", sql, types, got, want)
	}
}

func resolvedType(e *expr.Expr, err error) (*value.Type, error) {
	if err != nil {
		return nil, err
	}
	return e.Type, nil
}

func TestResolutionAgreesWithPostgres(t *testing.T) {
	j := newJudge(t)
	for _, a := range resolvedTypes {
		for _, name := range strings.Fields("abs round sqrt ceil length lower md5 to_hex sum avg stddev bool_or") {
			j.checkResolution(t, name+"($1)", []*value.Type{a}, func(r *Resolver, args []*expr.Expr) (*value.Type, error) {
				if !IsAggregate(name) {
					return resolvedType(r.Function(name, args))
				}
				call, err := r.Aggregate(name, args)
				if err != nil {
					return nil, err
				}
				return call.Func.Result, nil
			})
		}
		for _, b := range resolvedTypes {
			j.checkPair(t, []*value.Type{a, b})
		}
	}
}

func (j judge) checkPair(t *testing.T, types []*value.Type) {
	for _, name := range strings.Fields("+ - * / % ^ || = ~~") {
		j.checkResolution(t, "$1 "+name+" $2", types, func(r *Resolver, args []*expr.Expr) (*value.Type, error) {
			return resolvedType(r.Operator(name, args[0], args[1]))
		})
	}
	for _, name := range strings.Fields("greatest round power mod substr substring repeat") {
		j.checkResolution(t, name+"($1, $2)", types, func(r *Resolver, args []*expr.Expr) (*value.Type, error) {
			return resolvedType(r.Function(name, args))
		})
	}
	if types[1] == value.Unknown {
		return
	}
	j.checkResolution(t, "$1::"+types[1].Name, types[:1], func(r *Resolver, args []*expr.Expr) (*value.Type, error) {
		return resolvedType(r.Cast(args[0], types[1], Explicit))
	})
}

func TestComparisonLeavesIndexableOperandsAlone(t *testing.T) {
	for _, types := range [][]*value.Type{
		{value.Int2, value.Int8}, {value.Varchar, value.Text}, {value.Float4, value.Float8},
	} {
		args, _ := columnsOfTypes(types)
		e, err := new(Resolver).Operator("=", args[0], args[1])
		if err != nil || e.Op != expr.Eq || !slices.Equal(e.Args, args) {
			t.Errorf("%v gives %v, %v", types, e, err)
		}
	}
}

func TestBadLiteralHasItsPosition(t *testing.T) {
	r := Resolver{Position: func(*expr.Expr) int { return 17 }}
	_, err := r.Operator("+", expr.NewColumn(value.Int4, 0), expr.NewConst(value.Unknown, value.String("x")))
	if e := sqlerr.From(err); e.Code != sqlerr.InvalidTextRepresentation || e.Position != 17 {
		t.Errorf("got %+v", e)
	}
}

func TestBadModifiersAreRefused(t *testing.T) {
	for _, c := range []struct {
		t    *value.Type
		args []int
		want string
	}{
		{value.Numeric, []int{0}, "22023"}, {value.Numeric, []int{5, 1001}, "22023"}, {value.Varchar, []int{0}, "22023"},
		{value.Bpchar, []int{1, 2}, "22023"}, {value.Int4, []int{4}, "42601"},
	} {
		if _, err := Modifier(c.t, c.args); !sqlerr.Is(err, c.want) {
			t.Errorf("%v%v: got %v, want %s", c.t, c.args, err, c.want)
		}
	}
}

func TestListShowsOptionalAndRepeatedArguments(t *testing.T) {
	listed := fmt.Sprint(List())
	for _, want := range []string{"{function lpad [text integer [text]] text}", `{function concat ["any"...] text}`} {
		if !strings.Contains(listed, want) {
			t.Errorf("%s is not listed", want)
		}
	}
}

func TestLiteralIsFittedToTheModifierOfItsElements(t *testing.T) {
	to, err := Modifier(value.ArrayOf(value.Varchar), []int{2})
	if err != nil {
		t.Fatal(err)
	}
	ev, err := scalarEvaluator(new(Resolver).Cast(expr.NewConst(value.Unknown, value.String("{abc}")), to, Explicit))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := ev.run(new(expr.Env), nil); got != "{ab}" {
		t.Errorf("got %q, %v", got, err)
	}
}
