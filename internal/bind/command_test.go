package bind_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/internal/bind"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

func commandOf(t *testing.T, sql string) (bind.Command, error) {
	t.Helper()
	statements, err := bind.Parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return statements[0].Command()
}

func TestCommands(t *testing.T) {
	for sql, want := range map[string]bind.Command{
		"SELECT 1": nil,
		"BEGIN":    bind.Begin{Tag: "BEGIN"},
		"START TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY": bind.Begin{
			Modes: bind.Modes{Isolation: "serializable", ReadOnly: new(true)}, Tag: "START TRANSACTION",
		},
		"SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE": bind.SetTransaction{
			Modes: bind.Modes{ReadOnly: new(false)}, Session: true,
		},
		"END AND CHAIN":                bind.Commit{Chain: true},
		"ABORT":                        bind.Rollback{},
		"SAVEPOINT A":                  bind.Savepoint{Name: "a"},
		"RELEASE a":                    bind.Release{Name: "a"},
		"ROLLBACK TO a":                bind.RollbackTo{Name: "a"},
		"SET LOCAL TIME ZONE -7":       bind.Set{Name: "timezone", Value: "-7", Local: true, Tag: "SET"},
		"SET TIME ZONE LOCAL":          bind.Set{Name: "timezone", Default: true, Tag: "SET"},
		"SET search_path = app, 'A b'": bind.Set{Name: "search_path", Value: `app, "A b"`, Tag: "SET"},
		"SET my.flag = on":             bind.Set{Name: "my.flag", Value: "on", Tag: "SET"},
		`RESET "TimeZone"`:             bind.Set{Name: "timezone", Default: true, Tag: "RESET"},
		"RESET ALL":                    bind.ResetAll{},
		"SHOW TIME ZONE":               bind.Show{Name: "timezone"},
		"SET CONSTRAINTS a DEFERRED":   bind.SetConstraints{Names: []string{"a"}, Deferred: true},
		"DEALLOCATE ALL":               bind.Deallocate{All: true},
		"DISCARD ALL":                  bind.DiscardAll{},
		"ANALYZE":                      bind.Maintenance{Tag: "ANALYZE"},
	} {
		if got, err := commandOf(t, sql); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v; want %#v", sql, got, err, want)
		}
	}
	for _, sql := range []string{"EXPLAIN ANALYZE SELECT 1", "EXPLAIN (FORMAT json) SELECT 1", "PREPARE TRANSACTION 'a'"} {
		if _, err := commandOf(t, sql); !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}

func TestExplainKeepsTheTextOfItsStatement(t *testing.T) {
	for _, sql := range []string{"EXPLAIN (SELECT 1)", "explain /* ( */ (COSTS off, FORMAT text) (SELECT 1);"} {
		if c, err := commandOf(t, sql); err != nil || c.(bind.Explain).Statement.Text() != "(SELECT 1)" {
			t.Errorf("%s: got %v, %v", sql, c, err)
		}
	}
}

func TestMaintenanceChecksItsNames(t *testing.T) {
	env := testEnv(t)
	for sql, code := range map[string]string{
		"VACUUM ANALYZE t (a), u": "", "VACUUM t, nope": sqlerr.UndefinedTable, "ANALYZE t (nope)": sqlerr.UndefinedColumn,
	} {
		c, _ := commandOf(t, sql)
		if err := c.(bind.Maintenance).Check(env); (err != nil || code != "") && !sqlerr.Is(err, code) {
			t.Errorf("%s: got %v, want %q", sql, err, code)
		}
	}
}

func TestParseSplitsStatements(t *testing.T) {
	for sql, want := range map[string][]string{
		"": nil, " ; -- a\n/* b */": nil, "SELECT ';' ;; /* a */ END\n": {"SELECT ';'", "END"},
	} {
		statements, err := bind.Parse(sql)
		var got []string
		for _, s := range statements {
			got = append(got, s.Text())
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", sql, got, err)
		}
	}
}
