package engine

import (
	"fmt"
	"testing"
)

func TestStateDoesNotGrowWithTheTable(t *testing.T) {
	for _, sql := range []string{
		"SELECT count(*), sum(n), avg(n) FROM t WHERE k = 1",
		"SELECT id FROM t WHERE k = 1 ORDER BY id DESC LIMIT 5",
		"SELECT t.id, p.name FROM t JOIN p ON p.id = t.k WHERE t.n % 3 = 0 ORDER BY t.id LIMIT 5",
		"SELECT p.name, count(t.id) FROM p LEFT JOIN t ON t.k = p.id GROUP BY p.name",
		"SELECT name FROM p WHERE EXISTS (SELECT FROM t WHERE t.k = p.id) AND id = 1",
		"SELECT max(id) FROM t",
	} {
		e := open(t, Options{})
		c := connect(t, e, "CREATE TABLE t (id int PRIMARY KEY, k int, n int)", "CREATE INDEX ON t (k)",
			"CREATE TABLE p (id int PRIMARY KEY, name text)", "INSERT INTO p VALUES (0, 'even'), (1, 'odd')")
		p := c.prepare(sql)
		bytesWithMore := func(from, to int) int64 {
			c.do(fmt.Sprintf("INSERT INTO t SELECT i, i %% 2, i FROM generate_series(%d, %d) i", from, to))
			c.read(p)
			return e.Stats().Bytes
		}
		small := bytesWithMore(1, 100)
		var large int64
		for from := 101; from < 3000; from += 100 {
			large = bytesWithMore(from, from+99)
		}
		if misses := e.Stats().Misses; small == 0 || large > small*3/2 || misses != 1 {
			t.Errorf("%s\nheld %d bytes, and %d with thirty times the rows, after %d fills", sql, small, large, misses)
		}
	}
}
