package freshet_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet"
)

func ExampleDB_Plans() {
	ctx := context.Background()
	db, _ := freshet.Open(":memory:", freshet.WithPlanCache(freshet.PlanCache{Size: 100, LFU: true}))
	defer db.Close()
	_, _ = db.Exec(ctx, "CREATE TABLE users (id int PRIMARY KEY, name text)")
	_, _ = db.Exec(ctx, "INSERT INTO users VALUES (1, 'Ada')")
	_, _ = db.Exec(ctx, "insert into users values(2,'Alan')")
	for _, p := range db.Plans() {
		fmt.Println(p.Shape, p.Hits)
	}
	// Output: insert into users values ($1, $2) 1
}

func TestPlanCacheEviction(t *testing.T) {
	byName := func(shape string) int64 { return int64(shape[len(shape)-1]-'a') + 1 }
	for name, c := range map[string]struct {
		cache        freshet.PlanCache
		script, want string // a letter is a query; + waits a minute, ! changes the schema, - evicts a, 0 clears
	}{
		"lru":       {freshet.PlanCache{Size: 2}, "aaabcb", "a capacity; 3 of 6"},
		"lfu":       {freshet.PlanCache{Size: 2, LFU: true}, "aaabca", "b capacity; 3 of 6"},
		"lfu ages":  {freshet.PlanCache{Size: 2, LFU: true}, "aaabcccd", "b capacity; a capacity; 4 of 8"},
		"ttl":       {freshet.PlanCache{TTL: 90 * time.Second}, "a+ab+ab", "a ttl; 2 of 5"},
		"idle ttl":  {freshet.PlanCache{TTL: time.Second}, "a+", "a ttl; 0 of 1"},
		"cost":      {freshet.PlanCache{MaxCost: 4, Cost: byName}, "abdeed", "a capacity; b capacity; 1 of 6"},
		"schema":    {freshet.PlanCache{}, "a!a", "a schema; 0 of 3"},
		"by hand":   {freshet.PlanCache{}, "ab-b0b", "a manual; b manual; 1 of 4"},
		"no reason": {freshet.PlanCache{}, "ab+ab", "2 of 4"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var events []string
			c.cache.OnEvict = func(p freshet.CachedPlan, reason string) {
				if letter, ok := strings.CutPrefix(p.Shape, "select 1 as "); ok {
					events = append(events, letter+" "+reason)
				}
			}
			db, err := freshet.Open(":memory:", freshet.WithPlanCache(c.cache))
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			for _, step := range c.script {
				switch step {
				case '+':
					time.Sleep(time.Minute)
				case '!':
					_, err = db.Exec(t.Context(), "CREATE TABLE t ()")
				case '-':
					equal(t, db.EvictPlan("Select 1 as A;"), 1)
				case '0':
					equal(t, db.ClearPlans(), 1)
				default:
					_, err = db.Exec(t.Context(), "SELECT 1 AS "+string(step))
				}
				equal(t, err, nil)
			}
			s := db.Stats().PlanCache
			got := strings.Join(append(events, fmt.Sprint(s.Hits, " of ", s.Hits+s.Misses)), "; ")
			if got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
	if _, err := freshet.Open(":memory:", freshet.WithPlanCache(freshet.PlanCache{TTL: -1})); !strings.Contains(fmt.Sprint(err), "TTL") {
		t.Errorf("a negative TTL gave %v", err)
	}
}
