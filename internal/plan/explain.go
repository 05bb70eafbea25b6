package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

// Explain describes q, a line for each node. The catalog tells which of the indexes that it lacks have been built.
func Explain(q *Query, cat *catalog.Catalog) []string {
	e := explainer{catalog: cat}
	e.query(q, 0)
	return e.lines
}

type explainer struct {
	catalog *catalog.Catalog
	lines   []string
	params  []string
}

func (e *explainer) print(depth int, text string) {
	e.lines = append(e.lines, strings.Repeat("  ", depth)+text)
}

func (e *explainer) query(q *Query, depth int) {
	outer := e.params
	e.params = q.Params
	text := "View with no key"
	if len(q.Params) > 0 {
		text = "View keyed by (" + strings.Join(q.Params, ", ") + ")"
	}
	e.print(depth, text+clause(" sorted by ", orderText(q.Order, q.Root.Columns())))
	e.node(q.Root, depth+1)
	e.params = outer
}

func (e *explainer) node(n Node, depth int) {
	inputs, inner := Inputs(n)
	var names []string
	if len(inputs) > 0 {
		names = inputs[0].Columns()
	}
	// A projection that only picks columns does no work worth a line.
	if p, ok := n.(*Project); ok && !slices.ContainsFunc(p.Exprs.List, func(x *expr.Expr) bool { return x.Op != expr.Column }) {
		e.node(p.Input, depth)
		return
	}
	e.print(depth, e.describe(n, names))
	for _, input := range inputs {
		e.node(input, depth+1)
	}
	if j, ok := n.(*DeltaJoin); ok {
		for i, path := range j.Paths {
			e.print(depth+1, "For a change of "+j.Sources[i].Table.Name.Object)
			for _, l := range path {
				e.print(depth+2, e.scan(l.Scan, j.Names))
			}
		}
	}
	if inner != nil {
		e.query(inner, depth+1)
	}
}

func (e *explainer) exprs(names []string, list ...*expr.Expr) string {
	var texts []string
	for _, x := range list {
		if x != nil {
			texts = append(texts, x.Format(func(ref *expr.Expr) string {
				if ref.Op == expr.Param {
					return e.params[ref.Index]
				}
				return names[ref.Index]
			}))
		}
	}
	return strings.Join(texts, ", ")
}

// clause returns the label and the text, or nothing if there is no text.
func clause(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func orderText(order []value.KeyPart, names []string) string {
	texts := make([]string, len(order))
	for i, p := range order {
		texts[i] = names[p.Column] + when(p.Desc, " DESC") +
			when(p.NullsFirst && !p.Desc, " NULLS FIRST") + when(!p.NullsFirst && p.Desc, " NULLS LAST")
	}
	return strings.Join(texts, ", ")
}

func (e *explainer) describe(n Node, in []string) string {
	switch n := n.(type) {
	case *Scan:
		return e.scan(n, nil)
	case *Subset:
		return e.subset(n)
	case *Values:
		if len(n.Rows) == 1 {
			return "One row" + clause(": ", e.exprs(nil, n.Rows[0].List...))
		}
		return fmt.Sprintf("Values: %d rows", len(n.Rows))
	case *Function:
		return "Function " + n.Func.Name + "(" + e.exprs(nil, n.Args.List...) + ")"
	case *Filter:
		return "Filter " + e.exprs(in, n.Cond.Expr)
	case *Project:
		return "Compute " + e.exprs(in, n.Exprs.List...)
	case *Repeat:
		return "Repeat by " + e.exprs(in, n.Times.Expr)
	case *Apply:
		var probes []*expr.Expr
		for _, m := range n.Probe {
			probes = append(probes, m.Value.Expr)
		}
		return when(n.Optional, "Left ") + "Apply" + clause(" when ", e.exprs(in, n.When.Expr)) +
			clause(" probing for ", e.exprs(in, probes...))
	case *Aggregate:
		return "Aggregate" + clause(" ", strings.Join(n.Names[len(n.Keys):], ", ")) + clause(" by ", orderText(n.Keys, in))
	case *Limit:
		return "Limit" + clause(" ", e.exprs(nil, n.Count.Expr)) + when(n.Peers != CountRows, " with ties") +
			clause(" offset ", e.exprs(nil, n.Offset.Expr)) + clause(" for each ", orderText(n.Order[:n.Partition], in)) +
			clause(" by ", orderText(n.Order[n.Partition:], in)) + when(!n.Bounded && !n.Lazy, ", holding all its input")
	case *Sort:
		return "Sort by " + orderText(n.Order, in) + ", holding all its input and passing on what the limit needs"
	case *Window:
		return "Window " + strings.Join(n.Names[len(in):], ", ") + clause(" for each ", orderText(n.Order[:n.Partition], in)) +
			clause(" by ", orderText(n.Order[n.Partition:], in))
	case *DeltaJoin:
		return "Delta join, holding no rows"
	case *Rerun:
		return "Rerun: not incremental, runs again when a table that it reads changes"
	case *Clock:
		return "Clock " + e.exprs(nil, n.Exprs.List...)
	case *Threshold:
		op := "<"
		if n.Column.Desc {
			op = ">"
		}
		return "Threshold " + in[n.Column.Column] + " " + op + when(n.Equal, "=") + " the view's value"
	}
	return kindOf(n)
}

func (e *explainer) scan(n *Scan, joined []string) string {
	names := make([]string, len(n.Table.Columns))
	for i, c := range n.Table.Columns {
		names[i] = c.Name
	}
	var keys []string
	for _, m := range n.Equal {
		keys = append(keys, e.exprs(names, m.Of.Expr)+cmp.Or(when(m.NullsJoin, " IS NOT DISTINCT FROM "), " = ")+e.exprs(joined, m.Value.Expr))
	}
	if r := n.Range; r != nil {
		keys = append(keys, names[r.Part.Column]+clause(" from ", e.exprs(nil, r.First.Expr))+clause(" to ", e.exprs(nil, r.Last.Expr))+
			when(r.Seek != nil, " at a cursor"))
	}
	text := "Scan " + n.Table.Name.Object + clause(" using ", n.Index.Name) + when(n.Reverse, " backwards") +
		clause(" where ", strings.Join(keys, " and ")) + clause(" filter ", e.exprs(names, n.Filter.Expr)) +
		clause(" if ", e.exprs(nil, n.When.Expr)) + when(n.Bounded, ", as far as the limit needs")
	if wanted := n.WantedKey(); wanted != nil {
		if index := ServingIndex(e.catalog.Tables[n.Table.ID], wanted); index != nil {
			return text + "; fills use " + index.Name + when(index.Building, " once it is built")
		}
		return text + "; no index on (" + orderText(wanted[:len(n.Equal)], names) + "), one is built if fills need it"
	}
	return text
}
