package remote_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sourcetest"
	"github.com/freshetdb/freshet/internal/store/disk"
	"github.com/freshetdb/freshet/source"
)

const (
	team      = "SELECT name FROM people WHERE team = 1 ORDER BY id"
	whereTeam = "where [{team eq 1}]"
)

func TestChangesDuringALoadOverrideItsRows(t *testing.T) {
	for _, versioned := range []bool{false, true} {
		inRig(t, setup{watched: true, versioned: versioned}, func(r *rig) {
			done := r.read(team)
			c := r.asked(whereTeam)
			moved := person(3, "cy", 2)
			moved["team"] = 2
			r.push(0, put(person(1, "anne", 2)), change(source.Delete, person(2, "", 2)), put(moved), put(person(5, "eve", 1)))
			c.give(person(1, "ann", 1), person(2, "bo", 1), person(3, "cy", 1), person(4, "di", 1))
			equal(r, <-done, "anne di eve")
		})
	}
}

func TestAPushIsOneCommit(t *testing.T) {
	inRig(t, setup{watched: true}, func(r *rig) {
		shown := r.watch(team)
		r.asked(whereTeam).give(person(1, "ann", 1))
		rerun, err := r.db.FollowAs(engine.Request{Source: prepared(team), Runner: engine.Executor})
		must(r, err)
		defer rerun.Close()
		_, err = rerun.Next(r.Context())
		must(r, err)
		before := r.db.Version()
		r.stream.Begin().Write(put(person(9, "never committed", 1)))
		r.push(11, change(source.Delete, sourcetest.Gone(1)), put(person(2, "bo", 1)), put(person(3, "cy", 1)))
		r.push(11, put(person(4, "a repeat", 1)))
		r.push(12)
		r.push(13, source.Change{Table: "undeclared", Kind: source.Put})
		equal(r, <-shown+"; "+<-shown, "ann; bo cy")
		equal(r, len(shown), 0)
		equal(r, r.db.Version(), before+1)
		u, err := rerun.Next(r.Context())
		equal(r, outcome(text(u.Result), err), "bo cy")
	})
}

func TestAnOlderReplyDoesNotTakeAnEvictedRowBack(t *testing.T) {
	inRig(t, setup{}, func(r *rig) {
		done := r.read(team)
		slow := r.asked(whereTeam)
		r.load(nameOf(1), "keys [1]", person(1, "newer", 1))
		r.load(nameOf(2), "keys [2]")
		r.db.Evict()
		slow.give(person(1, "older", 1), person(2, "since deleted", 1))
		equal(r, <-done, "newer")
	})
}

func TestVersionsOutrankTheOrderOfArrival(t *testing.T) {
	inRig(t, setup{watched: true, versioned: true}, func(r *rig) {
		r.load(nameOf(1), "keys [1]", person(1, "third", 3))
		r.push(0, put(person(1, "second", 2)), change(source.Delete, person(1, "", 2)))
		r.shows(nameOf(1), "third")
		r.db.Evict()
		r.load(nameOf(1), "keys [1]", person(1, "first", 1))
		r.shows(nameOf(1), "third")

		before := r.db.Version()
		r.load(team, whereTeam, person(1, "fourth", 4))
		r.shows(nameOf(1), "fourth")
		equal(r, r.db.Version(), before+1)
		r.push(0, change(source.Delete, person(1, "", 4)), put(person(1, "fourth", 4)))
		r.shows(team, "")
	})
}

func TestRepliesAreHeldToTheStreamByPosition(t *testing.T) {
	at := func(position uint64, name string) source.Reply {
		return source.Reply{Rows: []source.Row{person(1, name, 1)}, Position: position}
	}
	inRig(t, setup{watched: true}, func(r *rig) {
		shown := r.watch(nameOf(1))
		r.asked("keys [1]").answer(at(9, "from a lagging replica"), nil)
		r.asked("keys [1]").answer(at(12, "twelfth"), nil)
		r.push(11, put(person(1, "eleventh", 1)))
		equal(r, len(shown), 0)
		r.push(12, put(person(1, "twelfth", 1)))
		equal(r, <-shown, "twelfth")

		r.cut <- struct{}{}
		done := r.read(team)
		r.asked(whereTeam).answer(at(14, "fourteenth"), nil)
		equal(r, <-done+" "+<-shown, "fourteenth fourteenth")
		r.startAt <- 12
		time.Sleep(time.Second)
		synctest.Wait()
		r.push(13, put(person(1, "thirteenth", 1)))
		equal(r, r.stats().Stale, true)
		r.push(14, put(person(1, "fourteenth", 1)))
		equal(r, r.stats().Stale, false)
		equal(r, len(shown), 0)
		r.askedNothing()
	})
}

func TestReconstruction(t *testing.T) {
	invalidated := func(how source.Reconstruction, then func(*rig)) {
		inRig(t, setup{Config: source.Config{Reconstruction: how}, watched: true}, func(r *rig) {
			r.load(team, whereTeam, person(1, "ann", 1))
			r.load(nameOf(3), "keys [3]", person(3, "elsewhere", 1))
			r.push(0, change(source.Invalidate, sourcetest.Gone(2)))
			r.shows(nameOf(3), "elsewhere")
			then(r)
			r.shows(team, "ann bo")
			equal(r, r.stats().Stale, false)
			r.askedNothing()
		})
	}
	invalidated(source.Upquery, func(r *rig) {
		c := r.asked("keys [2]")
		r.shows(team, "ann")
		equal(r, r.stats().Stale, true)
		r.push(0, change(source.Invalidate, sourcetest.Gone(2)))
		c.give(person(2, "read before the second change", 1))
		r.asked("keys [2]").give(person(2, "bo", 1))
	})
	invalidated(source.Reload, func(r *rig) {
		r.askedNothing()
		r.load(team, whereTeam, person(1, "ann", 1), person(2, "bo", 1))
	})
	invalidated(source.Lazy, func(r *rig) {
		r.shows(team, "ann")
		r.askedNothing()
		equal(r, r.stats().Stale, true)
		must(r, r.db.RefreshSource("far"))
		for range 2 {
			if c := <-r.calls; c.request == whereTeam {
				c.give(person(1, "ann", 1), person(2, "bo", 1))
			} else {
				c.give(person(3, "elsewhere", 1))
			}
		}
	})
}

func TestAPeriodicRefreshEndsLazyStaleness(t *testing.T) {
	inRig(t, setup{Config: source.Config{Reconstruction: source.Lazy, RefreshEvery: time.Minute}, watched: true}, func(r *rig) {
		r.load(team, whereTeam, person(1, "ann", 1))
		r.push(0, change(source.Invalidate, nil))
		c := r.asked(whereTeam)
		equal(r, r.stats().Stale, true)
		c.give(person(2, "bo", 1))
		r.shows(team, "bo")
		equal(r, r.stats().Stale, false)
	})
}

func TestARowLoadedBeforeItsTableWasInvalidatedIsNotTakenAsNewer(t *testing.T) {
	inRig(t, setup{watched: true}, func(r *rig) {
		r.load(team, whereTeam, person(1, "first", 1))
		r.push(0, change(source.Invalidate, sourcetest.Gone(1)))
		row := r.asked("keys [1]")
		r.push(0, change(source.Invalidate, nil))
		table := r.asked(whereTeam)
		row.give(person(1, "second", 1))
		table.give(person(1, "third", 1))
		r.shows(team, "third")
		equal(r, r.stats().Stale, false)
	})
}

func TestAGapInTheStreamInvalidatesEverything(t *testing.T) {
	inRig(t, setup{watched: true}, func(r *rig) {
		r.load(team, whereTeam, person(1, "ann", 1))
		ended := r.stream
		r.cut <- struct{}{}
		synctest.Wait()
		mentions(r, sourcetest.Push(ended, 11).Error(), "has ended")
		equal(r, r.stats().Stale, true)
		r.startAt <- 20
		for range 4 { // more than the attempts
			r.asked(whereTeam).fail()
			r.shows(team, "ann")
		}
		r.asked(whereTeam).give(person(2, "bo", 1))
		r.shows(team, "bo")
		equal(r, r.stats().Stale, false)

		err := sourcetest.Push(r.stream, 21, put(person(3, "cy", 1)), put(sourcetest.Gone(4)))
		mentions(r, err.Error(), `change 2 of "people": column "name"`)
		r.shows(team, "bo")
		r.asked(whereTeam).give(person(3, "cy", 1))
		r.shows(team, "cy")
	})
}

func TestVersionsOfPushesSurviveACrash(t *testing.T) {
	files := vfs.NewCrashableMem()
	on := func(files vfs.FS) engine.Options { return engine.Options{Disk: disk.Options{FS: files}} }
	db := open(t, on(files), people(true), "CREATE TABLE unkeyed (n int); INSERT INTO unkeyed VALUES (1)")
	must(t, db.Close())

	streams := make(chan source.Stream)
	options := on(files)
	options.Sources = []engine.SourceAttachment{{Name: "far", Source: handsOver{new(sourcetest.People), streams}}}
	db = open(t, options)
	must(t, sourcetest.Push(<-streams, 0, put(person(1, "ann", 1))))
	after := open(t, on(files.CrashClone(vfs.CrashCloneCfg{})))
	if after.Version() < db.Version() {
		t.Errorf("the version went back from %d to %d", db.Version(), after.Version())
	}
	equal(t, run(t, after, "INSERT INTO unkeyed VALUES (2); SELECT * FROM unkeyed"), "1 2")
	mentions(t, outcome(ask(t.Context(), after, nameOf(1), false)), `source "far" is not attached`)
	mentions(t, outcome(ask(t.Context(), after, nameOf(1), true)), `source "far" is not attached`)
}

type handsOver struct {
	source.Source
	streams chan source.Stream
}

func (h handsOver) Watch(ctx context.Context, stream source.Stream) error {
	err := stream.Start(0)
	h.streams <- stream
	<-ctx.Done()
	return err
}
