package freshet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet"
	"github.com/freshetdb/freshet/evict"
)

const (
	pagesSchema = `
		CREATE TABLE pages (id int PRIMARY KEY, body text NOT NULL, edits int NOT NULL DEFAULT 0);
		INSERT INTO pages SELECT n, repeat('x', 1000) || n FROM generate_series(1, 1000) n`
	bodyQuery  = "SELECT body FROM pages WHERE id = $1"
	editsQuery = "SELECT edits FROM pages WHERE id = $1"
)

func openPages(t *testing.T, dir string, options ...freshet.Option) *freshet.DB {
	db := openAt(t, dir, options...)
	exec(t, db, pagesSchema)
	return db
}

func readKeys[T any](t *testing.T, v *freshet.View[T], first, last int) {
	t.Helper()
	for id := first; id <= last; id++ {
		equal(t, len(get(t, v, id)), 1)
	}
}

func keysAre[T any](t *testing.T, v *freshet.View[T], want string) {
	t.Helper()
	equal(t, fmt.Sprint(residentKeys(t, v)), want)
}

func TestEachPolicyKeepsAViewToItsKeysAndSparesPins(t *testing.T) {
	for _, name := range evict.Names() {
		policy, err := evict.Named(name)
		noError(t, err)
		db := openPages(t, ":memory:")
		capped, free := newView[string](t, db, bodyQuery, freshet.WithEviction(policy), freshet.WithMaxKeys(10)), newView[int](t, db, editsQuery)
		noError(t, capped.Pin(t.Context(), 1))
		readKeys(t, capped, 2, 101)
		readKeys(t, free, 1, 100)
		keys := residentKeys(t, capped)
		equal(t, fmt.Sprint(len(keys), keys[0], len(residentKeys(t, free))), "11 [1] 100")
		s := db.Stats().Eviction
		equal(t, [3]int64{s.ByPolicy[name], s.ByCause["keys"], s.BytesByCause["keys"]}, [3]int64{90, 90, s.BytesReclaimed})
		equal(t, s.BytesReclaimed > 90*1000, true)
	}
}

func TestKeysAreCappedOverAllViews(t *testing.T) {
	db := openPages(t, ":memory:", freshet.WithMaxTotalKeys(3))
	bodies, edits := newView[string](t, db, bodyQuery), newView[int](t, db, editsQuery)
	readKeys(t, bodies, 1, 3)
	get(t, bodies, 1)
	readKeys(t, edits, 1, 2)
	keysAre(t, bodies, "[[1]]")
	keysAre(t, edits, "[[1] [2]]")
}

func TestLimitsOfBytes(t *testing.T) {
	const limit = 100 << 10
	for _, c := range []struct {
		cause   string
		option  freshet.Option
		forView bool
	}{
		{"hard_limit", freshet.WithMemory(limit), false}, {"hard_limit", freshet.WithMemory(limit), true},
		{"soft_limit", freshet.WithSoftMemory(limit), false}, {"soft_limit", freshet.WithSoftMemory(limit), true},
	} {
		synctest.Test(t, func(t *testing.T) {
			ofDB, ofView := []freshet.Option{c.option}, []freshet.Option(nil)
			if c.forView {
				ofDB, ofView = ofView, ofDB
			}
			db := openPages(t, ":memory:", ofDB...)
			bodies := newView[string](t, db, bodyQuery, ofView...)
			readKeys(t, bodies, 1, 500)
			synctest.Wait()
			// The policies' own memory is no view's.
			if s := db.Stats(); s.Bytes < limit/2 || s.Bytes > limit && !c.forView || s.Entries > limit/1000 || s.Eviction.ByCause[c.cause] != 500-s.Entries {
				t.Errorf("%s, for the view %t: %d bytes in %d entries, and %v", c.cause, c.forView, s.Bytes, s.Entries, s.Eviction.ByCause)
			}

			// Only a hard limit refuses, and only what must stay.
			all := newView[string](t, db, "SELECT body FROM pages", ofView...)
			equal(t, len(get(t, all)), 1000)
			if err := all.Pin(t.Context()); c.cause == "hard_limit" {
				refused(t, err, "53200", "")
			} else {
				noError(t, err)
			}
		})
	}
}

// Time in a bubble is not the machine's: a sleep there only sets the clock.
func TestAKeyGoesOnceItHasHadNoReadForItsTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openPages(t, ":memory:", freshet.WithTTL(time.Hour))
		brief, lasting := newView[string](t, db, bodyQuery, freshet.WithTTL(time.Minute)), newView[int](t, db, editsQuery)
		readKeys(t, brief, 1, 2)
		noError(t, brief.Pin(t.Context(), 3))
		get(t, lasting, 1)
		time.Sleep(59 * time.Second)
		keysAre(t, brief, "[[1] [2] [3]]")
		get(t, brief, 2)
		time.Sleep(17 * time.Second)
		keysAre(t, brief, "[[2] [3]]")
		keysAre(t, lasting, "[[1]]")
		time.Sleep(75 * time.Minute)
		keysAre(t, brief, "[[3]]")
		keysAre(t, lasting, "[]")
		equal(t, db.Stats().Eviction.ByCause["ttl"], 3)
	})
}

func TestAKeyThatCostsMoreToKeepThanToRefillIsDropped(t *testing.T) {
	db := openPages(t, ":memory:")
	edits, kept := newView[int](t, db, editsQuery), newView[int](t, db, "SELECT -edits FROM pages WHERE id = $1", freshet.WithoutUpkeepLimit())
	total := newView[int](t, db, "SELECT sum(edits) FROM pages") // which is dear to refill
	readKeys(t, edits, 1, 3)
	get(t, kept, 1)
	get(t, total)
	for n := range 50 {
		exec(t, db, "UPDATE pages SET edits = edits + 1 WHERE id <= 2")
		equal(t, get(t, edits, 2), []int{n + 1})
	}
	keysAre(t, edits, "[[2] [3]]")
	keysAre(t, kept, "[[1]]")
	keysAre(t, total, "[[]]")
	equal(t, db.Stats().Eviction.ByCause["upkeep"], 1)
	equal(t, get(t, edits, 1), []int{50})
}

func TestAViewsRulesOutliveItsPlan(t *testing.T) {
	db := openPages(t, ":memory:")
	bodies := newView[string](t, db, bodyQuery, freshet.WithMaxKeys(2))
	exec(t, db, "ALTER TABLE pages ALTER body TYPE varchar(2000)")
	readKeys(t, bodies, 1, 5)
	keysAre(t, bodies, "[[4] [5]]")
}

// newestButOne is a user's policy.
type newestButOne struct {
	order []evict.ID
	fault func()
}

func (p *newestButOne) Add(id evict.ID) { p.order = append(p.order, id) }
func (p *newestButOne) Bytes() int64    { return int64(4 * cap(p.order)) }

func (p *newestButOne) Remove(id evict.ID) {
	p.order = slices.DeleteFunc(p.order, func(other evict.ID) bool { return other == id })
}

func (p *newestButOne) Victim() evict.ID {
	p.fault()
	return p.order[max(len(p.order)-2, 0)]
}

func TestAUsersPolicyIsObeyedUntilItFails(t *testing.T) {
	for want, fault := range map[string]func(*newestButOne){
		"[[1] [2] [9]] 0":  func(*newestButOne) {},
		"[[7] [8] [9]] 1":  func(*newestButOne) { panic("a bug") },
		"[[7] [8] [9]] 1 ": func(p *newestButOne) { p.order = []evict.ID{99} },
	} {
		db := openPages(t, ":memory:", freshet.WithMaxKeys(3), freshet.WithEviction(evict.Factory{Name: "own", New: func(evict.Entries) evict.Policy {
			p := new(newestButOne)
			p.fault = func() { fault(p) }
			return p
		}}))
		bodies := newView[string](t, db, bodyQuery)
		readKeys(t, bodies, 1, 9)
		equal(t, fmt.Sprint(residentKeys(t, bodies), db.Stats().Eviction.PolicyFailures), strings.TrimSpace(want))
	}
}

func TestBadRulesAreRefusedByName(t *testing.T) {
	db := openPages(t, ":memory:")
	for name, options := range map[string][]freshet.Option{
		"WithSoftMemory": {freshet.WithSoftMemory(2 << 20), freshet.WithMemory(1 << 20)},
		"WithEviction":   {freshet.WithEviction(evict.Factory{Name: "empty"})},
		"WithTTL":        {freshet.WithTTL(0)},
	} {
		refused(t, errorOf(freshet.Open(":memory:", options...)), "22023", name)
		refused(t, errorOf(freshet.NewView[string](db, bodyQuery, options...)), "22023", name)
	}
	refused(t, errorOf(freshet.NewView[string](db, bodyQuery, freshet.WithMaxTotalKeys(1))), "22023", "WithMaxTotalKeys is an option of Open")
}

func TestKeysThatAnEvictedKeyHeldCountAgainstTheirOwnView(t *testing.T) {
	db := openPages(t, ":memory:", freshet.WithMaxKeys(1))
	list := newView[int](t, db, "SELECT edits FROM pages WHERE id = ANY ($1)")
	edits := newView[int](t, db, editsQuery)
	get(t, list, []int{1, 2, 3})
	readKeys(t, edits, 1, 3)
	keysAre(t, edits, "[[1] [2] [3]]") // the list holds them
	get(t, list, []int{4})
	equal(t, len(residentKeys(t, edits)), 1)
}
