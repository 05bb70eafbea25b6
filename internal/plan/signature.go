package plan

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

// Signature returns a string that is equal for two queries only if they compute the same result in the same
// way, so that they can share their state. Inner numbers the inner queries, and must do so likewise.
func Signature(q *Query, inner func(*Query) int) string {
	s := signer{inner: inner}
	s.query(q)
	return string(s.bytes)
}

// A signer writes everything with its length first, so that no two plans run together into the same bytes.
type signer struct {
	bytes []byte
	inner func(*Query) int
}

func (s *signer) ints(ns ...int) {
	s.bytes = binary.AppendUvarint(s.bytes, uint64(len(ns)))
	for _, n := range ns {
		s.bytes = binary.AppendVarint(s.bytes, int64(n))
	}
}

func (s *signer) flags(flags ...bool) {
	var bits int
	for _, f := range flags {
		bits = bits<<1 | int(value.Boolean(f).Int())
	}
	s.ints(bits)
}

func (s *signer) text(text string) { s.bytes = value.String(text).AppendPacked(s.bytes) }

func (s *signer) typ(t *value.Type) {
	s.ints(int(t.OID), int(t.Modifier), len(t.Fields), len(t.Labels))
	for _, f := range t.Fields {
		s.text(f.Name)
		s.typ(f.Type)
	}
	if len(t.Labels) > 0 {
		s.text(fmt.Sprint(t.Labels))
	}
	if t.Elem != nil {
		s.typ(t.Elem)
	}
}

func (s *signer) order(parts ...value.KeyPart) {
	s.ints(len(parts))
	for _, p := range parts {
		s.ints(p.Column)
		s.flags(p.Desc, p.NullsFirst)
		s.typ(p.Type)
	}
}

func (s *signer) exprs(list ...*expr.Expr) {
	s.ints(len(list))
	for _, e := range list {
		if e == nil {
			s.ints()
			continue
		}
		s.ints(int(e.Op), e.Index)
		s.typ(e.Type)
		if s.bytes = e.Value.AppendPacked(s.bytes); e.Op == expr.Call {
			s.text(e.Func.Name)
			s.typ(e.Func.Result)
		}
		s.exprs(e.Args...)
	}
}

func (s *signer) matches(list []Match) {
	s.ints(len(list))
	for _, m := range list {
		s.exprs(m.Of.Expr, m.Value.Expr)
		s.order(m.Part)
		s.flags(m.NullsJoin)
	}
}

func (s *signer) aggregate(c expr.AggregateCall) {
	s.text(c.Func.Name)
	s.typ(c.Func.Result)
	s.flags(c.Distinct)
	s.exprs(c.Args...)
	s.exprs(c.Filter)
	s.ints(len(c.Order))
	for _, key := range c.Order {
		s.exprs(key.Expr)
		s.flags(key.Desc, key.NullsFirst)
	}
}

func (s *signer) query(q *Query) {
	s.ints(len(q.Params), q.Width)
	s.order(q.Order...)
	s.node(q.Root)
}

func (s *signer) node(n Node) {
	inputs, inner := Inputs(n)
	s.text(kindOf(n))
	s.ints(len(inputs), len(n.Columns()))
	s.fields(n)
	for _, input := range inputs {
		s.node(input)
	}
	if inner != nil {
		s.ints(s.inner(inner))
	}
}

func (s *signer) fields(n Node) {
	switch n := n.(type) {
	case *Scan:
		s.scan(n)
	case *Subset:
		s.subset(n)
	case *Values:
		s.ints(len(n.Rows))
		for _, row := range n.Rows {
			s.exprs(row.List...)
		}
	case *Function:
		s.text(n.Func.Name)
		s.exprs(n.Args.List...)
		s.flags(n.Ordinality)
	case *Filter:
		s.exprs(n.Cond.Expr)
	case *Project:
		s.exprs(n.Exprs.List...)
	case *Repeat:
		s.exprs(n.Times.Expr)
	case *Apply:
		s.exprs(n.Args.List...)
		s.exprs(n.When.Expr)
		s.matches(n.Probe)
		s.flags(n.Optional)
	case *DeltaJoin:
		for _, l := range slices.Concat(n.Paths...) {
			s.ints(l.Source)
			s.scan(l.Scan)
			s.exprs(l.Cond.Expr)
		}
	case *Aggregate:
		s.order(n.Keys...)
		s.flags(n.Scalar)
		for _, c := range n.Calls.List {
			s.aggregate(c)
		}
	case *Limit:
		s.order(n.Order...)
		s.ints(n.Partition, int(n.Peers), n.Sorted)
		s.exprs(n.Count.Expr, n.Offset.Expr)
		s.flags(n.Bounded, n.Lazy)
	case *Sort:
		s.order(n.Order...)
	case *Window:
		s.window(n)
	case *Recursive:
		s.exprs(n.Args.List...)
		s.order(n.Distinct...)
		s.flags(n.ByRound)
	case *Round:
		s.exprs(n.Rows.Expr)
	case *Clock:
		s.exprs(n.Exprs.List...)
	case *Threshold:
		s.order(n.Column)
		s.exprs(n.Args.List...)
		s.flags(n.Equal, n.Expires)
	}
}

func (s *signer) scan(n *Scan) {
	s.ints(int(n.Table.Primary().ID), int(n.Index.ID), n.Prefix, n.Sorted)
	s.ints(n.Emit...)
	s.matches(n.Equal)
	s.exprs(n.Filter.Expr, n.When.Expr)
	s.flags(n.Bounded, n.Reverse, n.Range != nil)
	if r := n.Range; r != nil {
		s.order(r.Part)
		s.exprs(r.First.Expr, r.Last.Expr)
		s.flags(r.WithFirst, r.WithLast, r.Indexed, r.Seek != nil) // the filter and the index decide the rest of a seek
	}
}

func (s *signer) window(n *Window) {
	s.order(n.Order...)
	s.ints(n.Partition, len(n.Calls.List))
	for _, c := range n.Calls.List {
		if s.text(c.Name); c.Name == "" {
			s.aggregate(c.Aggregate)
		}
		f := c.Frame
		s.exprs(c.Args...)
		s.ints(int(f.Unit), int(f.Exclude), int(f.Start.Kind), int(f.End.Kind))
		s.exprs(f.Start.Offset, f.Start.Edge, f.Start.Key, f.End.Offset, f.End.Edge, f.End.Key)
	}
}

func kindOf(n Node) string { return reflect.TypeOf(n).Elem().Name() }

// KeySignature returns a string that is equal only for equalities and orders that give a row the same keys.
func KeySignature(equal []Match, order []value.KeyPart) string {
	var s signer
	s.order(order...)
	for _, m := range equal {
		s.exprs(m.Of.Expr)
		s.order(m.Part)
	}
	return string(s.bytes)
}
