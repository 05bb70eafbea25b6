package remote_test

import (
	"context"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sourcetest"
	"github.com/freshetdb/freshet/internal/value"
)

const notes = "CREATE TABLE notes (id int PRIMARY KEY, author int)"

func people(versioned bool) string {
	sql := "CREATE FOREIGN TABLE people " + sourcetest.Columns + " SERVER far"
	if versioned {
		sql += " OPTIONS (version_column 'rev')"
	}
	return sql
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// open opens a database on options.Disk.FS if that is set, and else in memory.
func open(t testing.TB, options engine.Options, script ...string) *engine.Engine {
	t.Helper()
	dir := engine.Memory
	if options.Disk.FS != nil {
		dir = "db"
	}
	db, err := engine.Open(dir, options)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	for _, sql := range script {
		run(t, db, sql)
	}
	return db
}

func run(t testing.TB, db *engine.Engine, sql string) string {
	t.Helper()
	s := db.NewSession()
	defer s.Close()
	result, err := s.Script(t.Context(), sql)
	must(t, err)
	return text(result)
}

// ask reads an entry, or with once has the executor run the query.
func ask(ctx context.Context, db *engine.Engine, sql string, once bool) (string, error) {
	s := db.NewSession()
	defer s.Close()
	if once {
		result, err := s.Script(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ; "+sql)
		return text(result), err
	}
	p, err := s.Prepare(sql, nil)
	if err != nil {
		return "", err
	}
	p.Named = true
	result, err := s.Run(ctx, p, nil)
	return text(result), err
}

// text returns rows as "1,a 2,b".
func text(r engine.Result) string {
	var rows []string
	for packed := range r.Rows.Rows() {
		var cells []string
		for i, v := range packed.Unpack(nil) {
			cells = append(cells, r.Columns[i].Type.Text(v, time.UTC))
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	return strings.Join(rows, " ")
}

func prepared(sql string) engine.Source {
	return func(s *engine.Session) (*engine.Prepared, value.Row, error) {
		p, err := s.Prepare(sql, nil)
		return p, nil, err
	}
}

// updates follows a query until ctx ends.
func updates(ctx context.Context, t testing.TB, db *engine.Engine, sql string) iter.Seq[engine.Update] {
	return func(yield func(engine.Update) bool) {
		sub, err := db.Follow(prepared(sql))
		if err == nil {
			defer sub.Close()
		}
		for err == nil {
			var u engine.Update
			if u, err = sub.Next(ctx); err == nil && !yield(u) {
				return
			}
		}
		if ctx.Err() == nil {
			t.Errorf("the subscription to %s ended: %v", sql, err)
		}
	}
}
