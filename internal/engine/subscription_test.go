package engine

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet/internal/live"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A subscriber checks that each update builds on the last.
type subscriber struct {
	*Subscription
	t       *testing.T
	rows    []value.Packed
	version uint64
}

func (c client) subscribe(sql string, params ...int) *subscriber {
	c.t.Helper()
	sub, err := c.Subscribe(c.prepare(sql), integers(params))
	if err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	return &subscriber{Subscription: sub, t: c.t}
}

// next returns "reset" or "patch" and the rows, "error" and a SQLSTATE, or the SQLSTATE that ends the subscription.
func (s *subscriber) next(ctx context.Context) string {
	u, err := s.Next(ctx)
	if err != nil {
		return sqlerr.From(err).Code
	}
	if u.Version < s.version {
		s.t.Errorf("version %d came after %d", u.Version, s.version)
	}
	if s.version = u.Version; u.Err != nil {
		return "error " + u.Err.Code
	}
	patched := applyOps(s.rows, u.Ops)
	if s.rows = slices.Collect(u.Rows.Rows()); u.Reset {
		return "reset " + outcome(u.Result, nil)
	}
	if !slices.Equal(patched, s.rows) {
		s.t.Errorf("the ops lead to %q, and not to %q", patched, s.rows)
	}
	return "patch " + outcome(u.Result, nil)
}

func applyOps(rows []value.Packed, ops []live.Op) []value.Packed {
	for _, op := range ops {
		switch op.Kind {
		case live.Insert:
			rows = slices.Insert(rows, op.Index, op.Row)
		case live.Delete:
			rows = slices.Delete(rows, op.Index, op.Index+1)
		case live.Update:
			rows[op.Index] = op.Row
		case live.Move:
			row := rows[op.Index]
			rows = slices.Insert(slices.Delete(rows, op.Index, op.Index+1), op.To, row)
		}
	}
	return rows
}

const nothing = sqlerr.QueryCanceled

// expect waits an hour for an update, which takes no time in a bubble. If there is none, that is nothing.
func (s *subscriber) expect(want string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Hour)
	defer cancel()
	equal(s.t, "update", s.next(ctx), want)
}

func (s *subscriber) start() <-chan string {
	done := make(chan string, 1)
	go func() { done <- s.next(s.t.Context()) }()
	return done
}

func TestSubscriptionsOutliveSchemaChanges(t *testing.T) {
	steps := []struct{ sql, star, named string }{
		{"INSERT INTO t VALUES (1, 10), (2, 20)", "reset 1,10; 2,20", "reset 20"},
		{"CREATE TABLE other (); CREATE INDEX by_n ON t (n)", nothing, nothing},
		{"UPDATE t SET n = 30 WHERE id = 1", "patch 1,30; 2,20", "patch 20; 30"},
		{"DROP INDEX by_n; ALTER TABLE t ADD CHECK (n > 0), ALTER n SET DEFAULT 1", nothing, nothing},
		{"BEGIN; DROP TABLE t; ROLLBACK", nothing, nothing},
		{"ALTER TABLE t ADD m int DEFAULT 0", "reset 1,30,0; 2,20,0", nothing},
		{"UPDATE t SET n = 5 WHERE id = 2; ALTER TABLE t DROP m", "reset 1,30; 2,5", "patch 30"},
		{"ALTER TABLE t ALTER n TYPE int USING n + 1", "patch 1,31; 2,6", "patch 31"},
		{"ALTER TABLE t ALTER n TYPE bigint", "reset 1,31; 2,6", "reset 31"},
		{"ALTER TABLE t RENAME n TO m", "reset 1,31; 2,6", "error 42703"},
		{"DELETE FROM t WHERE id = 2", "patch 1,31", nothing},
		{"ALTER TABLE t RENAME m TO n", "reset 1,31", "reset 31"},
		{"ALTER TABLE t DROP CONSTRAINT t_pkey", nothing, nothing},
		{"TRUNCATE t; INSERT INTO t VALUES (1, 31)", nothing, nothing},
		{"TRUNCATE t", "patch ", "patch "},
		{"ALTER TABLE t RENAME TO old", "error 42P01", "error 42P01"},
		{"DROP TABLE other", nothing, nothing},
		{"CREATE VIEW t AS SELECT id, n * 2 AS n FROM old", "reset ", "reset "},
		{"INSERT INTO old VALUES (7, 7)", "patch 7,14", "patch 14"},
		{"CREATE OR REPLACE VIEW t AS SELECT id, 1 / (n - 7) AS n FROM old", "error 22012", "error 22012"},
		{"UPDATE old SET n = 8", "reset 7,1", "reset "},
	}
	inBubble(t, func(t *testing.T, c, _ client) {
		c.do("CREATE TABLE t (id int PRIMARY KEY, n int)")
		star, named := c.subscribe("SELECT * FROM t ORDER BY id"), c.subscribe("SELECT n FROM t WHERE n > $1 ORDER BY n", 10)
		for _, step := range steps {
			c.do(step.sql)
			star.expect(step.star)
			if named.expect(step.named); t.Failed() {
				t.Fatal("after", step.sql)
			}
		}
		star.Close()
		named.Close()
		star.expect(sqlerr.ObjectNotInPrerequisiteState)
		c.engine.Evict()
		stats := c.engine.Stats()
		equal(t, "what is left", fmt.Sprint(stats.Subscriptions, stats.Entries, stats.Bytes), "0 0 0")
	})
}

func TestSubscriptionsFollowTheLabelsOfEnums(t *testing.T) {
	inBubble(t, func(_ *testing.T, c, _ client) {
		c.do("CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (m mood, ms mood[]); INSERT INTO t VALUES ('sad', '{sad}')")
		one, list := c.subscribe("SELECT m FROM t"), c.subscribe("SELECT ms FROM t")
		one.expect("reset sad")
		list.expect("reset {sad}")
		c.do("ALTER TYPE mood ADD VALUE 'glad'")
		one.expect(nothing)
		c.do("ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'")
		one.expect("patch blue")
		list.expect("patch {blue}")
	})
}

func TestASlowSubscriberGetsOneMergedPatch(t *testing.T) {
	inBubble(t, func(t *testing.T, c, _ client) {
		sub := c.subscribe(readCounter)
		sub.expect("reset 0")
		c.do(increment)
		version := c.do(increment).Version
		sub.expect("patch 2")
		equal(t, "version", sub.version, version)
		c.do(increment)
		c.do("UPDATE counter SET n = 2")
		sub.expect(nothing)
	})
}

func TestASubscriptionOutlivesACommitTooBigToMaintain(t *testing.T) {
	c := connect(t, open(t, Options{}), createCounter)
	sub := c.subscribe("SELECT count(*) FROM counter")
	sub.expect("reset 1")
	c.do(fmt.Sprintf("INSERT INTO counter SELECT -generate_series(0, %d)", mostMaintained))
	sub.expect(fmt.Sprint("patch ", mostMaintained+2))
}

func TestOnlyASteadySelectCanBeLive(t *testing.T) {
	c := connect(t, open(t, Options{}), createCounter)
	for _, sql := range []string{"", increment, "BEGIN", "DROP TABLE counter", "SELECT random()", readCounter + " FOR UPDATE"} {
		_, err := c.Subscribe(c.prepare(sql), nil)
		equal(t, sql, outcome(Result{}, err), sqlerr.FeatureNotSupported)
	}
	parsed, _ := c.Parse("SELECT $1")
	_, err := c.Subscribe(parsed[0], nil)
	equal(t, "an unbound parameter", outcome(Result{}, err), sqlerr.UndefinedParameter)
}

func TestAMaterializedViewIsKeptWholeAndCurrent(t *testing.T) {
	inBubble(t, func(t *testing.T, c, _ client) {
		entries := func() int64 {
			synctest.Wait()
			c.engine.Evict()
			return c.engine.Stats().Entries
		}
		c.do("CREATE MATERIALIZED VIEW kept AS SELECT sum(n) FROM counter")
		equal(t, "it has entries", entries() > 0, true)
		c.do(increment)
		c.expect("TABLE kept", "1")
		c.do("DROP MATERIALIZED VIEW kept")
		equal(t, "entries once it is dropped", entries(), 0)
	})
}

// The clock of a bubble starts at midnight UTC on 2000-01-01.
func TestRowsLeaveOnTimeWithNoWrite(t *testing.T) {
	inBubble(t, func(t *testing.T, c, _ client) {
		const recent = "SELECT id FROM events WHERE at > now() - interval '10 seconds' ORDER BY id"
		c.do(`CREATE TABLE events (id int PRIMARY KEY, at timestamptz);
			INSERT INTO events VALUES (1, now() - interval '7.75 seconds'), (2, now())`)
		start, sub, p := time.Now(), c.subscribe(recent), c.prepare(recent)
		sub.expect("reset 1; 2")
		sub.expect("patch 2")
		equal(t, "when the first left", time.Since(start).Round(time.Millisecond), 2250*time.Millisecond)
		c.expect("BEGIN; "+recent, "2")
		sub.expect("patch ")
		equal(t, "when the second left", time.Since(start).Round(time.Millisecond), 10*time.Second)
		equal(t, "a read in a transaction", c.read(p), "2")
		c.do("COMMIT")
		equal(t, "a read", c.read(p), "")
	})
}

// A shiftedClock runs ahead of the system's.
type shiftedClock struct {
	systemClock
	by time.Duration
}

func (c shiftedClock) Now() time.Time { return time.Now().Add(c.by) }

// A faultyClock panics once it has been read so many times.
type faultyClock struct {
	systemClock
	readsLeft *atomic.Int32
}

func (c faultyClock) Now() time.Time {
	if c.readsLeft.Add(-1) == 0 {
		panic("in maintenance")
	}
	return time.Now()
}

func TestAPanicInMaintenanceLeavesNoEntryBehindTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := faultyClock{readsLeft: new(atomic.Int32)}
		c := connect(t, open(t, Options{Clock: clock}), createCounter)
		sub := c.subscribe("SELECT n FROM counter WHERE current_date > '1999-01-01'")
		sub.expect("reset 0")
		c.do("COMMIT") // the plan cache reads the clock for a new shape
		c.do("BEGIN; " + increment)
		synctest.Wait()
		clock.readsLeft.Store(1)
		version := c.do("COMMIT").Version
		equal(t, "the clock panicked", clock.readsLeft.Load() <= 0, true)
		equal(t, "the visible version", c.engine.Version(), version)
		sub.expect("patch 1")
	})
}

func TestTheDateTurnsInTheSessionsZone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := open(t, Options{Clock: shiftedClock{by: 15*time.Hour - time.Minute}})
		tokyo, utc := connect(t, e, "SET TIME ZONE 'Asia/Tokyo'"), connect(t, e)
		tokyo.do("CREATE TABLE tasks (name text, due date); INSERT INTO tasks VALUES ('a', '2000-01-01'), ('b', '2000-01-02')")
		const due = "SELECT name, current_date FROM tasks WHERE due = current_date"
		sub, p, now := tokyo.subscribe(due), utc.prepare(due), utc.prepare("SELECT now()")
		sub.expect("reset a,2000-01-01")
		equal(t, "now", utc.read(now), "2000-01-01 14:59:00+00")
		sub.expect("patch b,2000-01-02")
		equal(t, "now", utc.read(now), "2000-01-01 15:00:00+00")
		equal(t, "in UTC", utc.read(p), "a,2000-01-01")
		equal(t, "the same statement in Tokyo", tokyo.read(p), "b,2000-01-02")
	})
}
