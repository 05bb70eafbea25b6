package main

import (
	"strings"
	"testing"
)

func TestOnlyARunThatPassesEverythingSucceeds(t *testing.T) {
	const (
		start = `{"Action":"output","Package":"p","Test":"A","Output":"quiet\n"} {"Action":"pass","Package":"p","Test":"A"}
			{"Action":"output","Package":"p","Test":"B","Output":"why\n"}`
		ok     = `{"Action":"output","Package":"p","Output":"ok p\n"} {"Action":"pass","Package":"p"}`
		failed = `{"Action":"fail","Package":"p"}`
	)
	for name, c := range map[string]struct {
		events, shown string
		succeeds      bool
	}{
		"pass":  {start + `{"Action":"pass","Package":"p","Test":"B"}` + ok, "ok p\n2 tests passed, none skipped\n", true},
		"skip":  {start + `{"Action":"skip","Package":"p","Test":"B"}` + ok, "why\nok p\n", false},
		"crash": {start + failed, "why\n", false},
		"build": {`{"Action":"build-output","Output":"bad\n"}` + failed, "bad\n", false},
		"empty": {"", "", false},
	} {
		var out strings.Builder
		if err := report(strings.NewReader(c.events), &out); (err == nil) != c.succeeds || out.String() != c.shown {
			t.Errorf("%s: printed %q and returned %v", name, out.String(), err)
		}
	}
}
