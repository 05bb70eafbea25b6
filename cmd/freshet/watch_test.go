package main

import (
	"bufio"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestWatchPrintsChangesAndResumesAfterARestart(t *testing.T) {
	dir := t.TempDir()
	c := serve(t, nil, "--data", dir, "--sync", "off")
	run := func(sql string) { check(t, c.pg.Exec(t.Context(), sql).Close()) }
	run("CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (1, NULL), (5, 'five')")

	for args, want := range map[string]string{"TABLE absent": "42P01", "SELECT $1::int": "parameter"} {
		if output, err := freshet(t, nil, "watch", "--url", c.url, args).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s gave %v: %s", args, err, output)
		}
	}

	watch := freshet(t, nil, "watch", "--url", c.url, "SELECT * FROM t WHERE id < $1 ORDER BY id", "3")
	output, err := watch.StdoutPipe()
	check(t, err)
	watch.Stderr = watch.Stdout
	check(t, watch.Start())
	lines := bufio.NewScanner(output)
	prints := func(patterns ...string) {
		t.Helper()
		for _, pattern := range patterns {
			if lines.Scan(); !regexp.MustCompile("^" + pattern + "$").MatchString(lines.Text()) {
				t.Fatalf("got %q, want %q", lines.Text(), pattern)
			}
		}
	}
	prints(`# version \d+: 1 row`, "#\trow\tid\tnote", "=\t1\t1\t\\\\N")
	run(`INSERT INTO t VALUES (2, E'\x1b[2J')`)
	prints(`# version \d+: 2 rows`, `\+	2	2	\\x1b\[2J`)

	c.terminate(t)
	c = serve(t, nil, "--data", dir, "--http", strings.TrimPrefix(c.url, "http://"))
	defer c.terminate(t)
	prints("freshet: reconnecting: .*", "freshet: connected again")
	run("DELETE FROM t WHERE id = 1")
	prints(`# version \d+: 1 row`, "-\t1\t1\t.*")
	check(t, watch.Process.Signal(os.Interrupt))
	check(t, watch.Wait())
}
