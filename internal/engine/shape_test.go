package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A second statement keeps a text from having a shape, so the same text with one is the judge.
func TestAShapeChangesNoAnswerErrorOrName(t *testing.T) {
	types := []string{
		"int2", "int4", "int8", "float4", "float8", "numeric", "numeric(3,1)", "text", "varchar(2)", "bool", "date",
		"timestamptz", "timestamp(0)", "interval", "interval day", "uuid", "jsonb", "json", "bytea", "int[]", "mood",
	}
	literals := []string{
		"1", "-1", "007", "40000", "-2147483648", "9007199254740993", "99999999999999999999", "0.1", "1.", "-1.50", "-0.0",
		"'1'", "' 1 '", "''", "'a''b'", "'ok'", "'{1}'", "'2020-01-02 03:04:05.6'", "'today'", "'é'",
	}
	options := Options{Clock: stoppedClock{}}
	shaped, plain := connect(t, open(t, options)), connect(t, open(t, options))
	answer := func(c client, sql string, suffix string) string {
		statements, err := c.Parse(sql + suffix)
		var r Result
		if err == nil {
			r, err = c.Run(t.Context(), statements[0], nil)
		}
		if err != nil {
			return fmt.Sprintf("%+v", *sqlerr.From(err))
		}
		return fmt.Sprint(r.Command, r.Count, len(r.Columns), describeColumns(r), texts(r, time.UTC))
	}
	compare := func(sql string) {
		if got, want := answer(shaped, sql, ""), answer(plain, sql, "; SELECT"); got != want {
			t.Errorf("%s gave\n%s, want\n%s", sql, got, want)
		}
	}
	compare("CREATE TYPE mood AS ENUM ('ok', '1')")
	for i, typ := range types {
		compare(fmt.Sprintf("CREATE TABLE t%d (id serial PRIMARY KEY, v %s)", i, typ))
		for _, literal := range literals {
			for _, form := range []string{
				"INSERT  INTO @ (v) VALUES (?) RETURNING V, ?",
				`SELECT /* é */ id AS "Id", V FROM @ WHERE v=? ORDER BY 1`,
				"UPDATE @ SET v = ? WHERE id = 0 OR v IN (?, ?)  RETURNING v",
				"DELETE FROM @ WHERE v > ? AND id = 2",
			} {
				compare(strings.NewReplacer("@", fmt.Sprint("t", i), "?", literal).Replace(form))
			}
		}
	}
	for _, sql := range []string{
		"SELECT v = 1 FROM t1 GROUP BY ROLLUP (v = 1), v ORDER BY 1",
		"SELECT   missing FROM t1 WHERE v = 1", "SELECT  FROM t1 WHERE v = 1  AND AND", "SELECT 1 WHERE  $1 = 1",
		"SELECT 1 WHERE NULL = 1", "SELECT  1  INTO other FROM t1 WHERE v = 1",
	} {
		compare(sql)
	}
	if s := shaped.engine.Stats().PlanCache; s.Hits < 1000 || s.Unshared > s.Hits+s.Misses-300 {
		t.Errorf("too few texts shared a plan: %+v", s)
	}
}

func describeColumns(r Result) (columns []string) {
	for _, c := range r.Columns {
		columns = append(columns, fmt.Sprint(c.Name, " ", c.Type))
	}
	return columns
}

type stoppedClock struct{ systemClock }

func (stoppedClock) Now() time.Time { return time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC) }

func TestTextsOfOneShapeShareAPlanAndAViewWithItsPreparedForm(t *testing.T) {
	e := open(t, Options{})
	c := connect(t, e, "CREATE TABLE t (id bigint PRIMARY KEY, n int); INSERT INTO t VALUES (1, 10), (2, 20)")
	literal := c.prepare("SELECT n FROM t WHERE id = 2")
	sub := c.subscribe("select n from t where id=1")
	sub.expect("reset 10")
	equal(t, "with a parameter", c.read(c.prepare("SELECT n FROM t WHERE id = $1"), 2), "20")
	equal(t, "with a literal", c.read(literal), "20")
	equal(t, "entries", e.Stats().Entries, 2)
	equal(t, "plans", fmt.Sprint(len(e.Plans()), e.Plans()[0].Hits), "1 2")

	c.do("ALTER TABLE t ALTER id TYPE float4")
	equal(t, "once the literal does not fit", c.read(literal), "20")
	c.do("ALTER TABLE t ALTER id TYPE text")
	equal(t, "once it is an error", c.read(literal), sqlerr.UndefinedFunction)
}

func BenchmarkParse(b *testing.B) {
	for name, texts := range map[string]int{"same text": 1, "same shape": 1 << 16} {
		b.Run(name, func(b *testing.B) {
			e, _ := Open(Memory, Options{})
			defer e.Close()
			s, sqls := e.NewSession(), make([]string, texts)
			_, _ = s.Script(b.Context(), "CREATE TABLE votes (id int PRIMARY KEY, story int)")
			for i := range sqls {
				sqls[i] = fmt.Sprint("SELECT count(*) FROM votes WHERE story = ", i)
			}
			for i := 0; b.Loop(); i++ {
				if _, err := s.Script(b.Context(), sqls[i%texts]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
