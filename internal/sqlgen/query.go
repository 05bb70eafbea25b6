package sqlgen

import (
	"fmt"
	"slices"
)

// A request says what a query must be like.
type request struct {
	columns []column // the kinds of its columns, unless any will do
	single  bool     // at most one row
	top     bool
}

func (g *generator) query(s scope, r request) relation {
	if g.subqueryFits(s, 12) {
		return g.with(s, r)
	}
	return g.body(s, r)
}

func (g *generator) body(s scope, r request) relation {
	switch {
	case g.subqueryFits(s, 12):
		return g.setOperation(s, r)
	case r.columns == nil && g.chance(7):
		return g.topOfEachGroup(s)
	}
	b := g.newSelect(s, r)
	if r.top && slices.Contains(g.tables, b.from.first) && g.chance(12) {
		g.divideAfterWhere(b)
	}
	switch {
	case r.single && g.chance(60) || g.chance(25):
		g.grouped(b)
	case g.chance(13):
		g.windowed(b)
	case g.chance(7):
		g.distinctOn(b)
	case g.chance(10):
		g.outputs(b)
		b.distinct = optional(sql("DISTINCT "))
		b.order = g.orderByOutputs(b.columns)
	case b.from.first != nil && len(b.from.first.indexes) > 0 && g.chance(40):
		g.page(b)
	case r.columns == nil && g.chance(8):
		g.outputs(b)
		b.output(column{kind: integer}, g.fill(b.scope, integer, g.oneOf("unnest((#a)[1:3])", "generate_series(1, #i % 3)"), 0))
	default:
		g.outputs(b)
	}
	return g.finish(b)
}

// A selection is a SELECT being built.
type selection struct {
	request
	scope scope
	from  relation
	conds []*node
	items []*node
	rows  int

	distinct, clauses *node // before the select list, and after WHERE
	order             []*node
	keyed             bool // the order is total without the outputs
	mustSort, paged   bool
}

func (g *generator) newSelect(s scope, r request) *selection {
	from := g.from(s)
	return &selection{request: r, from: from, scope: scope{from.columns, s.outer, s.rows * from.rows}, rows: from.rows}
}

// divideAfterWhere lets the later clauses use a quotient that fails for rows that WHERE drops.
func (g *generator) divideAfterWhere(b *selection) {
	divisor, other := b.from.columns[g.IntN(2)].ref, pick(g, ofKind(b.from.columns, integer)).ref
	b.conds = append(b.conds, pick(g, []*node{
		sql("# <> 0", divisor),
		sql("abs(#) > abs(#)", divisor, other),
		sql("# = # AND # <> 0", divisor, other, other),
		sql("# IN (SELECT a FROM # WHERE a <> 0)", divisor, pick(g, g.tables).name),
		sql("# NOT IN (VALUES (0), (4))", divisor),
	}))
	quotient := column{kind: integer, ref: sql("(6 / #)", divisor), local: true}
	b.scope.columns = append(slices.Clip(b.scope.columns), quotient, quotient, quotient)
}

// where adds a tie to the enclosing query and some conditions to those given.
func (g *generator) where(s scope, conds []*node) *node {
	if g.chance(85) {
		if link := g.link(s.columns, s.outer, g.linkOperator()); link != nil {
			conds = append(conds, optional(link))
		}
	}
	for range g.weighted(8+20*len(conds), 8, 1) {
		conds = append(conds, optional(g.predicate(s, g.weighted(3, 1))))
	}
	if len(conds) == 0 {
		return nil
	}
	return optional(sql("\nWHERE #", list(" AND ", conds)))
}

// output adds to the select list. Its flag is the requested column's, which other branches of a set operation share.
func (b *selection) output(c column, n *node) {
	c.name = fmt.Sprint("c", len(b.items))
	if i := len(b.items); i < len(b.columns) {
		c.gone = b.columns[i].gone
		b.columns[i] = c
	} else {
		c.gone = new(bool)
		b.columns = append(b.columns, c)
	}
	b.items = append(b.items, along(c.gone, sql("# AS #", n, c.name)))
}

// outputs makes the select list from a scope's columns, with those that are preferred first.
func (g *generator) outputs(b *selection, preferred ...column) {
	if b.columns = slices.Clone(b.columns); b.columns != nil {
		for _, c := range b.columns {
			if fitting := ofKind(preferred, c.kind); len(fitting) > 0 {
				b.output(column{kind: c.kind}, g.shown(pick(g, fitting)))
			} else {
				b.output(column{kind: c.kind}, g.expr(b.scope, c.kind, g.depth()))
			}
		}
		return
	}
	for _, c := range preferred {
		b.output(column{kind: c.kind, span: c.span}, g.shown(c))
	}
	for range max(1+g.IntN(4)-len(preferred), g.IntN(2)) {
		if c := g.operand(b.scope); g.chance(75) {
			b.output(column{kind: c.kind, span: c.span}, g.shown(c))
		} else {
			b.output(column{kind: c.kind}, g.expr(b.scope, c.kind, 1+g.weighted(3, 1)))
		}
	}
}

func (g *generator) direction() string { return g.indexPart(0).direction(false) }

// sortKey is never a constant, which would be taken for a position.
func (g *generator) sortKey(s scope) *node {
	c := g.operand(s)
	if c.local {
		c.ref = sql("coalesce(#)", c.ref)
	}
	return optional(sql("##", c.ref, g.direction()))
}

func (g *generator) orderByOutputs(columns []column) (order []*node) {
	for _, c := range some(g, columns, len(columns)) {
		order = append(order, along(c.gone, sql("##", c.name, g.direction())))
	}
	return order
}

// page reads in the order of an index, from either end, after fixing some of its columns.
func (g *generator) page(b *selection) {
	g.outputs(b)
	index, reversed := pick(g, b.from.first.indexes), g.chance(40)
	fixed := g.IntN(len(index))
	for _, p := range index[:fixed] {
		c := b.from.columns[p.column]
		link := g.link([]column{c}, b.scope.outer, "=")
		if link == nil {
			link = boolean.sql("(# = #)", c.ref, g.comparand(c))
		}
		b.conds = append(b.conds, optional(link))
	}
	var sorted []column
	for _, p := range index[fixed:] {
		sorted = append(sorted, b.from.columns[p.column])
		b.order = append(b.order, optional(sql("##", b.from.columns[p.column].ref, p.direction(reversed))))
	}
	if g.chance(35) {
		b.conds = append(b.conds, optional(g.after(sorted[:1+g.IntN(len(sorted))], g.inequality())))
	}
	if b.paged = true; g.chance(70) {
		for _, c := range b.from.key() {
			b.order, b.keyed = append(b.order, sql("##", c.ref, indexPart{}.direction(reversed))), true
		}
	}
}

func (g *generator) distinctOn(b *selection) {
	g.outputs(b)
	var keys []*node
	for _, c := range some(g, b.scope.columns, 1+g.weighted(3, 1)) {
		keys, b.order = append(keys, c.ref), append(b.order, sql("##", c.ref, g.direction()))
	}
	b.order = append(b.order, g.sortKey(b.scope))
	b.distinct, b.mustSort = sql("DISTINCT ON (#) ", list(", ", keys)), true
}

func (g *generator) finish(b *selection) relation {
	source := scope{b.from.columns, b.scope.outer, b.scope.rows}
	q := relation{columns: b.columns, rows: b.rows, node: sql("SELECT ## FROM ###",
		b.distinct, list(", ", b.items), b.from.node, g.where(source, b.conds), b.clauses)}
	if b.order == nil {
		for range g.weighted(1, 3, 1) {
			b.order = append(b.order, g.sortKey(b.scope))
		}
	}
	return g.sortAndLimit(q, b)
}

// sortAndLimit ends the order with all outputs unless it is total already. Rows that still tie then look alike.
func (g *generator) sortAndLimit(q relation, b *selection) relation {
	single := b.single && q.rows > 1
	limited := single || g.chance(22) || b.paged && g.chance(85)
	if !limited && !b.mustSort && !g.chance(5) && (!b.top || g.chance(55)) {
		return q
	}
	// PostgreSQL fails on a lone min or max WITH TIES, if it reads them from an index.
	withTies := limited && q.rows > 1 && !single && !b.mustSort && len(b.order) > 0 && g.chance(12)
	total := !withTies && (!g.ambiguous || g.chance(25))
	order := b.order
	if total && !b.keyed {
		order = slices.Concat(order, g.orderByOutputs(q.columns))
	}
	var limit *node
	switch {
	case single:
		limit, q.rows = sql(" LIMIT 1#", g.offset()), 1
	case withTies:
		limit = optional(sql(" FETCH FIRST # ROWS WITH TIES", g.count()))
	case limited && g.chance(7):
		limit = optional(sql(" OFFSET #", g.count()))
	case limited && len(ofKind(b.scope.outer, integer)) > 0 && g.chance(10):
		limit = optional(sql(" LIMIT abs(#)", pick(g, ofKind(b.scope.outer, integer)).ref))
	case limited:
		limit, q.rows = optional(sql(" LIMIT ##", g.count(), g.offset())), min(q.rows, 8)
	}
	tail := sql("\nORDER BY ##", list(", ", order), limit)
	if len(order) == 0 {
		tail = limit
	}
	if !single && !b.mustSort {
		tail = optional(tail)
	}
	if q.node = sql("##", q.node, tail); total {
		q.sorted = tail
	}
	return q
}

func (g *generator) offset() *node {
	if g.chance(75) {
		return nil
	}
	return optional(sql(" OFFSET #", g.count()))
}

func (g *generator) setOperation(s scope, r request) relation {
	left := g.query(s, request{columns: r.columns})
	right := g.query(s, request{columns: left.columns})
	op := g.oneOf("UNION", "UNION", "INTERSECT", "EXCEPT") + g.oneOf("", " ALL")
	q := relation{columns: left.columns, rows: left.rows + right.rows}
	q.node = sql("(#)\n# (#)", left.node, op, right.node)
	b := &selection{request: r}
	if g.chance(30) {
		b.order = g.orderByOutputs(q.columns)[:1]
	}
	return g.sortAndLimit(q, b)
}
