package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/evict"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlgen"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
	histories = flag.Uint64("histories", 60, "how many histories to run")
	queries   = flag.Int("queries", 40, "the queries in each history")
	commits   = flag.Int("commits", 8, "the commits in each history")
	failures  = flag.String("failures", os.TempDir(), "the directory for the scripts of failures")
)

func randomConfig(seed uint64) config {
	r := rand.New(rand.NewPCG(seed, 1))
	c := config{
		Chunk:       []int{1, 3, 0, 0}[r.IntN(4)],
		MaxKeys:     []int{1, 0, 0, 0}[r.IntN(4)],
		Budget:      []int64{30_000, 400_000, 0, 0, 0, 0}[r.IntN(6)],
		Disk:        r.IntN(6) == 0,
		Unfollowed:  r.IntN(2) == 0,
		BigJoin:     r.IntN(2),
		Uncommitted: r.IntN(4) == 0,
		Slow:        r.IntN(4) == 0,
		Policy:      evict.Names()[r.IntN(len(evict.Names()))],
		Mode:        []engine.ModeKind{engine.Tuple, engine.Batch, engine.Adaptive}[r.IntN(3)],
	}
	// The invariants walk the whole graph at each step, and small chunks make for very many steps.
	c.Invariants = c.Chunk == 0 && r.IntN(2) == 0 || c.Budget != 0
	return c
}

func TestGeneratedHistories(t *testing.T) {
	j := newJudge(t)
	var counts tally
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			j := &judge{t, j.conn}
			h, c := sqlgen.Generate(seed, sqlgen.Options{Queries: *queries, Commits: *commits}), randomConfig(seed)
			m := j.play(h.Script(), c, &counts)
			if m == nil {
				return
			}
			script := h.Shrink(func(s sqlgen.Script) bool {
				again := j.play(s, c, new(tally))
				if !again.like(m) {
					return false
				}
				m = again
				return true
			})
			report := fmt.Sprintf("Under %+v\n%s", c, m)
			text := "# " + strings.ReplaceAll(report, "\n", "\n# ") + "\n" + script.String()
			path := filepath.Join(*failures, fmt.Sprintf("freshet-%d.txt", seed))
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Error(err)
			}
			t.Errorf("%s:\n%s", path, text)
		})
	}
	t.Logf("%d queries (and %d that both refuse) gave %d results: %d with rows, %d errors. "+
		"%d comparisons; PostgreSQL had no answer %d times. Of %d commits both refused %d.",
		counts.queries, counts.invalid, counts.results, counts.nonEmpty, counts.failing, counts.comparisons, counts.abstained,
		counts.commits, counts.refused)
	if counts.nonEmpty*3 < counts.results || counts.invalid*20 > counts.queries {
		t.Error("too many queries are invalid or give nothing for this to be a test")
	}
}

func TestKeptCases(t *testing.T) {
	conn := newJudge(t).conn
	scripts, err := sqlgen.ReadAll(os.DirFS("testdata/cases"))
	if err != nil {
		t.Fatal(err)
	}
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			for _, c := range []config{
				{Invariants: true},
				{Invariants: true, Chunk: 1, MaxKeys: 1, BigJoin: 1, Unfollowed: true},
				{Invariants: true, Chunk: 3, Budget: 30_000, Disk: true, Uncommitted: true},
			} {
				var counts tally
				if m := (&judge{t, conn}).play(script, c, &counts); m != nil {
					t.Fatalf("under %+v\n%s", c, m)
				} else if counts.comparisons == 0 || counts.invalid+counts.abstained > 0 {
					t.Fatalf("not every query was compared: %+v", counts)
				}
			}
		})
	}
}
