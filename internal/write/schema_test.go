package write

import (
	"testing"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

func TestNewConstraintsAreVerified(t *testing.T) {
	d := newDB(t)
	d.create("t", int4, int4, int4)
	must(t, d.insert("t", "1,5,null", "2,5,null"))
	d.refuses(`23505 | could not create unique index "i" | Key (b)=(5) is duplicated.`,
		func() error { return d.index("t", "i", true, 1) })
	d.refuses(`23502 | column "c" of relation "t" contains null values`, func() error {
		return d.alter("t", func(_ *catalog.Catalog, t *catalog.Table) { t.Columns[2].NotNull = true })
	})
	d.refuses(`Key (b)=(5) is not present in table "t".`, func() error {
		return d.cascading("t", "t")
	})
	must(t, d.index("t", "i", true, 2))
	must(t, d.commit())
}

func TestLoadKeepsRowNumbersAndErasesOldIndexes(t *testing.T) {
	d := newDB(t)
	d.create("t", int4, int4)
	must(t, d.index("t", "i", false, 1))
	must(t, d.insert("t", "1,70", "2,null", "3,50"))
	must(t, d.commit())

	cat, next := d.tx.editTable(d.table("t").ID)
	next.Columns[1].Hidden = true
	next.Indexes = []*catalog.Index{{ID: cat.NewID(), Key: parts(next, 1), Declared: 1, Unique: true}}
	load := &rel.Insert{Target: &rel.Target{Table: next}, Source: d.scan("t", func(row value.Row) value.Row { return row })}
	loaded, err := d.tx.ChangeSchema(&rel.SchemaChange{Catalog: cat, Loads: []*rel.Insert{load}})
	if loaded != 3 || err != nil {
		t.Fatalf("loaded %d, %v", loaded, err)
	}
	must(t, d.insert("t", "2,null"))
	must(t, d.commit())
	d.expect("t", "2 2 3 1")
}

func TestBackfillAmongWrites(t *testing.T) {
	d := newDB(t)
	d.create("t", int4, int4)
	must(t, d.copy(lines(1, 100, same)))
	older, err := Compile(d.insertion("t", "0,0"), d.tx.Catalog(), d)
	must(t, err)
	id := d.table("t").ID
	index := d.tx.AddIndex(id, "auto", parts(d.table("t"), 1))
	for from, done, round := "", false, int64(0); !done; round++ {
		from, done, err = d.tx.Backfill(id, index, from, 7)
		must(t, err)
		must(t, d.update("t", func(row value.Row) bool { row[1] = value.Int(round); return row[0].Int()%30 == round }))
		must(t, d.deleteRange("t", 7*round+8, 7*round+8))
		must(t, d.commit())
	}
	if d.table("t").Index(index).Building {
		t.Error("the index is still Building")
	}
	_, err = older.Run(d.tx, nil, nil)
	must(t, err)
	must(t, d.commit())
}
