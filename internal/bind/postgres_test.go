package bind_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshetdb/freshet/internal/bind"
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/pgtest"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

func readTestdata(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/bind/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func testEnv(t testing.TB) bind.Env {
	t.Helper()
	env := bind.Env{Catalog: catalog.New()}
	statements, err := bind.Parse(readTestdata(t, "schema.sql"))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range statements {
		change, err := s.SchemaChange(env)
		if err != nil {
			t.Fatalf("%s: %v", s.Text(), err)
		}
		env.Catalog = change.Catalog
	}
	return env
}

func connectWithSchema(t *testing.T) *pgconn.PgConn {
	t.Helper()
	conn := pgtest.Connect(t)
	if err := conn.Exec(t.Context(), readTestdata(t, "schema.sql")).Close(); err != nil {
		t.Fatal(err)
	}
	return conn
}

func bindSQL(env bind.Env, sql string) (*rel.Bound, error) {
	statements, err := bind.Parse(sql)
	if err != nil {
		return nil, err
	}
	return statements[0].Bind(env, nil)
}

// corpus returns the statements in testdata, which are one to a line.
func corpus(t testing.TB) (statements []string) {
	for _, name := range []string{"expressions.sql", "queries.sql", "writes.sql"} {
		for line := range strings.Lines(readTestdata(t, name)) {
			if !strings.HasPrefix(line, "--") {
				statements = append(statements, strings.TrimSpace(line))
			}
		}
	}
	return statements
}

// comparableOID makes one of the OIDs of user-defined types, which each database picks for itself.
func comparableOID(oid uint32) uint32 { return min(oid, 16384) }

func describe(bound *rel.Bound, err error) (description, message string) {
	if err != nil {
		e := sqlerr.From(err)
		return fmt.Sprint(e.Code, " at ", e.Position), e.Message
	}
	for _, t := range bound.Params {
		description += fmt.Sprintf("$%d ", comparableOID(t.OID))
	}
	for _, c := range bound.Columns {
		description += fmt.Sprintf("%s:%d(%d) ", c.Name, comparableOID(c.Type.OID), c.Type.Modifier)
	}
	return description, ""
}

func describeInPostgres(t *testing.T, conn *pgconn.PgConn, sql string) (description, message string) {
	d, err := conn.Prepare(t.Context(), "", sql, nil)
	if err == nil && len(d.ParamOIDs) == 0 && strings.Contains(sql, "ON CONFLICT") {
		err = conn.Exec(t.Context(), "EXPLAIN "+sql).Close() // PostgreSQL picks the arbiters as it plans
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Sprint(e.Code, " at ", e.Position), e.Message
	} else if err != nil {
		t.Fatal(err)
	}
	for _, oid := range d.ParamOIDs {
		description += fmt.Sprintf("$%d ", comparableOID(oid))
	}
	for _, f := range d.Fields {
		description += fmt.Sprintf("%s:%d(%d) ", f.Name, comparableOID(f.DataTypeOID), f.TypeModifier)
	}
	return description, ""
}

func TestDescriptionsMatchPostgres(t *testing.T) {
	env, conn := testEnv(t), connectWithSchema(t)
	for _, sql := range corpus(t) {
		got, gotMessage := describe(bindSQL(env, sql))
		if want, wantMessage := describeInPostgres(t, conn, sql); got != want {
			t.Errorf("%s\n got %s %s\nwant %s %s", sql, got, gotMessage, want, wantMessage)
		}
	}
}

func TestCopyOptionsMatchPostgres(t *testing.T) {
	env, conn := testEnv(t), connectWithSchema(t)
	for _, rest := range []string{
		"t FROM STDIN", "g FROM STDIN CSV HEADER", "t (s, id) FROM STDIN WITH DELIMITER '|' NULL ''",
		"t FROM STDIN (FORMAT csv, QUOTE '''', ESCAPE '\\', FORCE_NULL (s), FORCE_NOT_NULL (v), ENCODING 'UTF-8')",
		"nope FROM STDIN", "t (nope) FROM STDIN", "t (a, a) FROM STDIN", "g (twice) FROM STDIN",
		"t FROM STDIN (FORMAT xml)", "t FROM STDIN (nope)", "t FROM STDIN (NULL 'a', NULL 'b')",
		"t FROM STDIN (DELIMITER 'ab')", "t FROM STDIN (DELIMITER 'a')", "t FROM STDIN (DELIMITER)",
		"t FROM STDIN (QUOTE 'q')", "t FROM STDIN (FORMAT binary, NULL '')", "t FROM STDIN (HEADER maybe)",
		"t FROM STDIN (FORMAT csv, QUOTE ',')", "t (a) FROM STDIN (FORMAT csv, FORCE_NULL (s))",
	} {
		var got, want string
		if _, err := bindSQL(env, "COPY "+rest); err != nil {
			got = sqlerr.From(err).Code
		}
		_, err := conn.CopyFrom(t.Context(), strings.NewReader(""), "COPY "+rest)
		if e, ok := errors.AsType[*pgconn.PgError](err); ok {
			want = e.Code
		}
		if got != want {
			t.Errorf("COPY %s: got %q, want %q", rest, got, want)
		}
	}
}
