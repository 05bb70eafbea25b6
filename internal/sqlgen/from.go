package sqlgen

import (
	"fmt"
	"slices"
)

// A relation is a query or an item of FROM.
type relation struct {
	*node
	columns []column
	rows    int
	// Of FROM: the table that it starts with, whose columns come first, and whether there is nothing else.
	first *table
	alone bool
	// sorted is a query's ORDER BY, if that leaves no ties.
	sorted *node
}

func qualified(alias string, columns []column) (out []column) {
	for _, c := range columns {
		c.ref, c.local = sql(alias+"."+c.name), false
		out = append(out, c)
	}
	return out
}

func (t *table) as(alias string) relation {
	return relation{node: sql(t.name + " " + alias), columns: qualified(alias, t.columns), rows: t.rows, first: t, alone: true}
}

// key returns columns that tell the rows of FROM apart, if it knows of any.
func (r relation) key() (key []column) {
	if r.alone {
		for _, i := range r.first.key {
			key = append(key, r.columns[i])
		}
	}
	return key
}

func (g *generator) from(s scope) relation {
	r := g.item(s)
	for s.rows*r.rows*4 <= mostRows && g.spend(45) {
		r = g.join(s, r)
	}
	return r
}

func (g *generator) item(s scope) relation {
	alias := g.name("x")
	if g.subqueryFits(s, 22) {
		return g.derived(s, alias, "")
	}
	from := g.tables
	if len(g.named) > 0 && g.chance(20) {
		from = g.named
	} else if n := len(g.named); n > 0 && g.named[n-1].name != "v" && g.chance(60) {
		from = g.named[n-1:]
	}
	from = slices.DeleteFunc(slices.Clone(from), func(t *table) bool { return s.rows*t.rows > mostRows*2 })
	if len(from) == 0 || g.chance(4) {
		return g.constantRows(s, alias)
	}
	return pick(g, from).as(alias)
}

func (g *generator) derived(s scope, alias, prefix string) relation {
	q := g.query(s, request{})
	return relation{node: sql("#(#) #", prefix, q.node, alias), columns: qualified(alias, q.columns), rows: q.rows}
}

// constantRows is VALUES or a function. It may refer to enclosing queries.
func (g *generator) constantRows(s scope, alias string) relation {
	columns := []column{{name: "c0", kind: integer}, {name: "c1", kind: integer}}
	var n *node
	switch g.weighted(2, 1, 1) {
	case 0:
		columns[1].kind = g.kind()
		var rows []*node
		for range 1 + g.IntN(3) {
			rows = append(rows, optional(sql("(#, #)", g.leaf(s, integer), g.leaf(s, columns[1].kind))))
		}
		n = sql("(VALUES #)", list(", ", rows))
	case 1:
		n = sql("unnest((#)[1:5]) WITH ORDINALITY", g.leaf(s, array))
	default:
		n = sql("generate_series(0, # % 4) WITH ORDINALITY", g.leaf(s, integer))
	}
	return relation{node: sql("# #(c0, c1)", n, alias), columns: qualified(alias, columns), rows: 3}
}

func (g *generator) join(s scope, left relation) relation {
	how := []string{"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN"}[g.weighted(9, 8, 2, 2, 1)]
	beside := scope{outer: s.outer, rows: s.rows * left.rows}
	var right relation
	lateral := how != "RIGHT JOIN" && how != "FULL JOIN" && g.chance(22)
	switch {
	case lateral && g.chance(20):
		right = g.constantRows(scope{outer: left.columns}, g.name("x"))
		right.node = sql("LATERAL #", right.node)
	case lateral:
		beside.outer = slices.Concat(left.columns, s.outer)
		right = g.derived(beside, g.name("x"), "LATERAL ")
	default:
		if right = g.item(beside); beside.rows*right.rows*4 <= mostRows && g.spend(12) {
			right = g.join(beside, right)
			right.node = sql("(#)", right.node)
		}
	}
	out := relation{columns: slices.Concat(left.columns, right.columns), rows: left.rows * right.rows, first: left.first}
	var on *node
	if how != "CROSS JOIN" {
		on = g.joinCondition(scope{out.columns, s.outer, s.rows * out.rows}, left, right, how, lateral)
	}
	out.node = sql("##", left.node, optional(sql("\n# ##", how, right.node, on)))
	return out
}

func (g *generator) joinCondition(s scope, left, right relation, how string, lateral bool) *node {
	if left.alone && right.alone && left.first.key != nil && right.first.key != nil && g.chance(12) {
		return sql(" USING (#)", g.oneOf("id", "a", "id, a"))
	}
	op := g.linkOperator()
	if how == "FULL JOIN" {
		op = "=" // all that PostgreSQL can run
	}
	link := g.link(left.columns, right.columns, op)
	if link == nil || lateral && g.chance(70) {
		return sql(" ON true")
	}
	conds := []*node{optional(link)}
	if g.chance(12) {
		if second := g.link(left.columns, right.columns, g.linkOperator()); second != nil {
			conds = append(conds, optional(second))
		}
	}
	if g.chance(18) {
		conds = append(conds, optional(g.predicate(s, 1)))
	}
	if how != "FULL JOIN" && g.chance(8) {
		return sql(" ON #", list(" OR ", conds))
	}
	return sql(" ON #", list(" AND ", conds))
}

// with puts a CTE, which the query is then likely to read, before a query.
func (g *generator) with(s scope, r request) relation {
	t := &table{name: g.name("w")}
	var head *node
	if g.chance(45) {
		head = g.recursive(s, t)
	} else {
		q := g.query(s, request{})
		t.columns, t.rows = q.columns, q.rows
		head = sql("WITH # AS #(#)\n", t.name, g.oneOf("", "", "MATERIALIZED "), q.node)
	}
	g.named = append(g.named, t)
	q := g.body(s, r)
	g.named = g.named[:len(g.named)-1]
	q.node = sql("##", optional(head), q.node)
	return q
}

// recursive walks a table as a graph, which has cycles. Under UNION its values are finite, and under UNION ALL its
// depth is.
func (g *generator) recursive(s scope, t *table) *node {
	t.columns = []column{{name: "c0", kind: integer}, {name: "c1", kind: integer}}
	start, edges := pick(g, g.tables).as(g.name("x")), pick(g, g.tables[1:]).as(g.name("x"))
	t.rows = 2 * max(start.rows, edges.rows)
	last := t.as(g.name("x"))
	ends := some(g, ofKind(edges.columns, integer), 2)
	first := scope{start.columns, s.outer, s.rows * start.rows}
	next := scope{slices.Concat(last.columns, edges.columns), s.outer, s.rows * t.rows * edges.rows}

	union, second := "UNION", sql("#", g.leaf(first, integer))
	carried, bound := sql(fmt.Sprintf(g.oneOf("%s", "%s", "(%s + 1) %% 3"), last.columns[1].ref.text)), sql("true")
	if g.chance(40) {
		union, second = g.oneOf("UNION ALL", "UNION ALL", "UNION"), sql("0")
		carried, bound = sql("# + 1", last.columns[1].ref), sql("# < #", last.columns[1].ref, 1+g.IntN(3))
		t.rows *= 4
	}
	var filter *node
	if g.chance(35) {
		filter = optional(sql(" AND #", g.predicate(next, 0)))
	}
	base := sql("SELECT #::bigint, #::bigint FROM ##", g.leaf(first, integer), second, start.node, g.where(first, nil))
	step := sql("#::bigint, # FROM # # # ON # = # WHERE ##", ends[0].ref, carried,
		last.node, g.oneOf("JOIN", "JOIN", "JOIN", "LEFT JOIN"), edges.node, ends[1].ref, last.columns[0].ref, bound, filter)
	// DISTINCT and LIMIT make the step depend on the whole of the last round.
	step = sql([]string{"SELECT #", "SELECT DISTINCT #", "(SELECT # ORDER BY 1, 2 LIMIT 3)"}[g.weighted(8, 1, 1)], step)
	return sql("WITH RECURSIVE #(c0, c1) AS (#\n# #)\n", t.name, base, union, step)
}
