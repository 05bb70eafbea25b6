package sqlgen

import "slices"

// aggregate returns a call that yields a kind. Its arguments see no enclosing query, whose aggregate it might become.
// Over, if set, makes it a window function, which has no DISTINCT or ORDER BY of its own.
func (g *generator) aggregate(s scope, k kind, over *node) *node {
	s.outer = nil
	arg := func(k kind) *node { return g.expr(s, k, g.depth()) }
	distinct := ""
	if over == nil && g.chance(15) {
		distinct = "DISTINCT "
	}
	call := func(name string, args *node) *node {
		var filter *node
		if g.chance(15) {
			filter = optional(sql(" FILTER (WHERE #)", g.predicate(s, 0)))
		}
		return sql("#(##)##", name, distinct, args, filter, over)
	}
	inOrder := func(name string, value *node, more string) *node {
		keys := []*node{sql("##", value, g.direction())}
		if distinct == "" && g.chance(50) {
			keys = slices.Insert(keys, 0, g.sortKey(s))
		}
		return call(name, sql("## ORDER BY #", value, more, list(", ", keys)))
	}
	switch {
	case k == integer && g.chance(35):
		distinct = ""
		return call("count", sql("*"))
	case k == integer && g.chance(30):
		return call("count", g.operand(s).ref)
	case k == integer && g.chance(55):
		return sql("(#)::bigint", call("sum", arg(k)))
	case k == numeric && g.chance(40):
		name := g.oneOf("avg", "avg", "var_pop", "stddev_samp")
		return sql("round(#, 2)", call(name, arg(integer+kind(g.IntN(2)))))
	case (k == numeric || k == float) && g.chance(60):
		return call("sum", arg(k))
	case k == boolean:
		return call(g.oneOf("bool_and", "bool_or"), arg(k))
	case k == jsonb && over != nil:
		return sql("to_jsonb(#)", call("count", arg(integer)))
	case k == jsonb && g.chance(30):
		distinct = ""
		value := arg(integer)
		return call("jsonb_object_agg", sql("coalesce(#, ''), # ORDER BY #::int8", arg(text), value, value))
	case k == jsonb:
		return inOrder("jsonb_agg", arg(pick(g, []kind{integer, text, jsonb})), "")
	case k == text && over == nil && g.chance(60):
		return inOrder("string_agg", arg(k), ", ','")
	case k == array && over == nil && g.chance(80):
		return inOrder("array_agg", sql("#::int", arg(integer)), "")
	}
	return call(g.oneOf("min", "max"), arg(k))
}

// computed returns the columns that call yields: one for each that is requested, or else a few of any kind.
func (g *generator) computed(b *selection, call func(kind) *node) (columns []column) {
	wanted := b.columns
	if wanted == nil {
		wanted = wanting(g.kind(), g.kind(), g.kind())[:1+g.weighted(3, 2, 1)]
	}
	for _, c := range wanted {
		columns = append(columns, column{kind: c.kind, ref: call(c.kind), local: true})
	}
	return columns
}

func (g *generator) grouped(b *selection) {
	var keys []column
	var by []*node
	if !b.single && g.chance(70) {
		// A key must not be one that can fail, since HAVING may test it before WHERE is done.
		plain := scope{b.from.columns, b.scope.outer, b.scope.rows}
		if keys = some(g, plain.columns, 1+g.weighted(3, 1)); b.from.first != nil && g.chance(25) {
			keys = []column{b.from.columns[0]}
		}
		if g.chance(15) {
			k := g.kind()
			keys = append(keys, column{kind: k, ref: sql("coalesce(#)", g.expr(plain, k, 1)), local: true})
		}
	}
	for _, c := range keys {
		by = append(by, optional(c.ref))
	}
	aggregates := g.computed(b, func(k kind) *node { return g.aggregate(b.scope, k, nil) })
	var groupBy, having *node
	if b.scope.columns = slices.Concat(keys, aggregates); keys != nil {
		groupBy = sql("\nGROUP BY #", list(", ", by))
	} else {
		b.rows = 1
	}
	if g.chance(25) {
		having = optional(sql(" HAVING #", g.predicate(b.scope, 1)))
	}
	if b.columns != nil {
		g.outputs(b, aggregates...)
	} else {
		g.outputs(b, b.scope.columns...)
	}
	b.clauses = sql("##", groupBy, having)
}
