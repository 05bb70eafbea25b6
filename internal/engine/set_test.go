package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func sourceOf(sql string, params ...int) Source {
	return func(s *Session) (*Prepared, value.Row, error) {
		p, err := s.Prepare(sql, nil)
		return p, integers(params), err
	}
}

// A testSet tags each subscription with a name.
type testSet struct {
	*Set
	t *testing.T
}

func (c client) newSet(options SetOptions) testSet {
	c.t.Helper()
	s, err := c.engine.NewSet(options)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(s.Close)
	return testSet{s, c.t}
}

func (s testSet) ask(r Request) *Subscription {
	s.t.Helper()
	sub, err := s.Subscribe(r)
	if err != nil {
		s.t.Fatal(err)
	}
	return sub
}

func (s testSet) add(name, sql string, params ...int) *Subscription {
	s.t.Helper()
	return s.ask(Request{Source: sourceOf(sql, params...), Tag: name})
}

func (s testSet) poll() []Update {
	s.t.Helper()
	updates, _, err := s.Poll(s.t.Context(), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return updates
}

// expect polls, and compares the updates as "a=1,2 b=3".
func (s testSet) expect(want string) {
	s.t.Helper()
	var got []string
	for _, u := range s.poll() {
		text := outcome(u.Result, u.Ended)
		if u.Err != nil {
			text = u.Err.Code
		}
		got = append(got, fmt.Sprint(u.Subscription.Tag, "=", text))
	}
	slices.Sort(got)
	equal(s.t, "updates", strings.Join(got, " "), want)
}

func TestEqualQueriesShareOneEntryComparisonAndEncoding(t *testing.T) {
	inBubble(t, func(t *testing.T, c, _ client) {
		const query = "SELECT n FROM counter WHERE id = $1"
		a, b := c.newSet(SetOptions{}), c.newSet(SetOptions{})
		a.add("a", query, 1)
		entries := c.engine.Stats().Entries
		c.do("INSERT INTO counter SELECT generate_series(2, 5000), 0") // which has plans made anew
		b.add("b", query, 1)
		equal(t, "entries", c.engine.Stats().Entries, entries)
		a.expect("a=0")
		b.expect("b=0")

		c.do(increment)
		x, y := a.poll()[0], b.poll()[0]
		equal(t, "the same ops", &x.Ops[0], &y.Ops[0])
		encodings := 0
		for _, u := range []Update{x, y} {
			data := u.Encoded("test", false, func() []byte { encodings++; return []byte("x") })
			equal(t, "the encoding", string(data), "x")
		}
		equal(t, "encodings", encodings, 1)
		equal(t, "changes kept once all have theirs", len(x.Subscription.topic.changes), 0)
	})
}

// holdFills keeps entries pending, by taking the place of the goroutine that works on them.
func holdFills(t *testing.T, script string) (c client, finish func()) {
	c = connect(t, open(t, Options{Chunk: 2, Invariants: true}), createCounter, script)
	synctest.Wait()
	c.engine.step(func() { c.engine.wake = make(chan struct{}, 1) })
	return c, func() {
		for busy := true; busy; {
			c.engine.step(func() {
				c.engine.graph.Work()
				busy = c.engine.graph.Busy()
			})
		}
	}
}

func TestAPendingEntryHoldsUpOnlyASetThatDeliversTogetherAndHasStartedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, finish := holdFills(t, "CREATE TABLE big AS SELECT generate_series(1, 500) AS n")
		together, apart := c.newSet(SetOptions{Together: true}), c.newSet(SetOptions{})
		for _, s := range []testSet{together, apart} {
			s.add("small", readCounter)
			s.add("big", "SELECT count(*) FROM big")
			s.expect("small=0")
		}
		c.do(increment)
		together.expect("small=1")
		finish()
		together.expect("big=500")
		apart.expect("big=500 small=1")

		c.do("ALTER TABLE big ADD m int; INSERT INTO big VALUES (0); " + increment)
		apart.expect("small=2")
		updates, reached, _ := together.Poll(t.Context(), nil)
		equal(t, "while it is filled again", fmt.Sprint(len(updates), reached), "0 0")
		version := c.do(increment).Version
		together.expect("")
		finish()
		together.expect("big=501 small=3")
		_, reached, _ = together.Poll(t.Context(), nil)
		equal(t, "reached", reached, version)

		blocker := together.add("again", "SELECT max(n) FROM big")
		finish()
		together.expect("again=500")
		c.do("ALTER TABLE big DROP m; " + increment)
		together.expect("")
		blocker.Close()
		together.expect("")
		together.members[1].Close()
		together.expect("small=4")
	})
}

func TestAPacedSubscriptionGetsWhatItMissedOnResume(t *testing.T) {
	inBubble(t, func(_ *testing.T, c, _ client) {
		s := c.newSet(SetOptions{Paced: true})
		slow, quick := s.add("slow", readCounter), s.add("quick", readCounter)
		s.expect("quick=0 slow=0")
		for i := range 3 {
			quick.Resume()
			c.do(fmt.Sprintf("CREATE TABLE other%d (); %s", i, increment))
			s.expect(fmt.Sprint("quick=", i+1))
		}
		slow.Resume()
		s.expect("slow=3")
		slow.Resume()
		s.expect("")
	})
}

func TestRetargetBuildsOnTheLastResult(t *testing.T) {
	inBubble(t, func(t *testing.T, c, _ client) {
		const query = "SELECT n FROM generate_series($1::int, $1 + 2) n ORDER BY n"
		s := c.newSet(SetOptions{MaxQueries: 1})
		sub := s.add("a", query, 1)
		s.expect("a=1; 2; 3")
		equal(t, "a bad query", outcome(Result{}, sub.Retarget(sourceOf(increment))), sqlerr.FeatureNotSupported)
		equal(t, "a good one", sub.Retarget(sourceOf(query, 2)), nil)
		u := s.poll()[0]
		equal(t, "reset, ops and rows", fmt.Sprint(u.Reset, len(u.Ops), outcome(u.Result, nil)), "false 22; 3; 4")
		s.add("b", query, 2)
		_, limited := errors.AsType[*LimitError](sub.Retarget(sourceOf(query, 3)))
		equal(t, "a second query is refused", limited, true)
	})
}

// A gatedRunner stands for another server.
type gatedRunner struct {
	runs atomic.Int32
	gate chan error
}

func (g *gatedRunner) Run(ctx context.Context, r *Rerun) (bag.Snapshot, error) {
	select {
	case err := <-g.gate:
		if g.runs.Add(1); err != nil {
			return bag.Snapshot{}, err
		}
		return Executor.Run(ctx, r)
	case <-ctx.Done():
		return bag.Snapshot{}, ctx.Err()
	}
}

func TestARunnerIsAskedOnceForEachChangeThatIsLookedAt(t *testing.T) {
	inBubble(t, func(t *testing.T, c, _ client) {
		c.do("CREATE TABLE other (n int)")
		runner := &gatedRunner{gate: make(chan error, 1)}
		a, b := c.newSet(SetOptions{Together: true}), c.newSet(SetOptions{})
		a.add("kept", readCounter)
		a.ask(Request{Source: sourceOf(readCounter), Runner: runner, Tag: "a"})
		b.ask(Request{Source: sourceOf(readCounter), Runner: runner, Tag: "b"})

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := a.Next(ctx, nil)
		equal(t, "a run that is cut short", outcome(Result{}, err), sqlerr.QueryCanceled)
		runner.gate <- nil
		a.expect("a=0 kept=0")
		b.expect("b=0")
		c.do("INSERT INTO other VALUES (1)")
		a.expect("")

		c.do(increment)
		go func() {
			time.Sleep(time.Second)
			c.do(increment) // while the run waits
			runner.gate <- nil
		}()
		a.expect("a=1 kept=1")
		runner.gate <- sqlerr.New(sqlerr.DivisionByZero, "upstream")
		a.expect("a=22012 kept=2")
		b.expect("b=22012")
		equal(t, "runs", runner.runs.Load(), 3)

		c.do(increment)
		runner.gate <- errors.New("connection lost")
		b.expect("b=" + sqlerr.IOError)
		equal(t, "subscriptions left", b.Stats().Subscriptions, 0)
		runner.gate <- nil
		a.expect("a=3 kept=3")
	})
}

func TestARerunFollowsTheClock(t *testing.T) {
	inBubble(t, func(t *testing.T, c, _ client) {
		c.do("CREATE TABLE events AS SELECT now() AS at")
		s := c.newSet(SetOptions{Rerun: true})
		s.add("recent", "SELECT count(*) FROM events WHERE at > now() - interval '3 seconds'")
		s.expect("recent=1")
		start := time.Now()
		updates, err := s.Next(t.Context(), nil)
		equal(t, "later", outcome(updates[0].Result, err), "0")
		equal(t, "when", time.Since(start), 3*time.Second)
	})
}

func TestImpliedKeys(t *testing.T) {
	c := connect(t, open(t, Options{}), `
		CREATE TABLE a (id int PRIMARY KEY, b int, n int, code text NOT NULL UNIQUE, alias text UNIQUE);
		CREATE TABLE b (id int PRIMARY KEY, c int);
		CREATE TABLE pairs (x int, y int, n int, PRIMARY KEY (x, y));
		CREATE TABLE heap (n int);
		CREATE VIEW v AS SELECT n, id AS k FROM a`)
	const none = "none"
	for sql, want := range map[string]string{
		"SELECT n, code, id FROM a":              "[2]",
		"SELECT n, code FROM a":                  "[1]",
		"SELECT alias FROM a":                    none,
		"SELECT id / 2 FROM a":                   none,
		"SELECT n FROM heap":                     none,
		"SELECT * FROM v ORDER BY n LIMIT 5":     "[1]",
		"SELECT id FROM a WHERE id = 1":          "[0]",
		"SELECT n FROM a WHERE id = $1":          "[]",
		"SELECT n FROM a WHERE id = 1 OR id = 2": none,
		"SELECT * FROM pairs WHERE x = $1":       "[0 1]",
		"SELECT y, n FROM pairs WHERE x = $1":    "[0]",
		"SELECT y, n FROM pairs":                 none,

		"SELECT count(*) FROM a":                                 "[]",
		"SELECT count(*), n % 2 FROM a GROUP BY 2":               "[1]",
		"SELECT n, count(*) FROM a GROUP BY n, b":                none,
		"SELECT n, id, count(*) FROM a GROUP BY n, id":           "[1]",
		"SELECT DISTINCT n, b FROM a":                            "[0 1]",
		"SELECT DISTINCT ON (b) n, b FROM a ORDER BY b, n":       "[1]",
		"SELECT n FROM a UNION SELECT c FROM b":                  "[0]",
		"SELECT id FROM a UNION ALL SELECT id FROM b":            none,
		"SELECT id, rank() OVER (ORDER BY n) FROM a":             "[0]",
		"SELECT id, generate_series(1, n) FROM a":                none,
		"SELECT n FROM a ORDER BY n FETCH FIRST 1 ROW WITH TIES": none,

		"SELECT b.id, a.id FROM a JOIN b ON a.b = b.id":                                         "[1]",
		"SELECT b.id FROM a JOIN b ON a.b = b.id":                                               none,
		"SELECT a.id, b.id FROM a, b":                                                           "[0 1]",
		"SELECT a.id, z.c FROM a LEFT JOIN b ON a.b = b.id LEFT JOIN b z ON z.id = b.c":         "[0]",
		"SELECT a.n FROM a LEFT JOIN b ON a.id = 1 AND b.id = 1":                                none,
		"SELECT b.id FROM a LEFT JOIN b ON a.id = b.id":                                         none,
		"SELECT a.id FROM a FULL JOIN b ON a.id = b.id":                                         none,
		"SELECT b.id, count(a.id) FROM b LEFT JOIN a ON a.b = b.id GROUP BY b.id":               "[0]",
		"SELECT a.n FROM a JOIN LATERAL (SELECT count(*) k FROM b WHERE c = a.n) x ON a.id = k": none,
	} {
		sub, err := c.engine.FollowAs(Request{Source: func(*Session) (*Prepared, value.Row, error) {
			return c.prepare(sql), make(value.Row, strings.Count(sql, "$")), nil
		}, Form: Changes})
		got := none
		if err == nil {
			u, _ := sub.Next(t.Context())
			got = fmt.Sprint(u.Key)
			sub.Close()
		} else {
			equal(t, sql, outcome(Result{}, err), sqlerr.InvalidColumnReference)
		}
		equal(t, sql, got, want)
	}
}
