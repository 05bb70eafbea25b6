package write

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/store/memory"
	"github.com/freshetdb/freshet/internal/store/storetest"
	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

var must = storetest.Must

// A db stands in for the engine. Its tables have columns a, b, c..., and its Planner runs any query whose
// source is a Scan by handing the rows to a function that the test gave.
type db struct {
	testing.TB
	store   store.Store
	tx      *Tx
	targets map[catalog.ID]rel.Target
	queries map[*rel.Query]Query
	rowID   int64
}

func newDB(t testing.TB) *db {
	d := &db{TB: t, store: memory.New(), targets: map[catalog.ID]rel.Target{}, queries: map[*rel.Query]Query{}}
	d.tx = Begin(d.store, catalog.New())
	d.tx.Context, d.tx.Env.Zone, d.tx.Planner = t.Context(), time.UTC, d
	d.tx.NextRowID = func(catalog.ID) int64 { d.rowID++; return d.rowID }
	return d
}

func (d *db) Query(q *rel.Query) (Query, error) { return d.queries[q], nil }

func (d *db) Target(_ *catalog.Catalog, t *catalog.Table) (*rel.Target, error) {
	target := d.targets[t.ID]
	target.Table = t
	return &target, nil
}

func (d *db) table(name string) *catalog.Table {
	return d.tx.Catalog().Table(catalog.Name{Schema: "public", Object: name})
}

func (d *db) target(name string) *rel.Target {
	target, _ := d.Target(nil, d.table(name))
	return target
}

// alter edits a copy of a table, or of a new one, and has the result verified.
func (d *db) alter(name string, edit func(*catalog.Catalog, *catalog.Table)) error {
	cat := d.tx.Catalog().Clone()
	t := &catalog.Table{ID: cat.NewID(), Name: catalog.Name{Schema: "public", Object: name}}
	if old := d.table(name); old != nil {
		t = old.Clone()
	}
	cat.Tables[t.ID] = t
	edit(cat, t)
	_, err := d.tx.ChangeSchema(&rel.SchemaChange{Tag: "ALTER TABLE", Catalog: cat, Verify: []catalog.ID{t.ID}})
	return err
}

// create makes a table whose primary key is its first column.
func (d *db) create(name string, types ...*value.Type) {
	must(d, d.alter(name, func(cat *catalog.Catalog, t *catalog.Table) {
		for i, typ := range types {
			t.Columns = append(t.Columns, catalog.Column{Name: string(rune('a' + i)), Type: typ, NotNull: i == 0})
		}
		t.Indexes = []*catalog.Index{{ID: cat.NewID(), Name: name + "_pkey", Key: parts(t, 0), Declared: 1, Unique: true}}
	}))
}

func parts(t *catalog.Table, columns ...int) (key []value.KeyPart) {
	for _, c := range columns {
		key = append(key, value.KeyPart{Column: c, Type: t.Columns[c].Type})
	}
	return key
}

func (d *db) index(name, indexName string, unique bool, columns ...int) error {
	return d.alter(name, func(cat *catalog.Catalog, t *catalog.Table) {
		index := t.NewIndex(cat.NewID(), indexName, parts(t, columns...))
		index.Unique = unique
		t.Indexes = append(t.Indexes, index)
	})
}

func (d *db) refer(name string, key catalog.ForeignKey) error {
	return d.alter(name, func(_ *catalog.Catalog, t *catalog.Table) { t.ForeignKeys = append(t.ForeignKeys, key) })
}

// row parses values such as "1,null,3".
func (d *db) row(name, text string) (row value.Row) {
	for i, field := range strings.Split(text, ",") {
		v, err := d.table(name).Columns[i].Type.ParseText(field, time.UTC)
		if field == "null" {
			v, err = value.Null, nil
		}
		must(d, err)
		row = append(row, v)
	}
	return row
}

func (d *db) insertion(name string, rows ...string) *rel.Insert {
	space, values := &rel.Space{}, &rel.Values{}
	for _, c := range d.table(name).Columns {
		values.Cols = append(values.Cols, space.NewCol(c.Type))
	}
	for _, text := range rows {
		var exprs []*expr.Expr
		for i, v := range d.row(name, text) {
			exprs = append(exprs, expr.NewConst(values.Cols[i].Type, v))
		}
		values.Rows = append(values.Rows, exprs)
	}
	return &rel.Insert{Target: d.target(name), Source: &rel.Query{Space: space, Root: values, Cols: values.Cols}}
}

// scan returns a query that yields what f makes of each row of a table, unless that is nil.
func (d *db) scan(name string, f func(value.Row) value.Row) *rel.Query {
	t := d.table(name)
	q := &rel.Query{Space: &rel.Space{}, Root: &rel.Scan{Table: t}}
	d.queries[q] = func(tx *Tx, _ value.Row, emit func(value.Row) error) (err error) {
		must(d, tx.Reader().Scan(table.Span(t.Primary().ID), false, func(_, stored string) bool {
			if row := f(value.Packed(stored).Unpack(nil)); row != nil {
				err = emit(row)
			}
			return err == nil
		}))
		return err
	}
	return q
}

func (d *db) run(bound rel.Statement) (affected int64, returned []string, err error) {
	s, err := Compile(bound, d.tx.Catalog(), d)
	must(d, err)
	affected, err = s.Run(d.tx, nil, func(row value.Row) error {
		returned = append(returned, fmt.Sprint(row[0].Int()))
		return nil
	})
	return affected, returned, err
}

func (d *db) exec(bound rel.Statement) error {
	_, _, err := d.run(bound)
	return err
}

func (d *db) insert(name string, rows ...string) error { return d.exec(d.insertion(name, rows...)) }

// deleteRange deletes the rows whose key is between two integers.
func (d *db) deleteRange(name string, low, high int64) error {
	return d.exec(&rel.Delete{Target: d.target(name), Source: d.scan(name, func(row value.Row) value.Row {
		if row[0].Int() < low || row[0].Int() > high {
			return nil
		}
		return row
	})})
}

// update calls edit with a copy of each row, and writes those for which it returns true.
func (d *db) update(name string, edit func(value.Row) bool) error {
	return d.exec(&rel.Update{Target: d.target(name), Source: d.scan(name, func(old value.Row) value.Row {
		if row := slices.Clone(old); edit(row) {
			return append(old, row...)
		}
		return nil
	})})
}

// commit applies the transaction or discards it, and starts another.
func (d *db) commit() error {
	c, err := d.tx.Finish()
	if err != nil {
		d.tx.Reset(d.store, d.tx.baseCatalog)
		return err
	}
	d.checkChanges(c)
	must(d, d.store.Apply(c.Batch))
	d.tx.Reset(d.store, c.Catalog)
	d.checkIndexes()
	return nil
}

// checkChanges verifies that replaying a commit's changes on the old rows gives the new.
func (d *db) checkChanges(c Commit) {
	if c.Catalog != d.tx.baseCatalog {
		return
	}
	for _, t := range c.Catalog.Tables {
		rows := map[value.Packed]int{}
		for sign, from := range map[int]store.Reader{1: d.store, -1: d.tx.Reader()} {
			must(d, from.Scan(table.Span(t.Primary().ID), false, func(_, stored string) bool {
				rows[value.Packed(stored)] += sign
				return true
			}))
		}
		for _, change := range c.Changes {
			if change.Table == t.ID {
				rows[change.Old]--
				rows[change.New]++
			}
		}
		if maps.DeleteFunc(rows, func(row value.Packed, n int) bool { return row == "" || n == 0 }); len(rows) > 0 {
			d.Fatalf("the changes to %s do not account for %v", t.Name.Object, rows)
		}
	}
}

// checkIndexes verifies that the store holds each row's entries and nothing else.
func (d *db) checkIndexes() {
	want := storetest.Model{}
	got := storetest.Dump(d, d.store)
	for _, t := range d.tx.Catalog().Tables {
		for _, row := range d.rows(t) {
			want[string(table.AppendKey(nil, t.Primary(), row))] = string(row.Pack())
			for _, index := range t.Indexes[1:] {
				key := string(table.AppendKey(nil, index, row))
				if _, built := got[key]; built || !index.Building {
					want[key] = string(table.AppendSecondaryValue(nil, index, row))
				}
			}
		}
	}
	if !maps.Equal(got, want) {
		d.Fatalf("the store has %d entries that differ from the %d that its rows imply", len(got), len(want))
	}
}

func (d *db) rows(t *catalog.Table) (rows []value.Row) {
	must(d, d.tx.Reader().Scan(table.Span(t.Primary().ID), false, func(_, stored string) bool {
		rows = append(rows, value.Packed(stored).Unpack(nil))
		return true
	}))
	return rows
}

func (d *db) dump(name string) string {
	var rows []string
	for _, row := range d.rows(d.table(name)) {
		rows = append(rows, strings.ReplaceAll(describeRow(&d.tx.Env, d.table(name), row), " ", ""))
	}
	return strings.Join(rows, " ")
}

func (d *db) expect(name, want string) {
	d.Helper()
	if got := d.dump(name); got != want {
		d.Fatalf("%s has %q, want %q", name, got, want)
	}
}

// refuses runs a statement that must fail with an error whose description contains want, and undoes it.
func (d *db) refuses(want string, statement func() error) {
	d.Helper()
	mark := d.tx.Mark()
	err := statement()
	if err == nil {
		d.Fatalf("no error, want %q", want)
	}
	if e := sqlerr.From(err); !strings.Contains(strings.Join([]string{e.Code, e.Message, e.Detail, e.Where}, " | "), want) {
		d.Fatalf("got %#v, want %q", e, want)
	}
	d.tx.RollbackTo(mark)
}
