package remote_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sourcetest"
	"github.com/freshetdb/freshet/source"
)

type keysOnly func(source.Keys) []source.Row

func (f keysOnly) LoadKeys(_ context.Context, keys source.Keys) (source.Reply, error) {
	return source.Reply{Rows: f(keys)}, nil
}

func attach(s source.Source) engine.Options {
	return engine.Options{Sources: []engine.SourceAttachment{{Name: "far", Source: s}}, BigJoin: 1}
}

func TestWhatAForeignTableCannotDo(t *testing.T) {
	db := open(t, attach(keysOnly(func(source.Keys) []source.Row { return nil })), people(true), notes)
	const create = "CREATE FOREIGN TABLE t "
	for sql, want := range map[string]string{
		"INSERT INTO people VALUES (1)": "42809",
		"UPDATE people SET name = ''":   "42809",
		"DELETE FROM people":            "42809",
		"TRUNCATE people":               "42809",
		"ALTER TABLE notes ADD FOREIGN KEY (author) REFERENCES people":             "42809",
		"CREATE INDEX ON people (team)":                                            "0A000",
		"ALTER TABLE people ADD CHECK (team > 0)":                                  "0A000",
		"ALTER TABLE people DROP COLUMN id":                                        "needs a primary key",
		"ALTER TABLE people DROP COLUMN rev":                                       "42703",
		create + "(id int) SERVER far":                                             "needs a primary key",
		create + "(id serial PRIMARY KEY) SERVER far":                              "0A000",
		create + "(id int PRIMARY KEY REFERENCES notes) SERVER far":                "0A000",
		create + "(id int PRIMARY KEY) SERVER far OPTIONS (url 'x')":               "HV00D",
		create + "(id text PRIMARY KEY) SERVER far OPTIONS (version_column 'id')":  "42P16",
		create + "(id int PRIMARY KEY) SERVER far; SELECT * FROM t WHERE id = 1":   "55000",
		"CREATE FOREIGN TABLE IF NOT EXISTS people () SERVER far; SELECT 'spared'": "spared",
		"SELECT * FROM people WHERE team = 1":                                      "only by primary key",
	} {
		s := db.NewSession()
		result, err := s.Script(t.Context(), sql)
		t.Log(sql)
		mentions(t, outcome(text(result), err), want)
		s.Close()
	}
}

func TestExplainShowsWhatGoesToTheSource(t *testing.T) {
	db := open(t, attach(new(sourcetest.People)), people(false), notes)
	for sql, want := range map[string]string{
		"SELECT * FROM people":                                        "Remote scan people from far, all of it",
		"SELECT * FROM people WHERE id = 1 AND team = 2":              "from far by key where",
		"SELECT * FROM people JOIN notes ON author = people.id":       "from far by key where",
		"SELECT * FROM people WHERE id = ANY ('{1,2}')":               "from far by key where",
		"SELECT * FROM people WHERE score IS NOT NULL AND name ~ 'a'": "from far where score IS NOT NULL",
		"SELECT * FROM people ORDER BY name DESC LIMIT 5":             "sorted by name DESC, id, as far as the limit needs",
		"SELECT * FROM people ORDER BY lower(name) LIMIT 5":           "all of it",
	} {
		mentions(t, run(t, db, "EXPLAIN "+sql), want)
	}
}

func TestValuesAreConvertedBothWays(t *testing.T) {
	var asked source.Keys
	db := open(t, attach(keysOnly(func(keys source.Keys) []source.Row {
		asked = keys
		return []source.Row{{
			"day": time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC), "n": json.RawMessage("9007199254740993"), "price": 1.005,
			"tags": json.RawMessage(`["a", null]`), "doc": json.RawMessage(`"text"`), "unknown": true,
		}}
	})), `CREATE FOREIGN TABLE t (day date, n bigint, price numeric(5, 2), tags text[], doc jsonb, absent bool, PRIMARY KEY (n, day))
		SERVER far OPTIONS (table_name 'things')`)
	equal(t, run(t, db, "SELECT * FROM t WHERE day = '2030-01-02' AND n = 9007199254740993"),
		`2030-01-02,9007199254740993,1.01,{a,NULL},"text",NULL`)
	equal(t, fmt.Sprint(asked.Table, asked.Keys), "things[map[day:2030-01-02 n:9007199254740993]]")
}
