package watch

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestAFrameMarksChangesAndFitsItsTerminal(t *testing.T) {
	f := frame{title: "scores"}
	apply := func(text string) (err error) {
		var c change
		if err := json.Unmarshal([]byte(text), &c); err != nil {
			t.Fatal(err)
		}
		f.edits, err = f.apply(f.version+1, c)
		f.total = len(f.rows)
		return err
	}
	shows := func(width, height int, want ...string) {
		t.Helper()
		var got []string
		for _, l := range f.lines(width, height) {
			got = append(got, strings.TrimRight(l.text, " "))
		}
		if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	if err := errors.Join(
		apply(`{"event": "reset", "columns": [{"name": "n", "type": "int4"}, {"name": "name", "type": "text"}],
			"rows": [["100", "日本語のとても長い名前"], ["7", null], ["5", "a\nb"]]}`),
		apply(`{"event": "patch", "ops": [{"op": "move", "from": 2, "to": 1}, {"op": "insert", "index": 3, "row": ["1", "new"]}]}`),
	); err != nil {
		t.Fatal(err)
	}
	shows(60, 10, "scores", "4 rows at version 2   + 1 added   > 1 moved", "",
		"    n  name", "  100  日本語のとても長い名前", `>   5  a\nb`, "    7  NULL", "+   1  new")
	shows(16, 6, "scores", "4 rows at versi…", "", "    n  name", "  100  日本語の…", "  … and 3 more")

	if err := apply(`{"event": "patch", "digest": "d", "ops": [{"op": "delete", "index": 4}]}`); !errors.Is(err, errBadChange) || f.digest != "" {
		t.Errorf("a patch that does not fit gave %v, and left the digest %q", err, f.digest)
	}
}
