package expr

import (
	"errors"
	"testing"

	"github.com/freshetdb/freshet/internal/value"
)

var (
	yes, no, unknown = NewBool(true), NewBool(false), NewConst(value.Bool, value.Null)
	noNumber         = NewConst(value.Int4, value.Null)

	failure = NewCall(&Func{Name: "fail", Result: value.Int4, Variadic: func(*Env, value.Row) (value.Value, error) {
		return value.Null, errors.New("failed")
	}})
	// digits joins its arguments, so that it shows their order.
	digits = &Func{Name: "digits", Result: value.Int4, Variadic: func(_ *Env, args value.Row) (value.Value, error) {
		var n int64
		for _, v := range args {
			n = 10*n + v.Int()
		}
		return value.Int(n), nil
	}}
)

func number(n int64) *Expr { return NewConst(value.Int4, value.Int(n)) }

func integerExpr(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: value.Int4, Args: args} }

// expect evaluates e where column 0 is 7 and parameter 0 is 8.
func expect(t *testing.T, e *Expr, want string) {
	t.Helper()
	env, got := &Env{Params: value.Row{value.Int(8)}}, "error"
	if v, err := Compile(e)(env, value.Row{value.Int(7)}); err == nil {
		got = e.Type.Text(v, nil)
	}
	if got != want || len(env.stack) != 0 {
		t.Errorf("%v = %s and leaves %d values on the stack, want %s", e, got, len(env.stack), want)
	}
}

func TestThreeValuedLogic(t *testing.T) {
	operands, texts := []*Expr{no, unknown, yes}, []string{"f", "NULL", "t"}
	for i, a := range operands {
		expect(t, Predicate(Not, a), texts[2-i])
		expect(t, Predicate(IsNull, a), "ftf"[i:i+1])
		expect(t, Predicate(IsTrue, a), "fft"[i:i+1])
		for j, b := range operands {
			expect(t, Predicate(And, a, b), texts[min(i, j)])
			expect(t, Predicate(Or, a, b), texts[max(i, j)])
		}
	}
}

func TestOnlyWhatIsNeededIsEvaluated(t *testing.T) {
	expect(t, Predicate(And, no, failure), "f")
	expect(t, Predicate(And, unknown, failure), "error")
	expect(t, Predicate(Or, yes, failure), "t")
	expect(t, Predicate(IsNull, failure), "error")
	expect(t, integerExpr(Coalesce, noNumber, number(1), failure), "1")
	expect(t, integerExpr(Coalesce, noNumber, noNumber), "NULL")
	expect(t, integerExpr(Case, unknown, failure, yes, number(2), failure), "2")
	expect(t, integerExpr(Case, no, failure, number(3)), "3")
	expect(t, integerExpr(Case, failure, number(1), number(3)), "error")
}

func TestCalls(t *testing.T) {
	column, param := NewColumn(value.Int4, 0), NewParam(value.Int4, 0)
	expect(t, NewCall(digits, number(1), NewCall(digits, column), NewCall(digits, number(0), param)), "178")
	expect(t, NewCall(digits, number(1), NewCall(digits, number(2), failure)), "error")
	unary := func(*Env, value.Value) (value.Value, error) { return value.Int(0), nil }
	binary := func(_ *Env, _, _ value.Value) (value.Value, error) { return value.Int(0), nil }
	for i, f := range []Func{{Unary: unary}, {Binary: binary}, {Variadic: digits.Variadic}} {
		args := []*Expr{number(0), number(0), noNumber}[2-i:]
		f.Name, f.Result = "f", value.Int4
		expect(t, NewCall(&f, args...), "NULL")
		f.TakesNulls = true
		expect(t, NewCall(&f, args...), "0")
	}
}

func TestComparisons(t *testing.T) {
	for op, truths := range map[Op]string{Eq: "ftf", Ne: "tft", Lt: "tff", Le: "ttf", Gt: "fft", Ge: "ftt"} {
		for i := range truths {
			a, b, want := number(int64(i)), number(1), truths[i:i+1]
			expect(t, Predicate(op, a, b), want)
			expect(t, Predicate(op.Mirrored(), b, a), want)
			expect(t, Predicate(Not, Predicate(op.Negated(), a, b)), want)
		}
		expect(t, Predicate(op, number(1), noNumber), "NULL")
		expect(t, Predicate(op, noNumber, failure), "error")
	}
	expect(t, Predicate(NotDistinct, noNumber, noNumber), "t")
	expect(t, Predicate(NotDistinct, number(0), noNumber), "f")
	expect(t, Predicate(NotDistinct, number(1), number(1)), "t")
}

func TestMembershipIsTheSameInEachForm(t *testing.T) {
	for _, c := range []struct {
		operands []*Expr
		want     string
	}{
		{[]*Expr{number(1), number(3), number(2), number(1)}, "t"},
		{[]*Expr{number(4), number(3), number(5)}, "f"},
		{[]*Expr{number(1), noNumber, number(1)}, "t"},
		{[]*Expr{number(0), noNumber, number(1)}, "NULL"},
		{[]*Expr{noNumber, number(0)}, "NULL"},
		{[]*Expr{noNumber}, "f"},
	} {
		var items value.Row
		for _, item := range c.operands[1:] {
			items = append(items, item.Value)
		}
		expect(t, Predicate(InArray, c.operands[0], NewConst(value.ArrayOf(value.Int4), value.NewArray(items))), c.want)
		if len(items) > 0 {
			expect(t, Predicate(In, c.operands...), c.want)
			expect(t, Predicate(In, append(c.operands, NewColumn(value.Int4, 0))...), c.want)
		}
	}
	expect(t, Predicate(InArray, number(1), NewConst(value.ArrayOf(value.Int4), value.Null)), "NULL")
}
