// Package expr holds typed scalar expressions and compiles them to closures. It knows the constructs that
// the planner reasons about; everything else is a call of a [Func].
package expr

import "github.com/freshetdb/freshet/internal/value"

// An Op is the kind of an expression.
type Op uint8

// The kinds of expression. The operands of a comparison share one order and one form of key.
const (
	Const    Op = iota // Value
	Column             // Index: a column's identity in a logical plan, its position in a physical one
	Param              // Index, from 0
	Subquery           // Index into the query's subqueries; the optimizer turns these into joins
	Call               // Func(Args...)
	And                // Args, left to right, stopping at the first false
	Or                 // Args, left to right, stopping at the first true
	Not
	IsNull
	IsTrue // never NULL
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	NotDistinct
	In       // Args[0] IN (Args[1:]...)
	InArray  // Args[0] = ANY (Args[1])
	Case     // condition, result, condition, result, ..., else
	Coalesce // the first of Args that is not NULL; the rest are not evaluated
)

// An Expr is an immutable expression tree.
type Expr struct {
	Op    Op
	Type  *value.Type
	Args  []*Expr
	Index int
	Value value.Value
	Func  *Func
}

// NewConst returns a constant.
func NewConst(t *value.Type, v value.Value) *Expr { return &Expr{Op: Const, Type: t, Value: v} }

// NewBool returns TRUE or FALSE.
func NewBool(b bool) *Expr { return NewConst(value.Bool, value.Boolean(b)) }

// NewColumn returns a reference to a column.
func NewColumn(t *value.Type, index int) *Expr { return &Expr{Op: Column, Type: t, Index: index} }

// NewParam returns a reference to a parameter.
func NewParam(t *value.Type, index int) *Expr { return &Expr{Op: Param, Type: t, Index: index} }

// NewCall returns a call whose arguments already have the types that f takes.
func NewCall(f *Func, args ...*Expr) *Expr {
	return &Expr{Op: Call, Type: f.Result, Func: f, Args: args}
}

// Predicate returns a boolean expression: a comparison, a test or a connective.
func Predicate(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: value.Bool, Args: args} }

// As returns e under another type with the same values, as when an integer is widened.
func (e *Expr) As(t *value.Type) *Expr {
	c := *e
	c.Type = t
	return &c
}

// Contains reports whether match is true of e or of anything within it.
func (e *Expr) Contains(match func(*Expr) bool) bool {
	if match(e) {
		return true
	}
	for _, arg := range e.Args {
		if arg.Contains(match) {
			return true
		}
	}
	return false
}

// Replace returns e with every outermost part for which replace returns non-nil replaced. Parts that do
// not change are shared.
func (e *Expr) Replace(replace func(*Expr) *Expr) *Expr {
	if r := replace(e); r != nil {
		return r
	}
	result := e
	for i, arg := range e.Args {
		if r := arg.Replace(replace); r != arg {
			if result == e {
				result = e.WithArgs(append([]*Expr(nil), e.Args...))
			}
			result.Args[i] = r
		}
	}
	return result
}

// WithArgs returns e over other arguments.
func (e *Expr) WithArgs(args []*Expr) *Expr {
	c := *e
	c.Args = args
	return &c
}

// Equal reports whether two expressions are written alike.
func (e *Expr) Equal(other *Expr) bool {
	if e.Op != other.Op || e.Index != other.Index || len(e.Args) != len(other.Args) || !e.Type.Is(other.Type) ||
		!value.Identical(e.Value, other.Value) {
		return false
	}
	if e.Op == Call && (e.Func.Name != other.Func.Name || e.Type.Modifier != other.Type.Modifier) {
		return false
	}
	for i, arg := range e.Args {
		if !arg.Equal(other.Args[i]) {
			return false
		}
	}
	return true
}

// Volatility returns that of the most volatile function in e.
func (e *Expr) Volatility() Volatility {
	v := Immutable
	if e.Op == Call {
		v = e.Func.Volatility
	}
	for _, arg := range e.Args {
		v = max(v, arg.Volatility())
	}
	return v
}

// CanFail reports whether evaluating e might raise an error.
func (e *Expr) CanFail() bool {
	return e.Contains(func(x *Expr) bool { return x.Op == Subquery || x.Op == Call && !x.Func.Infallible })
}
