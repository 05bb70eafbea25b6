package write

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

var int4 = value.Int4

func TestConstraintsInOrder(t *testing.T) {
	d := newDB(t)
	d.create("t", int4, int4, int4)
	b, c := expr.NewColumn(int4, 1), expr.NewColumn(int4, 2)
	positive := expr.Predicate(expr.Gt, c, expr.NewConst(int4, value.Int(0)))
	d.targets[d.table("t").ID] = rel.Target{Generated: []*expr.Expr{nil, nil, b}, Checks: []*expr.Expr{positive, positive}}
	must(t, d.alter("t", func(_ *catalog.Catalog, t *catalog.Table) {
		t.Checks = []catalog.Check{{Name: "z"}, {Name: "y"}}
	}))
	must(t, d.index("t", "t_c", true, 2))
	must(t, d.insert("t", "1,5,null", "2,null,null", "3,null,null"))
	for row, want := range map[string]string{
		"null,0,null": `23502 | null value in column "a" of relation "t" violates not-null constraint | ` +
			`Failing row contains (null, 0, 0).`,
		"1,0,null": `23514 | new row for relation "t" violates check constraint "y"`,
		"1,5,null": `23505 | duplicate key value violates unique constraint "t_pkey" | Key (a)=(1) already exists.`,
		"4,5,null": `"t_c" | Key (c)=(5) already exists.`,
	} {
		d.refuses(want, func() error { return d.insert("t", row) })
	}
	must(t, d.commit())
	d.expect("t", "1,5,5 2,null,null 3,null,null")
}

func TestUpdates(t *testing.T) {
	d := newDB(t)
	d.create("t", value.Numeric, value.Text)
	must(t, d.index("t", "t_b", true, 1))
	must(t, d.insert("t", "1.0,x", "2,y"))
	must(t, d.commit())

	must(t, d.update("t", func(value.Row) bool { return true }))
	if c, err := d.tx.Finish(); err != nil || !c.Empty || len(c.Changes) > 0 {
		t.Errorf("an update that changed nothing gave %+v, %v", c, err)
	}
	must(t, d.update("t", func(row value.Row) bool { return row[1].Str() == "x" && copy(row, d.row("t", "1.00")) > 0 }))
	d.refuses("23505", func() error {
		return d.update("t", func(row value.Row) bool { row[1] = value.String("y"); return true })
	})
	d.refuses("54000", func() error { return d.insert("t", "3,"+strings.Repeat("x", maxKeySize)) })
	must(t, d.commit())
	d.expect("t", "1.00,x 2,y")
}

func TestStatementDoesNotSeeItsOwnWrites(t *testing.T) {
	d := newDB(t)
	d.create("t", int4)
	must(t, d.insert("t", "1", "2"))
	count := d.scan("t", func(row value.Row) value.Row { return row })
	source := d.scan("t", func(row value.Row) value.Row { return value.Row{value.Int(row[0].Int() + 10)} })
	affected, returned, err := d.run(&rel.Insert{Target: d.target("t"), Source: source, Returning: count})
	if err != nil || affected != 2 || !slices.Equal(returned, []string{"1", "2", "1", "2"}) {
		t.Errorf("affected %d, returned %v, %v", affected, returned, err)
	}
	d.expect("t", "1 2 11 12")
}

func TestFirstOfRepeatedRowsCounts(t *testing.T) {
	d := newDB(t)
	d.create("t", int4, int4)
	must(t, d.insert("t", "1,0", "2,0"))
	n := int64(0)
	source := d.scan("t", func(value.Row) value.Row {
		n++
		return append(d.row("t", "1,0"), value.Int(1), value.Int(n))
	})
	source.Root = &rel.Join{}
	if affected, _, err := d.run(&rel.Update{Target: d.target("t"), Source: source}); affected != 1 || err != nil {
		t.Errorf("affected %d, %v", affected, err)
	}
	d.expect("t", "1,1 2,0")
}

func TestOnConflict(t *testing.T) {
	d := newDB(t)
	d.create("t", int4, int4, int4)
	must(t, d.index("t", "t_b", true, 1))
	must(t, d.insert("t", "1,1,5", "2,2,5"))
	// ON CONFLICT (b) DO UPDATE SET c = excluded.c WHERE excluded.c >= t.c RETURNING a
	upsert := func(rows ...string) *rel.Insert {
		s := d.insertion("t", rows...)
		space := s.Source.Space
		var given []rel.Col
		for range 6 {
			given = append(given, space.NewCol(int4))
		}
		where := &rel.Filter{Input: rel.OneRow(), Cond: expr.Predicate(expr.Ge, given[5].Expr(), given[2].Expr())}
		update := &rel.Query{Space: space, Root: where, Given: given, Cols: []rel.Col{given[0], given[1], given[5]}}
		s.OnConflict = &rel.OnConflict{Arbiters: d.table("t").Indexes[1:], Update: update}
		s.Returning = &rel.Query{Space: space, Root: rel.OneRow(), Given: given[:3], Cols: given[:1]}
		return s
	}
	_, returned, err := d.run(upsert("7,1,0", "8,1,9", "9,2,0", "3,null,0", "4,null,0"))
	if err != nil || !slices.Equal(returned, []string{"1", "3", "4"}) {
		t.Errorf("returned %v, %v", returned, err)
	}
	d.refuses("21000", func() error { return d.exec(upsert("7,7,0", "8,7,0")) })
	d.refuses("21000", func() error { return d.exec(upsert("7,2,5", "8,2,5")) })
	d.refuses("t_pkey", func() error { return d.exec(upsert("1,7,0")) })

	ignore := d.insertion("t", "1,6,0", "5,2,0", "6,6,0", "7,6,0")
	ignore.OnConflict = &rel.OnConflict{Arbiters: d.table("t").Indexes}
	must(t, d.exec(ignore))
	must(t, d.commit())
	d.expect("t", "1,1,9 2,2,5 3,null,0 4,null,0 6,6,0")
}

func (d *db) copy(data string) error {
	c := &rel.CopyFrom{Target: d.target("t"), Columns: []int{0, 1}, Format: rel.CopyFormat{Delimiter: ',', Null: "null"}}
	_, err := d.tx.Copy(c, strings.NewReader(data))
	return err
}

func lines(from, to int, second func(int) any) string {
	var b strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&b, "%d,%v\n", i, second(i))
	}
	return b.String()
}

func same(i int) any { return i }

func TestCopyFindsDuplicatesOnEachSideOfCeilings(t *testing.T) {
	d := newDB(t)
	d.create("t", int4, int4, int4)
	d.targets[d.table("t").ID] = rel.Target{Defaults: []*expr.Expr{nil, nil, expr.NewConst(int4, value.Int(7))}}
	must(t, d.index("t", "t_b", true, 1))
	must(t, d.copy("1,1\n50,50\n"))
	must(t, d.commit())
	must(t, d.copy("60,60\n"))
	for _, n := range []int{1, 50, 60, 100, 150, 200} {
		for _, last := range []string{fmt.Sprint(n, ",999"), fmt.Sprint("999,", n)} {
			d.refuses(fmt.Sprintf("=(%d) already exists. | COPY t, line 102", n),
				func() error { return d.copy(lines(100, 200, same) + last) })
		}
	}
	must(t, d.commit())
	d.expect("t", "1,1,7 50,50,7 60,60,7")
}

func TestCancellation(t *testing.T) {
	d := newDB(t)
	d.create("t", int4, int4)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	d.tx.Context = ctx
	d.refuses("57014", func() error { return d.copy(lines(1, 1000, same)) })
}

// preparedInsert returns a function that commits a row to a table with a secondary index and a foreign key.
func preparedInsert(d *db) func() {
	d.create("p", int4)
	d.create("t", value.Int8, int4)
	must(d, d.index("t", "t_b", false, 1))
	must(d, d.cascading("t", "p"))
	must(d, d.insert("p", "1"))
	must(d, d.commit())
	bound := d.insertion("t", "0,1")
	bound.Source.Root.(*rel.Values).Rows[0][0] = expr.NewParam(value.Int8, 0)
	s, err := Compile(bound, d.tx.Catalog(), d)
	must(d, err)
	params := value.Row{value.Int(0)}
	return func() {
		params[0] = value.Int(params[0].Int() + 1)
		_, err := s.Run(d.tx, params, nil)
		c, finishErr := d.tx.Finish()
		if err := cmp.Or(err, finishErr, d.store.Apply(c.Batch)); err != nil {
			d.Fatal(err)
		}
		d.tx.Reset(d.store, c.Catalog)
	}
}

func TestInsertAllocatesOnlyWhatItStores(t *testing.T) {
	const row, changes, entries = 1, 1, 2
	if got := testing.AllocsPerRun(1000, preparedInsert(newDB(t))); got > row+changes+entries {
		t.Errorf("%v allocations", got)
	}
}

func BenchmarkInsert(b *testing.B) {
	for insert := preparedInsert(newDB(b)); b.Loop(); {
		insert()
	}
}

func BenchmarkCopyMillion(b *testing.B) {
	data := lines(1, 1_000_000, func(i int) any { return i * 7919 % 100_003 })
	for b.Loop() {
		d := newDB(b)
		d.create("t", value.Int8, int4)
		must(b, d.index("t", "t_b", false, 1))
		must(b, d.copy(data))
		c, err := d.tx.Finish()
		must(b, cmp.Or(err, d.store.Apply(c.Batch)))
	}
}
