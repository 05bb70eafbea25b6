package freshet_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet"
)

func newSet(t testing.TB, db *freshet.DB, options freshet.SetOptions) *freshet.Set {
	t.Helper()
	set, err := db.NewSet(options)
	noError(t, err)
	t.Cleanup(set.Close)
	return set
}

// An inbox has a subscription's deliveries. It is for use in a bubble.
type inbox[D any] struct {
	*freshet.Subscription
	got    []D
	errors []error
}

func subscribe[D any](t testing.TB, set *freshet.Set, form freshet.Form[D], args ...any) *inbox[D] {
	t.Helper()
	in := &inbox[D]{}
	var err error
	in.Subscription, err = form.Subscribe(set, func(d D, err error) { in.got, in.errors = append(in.got, d), append(in.errors, err) }, args...)
	noError(t, err)
	synctest.Wait()
	return in
}

// commit returns once the subscribers have had their turn.
func commit(t testing.TB, db *freshet.DB, sql string) uint64 {
	t.Helper()
	defer synctest.Wait()
	return exec(t, db, sql).Version
}

func complete(sub *freshet.Subscription) bool {
	select {
	case <-sub.Done():
		return true
	default:
		return false
	}
}

func overLimit(t *testing.T, err error, resource freshet.Resource, limit int64) {
	t.Helper()
	e, _ := errors.AsType[*freshet.LimitError](err)
	equal(t, e, &freshet.LimitError{Resource: resource, Limit: limit})
	refused(t, err, "53400", fmt.Sprintf("too many %s", resource))
}

func ignore[D any](D, error) {}

func TestLimitsRefuseASubscriptionAndLeaveTheOthers(t *testing.T) {
	for _, c := range []struct {
		options  freshet.SetOptions
		resource freshet.Resource
		limit    int64
	}{
		{freshet.SetOptions{MaxQueries: 1}, freshet.ResourceQueries, 1},
		{freshet.SetOptions{MaxSubscriptions: 2}, freshet.ResourceSubscriptions, 2},
		{freshet.SetOptions{MaxRows: 1}, freshet.ResourceRows, 1},
		{freshet.SetOptions{MaxBytes: 250}, freshet.ResourceBytes, 250},
	} {
		synctest.Test(t, func(t *testing.T) {
			db := openItems(t)
			set, form := newSet(t, db, c.options), newView[item](t, db, listQuery).AsResults()
			a, b := subscribe(t, set, form, 2), subscribe(t, set, form, 2)
			overLimit(t, errorOf(form.Subscribe(set, ignore, 1)), c.resource, c.limit)
			commit(t, db, "UPDATE items SET name = 'x'")
			equal(t, []int{len(a.got), len(b.got)}, []int{2, 2})
			a.Close()
			b.Close()
			equal(t, len(subscribe(t, set, form, 3).got), 1)
		})
	}
}

func TestAResultThatGrowsPastALimitEndsOnlyItsSubscription(t *testing.T) {
	for resource, options := range map[freshet.Resource]freshet.SetOptions{
		freshet.ResourceRows: {MaxRows: 1000}, freshet.ResourceBytes: {MaxBytes: 1000},
	} {
		for _, options.Rerun = range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				db := openItems(t)
				set, form := newSet(t, db, options), newView[item](t, db, listQuery).AsPatches()
				growing, other := subscribe(t, set, form, 1), subscribe(t, set, form, 2)
				commit(t, db, "INSERT INTO items SELECT -n, 1, '' FROM generate_series(1, 999) n; UPDATE items SET name = 'x' WHERE list = 2")
				overLimit(t, growing.errors[1], resource, 1000)
				overLimit(t, growing.Err(), resource, 1000)
				commit(t, db, "UPDATE items SET name = 'y'")
				equal(t, []any{complete(growing.Subscription), len(growing.got), other.errors}, []any{true, 2, []error{nil, nil, nil}})
				equal(t, set.Stats().RetainedRows, 1)
			})
		}
	}
}

func TestASetRetains64MiBByDefault(t *testing.T) {
	db := openItems(t)
	form := newView[string](t, db, "SELECT repeat('x', $1 << 20)").AsDifferences()
	set := newSet(t, db, freshet.SetOptions{})
	noError(t, errorOf(form.Subscribe(set, ignore, 32)))
	noError(t, errorOf(form.Subscribe(set, ignore, 31)))
	overLimit(t, errorOf(form.Subscribe(set, ignore, 1)), freshet.ResourceBytes, 64<<20)
}

func TestSetsAndTheirRefusals(t *testing.T) {
	db := openItems(t, freshet.WithMaxSets(1))
	set, form := newSet(t, db, freshet.SetOptions{}), newView[item](t, db, listQuery).AsResults()
	overLimit(t, errorOf(db.NewSet(freshet.SetOptions{})), freshet.ResourceSets, 1)
	follow(t, form.Watch(t.Context(), 1)).next() // a loop is no set

	refused(t, errorOf(db.NewSet(freshet.SetOptions{MaxRows: -1})), "22023", "MaxRows")
	refused(t, errorOf(form.Subscribe(set, nil, 1)), "22023", "nil")
	refused(t, errorOf(form.Subscribe(set, ignore, "x")), "22P02", "$1")
	refused(t, errorOf(form.Subscribe(newSet(t, openItems(t), freshet.SetOptions{}), ignore, 1)), "22023", "different databases")
	set.Close()
	causedBy(t, errorOf(form.Subscribe(set, ignore, 1)), freshet.ErrSetClosed)

	sub, err := form.Subscribe(newSet(t, db, freshet.SetOptions{}), ignore, 1)
	noError(t, err)
	noError(t, db.Close())
	<-sub.Done()
	causedBy(t, sub.Err(), freshet.ErrClosed)
	causedBy(t, errorOf(db.NewSet(freshet.SetOptions{})), freshet.ErrClosed)
}

func TestAStalledOrPanickingHandlerAffectsOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openItems(t)
		set, form := newSet(t, db, freshet.SetOptions{}), newView[item](t, db, listQuery).AsResults()
		gate, names := make(chan struct{}), []string{}
		must(form.Subscribe(set, func(u freshet.Update[item], _ error) {
			<-gate
			names = append(names, u.Rows[0].Name)
		}, 2))
		panicking := must(form.Subscribe(set, func(freshet.Update[item], error) { panic("oops") }, 2))
		exiting := must(form.Subscribe(set, func(freshet.Update[item], error) { runtime.Goexit() }, 2))
		well := subscribe(t, set, form, 2)
		for i := range 5 {
			commit(t, db, fmt.Sprintf("UPDATE items SET name = '%d'", i))
		}
		equal(t, len(well.got), 6)
		refused(t, panicking.Err(), "38000", "oops")
		refused(t, exiting.Err(), "38000", "goroutine")
		close(gate)
		synctest.Wait()
		equal(t, names, []string{"many", "4"})
		equal(t, set.Stats().Subscriptions, 2)

		set.Close()
		commit(t, db, "UPDATE items SET name = 'late'")
		equal(t, []any{complete(well.Subscription), well.Err(), len(well.got)}, []any{true, nil, 6})
	})
}

func TestASetThatDeliversTogetherShowsOneMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openItems(t)
		var counts [3]int
		var screens []string
		set := newSet(t, db, freshet.SetOptions{Together: func(version uint64) {
			screens = append(screens, fmt.Sprint(version, counts[1:]))
			time.Sleep(time.Second)
		}})
		form := newView[int](t, db, "SELECT count(*) FROM items WHERE list = $1").AsResults()
		var failing []*freshet.Subscription
		for list, fail := range map[int]func(){1: runtime.Goexit, 2: func() { panic("oops") }} {
			must(form.Subscribe(set, func(u freshet.Update[int], _ error) { counts[list] = u.Rows[0] }, list))
			failing = append(failing, must(form.Subscribe(set, func(u freshet.Update[int], _ error) {
				if !u.First {
					fail()
				}
			}, list)))
		}
		time.Sleep(time.Minute)
		synctest.Wait()
		screens = nil
		first := commit(t, db, "UPDATE items SET list = 2 WHERE id = 1")
		commit(t, db, "UPDATE items SET list = 2")
		last := commit(t, db, "UPDATE items SET list = 1")
		time.Sleep(time.Minute)
		synctest.Wait()
		equal(t, screens, []string{fmt.Sprint(first, " [1 2]"), fmt.Sprint(last, " [3 0]")})
		refused(t, failing[0].Err(), "38000", "subscriber")
		refused(t, failing[1].Err(), "38000", "subscriber")
	})
}

func TestSetStats(t *testing.T) {
	for _, rerun := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			db := openItems(t)
			exec(t, db, "CREATE TABLE other (n int)")
			set, v := newSet(t, db, freshet.SetOptions{Rerun: rerun}), newView[item](t, db, listQuery)
			subscribe(t, set, v.AsResults(), 1)
			subscribe(t, set, v.AsDifferences(), 1)
			subscribe(t, set, v.AsResults(), 2)
			before := set.Stats()
			time.Sleep(time.Second)
			commit(t, db, "INSERT INTO other VALUES (1)")
			commit(t, db, "UPDATE items SET name = 'uno' WHERE id = 1")
			commit(t, db, "UPDATE items SET rank = 11 WHERE id = 1") // moves nothing

			want := before
			want.CommitsSeen, want.Deliveries, want.Invalidations, want.LastPass = 3, 3+2, 1, time.Now()
			want.Shared += 2
			if rerun {
				want.QueriesVisited, want.QueriesRerun, want.QueriesSkipped, want.Suppressed = 3+4, 3+4, 2, 4
			} else {
				want.QueriesVisited, want.QueriesMaintained, want.QueriesSkipped, want.Suppressed = 3+2, 3+2, 4, 2
			}
			equal(t, set.Stats(), want)
			equal(t, []int64{want.Subscriptions, want.Queries, want.RetainedRows, min(want.RetainedBytes, 1)}, []int64{3, 2, 3, 1})
			set.Close()
			want.Subscriptions, want.Queries, want.RetainedRows, want.RetainedBytes = 0, 0, 0, 0
			equal(t, set.Stats(), want)
		})
	}
}

func TestNothingIsLeftAfterManyCycles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openItems(t)
		v, kept := newView[item](t, db, listQuery), newSet(t, db, freshet.SetOptions{})
		delivered := make(chan struct{})
		// A set keeps one goroutine from its first delivery on.
		first := must(v.AsResults().Subscribe(kept, func(freshet.Update[item], error) { delivered <- struct{}{} }, 1))
		<-delivered
		first.Close()
		cycle := func(i int) {
			switch i % 100 {
			case 0:
				set := must(db.NewSet(freshet.SetOptions{Rerun: i%200 == 0}))
				must(v.AsChanges().Subscribe(set, func(freshet.Changes[item], error) { delivered <- struct{}{} }, 1))
				<-delivered
				set.Close()
			case 1:
				for range v.Watch(t.Context(), i) {
					break
				}
			case 2:
				must(v.AsInvalidations().Subscribe(kept, ignore, i)).Close()
			default:
				must(v.AsPatches().Subscribe(kept, ignore, i%500)).Close()
			}
		}
		measure := func(cycles int) (goroutines int, heap int64) {
			for i := range cycles {
				cycle(i)
			}
			synctest.Wait()
			db.Evict()
			equal(t, []int64{db.Stats().Subscriptions, db.Stats().Entries, db.Stats().Bytes, kept.Stats().RetainedBytes}, make([]int64, 4))
			runtime.GC()
			runtime.GC() // for the pools
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			stacks := make([]byte, 1<<20)
			return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "synctest bubble"), int64(memory.HeapAlloc)
		}
		const cycles = 100_000
		goroutines, heap := measure(2000)
		goroutinesAfter, heapAfter := measure(cycles)
		if goroutines == 0 || goroutinesAfter != goroutines {
			t.Errorf("%d goroutines became %d", goroutines, goroutinesAfter)
		}
		if heapAfter-heap >= cycles {
			t.Errorf("the heap grew by %d bytes, which is at least one for each cycle", heapAfter-heap)
		}
	})
}
