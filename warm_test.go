package freshet_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/freshetdb/freshet"
)

// leaveWarm returns a directory whose last run read keys 1 to 3, the later ones more often.
func leaveWarm(t *testing.T) string {
	dir := t.TempDir()
	db := openPages(t, dir, freshet.WithoutSync())
	edits := newView[int](t, db, editsQuery)
	for first := range 3 {
		for range 4 {
			readKeys(t, edits, first+1, 3)
		}
	}
	noError(t, db.Close())
	return dir
}

func reopen(t *testing.T, dir string, options ...freshet.Option) *freshet.DB {
	db := openAt(t, dir, options...)
	for db.Stats().WarmRestart.Warming {
		runtime.Gosched()
	}
	return db
}

func TestARestartRefillsTheHottestKeysThatFit(t *testing.T) {
	dir := leaveWarm(t)
	for _, c := range []struct {
		option freshet.Option
		want   string
	}{
		{freshet.WithoutSync(), "[[1] [2] [3]]"},
		{freshet.WithMaxKeys(2), "[[2] [3]]"},
		{freshet.WithoutWarmRestart(), "[]"},
		{freshet.WithoutSync(), "[]"},
	} {
		db := reopen(t, dir, c.option)
		edits := newView[int](t, db, editsQuery)
		keysAre(t, edits, c.want)
		equal(t, db.Stats().WarmRestart.Refilled, int64(len(residentKeys(t, edits))))
		noError(t, db.Close())
	}
}

func TestACheckpointIsOnlyAHint(t *testing.T) {
	dir := leaveWarm(t)
	path := filepath.Join(dir, "HOTKEYS")
	saved, err := os.ReadFile(path)
	noError(t, err)
	restore := func(change string, file []byte) *freshet.DB {
		db := reopen(t, dir)
		exec(t, db, change)
		noError(t, db.Close())
		noError(t, os.WriteFile(path, file, 0o644))
		return reopen(t, dir)
	}
	for _, c := range []struct {
		change, resident string
		file             []byte
		want             int
	}{
		{"UPDATE pages SET edits = 7", "[[1] [2] [3]]", saved, 7},
		{"UPDATE pages SET edits = 8", "[]", saved[:len(saved)-1], 8},
		{"ALTER TABLE pages ALTER id TYPE bigint", "[]", saved, 8},
	} {
		db := restore(c.change, c.file)
		edits := newView[int](t, db, editsQuery)
		keysAre(t, edits, c.resident)
		equal(t, get(t, edits, 3), []int{c.want})
		noError(t, db.Close())
	}
	equal(t, restore("DROP TABLE pages", saved).Stats().Entries, 0)
}

func TestHotKeysAreCheckpointedInTheBackground(t *testing.T) {
	db := openPages(t, t.TempDir(), freshet.WithoutSync(), freshet.WithCheckpointInterval(1))
	readKeys(t, newView[int](t, db, editsQuery), 1, 5)
	for db.Stats().WarmRestart.Checkpointed < 5 {
		runtime.Gosched()
	}
	equal(t, db.Stats().WarmRestart.Checkpointed, 5)
}
