package sqlgen

import "strings"

// load fills the tables.
func (g *generator) load() *node {
	var statements []*node
	for _, t := range g.tables {
		statements = append(statements, optional(g.insert(t, t.rows*3/4)))
	}
	return list(";\n", statements)
}

func (g *generator) transaction() *node {
	g.keys, g.params, g.ambiguous = 0, nil, false
	unruly := g.Unruly
	g.Unruly = false
	defer func() { g.Unruly = unruly }()
	var statements []*node
	for range 1 + g.weighted(3, 3, 3, 2, 1) {
		g.fuel = g.weighted(2, 1)
		statement := g.write(pick(g, g.tables))
		if g.chance(4) {
			statement = sql("SAVEPOINT s; #; ROLLBACK TO s", statement)
		}
		statements = append(statements, optional(statement))
	}
	return list(";\n", statements)
}

func (g *generator) write(t *table) *node {
	if t.filled < t.rows/3 {
		return g.insert(t, t.rows*2/3)
	}
	// Only a key of id alone keeps a table from outgrowing its size.
	if len(t.key) != 1 && t.filled > t.rows*3/2 {
		t.filled /= 2
		return sql("DELETE FROM # WHERE coalesce(id, 0) % 2 = #", t.name, g.IntN(2))
	}
	switch g.weighted(20, 6, 10, 36, 22, 3, 1, 6, 4) {
	case 0:
		return g.insert(t, 1+g.IntN(3))
	case 1:
		return g.insert(t, t.rows/2)
	case 2:
		return g.upsert(t)
	case 3:
		return g.update(t)
	case 4:
		t.filled -= t.filled / 8
		return sql("DELETE FROM # WHERE #", t.name, g.target(t))
	case 5:
		t.filled = 0
		return sql("DELETE FROM #", t.name)
	case 6:
		t.filled = 0
		return sql("TRUNCATE # CASCADE", t.name)
	case 7:
		return g.joinedWrite(t)
	}
	return g.alter(t)
}

// joinedWrite reads another table, or the same one.
func (g *generator) joinedWrite(t *table) *node {
	other := pick(g, g.tables).as("other")
	link := g.link(t.as(t.name).columns[:2], other.columns[:2], "=")
	where := sql("# AND #", link, g.predicate(scope{columns: other.columns, rows: t.rows * other.rows}, 0))
	if c := pick(g, t.columns[1:]); !c.unique && g.chance(70) {
		return sql("UPDATE # SET # = # FROM # WHERE #", t.name, c.name, g.stored(c), other.node, where)
	}
	return sql("DELETE FROM # USING # WHERE #", t.name, other.node, where)
}

// alter changes the schema in ways that leave every query valid.
func (g *generator) alter(t *table) *node {
	switch {
	case len(t.droppable) > 0 && g.chance(35):
		return sql("DROP INDEX IF EXISTS #", pick(g, t.droppable))
	case g.chance(35):
		return sql("ALTER TABLE # ADD IF NOT EXISTS extra int DEFAULT 7", t.name)
	}
	return g.createIndex(t)
}

// stored returns a value to write to a column.
func (g *generator) stored(c column) *node {
	if !c.notNull && g.chance(14) {
		return sql("NULL")
	}
	v := g.value(c)
	if c.loose && c.kind == numeric && g.chance(50) {
		v = strings.TrimSuffix(v, "0")
	}
	if c.kind == integer || c.kind == numeric {
		return sql(v)
	}
	return sql("'#'", v)
}

func (g *generator) values(t *table, rows int) *node {
	t.filled, t.written = t.filled+rows, true
	var tuples []*node
	ids := g.Perm(t.rows)
	for _, id := range ids[:rows] {
		var cells []*node
		for i, c := range t.columns {
			cell := g.stored(c)
			if i == 0 && (t.key != nil || g.chance(70)) {
				cell = sql("#", id)
			} else if i == 1 && t.parent != nil {
				cell = sql("(SELECT min(id) FROM # WHERE id >= #)", t.parent.name, g.IntN(4))
			}
			cells = append(cells, along(c.gone, cell))
		}
		tuples = append(tuples, optional(sql("(#)", list(", ", cells))))
		if t.key == nil && g.chance(15) {
			tuples = append(tuples, optional(sql("(#)", list(", ", cells))))
		}
	}
	return sql("INSERT INTO # VALUES #", t.name, list(", ", tuples))
}

func (g *generator) insert(t *table, rows int) *node {
	return sql("##", g.values(t, rows), optional(sql(" ON CONFLICT DO NOTHING")))
}

func (g *generator) upsert(t *table) *node {
	c := pick(g, t.columns[1:])
	if t.key == nil {
		return g.insert(t, 1)
	}
	return sql("# ON CONFLICT (#) DO UPDATE SET # = excluded.#",
		g.values(t, 1+g.IntN(4)), t.indexColumns(t.indexes[0]), c.name, c.name)
}

// update gives a column of a unique index only constants, since whether anything else collides can depend on the
// order in which rows are met.
func (g *generator) update(t *table) *node {
	var sets []*node
	where := g.target(t)
	for _, c := range some(g, t.columns, 1+g.weighted(3, 1)) {
		v := g.stored(c)
		if c.unique || c.span > 0 {
			where = sql("id = #", g.IntN(t.rows))
		} else if c.kind == integer && g.chance(40) {
			v = sql("(# + 1) % 5", c.name)
		}
		sets = append(sets, optional(sql("# = #", c.name, v)))
	}
	return sql("UPDATE # SET # WHERE #", t.name, list(", ", sets), where)
}

// target picks the rows to change.
func (g *generator) target(t *table) *node {
	switch id := g.IntN(t.rows); g.weighted(4, 2, 2, 3) {
	case 0:
		return sql("id = #", id)
	case 1:
		return sql("id BETWEEN # AND #", id, id+t.rows/4)
	case 2:
		return sql("a = #", g.value(t.columns[1]))
	}
	return g.predicate(scope{columns: t.as(t.name).columns, rows: t.rows}, 0)
}
