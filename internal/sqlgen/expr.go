package sqlgen

import (
	"slices"
	"strings"
)

// A scope is what an expression can refer to.
type scope struct {
	columns, outer []column
	rows           int // about how many times it is evaluated
}

// inner returns the scope of a subquery, before its own FROM.
func (s scope) inner() scope {
	outer := slices.DeleteFunc(slices.Concat(s.columns, s.outer), func(c column) bool { return c.local })
	return scope{outer: outer, rows: s.rows}
}

func ofKind(columns []column, k kind) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.kind != k })
}

// shown returns the column's value in a form in which equal values look alike.
func (g *generator) shown(c column) *node {
	switch {
	case !c.loose || g.ambiguous:
		return c.ref
	case c.kind == text:
		return sql("#::text", c.ref)
	}
	return sql("round(#, 2)", c.ref)
}

// forms are the ways to compute each kind. A letter after # says the kind of that operand.
var forms = [...][]string{
	integer: {
		"(#i + #i)", "(#i - #i)", "(#i + 1)", "(#i * 2)", "(#i % 3)", "(#i / 2)", "abs(#i)", "(- #i)", "#i::bigint",
		"length(#t)", "#b::int", "cardinality(#a)", "(#a)[1]", "(#j ->> 'k')::int", "(#d - #d)", "round(#n)::bigint",
	},
	numeric:   {"(#n + #n)", "(#n - #n)", "(#n * 2)", "abs(#n)", "#i::numeric(20,2)", "round(#n / 3, 2)"},
	float:     {"(#f + #f)", "(#f - #f)", "abs(#f)", "#i::float8"},
	text:      {"(#t || #t)", "lower(#t)", "upper(#t)", "left(#t, 1)", "#i::text", "(#j ->> 's')", "concat(#t, #i)"},
	timestamp: {"(#s + interval '6 hours')", "date_trunc('day', #s)", "#d::timestamptz"},
	date:      {"(#d + 1)", "#s::date"},
	jsonb:     {"to_jsonb(#i)", "jsonb_build_object('k', #i % 5, 's', #t)", "(#j -> 'k')"},
	array:     {"ARRAY[#i, #i]::int[]", "(#a || #a)", "(#a)[1:2]"},
	boolean: {
		"(#t LIKE 'a%')", "(#t LIKE #t || '%')", "(#t ILIKE '%b')",
		"(#a @> #a)", "(#a && #a)", "(#j @> #j)", "(#j ? 'k')", "(#i = ANY (#a))",
		"(#i <> ALL (#a))", "(#i < #n)", "(#f >= #i)", "(#d <= #s)", "(#b IS NOT TRUE)", "((#i, #t) = (#i, #t))",
	},
}

var failingForms = []string{"(6 / #i)", "(#i % #i)", "(#i * 1000000000)::int", "#t::int", "(#i + 32765)::smallint"}

var operandKinds = map[byte]kind{
	'i': integer, 'n': numeric, 'f': float, 't': text, 'b': boolean, 's': timestamp, 'd': date, 'j': jsonb, 'a': array,
}

func (g *generator) fill(s scope, k kind, form string, depth int) *node {
	pieces := strings.Split(form, "#")
	var operands []any
	for i, piece := range pieces[1:] {
		operands, pieces[i+1] = append(operands, g.expr(s, operandKinds[piece[0]], depth)), piece[1:]
	}
	return k.sql(strings.Join(pieces, "#"), operands...)
}

func (g *generator) expr(s scope, k kind, depth int) *node {
	if depth <= 0 {
		return g.leaf(s, k)
	}
	depth--
	switch {
	case k == boolean:
		// Bare, = ANY of an empty array is false in PostgreSQL even where an outer join should have made it NULL.
		return k.sql("coalesce(#)", g.predicate(s, depth))
	case g.subqueryFits(s, 25):
		return g.scalarSubquery(s, k)
	case g.Unruly && k == integer && g.chance(20):
		return g.fill(s, k, pick(g, failingForms), depth)
	case k == integer && len(ofKind(s.columns, k)) > 0 && g.chance(8):
		return g.guardedDivision(s)
	}
	switch g.weighted(8, 2, 3, 1, 1) {
	case 0:
		return g.fill(s, k, pick(g, forms[k]), depth)
	case 1:
		return k.sql("CASE WHEN # THEN ## END", g.predicate(s, depth), g.expr(s, k, depth),
			optional(sql(" ELSE #", g.expr(s, k, depth))))
	case 2:
		return k.sql("coalesce(#, #)", g.expr(s, k, depth), g.expr(s, k, depth))
	case 3:
		return k.sql("nullif(#, #)", g.expr(s, k, depth), g.leaf(s, k))
	}
	return k.sql(g.oneOf("greatest(#, #)", "least(#, #)"), g.expr(s, k, depth), g.leaf(s, k))
}

// guardedDivision fails if anything is evaluated that CASE should have skipped.
func (g *generator) guardedDivision(s scope) *node {
	divisor := pick(g, ofKind(s.columns, integer))
	quotient := sql("6 / #", divisor.ref)
	if !divisor.local && g.chance(50) {
		quotient = sql("(SELECT max(#) FROM # #)", sql("guarded.a + #", quotient), pick(g, g.tables[1:]).name, "guarded")
	}
	return integer.sql("CASE WHEN # <> 0 THEN # END", divisor.ref, quotient)
}

func (g *generator) leaf(s scope, k kind) *node {
	own, outer := ofKind(s.columns, k), ofKind(s.outer, k)
	switch {
	case len(own) > 0 && g.chance(85):
		return k.sql("#", g.shown(pick(g, own)))
	case len(outer) > 0 && g.chance(50):
		return k.sql("#", g.shown(pick(g, outer)))
	}
	return g.constant(column{kind: k})
}

// depth is that of a typical expression: most are columns.
func (g *generator) depth() int { return g.weighted(13, 6, 1) }

// operand returns a column of the scope, or now and then an expression that stands in for one.
func (g *generator) operand(s scope) column {
	c := column{kind: g.kind()}
	if len(s.columns) > 0 {
		if c = pick(g, s.columns); g.chance(85) {
			return c
		}
	}
	return column{kind: c.kind, ref: g.expr(s, c.kind, 1), local: true}
}

func (g *generator) comparison() string { return g.oneOf("=", "<>", "<", "<=", ">", ">=") }
func (g *generator) inequality() string { return g.oneOf("<", "<=", ">", ">=") }
func (g *generator) not() string        { return g.oneOf("", "", "NOT ") }

func (g *generator) predicate(s scope, depth int) *node {
	if g.subqueryFits(s, 35) {
		return g.subqueryTest(s)
	}
	if depth > 0 && g.chance(50) {
		if g.chance(15) {
			return boolean.sql("(NOT #)", g.predicate(s, depth-1))
		}
		return boolean.sql(g.oneOf("(# OR #)", "(# OR #)", "(# AND #)"), g.predicate(s, depth-1), g.predicate(s, depth-1))
	}
	if g.Unruly && g.chance(12) {
		return g.clockTest(s)
	}
	c := g.operand(s)
	switch g.weighted(7, 11, 6, 2, 4, 3, 3, 2, 2, 2, 3, 1) {
	case 0:
		return boolean.sql("(# = #)", c.ref, g.comparand(c))
	case 1:
		return boolean.sql("(# # #)", c.ref, g.comparison(), g.comparand(c))
	case 2:
		return boolean.sql("(# # #)", g.expr(s, c.kind, g.depth()), g.comparison(), c.ref)
	case 3:
		return boolean.sql("(# #BETWEEN # AND #)", c.ref, g.not(), g.comparand(c), g.comparand(c))
	case 4:
		return boolean.sql("(# #IN (#, #, #))", c.ref, g.not(), g.comparand(c), g.constant(c), g.leaf(scope{outer: s.outer}, c.kind))
	case 5:
		return boolean.sql(g.oneOf("(# IS NULL)", "(# IS NOT NULL)", "(# IS NOT NULL)"), c.ref)
	case 6:
		return boolean.sql("(# = # OR # = #)", c.ref, g.comparand(c), g.leaf(s, integer), g.constant(column{kind: integer}))
	case 7:
		return boolean.sql("(# IS #DISTINCT FROM #)", c.ref, g.oneOf("", "NOT "), g.constant(c))
	case 8:
		return boolean.sql("(# = ANY (#))", g.leaf(s, integer), g.constant(column{kind: array}))
	case 9:
		return g.after([]column{c, g.operand(s)}, g.inequality())
	case 10:
		return g.fill(s, boolean, pick(g, forms[boolean]), 0)
	}
	given := g.constant(c)
	return boolean.sql("(# IS NULL OR # = #)", given, c.ref, given)
}

// after is the row comparison of keyset paging.
func (g *generator) after(columns []column, op string) *node {
	var left, right []*node
	for _, c := range columns {
		left, right = append(left, c.ref), append(right, g.constant(c))
	}
	return boolean.sql("((#) # (#))", list(", ", left), op, list(", ", right))
}

func (g *generator) clockTest(s scope) *node {
	if len(ofKind(s.columns, date)) > 0 && g.chance(50) {
		return boolean.sql("(# # current_date - #)", g.leaf(s, date), g.comparison(), g.IntN(2))
	}
	at := g.leaf(s, timestamp)
	if len(ofKind(s.columns, timestamp)) == 0 {
		at = sql("(timestamptz '2024-01-02Z' + # % 9 * interval '6 hours')", g.leaf(s, integer))
	}
	return boolean.sql("(# # now() - interval '# hours')", at, g.oneOf(">", ">", ">=", "<", "<="), 6*g.IntN(5))
}

// link returns a condition between two sets of columns, or nil if they have none that compare.
func (g *generator) link(left, right []column, op string) *node {
	if len(left) == 0 {
		return nil
	}
	for range 8 {
		l := pick(g, left)
		others := ofKind(right, l.kind)
		if g.chance(10) {
			others = ofKind(right, g.comparable(l.kind))
		}
		if len(others) == 0 {
			continue
		}
		r := pick(g, others)
		if l.kind == integer && g.chance(12) {
			l.ref = sql(g.oneOf("(# + 1)", "(# % 3)", "coalesce(#, 0)"), l.ref)
		}
		if g.chance(50) {
			l, r = r, l
		}
		return boolean.sql("(# # #)", l.ref, op, r.ref)
	}
	return nil
}

func (g *generator) linkOperator() string {
	return []string{"=", g.comparison(), "IS NOT DISTINCT FROM"}[g.weighted(16, 3, 1)]
}
