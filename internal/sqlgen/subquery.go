package sqlgen

// mostRows bounds the product of the sizes of what a query joins and nests, which keeps every query quick.
const mostRows = 6000

func (g *generator) subqueryFits(s scope, percent int) bool {
	return s.rows*4 <= mostRows && g.spend(percent)
}

func wanting(kinds ...kind) (columns []column) {
	for _, k := range kinds {
		columns = append(columns, column{kind: k, gone: new(bool)})
	}
	return columns
}

// subquery is correlated more often than not.
func (g *generator) subquery(s scope, r request) *node {
	inner := s.inner()
	if g.chance(25) {
		inner.outer = nil
	}
	return g.query(inner, r).node
}

func (g *generator) scalarSubquery(s scope, k kind) *node {
	if k == array && g.chance(50) {
		return k.sql("ARRAY(SELECT c0::int FROM (#) # ORDER BY 1)", g.subquery(s, request{columns: wanting(integer)}), g.name("s"))
	}
	return k.sql("(#)", g.subquery(s, request{columns: wanting(k), single: !g.Unruly || g.chance(70)}))
}

func (g *generator) subqueryTest(s scope) *node {
	form := g.weighted(6, 6, 1, 3, 3)
	if form == 0 {
		return boolean.sql("(#EXISTS (#))", g.not(), g.subquery(s, request{}))
	}
	c := g.operand(s)
	one := request{columns: wanting(c.kind)}
	switch form {
	case 1:
		return boolean.sql("(# #IN (#))", c.ref, g.not(), g.subquery(s, one))
	case 2:
		d := g.operand(s)
		return boolean.sql("((#, #) #IN (#))", c.ref, d.ref, g.not(), g.subquery(s, request{columns: wanting(c.kind, d.kind)}))
	case 3:
		return boolean.sql("(# # # (#))", c.ref, g.comparison(), g.oneOf("ANY", "ALL"), g.subquery(s, one))
	}
	return boolean.sql("(# # #)", c.ref, g.comparison(), g.scalarSubquery(s, c.kind))
}
