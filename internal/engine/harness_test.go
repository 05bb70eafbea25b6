package engine

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/freshetdb/freshet/internal/pgtest"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/store/disk"
	"github.com/freshetdb/freshet/internal/value"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// open opens a database that is closed when the test ends: on options.Disk.FS if that is set, and else in memory.
func open(t *testing.T, options Options) *Engine {
	t.Helper()
	dir := Memory
	if options.Disk.FS != nil {
		dir = "db"
	}
	e, err := Open(dir, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() }) // a test that cares closes it itself
	return e
}

func on(files vfs.FS) Options { return Options{Disk: disk.Options{FS: files}} }

// eachStore runs a test with each of the ways in which a commit reaches the graph.
func eachStore(t *testing.T, test func(*testing.T, Options)) {
	unsynced := on(vfs.NewMem())
	unsynced.NoSync = true
	t.Run("memory", func(t *testing.T) { test(t, Options{}) })
	t.Run("disk", func(t *testing.T) { test(t, on(vfs.NewMem())) })
	t.Run("unsynced", func(t *testing.T) { test(t, unsynced) })
}

// A client is a session that reports to a test. Any goroutine may use it.
type client struct {
	*Session
	t *testing.T
}

// connect returns a client that has run some statements.
func connect(t *testing.T, e *Engine, script ...string) client {
	t.Helper()
	c := client{e.NewSession(), t}
	for _, sql := range script {
		c.do(sql)
	}
	return c
}

// try returns a script's last rows, as "1,a; 2,b", or else its SQLSTATE.
func (c client) try(sql string) string { return outcome(c.Script(c.t.Context(), sql)) }

func (c client) do(sql string) Result {
	c.t.Helper()
	result, err := c.Script(c.t.Context(), sql)
	if err != nil {
		c.t.Errorf("%s: %v", sql, err)
	}
	return result
}

func (c client) expect(sql, want string) {
	c.t.Helper()
	if got := c.try(sql); got != want {
		c.t.Errorf("%s gave %q, want %q", sql, got, want)
	}
}

// prepare returns a named statement, which reads entries from its first run.
func (c client) prepare(sql string) *Prepared {
	c.t.Helper()
	p, err := c.Prepare(sql, nil)
	if err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	p.Named = true
	return p
}

func (c client) read(p *Prepared, params ...int) string {
	return outcome(c.Run(c.t.Context(), p, integers(params)))
}

// start runs a script in the background.
func (c client) start(sql string) <-chan string {
	done := make(chan string, 1)
	go func() { done <- c.try(sql) }()
	return done
}

func integers(numbers []int) (row value.Row) {
	for _, n := range numbers {
		row = append(row, value.Int(int64(n)))
	}
	return row
}

func outcome(r Result, err error) string {
	if err != nil {
		return sqlerr.From(err).Code
	}
	return strings.Join(texts(r, time.UTC), "; ")
}

func texts(r Result, zone *time.Location) (rows []string) {
	for packed := range r.Rows.Rows() {
		row, cells := packed.Unpack(nil), make([]string, len(r.Columns))
		for i, column := range r.Columns {
			if cells[i] = "NULL"; !row[i].IsNull() {
				cells[i] = cmp.Or(column.Type.Text(row[i], zone), "''")
			}
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	return rows
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
