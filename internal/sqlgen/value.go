package sqlgen

import (
	"fmt"
	"strings"
	"time"
)

// A kind is a family of types whose values can be mixed.
type kind int

const (
	integer kind = iota + 1
	numeric
	float
	text
	boolean
	timestamp
	date
	jsonb
	array
)

// Epoch is the earliest time in the data. The rest lie within three days of it.
var Epoch = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// Domains are small, so that joins hit and groups have several rows.
var kinds = [...]struct {
	cast, plain string
	columnTypes []string
	domain      []string
}{
	integer: {"int", "1::int", []string{"smallint", "int", "int", "bigint"}, strings.Fields("0 1 1 2 2 3 4 -1")},
	numeric: {"numeric", "1.00", []string{"numeric(8,2)", "numeric"}, strings.Fields("0.00 1.00 2.00 1.50 -0.25 10.75")},
	float:   {"float8", "1::float8", []string{"float8", "float8", "real"}, strings.Fields("0 1 1 2 2 0.5 0.5 -1.25 3 NaN inf -inf")},
	text:    {"text", "'a'::text", []string{"text", "text", "varchar(40)", "char(3)"}, strings.Split("a,a,b,b,ab,B,,é,1,a ", ",")},
	boolean: {"bool", "true", []string{"bool"}, []string{"true", "false"}},
	timestamp: {"timestamptz", "to_timestamp(0)", []string{"timestamptz", "timestamptz", "timestamp"}, []string{
		"2024-01-01 00:00Z", "2024-01-01 06:00Z", "2024-01-01 12:30Z", "2024-01-02 00:00Z", "2024-01-02 18:00Z", "2024-01-03 09:00Z",
	}},
	date:  {"date", "date '2024-01-01'", []string{"date"}, strings.Fields("2024-01-01 2024-01-02 2024-01-03 2024-01-04")},
	jsonb: {"jsonb", "'1'::jsonb", []string{"jsonb"}, strings.Fields(`{"k":1} {"k":2,"s":"a"} {"s":"b"} {} [1,2] 1 "a" null`)},
	array: {"int[]", "ARRAY[1]", []string{"int[]"}, strings.Fields("{} {1} {1,2} {2,1} {0,3,3} {2,NULL} {0,1,2,3,4}")},
}

func (g *generator) kind() kind { return kind(1 + g.weighted(14, 2, 2, 4, 1, 2, 1, 1, 1)) }

// comparable returns a kind, often another, that k can be compared with.
func (g *generator) comparable(k kind) kind {
	switch k {
	case integer, numeric, float:
		return pick(g, []kind{integer, numeric, float})
	case timestamp, date:
		return pick(g, []kind{timestamp, date})
	}
	return k
}

// value returns the text of a value for a column, or of any of its kind.
func (g *generator) value(c column) string {
	if c.span > 0 {
		return fmt.Sprint(g.IntN(c.span))
	}
	return pick(g, kinds[c.kind].domain)
}

// literal returns a constant whose type needs no context.
func (g *generator) literal(c column) *node {
	v := g.value(c)
	if c.kind != integer && c.kind != numeric && c.kind != boolean {
		return sql("'#'::#", v, kinds[c.kind].cast)
	} else if v[0] == '-' {
		return sql("(#)", v)
	}
	return sql(v)
}

// parameter returns one that takes a value for each key.
func (g *generator) parameter(nullPercent int, value func() string) *node {
	values := make([]*string, g.keys)
	for i := range values {
		if !g.chance(nullPercent) {
			values[i] = new(value())
		}
	}
	return &node{param: &values}
}

// constant returns a literal or a parameter, which is sometimes one that the query already has.
func (g *generator) constant(c column) *node {
	switch used := g.params[c.kind]; {
	case g.chance(2):
		return c.kind.sql("NULL::#", kinds[c.kind].cast)
	case g.keys == 0 || g.chance(55):
		return g.literal(c)
	case len(used) > 0 && g.chance(25):
		return pick(g, used)
	}
	n := c.kind.sql("#::#", g.parameter(4, func() string { return g.value(c) }), kinds[c.kind].cast)
	g.params[c.kind] = append(g.params[c.kind], n)
	return n
}

// comparand is a constant to compare a column with, from which a parameter can take its type.
func (g *generator) comparand(c column) *node {
	switch {
	case g.keys > 0 && g.chance(35):
		return g.parameter(4, func() string { return g.value(c) })
	case g.chance(10):
		return g.constant(column{kind: g.comparable(c.kind)})
	case c.kind == integer && g.chance(4):
		return sql(g.oneOf("65537", "4294967297", "(-4294967295)")) // 1, if cut to a narrower column's width
	}
	return g.constant(c)
}

// count returns the operand of LIMIT or OFFSET.
func (g *generator) count() *node {
	value := func() string {
		return g.oneOf("0", "1", "1", "1", "1", "2", "2", "2", "2", "3", "3", "3", "4", "5", "8", "20")
	}
	if g.keys > 0 && g.chance(20) {
		return g.parameter(0, value)
	} else if g.Unruly && g.chance(2) {
		return sql("(-1)")
	}
	return sql(value())
}
