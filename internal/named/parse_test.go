package named

import (
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	file, err := Parse("app.sql", "\ufeff"+`-- See https://example.com
-- note: this is prose
/* -- query: hidden
   /* nested */ */
-- query: count_all
-- public`+"\r"+`
SELECT '$a; -- query: no', $$;$b$$, $x$ $c $x$, E'\'$d', "$e", a$f, (ARRAY[1])[1:n]::int[] -- $g;
FROM t

-- mutation: move
-- param: id
-- param: place?
-- claim: me = https://example.com/id
UPDATE t SET a = $place, b = $me WHERE c = $me;;
-- then
DELETE FROM u WHERE id = $id AND b = $me;
`)
	if err != nil {
		t.Fatal(err)
	}
	want := []*Definition{
		{Name: "count_all", Line: 5, Public: true, Statements: []Statement{{
			SQL: `SELECT '$a; -- query: no', $$;$b$$, $x$ $c $x$, E'\'$d', "$e", a$f, (ARRAY[1])[1:n]::int[] -- $g;` + "\nFROM t", Line: 7,
		}}},
		{
			Name: "move", Line: 10, Mutation: true,
			Params: []Param{{Name: "id"}, {Name: "place", Optional: true}, {Name: "me", Claim: "https://example.com/id"}},
			Statements: []Statement{
				{"UPDATE t SET a = $1, b = $2 WHERE c = $2", 14, []int{1, 2}}, {"DELETE FROM u WHERE id = $1 AND b = $2", 16, []int{0, 2}},
			},
		},
	}
	if len(file.Definitions) != len(want) {
		t.Fatalf("got %d definitions", len(file.Definitions))
	}
	for _, d := range want {
		if got := file.Find(d.Name); !reflect.DeepEqual(got, d) {
			t.Errorf("\n got %+v\nwant %+v", got, d)
		}
	}
}

func TestMistakesAreLocated(t *testing.T) {
	const q, m = "-- query: q\n", "-- mutation: m\n"
	for text, want := range map[string]string{
		"\nSELECT 1":                          "2: SQL must follow",
		"-- query: two words":                 `1: "two words" is not a name`,
		q + m + "SELECT 1":                    "1: q has no SQL",
		q + "SELECT 1;\n" + q:                 "3: q is already defined at line 1",
		q + "SELECT 'é',\n1 FROM\nFROM t":     "4: q: syntax error",
		q + "SELECT 'open\n" + m:              "2: q: unterminated",
		q + "SELECT 1;\nSELECT 2":             "3: query q must be one SELECT",
		q + "DELETE FROM t":                   "2: query q must be one SELECT",
		q + "SELECT 1 INTO t":                 "2: query q must be one SELECT",
		m + "DELETE FROM t;\nCOMMIT":          "3: mutation m may have only",
		m + "DROP TABLE t":                    "2: mutation m may have only",
		q + "SELECT\n$me":                     "3: $me is not declared",
		q + "SELECT $1":                       "2: $1 is not declared",
		q + "-- claim: me = sub\nSELECT 1":    "1: q does not use $me",
		q + "-- claim: me\nSELECT $me":        "2: write a parameter and its claim",
		q + "-- param: a\n-- claim: a = sub":  "3: $a is declared twice",
		q + "-- public: false\nSELECT 1":      `2: write "-- public" alone`,
		q + "SELECT 1;\n-- public":            `3: "public" belongs between`,
		m + "-- public\nDELETE FROM t":        "1: m cannot be public",
		m + "SELECT 1;\n-- mutaton: wipe":     `3: unknown directive "mutaton"`,
		m + "SELECT 1;\n-- mutation wipe":     "3: a directive is",
		m + "SELECT 1;\n-- Mutation: wipe":    "3: a directive is",
		q + "SELECT 1; /* never closed\n" + m: "2: the comment is not closed",

		q + "-- public\n-- claim: me = sub\nSELECT $me": "1: q cannot be public",
	} {
		if _, err := Parse("app.sql", text); err == nil || !strings.HasPrefix(err.Error(), "app.sql:"+want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}
