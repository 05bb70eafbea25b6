package sqlgen

import (
	"fmt"
	"slices"
)

// A column is one of a table, or anything else that an expression can start from.
type column struct {
	name string
	kind kind
	span int // if not 0, its values are the integers below this
	// loose marks one whose equal values can look different, in scale or in padding.
	loose           bool
	notNull, unique bool // unique if it is in any unique index

	ref   *node // in a query
	local bool  // subqueries cannot refer to it
	gone  *bool // set when shrinking takes it out of the select list that it comes from
}

// A table is anything that FROM can name.
type table struct {
	name      string
	columns   []column
	key       []int // of the primary key
	indexes   [][]indexPart
	parent    *table   // that a refers to
	droppable []string // names of indexes
	rows      int      // about the most that it holds
	written   bool
	filled    int // about how many it holds by now
}

type indexPart struct {
	column           int
	desc, nullsFirst bool
}

func (p indexPart) direction(reversed bool) string {
	desc, nullsFirst := p.desc != reversed, p.nullsFirst != reversed
	return map[[2]bool]string{
		{true, true}: " DESC", {true, false}: " DESC NULLS LAST", {false, true}: " NULLS FIRST",
	}[[2]bool{desc, nullsFirst}]
}

func (g *generator) indexPart(column int) indexPart {
	desc := g.chance(35)
	return indexPart{column, desc, desc != g.chance(15)}
}

func (g *generator) schema() *node {
	var statements []*node
	for i := range 2 + g.IntN(3) {
		t := &table{name: fmt.Sprint("t", i), rows: 6 + g.IntN(12)}
		if i == 0 && g.chance(35) {
			t.rows = 40 << g.IntN(4)
		}
		g.tables = append(g.tables, t)
		statements = append(statements, g.createTable(t))
		for range g.weighted(2, 3, 3, 2) {
			statements = append(statements, g.createIndex(t))
		}
	}
	if parent, child := g.tables[0], g.tables[1]; len(parent.key) == 1 && !child.columns[1].unique && g.chance(25) {
		onDelete := "CASCADE"
		if !child.columns[1].notNull && g.chance(50) {
			onDelete = "SET NULL"
		}
		statements = append(statements, optional(sql("ALTER TABLE # ADD FOREIGN KEY (a) REFERENCES # ON DELETE # ON UPDATE CASCADE",
			child.name, parent.name, onDelete)))
		child.parent = parent
	}
	if g.chance(30) {
		g.fuel = 1
		q := g.query(scope{rows: 20}, request{})
		g.named = append(g.named, &table{name: "v", columns: q.columns, rows: q.rows})
		statements = append(statements, optional(sql("CREATE VIEW v AS #", q.node)))
	}
	return list(";\n", statements)
}

func (g *generator) createTable(t *table) *node {
	t.columns = []column{{name: "id", kind: integer, span: t.rows}, {name: "a", kind: integer}}
	for _, name := range []string{"b", "c", "d", "e"}[:1+g.IntN(4)] {
		t.columns = append(t.columns, column{name: name, kind: g.kind()})
	}
	t.key = [][]int{{0}, {1, 0}, {2, 0}, nil}[g.weighted(12, 3, 1, 4)]
	var parts []*node
	for i := range t.columns {
		c := &t.columns[i]
		typ := pick(g, kinds[c.kind].columnTypes)
		c.unique, c.loose = slices.Contains(t.key, i), typ == "numeric" || typ == "char(3)"
		if c.notNull = c.unique || g.chance(20); c.notNull {
			typ += " NOT NULL"
		}
		c.gone = new(bool)
		parts = append(parts, along(c.gone, sql("# #", c.name, typ)))
	}
	if t.key != nil {
		var key []indexPart
		for _, i := range t.key {
			key = append(key, indexPart{column: i})
		}
		t.indexes = append(t.indexes, key)
		parts = append(parts, sql("PRIMARY KEY (#)", t.indexColumns(key)))
	}
	return optional(sql("CREATE TABLE # (#)", t.name, list(", ", parts)))
}

func (t *table) indexColumns(key []indexPart) *node {
	var parts []*node
	for _, p := range key {
		parts = append(parts, sql("##", t.columns[p.column].name, p.direction(false)))
	}
	return list(", ", parts)
}

func (g *generator) createIndex(t *table) *node {
	var key []indexPart
	for _, i := range g.Perm(len(t.columns))[:1+g.weighted(5, 4, 1)] {
		key = append(key, g.indexPart(i))
	}
	t.indexes = append(t.indexes, key)
	// Without id, a unique index would keep a big table nearly empty.
	hasID := slices.ContainsFunc(key, func(p indexPart) bool { return p.column == 0 })
	if t.written || !g.chance(25) || !hasID && t.rows > 20 {
		t.droppable = append(t.droppable, fmt.Sprint(t.name, "_", len(t.indexes)))
		return optional(sql("CREATE INDEX # ON # (#)", t.droppable[len(t.droppable)-1], t.name, t.indexColumns(key)))
	}
	for _, p := range key {
		t.columns[p.column].unique = true
	}
	return optional(sql("CREATE UNIQUE INDEX ON # (#)", t.name, t.indexColumns(key)))
}
