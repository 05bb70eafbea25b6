package pgwire

import (
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/pgtest"
)

type sample struct {
	ID    int64
	Flag  bool
	Ratio float64
	Price float64
	Name  string
	Blob  []byte
	At    time.Time
	Tags  []int32
	Doc   map[string]any
	Mood  string
	None  *string
}

func TestPgxRoundTripsValuesInEveryMode(t *testing.T) {
	conn, ctx := serve(t, engine.Options{}).pgx(), t.Context()
	must(conn.Exec(ctx, `CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE s (id int8 PRIMARY KEY, flag bool, ratio float8,
		price numeric(6,2), name text, blob bytea, at timestamptz, tags int[], doc jsonb, mood mood, "none" text)`))
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec,
		pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		w := sample{
			int64(mode), true, 0.1, 12.5, "é'", []byte{0, 255}, time.Unix(1e9, 1000).UTC(),
			[]int32{1, 2}, map[string]any{"a": 1.0}, "ok", nil,
		}
		must(conn.Exec(ctx, "INSERT INTO s VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
			mode, w.ID, w.Flag, w.Ratio, w.Price, w.Name, w.Blob, w.At, w.Tags, `{"a": 1}`, w.Mood, w.None))
		for range 2 { // a miss and a hit
			got := must(pgx.CollectOneRow(must(conn.Query(ctx, "SELECT * FROM s WHERE id = $1", mode, w.ID)), pgx.RowToStructByPos[sample]))
			if got.At = got.At.UTC(); !reflect.DeepEqual(got, w) {
				t.Errorf("%v: got %v, want %v", mode, got, w)
			}
		}
	}
}

func TestPgxCopiesAndBatches(t *testing.T) {
	conn, ctx := serve(t, engine.Options{}).pgx(), t.Context()
	must(conn.Exec(ctx, "CREATE TABLE t (id int PRIMARY KEY, v text)"))
	const rows = 20_000
	source := pgx.CopyFromSlice(rows, func(i int) ([]any, error) { return []any{i, fmt.Sprint("row ", i)}, nil })
	if n := must(conn.CopyFrom(ctx, pgx.Identifier{"t"}, []string{"id", "v"}, source)); n != rows {
		t.Fatalf("copied %d rows", n)
	}
	insert := func(ids ...int) error {
		var batch pgx.Batch
		for _, id := range ids {
			batch.Queue("INSERT INTO t VALUES ($1)", id)
		}
		return conn.SendBatch(ctx, &batch).Close()
	}
	check(t, insert(-1, -2))
	refusal, _ := errors.AsType[*pgconn.PgError](insert(-3, 5))
	if refusal == nil || refusal.Code != "23505" ||
		refusal.TableName != "t" || refusal.ConstraintName != "t_pkey" || refusal.Detail == "" {
		t.Errorf("a duplicate gets %#v", refusal)
	}
	ids := must(pgx.CollectRows(must(conn.Query(ctx, "SELECT id FROM t ORDER BY id")), pgx.RowTo[int]))
	if len(ids) != rows+2 || ids[0] != -2 || ids[rows+1] != rows-1 {
		t.Errorf("%d rows, from %d", len(ids), ids[0])
	}
}

func TestErrorFields(t *testing.T) {
	conn, ctx := serve(t, engine.Options{}).pgx(), t.Context()
	refusal := func(sql string, args ...any) *pgconn.PgError {
		_, err := conn.Exec(ctx, sql, args...)
		e, ok := errors.AsType[*pgconn.PgError](err)
		if !ok {
			t.Fatalf("%s: %v", sql, err)
		}
		return e
	}
	must(conn.Exec(ctx, "CREATE TABLE t (id int NOT NULL)"))
	must(conn.Prepare(ctx, "all", "SELECT * FROM t"))
	must(conn.Exec(ctx, "ALTER TABLE t ADD v text"))
	got := []any{
		refusal("SELECT nope").Position, refusal("INSERT INTO t VALUES (NULL)").ColumnName,
		refusal("SELECT $1::int", "x").Where, refusal("all").Routine,
	}
	if want := []any{int32(8), "id", "unnamed portal parameter $1", "RevalidateCachedQuery"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func runProgram(t *testing.T, input, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), pgtest.Program(t, name), args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
	return string(output)
}

func TestPsql(t *testing.T) {
	const script = "CREATE TABLE t (id int, v text);\nCOPY t FROM STDIN csv;\n1,a\n2,b\n\\.\nSELECT *, current_user FROM t ORDER BY id;\n"
	got := runProgram(t, script, "psql", "-XAt", "-v", "ON_ERROR_STOP=1", serve(t, engine.Options{}).url())
	if want := "CREATE TABLE\nCOPY 2\n1|a|ann\n2|b|ann\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPgbench(t *testing.T) {
	const script = "\\set id random(1, 2)\nBEGIN;\nUPDATE t SET n = n + 1 WHERE id = :id;\nEND;\nSELECT n FROM t WHERE id = :id;\n"
	s := serve(t, engine.Options{})
	c := s.connect()
	c.exec("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0)")
	runProgram(t, script, "pgbench", "-n", "-M", "prepared", "-c", "4", "-t", "50", "-f", "-", s.url())
	c.expectValue("SELECT sum(n) FROM t", "200")
}
