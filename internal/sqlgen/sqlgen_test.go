package sqlgen

import (
	"reflect"
	"strings"
	"testing"
)

var small = Options{Queries: 20, Commits: 5, Unruly: true}

func TestASeedStandsForOneScriptThatSurvivesParsing(t *testing.T) {
	for seed := range uint64(20) {
		script := Generate(seed, small).Script()
		parsed, err := Parse(Generate(seed, small).Script().String())
		if err != nil || !reflect.DeepEqual(parsed, script) {
			t.Fatalf("seed %d gave\n%s\nand then (%v)\n%s", seed, script, err, parsed)
		}
	}
}

func TestParseRefusesWhatItCannotPlace(t *testing.T) {
	for _, text := range []string{"select 1", "  SELECT 1", `key ["1"]`, "watch SELECT $1\nkey [1]"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestEveryConstructIsGenerated(t *testing.T) {
	var all strings.Builder
	for seed := range uint64(60) {
		all.WriteString(Generate(seed, small).Script().String())
	}
	for construct := range strings.SplitSeq("FULL JOIN,RIGHT JOIN,CROSS JOIN,LATERAL,USING (,NOT EXISTS,NOT IN (SELECT,ALL (SELECT,"+
		"WITH RECURSIVE,INTERSECT ALL,EXCEPT,FILTER,HAVING,DISTINCT ON,ROWS BETWEEN,RANGE BETWEEN,dense_rank,WITH TIES,OFFSET $,"+
		"= ANY ($,now(),UNIQUE INDEX,DO UPDATE,FOREIGN KEY,TRUNCATE,CREATE VIEW", ",") {
		if !strings.Contains(all.String(), construct) {
			t.Errorf("no history has %s", construct)
		}
	}
}

func TestShrinkKeepsOnlyWhatFails(t *testing.T) {
	fails := func(s Script) bool { return strings.Contains(s.String(), "LEFT JOIN") }
	h := Generate(1, Options{Queries: 60, Commits: 5})
	if script := h.Shrink(fails); !fails(script) || len(script) != 1 || len(script.String()) > 400 {
		t.Errorf("shrunk to\n%s", script)
	}
}
