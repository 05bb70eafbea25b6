package write

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/pgtest"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A duel makes the same random changes here and in PostgreSQL.
type duel struct {
	*db
	rng  *rand.Rand
	conn *pgconn.PgConn
	log  []string
}

func TestForeignKeysMatchPostgres(t *testing.T) {
	conn := pgtest.Connect(t)
	for seed := range uint64(40) {
		d := &duel{db: newDB(t), rng: rand.New(rand.NewPCG(seed, 1)), conn: conn}
		d.createTables()
		for range 30 {
			d.transaction()
		}
		d.agree("DROP TABLE p, q", nil)
	}
}

func pick[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

// agree runs sql, and requires the outcome that was had here. Where several rows are at fault, either may be
// the one that is named, so only codes are compared.
func (d *duel) agree(sql string, ours error) [][][]byte {
	d.log = append(d.log, sql)
	results, err := d.conn.Exec(d.Context(), sql).ReadAll()
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && sqlerr.Is(ours, e.Code) {
		return nil
	} else if err != nil || ours != nil {
		d.Fatalf("%s;\nhere: %v\nPostgreSQL: %v", strings.Join(d.log, ";\n"), ours, err)
	}
	return results[0].Rows
}

func (d *duel) createTables() {
	for _, name := range []string{"p", "q"} {
		typ := pick(d.rng, value.Int2, value.Int8)
		d.create(name, int4, typ, int4)
		d.targets[d.table(name).ID] = rel.Target{Defaults: []*expr.Expr{nil, expr.NewConst(typ, value.Int(1)), nil}}
		d.agree(fmt.Sprintf("CREATE TEMP TABLE %s (a int PRIMARY KEY, b %s DEFAULT 1, c int)", name, typ), nil)
		d.agree(fmt.Sprintf("CREATE UNIQUE INDEX ON %s (c, a)", name), d.index(name, name+"_ca", true, 2, 0))
		if d.rng.IntN(2) == 0 {
			must(d, d.index(name, name+"_b", false, 1))
		}
	}
	for _, child := range []string{"p", "q"} {
		parent := pick(d.rng, "p", "p", "q")
		action := func() catalog.Action {
			return pick(d.rng, catalog.NoAction, catalog.Restrict, catalog.Cascade, catalog.Cascade,
				catalog.SetNull, catalog.SetDefault)
		}
		key := catalog.ForeignKey{
			Name: child + "_fk", Columns: []int{1}, Parent: d.table(parent).ID, ParentColumns: []int{0},
			OnDelete: action(), OnUpdate: action(), Deferrable: true, InitiallyDeferred: d.rng.IntN(2) == 0,
		}
		columns := "(b) REFERENCES " + parent + " (a)"
		if d.rng.IntN(3) == 0 {
			key.Columns, key.ParentColumns, key.MatchFull = []int{1, 2}, []int{0, 2}, d.rng.IntN(2) == 0
			columns = "(b, c) REFERENCES " + parent + " (a, c)" + map[bool]string{true: " MATCH FULL"}[key.MatchFull]
		}
		d.agree(fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s FOREIGN KEY %s ON DELETE %s ON UPDATE %s DEFERRABLE %s",
			child, key.Name, columns, cmp.Or(key.OnDelete, "no action"), cmp.Or(key.OnUpdate, "no action"),
			map[bool]string{true: "INITIALLY DEFERRED"}[key.InitiallyDeferred]), d.refer(child, key))
	}
	must(d, d.commit())
}

func (d *duel) transaction() {
	d.agree("BEGIN", nil)
	for range 1 + d.rng.IntN(4) {
		mark := d.tx.Mark()
		sql, err := d.statement()
		if d.agree("SAVEPOINT s; "+sql, err); err != nil || d.rng.IntN(10) == 0 {
			d.tx.RollbackTo(mark)
			d.agree("ROLLBACK TO s", nil)
		}
	}
	d.agree("COMMIT", d.commit())
	for _, name := range []string{"p", "q"} {
		want := d.agree("SELECT string_agg(concat_ws(',', a, coalesce(b::text, 'null'), coalesce(c::text, 'null')), ' ' "+
			"ORDER BY a) FROM "+name, nil)
		if got := d.dump(name); got != string(want[0][0]) {
			d.Fatalf("%s;\nhere: %s\nPostgreSQL: %s", strings.Join(d.log, ";\n"), got, want[0][0])
		}
	}
}

func (d *duel) statement() (string, error) {
	name, key, other := pick(d.rng, "p", "q"), d.rng.Int64N(6), d.rng.Int64N(6)
	switch d.rng.IntN(12) {
	case 0:
		return fmt.Sprintf("DELETE FROM %s WHERE a BETWEEN %d AND %d", name, key, other), d.deleteRange(name, key, other)
	case 1:
		return fmt.Sprintf("DELETE FROM %s WHERE a = %d", name, key), d.deleteRange(name, key, key)
	case 2:
		deferred, names := key%2 == 0, pick(d.rng, nil, []string{name + "_fk"})
		return fmt.Sprintf("SET CONSTRAINTS %s %s", cmp.Or(strings.Join(names, ""), "ALL"),
			map[bool]string{true: "DEFERRED", false: "IMMEDIATE"}[deferred]), d.tx.SetConstraints(names, deferred)
	case 3, 4, 5, 6:
		column := pick(d.rng, 0, 0, 1, 2)
		return fmt.Sprintf("UPDATE %s SET %c = %d WHERE a = %d", name, 'a'+column, other, key),
			d.update(name, func(row value.Row) bool {
				matches := row[0].Int() == key
				row[column] = value.Int(other)
				return matches
			})
	}
	row := fmt.Sprint(key, ",", pick[any](d.rng, other, other, key, "null"), ",", pick(d.rng, "0", "0", "0", "null"))
	return fmt.Sprintf("INSERT INTO %s VALUES (%s)", name, row), d.insert(name, row)
}

func (d *db) cascading(child, parent string) error {
	return d.refer(child, catalog.ForeignKey{
		Name: "fk", Columns: []int{1}, Parent: d.table(parent).ID, ParentColumns: []int{0},
		OnDelete: catalog.Cascade, OnUpdate: catalog.Cascade,
	})
}

func TestDeepCascade(t *testing.T) {
	d := newDB(t)
	d.create("t", int4, int4)
	must(t, d.index("t", "i", false, 1))
	must(t, d.cascading("t", "t"))
	must(t, d.copy("0,0\n1,1\n"+lines(2, 20_000, func(i int) any { return i - 1 })))
	must(t, d.deleteRange("t", 1, 1))
	must(t, d.commit())
	d.expect("t", "0,0")
}

func TestReferencesAcrossTypes(t *testing.T) {
	for _, indexed := range []bool{false, true} {
		d := newDB(t)
		d.create("p", value.Numeric)
		d.create("q", int4, value.Int2)
		if indexed {
			must(t, d.index("q", "i", false, 1))
		}
		must(t, d.cascading("q", "p"))
		must(t, d.insert("p", "1.6", "2.0", "3.4", "100000"))
		must(t, d.insert("q", "1,2"))
		d.refuses(`23503 | insert or update on table "q" violates foreign key constraint "fk" | `+
			`Key (b)=(3) is not present in table "p".`, func() error { return d.insert("q", "2,3") })
		rekey := func(from, to string) error {
			return d.update("p", func(row value.Row) bool {
				return row.Identical(d.row("p", from)) && copy(row, d.row("p", to)) > 0
			})
		}
		must(t, cmp.Or(rekey("1.6", "7"), rekey("100000", "8")))
		d.expect("q", "1,2")
		d.refuses("22003", func() error { return rekey("2.0", "40000") })
		must(t, rekey("2.0", "9.00"))
		d.expect("q", "1,9")
	}
}

func TestDeferredCheckOutlivesSchemaChange(t *testing.T) {
	d := newDB(t)
	d.create("p", int4)
	d.create("q", int4, int4)
	must(t, d.refer("q", catalog.ForeignKey{
		Name: "fk", Columns: []int{1}, Parent: d.table("p").ID, ParentColumns: []int{0}, Deferrable: true,
	}))
	must(t, cmp.Or(d.insert("p", "1"), d.insert("q", "1,1"), d.tx.SetConstraints(nil, true), d.deleteRange("p", 1, 1)))
	d.refuses(`55006 | cannot ALTER TABLE "p" because it has pending`, func() error { return d.index("p", "i", false, 0) })
	d.refuses("42704", func() error { return d.tx.SetConstraints([]string{"other"}, true) })
	cat, q := d.tx.editTable(d.table("q").ID)
	q.ForeignKeys[0].Name = "renamed"
	_, err := d.tx.ChangeSchema(&rel.SchemaChange{Catalog: cat})
	must(t, err)
	d.refuses(`23503 | update or delete on table "p" violates foreign key constraint "renamed" on table "q" | `+
		`Key (a)=(1) is still referenced from table "q".`, func() error { _, err := d.tx.Finish(); return err })
}
