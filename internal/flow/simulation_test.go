package flow_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/sqlgen"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
	histories = flag.Uint64("histories", 120, "how many histories to simulate")
	failures  = flag.String("failures", os.TempDir(), "the directory for the scripts of failures")
)

// TestEntriesAgreeWithTheExecutor writes each failure as a script, which can be kept in testdata/cases.
func TestEntriesAgreeWithTheExecutor(t *testing.T) {
	var counts tally
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		h := sqlgen.Generate(seed, sqlgen.Options{Queries: 8, Commits: 14, Unruly: true})
		found := simulate(h.Script(), seed, &counts)
		if found == nil {
			continue
		}
		// A shorter script meets the schedule's choices at other moments, so each gets several schedules.
		const schedules = 6
		script := h.Shrink(func(s sqlgen.Script) bool {
			for i := range uint64(schedules) {
				if again := simulate(s, seed+i*settingsCycle, new(tally)); again != nil && again.class == found.class {
					found = again
					return true
				}
			}
			return false
		})
		text := "# " + strings.ReplaceAll(found.String(), "\n", "\n# ") + "\n" + script.String()
		path := filepath.Join(*failures, fmt.Sprintf("flow-%d.txt", seed))
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Error(err)
		}
		t.Errorf("%s:\n%s", path, text)
	}
	t.Logf("%+v", counts)
	if counts.withRows*3 < counts.results || counts.errors == 0 || counts.commitsDuringFills == 0 || counts.subsets == 0 {
		t.Error("the histories reach too little for this to be a test")
	}
}

func TestKeptCasesUnderEverySetting(t *testing.T) {
	scripts, err := sqlgen.ReadAll(os.DirFS("testdata/cases"))
	if err != nil {
		t.Fatal(err)
	}
	for name, script := range scripts {
		var counts tally
		for seed := range uint64(settingsCycle) {
			if found := simulate(script, seed, &counts); found != nil {
				t.Errorf("%s: %s", name, found)
				break
			}
		}
		if counts.results == 0 || counts.invalid > 0 {
			t.Errorf("%s: not every query was compared: %+v", name, counts)
		}
	}
}
