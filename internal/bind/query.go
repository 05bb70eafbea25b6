package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A query is a bound SELECT, VALUES or set operation whose outputs have yet to be computed, so that they come
// above its LIMIT, and so that a set operation or an INSERT can still give an untyped one its type.
type query struct {
	scope   *scope
	root    rel.Node
	outputs []output
	order   []rel.Order // over the columns of root
	sorted  bool        // order comes from an ORDER BY, and is not just that in which the rows are made
}

// An output is one item of a select list.
type output struct {
	name string
	e    *expr.Expr
	node *ast.Node // or nil
}

func (b *binder) topQuery(n *ast.SelectStmt) (*rel.Query, []value.Field) {
	q := b.query(nil, n)
	b.settle(q)
	cols := b.project(q)
	return &rel.Query{Space: b.space, Root: q.root, Cols: cols, Order: q.order}, fieldsOf(q.outputs)
}

func fieldsOf(outputs []output) []value.Field {
	fields := make([]value.Field, len(outputs))
	for i, o := range outputs {
		fields[i] = value.Field{Name: o.name, Type: o.e.Type}
	}
	return fields
}

func (b *binder) query(outer *scope, n *ast.SelectStmt) *query {
	b.descend()
	if n.IntoClause != nil {
		b.unsupported(n.IntoClause.Rel.GetLocation(), "SELECT INTO")
	}
	sel := selection{b: b, query: &query{scope: newScope(b.with(outer, n.WithClause))}}
	switch {
	case n.Larg != nil:
		sel.setOperation(n)
	case n.ValuesLists != nil:
		sel.values(n)
	default:
		sel.selectFrom(n)
	}
	sel.scope.closed = true
	b.ascend()
	return sel.query
}

// settle makes text of the outputs that are still untyped.
func (b *binder) settle(q *query) {
	for i := range q.outputs {
		q.outputs[i].e = b.typed(q.outputs[i].e)
	}
}

// project computes the outputs of q, and returns their columns.
func (b *binder) project(q *query) []rel.Col {
	p := projection{b: b, scope: q.scope}
	cols := make([]rel.Col, len(q.outputs))
	for i, o := range q.outputs {
		cols[i] = p.column(o.e)
	}
	if _, limited := q.root.(*rel.Limit); q.sorted && !limited && slices.ContainsFunc(p.exprs, isVolatile) {
		q.root = &rel.Limit{Input: q.root, Order: q.order} // so that nextval numbers the rows in order
	}
	q.root = p.over(q.root)
	return cols
}

// A projection gathers the expressions of a Map.
type projection struct {
	b     *binder
	scope *scope
	cols  []rel.Col
	exprs []*expr.Expr
}

// column returns a column that holds e. One of an enclosing query is copied, since an outer join may have to
// make it NULL.
func (p *projection) column(e *expr.Expr) rel.Col {
	if e.Op == expr.Column {
		if origin := p.b.origins[e.Index]; origin.scope == p.scope && sameType(origin.typ, e.Type) {
			return rel.Col{ID: e.Index, Type: e.Type}
		}
	}
	col := p.b.newCol(p.scope, e.Type)
	p.cols, p.exprs = append(p.cols, col), append(p.exprs, e)
	return col
}

func (p *projection) over(input rel.Node) rel.Node {
	if p.cols == nil {
		return input
	}
	return &rel.Map{Input: input, Cols: p.cols, Exprs: p.exprs}
}

func filtered(input rel.Node, cond *expr.Expr) rel.Node {
	if cond == nil {
		return input
	}
	return &rel.Filter{Input: input, Cond: cond}
}

func sortKeys(order []rel.Order) []expr.SortKey {
	var keys []expr.SortKey
	for _, o := range order {
		keys = append(keys, expr.SortKey{Expr: o.Col.Expr(), Desc: o.Desc, NullsFirst: o.NullsFirst})
	}
	return keys
}

// thenBy returns order with its ties broken by more.
func thenBy(order []rel.Order, more ...rel.Order) []rel.Order {
	order = slices.Clip(order)
	for _, m := range more {
		if !slices.ContainsFunc(order, func(o rel.Order) bool { return o.Col.ID == m.Col.ID }) {
			order = append(order, m)
		}
	}
	return order
}

func (b *binder) requireFewColumns(n int) {
	if n > MaxColumns {
		b.fail(nowhere, sqlerr.TooManyColumns, "target lists can have at most %d entries", MaxColumns)
	}
}
