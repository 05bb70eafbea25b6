package sqlgen

import "slices"

func (g *generator) partition(s scope, percent int) *node {
	if !g.chance(percent) {
		return nil
	}
	var keys []*node
	for _, c := range some(g, s.columns, 1+g.weighted(4, 1)) {
		keys = append(keys, c.ref)
	}
	return optional(sql("PARTITION BY # ", list(", ", keys)))
}

// totalOrder leaves as ties only rows that are alike in every column.
func (g *generator) totalOrder(b *selection) *node {
	order := []*node{g.sortKey(b.scope)}
	rest := b.from.key()
	if rest == nil {
		rest = b.from.columns
	}
	if g.ambiguous && g.chance(50) {
		rest = nil
	}
	for _, c := range rest {
		order = append(order, along(c.gone, sql("##", c.ref, g.direction())))
	}
	return sql("ORDER BY #", list(", ", order))
}

func (g *generator) frame(unit string) *node {
	edges := []string{
		"UNBOUNDED PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "3 FOLLOWING", "UNBOUNDED FOLLOWING",
	}
	start := g.IntN(len(edges) - 1)
	end := max(start+g.IntN(len(edges)-start), 1)
	exclude := g.oneOf("", "", "", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP")
	// Under EXCLUDE TIES, PostgreSQL's first_value and its like find the current row even in a frame that lacks it.
	if current := slices.Index(edges, "CURRENT ROW"); start <= current && current <= end && g.chance(20) {
		exclude = " EXCLUDE TIES"
	}
	return optional(sql(" # BETWEEN # AND ##", unit, edges[start], edges[end], exclude))
}

// windowed has one window whose functions depend on the order of ties. With two, rows that are alike could pair
// their values either way.
func (g *generator) windowed(b *selection) {
	var frame *node
	if g.chance(60) {
		frame = g.frame("ROWS")
	}
	name := g.name("win")
	b.clauses = optional(sql("\nWINDOW # AS (###)", name, g.partition(b.scope, 70), g.totalOrder(b), frame))
	calls := g.computed(b, func(k kind) *node {
		if g.chance(50) {
			return g.positional(b.scope, k, sql(" OVER #", name))
		}
		return g.amongPeers(b.scope, k)
	})
	b.scope.columns = slices.Concat(b.scope.columns, calls)
	g.outputs(b, calls...)
}

func (g *generator) positional(s scope, k kind, over *node) *node {
	switch {
	case k == integer && g.chance(35):
		return sql(g.oneOf("row_number()#", "row_number()#", "ntile(3)#"), over)
	case g.chance(40):
		return g.aggregate(s, k, over)
	}
	return sql(g.oneOf("lag(#)#", "lead(#)#", "lag(#, 2)#", "first_value(#)#", "last_value(#)#", "nth_value(#, 2)#"),
		g.expr(s, k, g.depth()), over)
}

// amongPeers returns a call that gives rows that tie the same value.
func (g *generator) amongPeers(s scope, k kind) *node {
	var order, frame *node
	switch numbers := ofKind(s.columns, g.comparable(integer)); g.weighted(2, 2, 1, 1) {
	case 1:
		order = sql("ORDER BY #", g.sortKey(s))
	case 2:
		order, frame = sql("ORDER BY #", g.sortKey(s)), g.frame("GROUPS")
	case 3:
		if len(numbers) > 0 {
			order, frame = sql("ORDER BY ##", pick(g, numbers).ref, g.direction()), g.frame("RANGE")
		}
	}
	over := sql(" OVER (###)", g.partition(s, 70), order, frame)
	if k == integer && g.chance(40) {
		return sql(g.oneOf("rank()#", "dense_rank()#"), over)
	}
	return g.aggregate(s, k, over)
}

func (g *generator) topOfEachGroup(s scope) relation {
	b := g.newSelect(s, request{})
	function, order := "row_number", g.totalOrder(b)
	if g.chance(40) {
		function, order = g.oneOf("rank", "dense_rank"), sql("ORDER BY #", g.sortKey(b.scope))
	}
	g.outputs(b, column{kind: integer, ref: sql("#() OVER (##)", function, g.partition(b.scope, 90), order)}, g.operand(b.scope))
	alias := g.name("x")
	inner := sql("(SELECT # FROM ##) #", list(", ", b.items), b.from.node, g.where(b.scope, nil), alias)
	columns := qualified(alias, b.columns)
	top := &selection{
		from: relation{node: inner, columns: columns}, scope: scope{columns, s.outer, b.scope.rows}, rows: b.rows,
		conds: []*node{optional(sql("# # #", columns[0].ref, g.oneOf("<=", "<=", "<", "="), g.count()))},
	}
	g.outputs(top, columns[g.IntN(2):]...)
	return g.finish(top)
}
