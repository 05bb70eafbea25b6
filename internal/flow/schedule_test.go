package flow_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/evict"
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/exec"
	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/optimize"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/sqlgen"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/write"
)

// Seeds that differ by a multiple of settingsCycle have the same settings, and other schedules.
const settingsCycle = 60

const ampleBudget = 1 << 40

var policies = []evict.Factory{evict.LRU, evict.LFU, evict.Random, evict.Generational, evict.Cost}

func settings(seed uint64) flow.Options {
	return flow.Options{
		Chunk:  []int{1, 1, 3, 16, 4096}[seed%5],
		Budget: []int64{ampleBudget, ampleBudget, ampleBudget, 40_000}[seed%4],
		Rules:  flow.Rules{MaxKeys: []int{0, 0, 1}[seed%3], Policy: policies[seed/12%5], KeepCostly: seed%2 == 0},
		// These evict, and refuse nothing.
		SoftBudget: []int64{0, 0, 20_000}[seed/4%3],
		TotalKeys:  []int{0, 3}[seed/6%2],
		// Made-up sizes lead to plans that small tables never would.
		Rows:       func(id catalog.ID) int64 { return []int64{10, 300, 0, 1e6, 20_000}[(seed%3+seed%4*uint64(id))%5] },
		Invariants: true,
	}
}

type tally struct{ queries, invalid, results, withRows, errors, commitsDuringFills, subsets int }

// A finding is the first thing that went wrong. Findings of one class likely have one cause.
type finding struct {
	seed          uint64
	class, detail string
}

func (f *finding) String() string {
	return fmt.Sprintf("%s under schedule %d\n%s", f.class, f.seed, f.detail)
}

// A reader is one key of one query, pinned or not.
type reader struct {
	sql    string
	action sqlgen.Action
	plan   *optimize.Plan
	view   *flow.View
	key    value.Packed
	pinned *flow.Entry

	// The executor's answer, unless it is out of date.
	known   bool
	rows    bag.Snapshot
	failure error
}

// A simulation plays a script on a graph. Between the script's steps, its seed decides which keys are pinned and
// unpinned, how far fills get, and when time passes.
type simulation struct {
	*rand.Rand
	*database
	*tally
	options flow.Options
	graph   *flow.Graph
	now     time.Time
	readers []*reader
	wanted  []flow.IndexRequest
}

func simulate(script sqlgen.Script, seed uint64, counts *tally) (found *finding) {
	defer func() {
		if r := recover(); r != nil {
			if found, _ = r.(*finding); found == nil {
				found = &finding{class: "a panic", detail: fmt.Sprint(r, "\n", string(debug.Stack()))}
			}
			found.seed = seed
		}
	}()
	s := &simulation{Rand: rand.New(rand.NewPCG(seed, 2)), tally: counts, options: settings(seed), now: sqlgen.Epoch}
	s.options.WantIndex = func(r flow.IndexRequest) { s.wanted = append(s.wanted, r) }
	s.options.Fills, s.options.Now = fillLimits(seed), func() time.Time { return s.now }
	s.options.Observer = newWitness(s.options.Fills)
	s.database = newDatabase(s.options.Rows)
	s.bigJoin = int(seed % 2) // at 1, every join that can be a delta join is
	s.graph = flow.New(s.options, s.data(), 0)
	s.graph.Advance(s.now)
	for len(script) > 0 {
		script = script[s.step(script):]
		for range s.IntN(3 + len(s.readers)/2) {
			s.interfere()
			s.check()
		}
	}
	s.finish()
	return nil
}

func fail(class, format string, args ...any) {
	panic(&finding{class: class, detail: fmt.Sprintf(format, args...)})
}

// step plays the next step, or a few commits as one epoch, and returns how many steps that was.
func (s *simulation) step(script sqlgen.Script) (played int) {
	defer s.check()
	switch script[0].Action {
	case sqlgen.Evict:
		s.graph.EvictAll()
	case sqlgen.Commit:
		var ep flow.Epoch
		for ; played < len(script) && script[played].Action == sqlgen.Commit && (played == 0 || s.IntN(5) == 0); played++ {
			s.mustNotBreak(s.transact(&ep, func(tx *write.Tx) error { return s.run(tx, script[played].SQL) }))
		}
		s.commit(ep)
	default:
		s.watch(script[0])
	}
	return max(played, 1)
}

// mustNotBreak lets any error pass but one that is the engine's own fault.
func (s *simulation) mustNotBreak(err error) {
	if err != nil && strings.HasPrefix(sqlerr.From(err).Code, "XX") {
		fail("an internal error", "%v", err)
	}
}

func (s *simulation) commit(ep flow.Epoch) {
	if ep.Version == 0 {
		return
	}
	if s.IntN(4) == 0 {
		s.graph.SetTime(s.later())
	}
	if slices.ContainsFunc(s.readers, (*reader).filling) {
		s.commitsDuringFills++
	}
	s.graph.Commit(ep)
	for _, r := range s.readers {
		r.known = false
	}
	if len(ep.Replaced) > 0 {
		s.replan()
	}
}

func (s *simulation) later() time.Time {
	s.now = s.now.Add([]time.Duration{time.Microsecond, 30 * time.Minute, 6 * time.Hour, 12 * time.Hour}[s.IntN(4)])
	for _, r := range s.readers {
		r.known = r.known && r.plan.Volatility == 0
	}
	return s.now
}

func (s *simulation) watch(step sqlgen.Step) {
	planned, types, err := s.plan(step.SQL, true)
	if s.mustNotBreak(err); err != nil {
		s.invalid++
		return
	}
	s.queries++
	for _, key := range step.EachKey() {
		params, err := sqlgen.Values(key, types)
		if err != nil {
			s.invalid++
			continue
		}
		r := &reader{sql: step.SQL, action: step.Action, plan: planned, view: s.graph.View(planned.Query, time.UTC), key: params.Pack()}
		if s.readers = append(s.readers, r); s.IntN(4) > 0 {
			s.pin(r)
		}
	}
}

// replan follows a schema change that the plans do not fit.
func (s *simulation) replan() {
	for _, r := range s.readers {
		s.unpin(r)
		planned, _, err := s.plan(r.sql, true)
		if err != nil {
			fail("a query that no longer binds", "%v", err)
		}
		r.plan, r.view = planned, s.graph.View(planned.Query, time.UTC)
		s.pin(r)
	}
}

func (r *reader) fullKey() value.Packed { return r.key + r.plan.Literals.Pack() }

func (r *reader) filling() bool {
	if r.pinned == nil || r.pinned.Err() != nil {
		return false
	}
	result, _ := r.pinned.Peek()
	return result == nil
}

func (s *simulation) pin(r *reader) {
	if r.pinned == nil {
		r.pinned = s.graph.Pin(r.view, r.fullKey())
	}
}

func (s *simulation) unpin(r *reader) {
	if r.pinned != nil {
		s.graph.Unpin(r.pinned)
		r.pinned = nil
	}
}

func (s *simulation) interfere() {
	if len(s.readers) == 0 {
		return
	}
	switch r, n := s.readers[s.IntN(len(s.readers))], s.IntN(100); {
	case n < 30:
		s.pin(r)
	case n < 42:
		s.unpin(r)
	case n < 44:
		s.graph.EvictAll()
	case n < 50:
		s.graph.Advance(s.later())
	case n < 56:
		s.buildIndex()
	case n < 66:
		s.drain()
	case n < 74:
		s.steer(r)
	case n < 77:
		s.graph.SetRules(r.view, s.randomRules())
	case n < 80:
		for range s.graph.Expire() {
			s.check()
		}
	default:
		for range 1 + s.IntN(8) {
			s.graph.Work()
		}
	}
}

func (s *simulation) randomRules() flow.Rules {
	rules := flow.Rules{MaxKeys: s.IntN(3), SoftBytes: 2000 * s.Int64N(3), TTL: time.Duration(s.IntN(2)) * time.Hour}
	if s.IntN(2) == 0 {
		rules.Policy = policies[s.IntN(len(policies))]
	}
	if s.options.Budget != ampleBudget { // only then may a key be refused
		rules.HardBytes = 8000 * s.Int64N(3)
	}
	return rules
}

// buildIndex takes the index that was wanted first one commit further, as the engine does in the background.
func (s *simulation) buildIndex() {
	if len(s.wanted) == 0 {
		return
	}
	r := s.wanted[0]
	var ep flow.Epoch
	s.mustNotBreak(s.transact(&ep, func(tx *write.Tx) (err error) {
		t := tx.Catalog().Tables[r.Table]
		if index := plan.ServingIndex(t, r.Key); index == nil && t.Primary().ID == r.Primary {
			tx.AddIndex(t.ID, fmt.Sprint("auto", s.version), r.Key)
			return nil
		} else if index != nil && index.Building {
			_, _, err = tx.Backfill(t.ID, index.ID, "", 1<<20)
		}
		s.wanted = s.wanted[1:]
		return err
	}))
	s.commit(ep)
}

func (s *simulation) drain() {
	const mostSteps = 1_000_000
	for n := 0; s.graph.Busy(); n++ {
		if s.graph.Work(); n > mostSteps {
			fail("a fill that never ends", "")
		}
	}
}

// check holds every result that a client could now read to the executor's.
func (s *simulation) check() {
	for _, r := range s.readers {
		if r.pinned != nil && r.pinned.Err() != nil {
			err := r.pinned.Err()
			if !errors.Is(err, flow.ErrStale) && !s.stoppedByGuardrail(err) && (s.options.Budget == ampleBudget || !sqlerr.Is(err, sqlerr.OutOfMemory)) {
				fail("an entry that ended", "%s\n%v", r.sql, err)
			}
			s.unpin(r)
		}
		s.checkFill(r)
		if r.filling() && !s.graph.Busy() {
			fail("a fill with no work left", "%s", r.sql)
		}
		if result, version := r.view.Peek(r.fullKey()); result != nil {
			if version != s.version {
				fail("a result of another version", "%s\n%d at %d", r.sql, version, s.version)
			}
			s.compare(r, result)
		}
	}
}

func (s *simulation) compare(r *reader, got *flow.Result) {
	if !r.known {
		r.rows, r.failure = exec.Collect(s.input(s.store, r.fullKey().Unpack(nil), s.now), r.plan.Query)
		s.mustNotBreak(r.failure)
		if r.known = true; r.failure != nil {
			s.errors++
		} else if !r.rows.Empty() {
			s.withRows++
		}
		s.results++
		s.comparePlans(r)
	}
	s.mustNotBreak(got.Err())
	class := "other rows"
	if (got.Err() == nil) != (r.failure == nil) {
		class = fmt.Sprintf("the entry fails: %t, the executor: %t", got.Err() != nil, r.failure != nil)
	} else if got.Err() != nil || slices.Equal(slices.Collect(got.Rows.Rows()), slices.Collect(r.rows.Rows())) {
		return
	}
	fail(class, "%s\nkey %v at version %d, %v\nentry:    %s\nexecutor: %s\n%s", r.sql, r.fullKey().Unpack(nil), s.version, s.now,
		describe(got.Rows, got.Err()), describe(r.rows, r.failure), strings.Join(plan.Explain(r.plan.Query, s.catalog), "\n"))
}

// comparePlans holds the live plan to the one-off plan. PostgreSQL cannot, for a query that reads the clock. Which
// rows an expression is tried on depends on the plan, so an error in either decides nothing.
func (s *simulation) comparePlans(r *reader) {
	if r.action == sqlgen.WatchAmbiguous || r.failure != nil || r.plan.Volatility == 0 && s.IntN(8) > 0 {
		return
	}
	oneOff, _, err := s.plan(r.sql, false)
	if s.mustNotBreak(err); err != nil {
		return
	}
	rows, err := exec.Collect(s.input(s.store, r.key.Unpack(nil), s.now), oneOff.Query)
	if s.mustNotBreak(err); err == nil && !slices.Equal(slices.Sorted(rows.Rows()), slices.Sorted(r.rows.Rows())) {
		fail("plans that differ", "%s\nat %v\nlive:    %s\none-off: %s\n%s", r.sql, s.now,
			describe(r.rows, nil), describe(rows, nil), strings.Join(plan.Explain(r.plan.Query, s.catalog), "\n"))
	}
}

func describe(rows bag.Snapshot, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d rows %.300s", rows.Len(), fmt.Sprintf("%x", slices.Collect(rows.Rows())))
}

// finish reads every key to the end, and then gives everything up, which must leave nothing.
func (s *simulation) finish() {
	for _, r := range s.readers {
		s.pin(r)
		s.drain()
		s.check()
	}
	for _, r := range s.readers {
		s.unpin(r)
	}
	s.drain()
	s.graph.EvictAll()
	s.checkAllReported()
	if u := s.graph.Usage(); u.Entries != 0 || u.Bytes != 0 {
		fail("a leak", "%+v", u)
	}
}
