package remote_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sourcetest"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/source"
	"github.com/freshetdb/freshet/stats"
)

// A rig is a database, in a synctest bubble, whose source does what the test says and when.
type rig struct {
	*testing.T
	db      *engine.Engine
	calls   chan *call
	stream  source.Stream
	cut     chan struct{}
	startAt chan uint64
}

// A call is a load that waits for its answer.
type call struct {
	ctx     context.Context
	request string
	subset  source.Subset
	answers chan func() (source.Reply, error)
}

type setup struct {
	source.Config
	engine.Options
	versioned, watched bool
}

func inRig(t *testing.T, s setup, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, calls: make(chan *call, 1000), cut: make(chan struct{}), startAt: make(chan uint64, 1)}
		var attached source.Source = r
		if s.watched {
			attached = watchedRig{r}
			r.startAt <- 10
		}
		s.Sources, s.Invariants = []engine.SourceAttachment{{Name: "far", Source: attached, Config: s.Config}}, true
		r.db = open(t, s.Options, people(s.versioned), notes)
		synctest.Wait()
		test(r)
	})
}

func (r *rig) LoadKeys(ctx context.Context, keys source.Keys) (source.Reply, error) {
	var ids []any
	for _, key := range keys.Keys {
		ids = append(ids, key["id"])
	}
	return r.wait(&call{ctx: ctx, request: fmt.Sprint("keys ", ids)})
}

func (r *rig) LoadSubset(ctx context.Context, s source.Subset) (source.Reply, error) {
	return r.wait(&call{ctx: ctx, request: fmt.Sprint("where ", s.Filter), subset: s})
}

// wait ignores its context, as a source may.
func (r *rig) wait(c *call) (source.Reply, error) {
	c.answers = make(chan func() (source.Reply, error), 1)
	r.calls <- c
	select {
	case answer := <-c.answers:
		return answer()
	case <-r.Context().Done():
		return source.Reply{}, r.Context().Err()
	}
}

type watchedRig struct{ *rig }

func (r watchedRig) Watch(ctx context.Context, stream source.Stream) (err error) {
	select {
	case position := <-r.startAt:
		r.stream, err = stream, stream.Start(position)
	case <-ctx.Done():
	}
	select {
	case <-r.cut:
	case <-ctx.Done():
	}
	return err
}

// asked returns the next load, which must be as described.
func (r *rig) asked(request string) *call {
	r.Helper()
	c := <-r.calls
	equal(r, c.request, request)
	return c
}

func (r *rig) askedNothing() {
	r.Helper()
	if synctest.Wait(); len(r.calls) > 0 {
		r.Fatalf("the source was asked for %s", (<-r.calls).request)
	}
}

func (c *call) answer(reply source.Reply, err error) {
	c.answers <- answering(reply, err)
	synctest.Wait()
}

func (c *call) give(rows ...source.Row) { c.answer(source.Reply{Rows: rows}, nil) }
func (c *call) fail()                   { c.answer(source.Reply{}, fmt.Errorf("out of order")) }

// person is in team 1, and has its id for a score.
func person(id int64, name string, rev int) source.Row {
	row := sourcetest.Person(id, 1, name, id)
	row["rev"] = rev
	return row
}

func change(kind source.Kind, row source.Row) source.Change {
	return source.Change{Table: "people", Kind: kind, Row: row}
}

func put(row source.Row) source.Change { return change(source.Put, row) }

func (r *rig) push(position uint64, changes ...source.Change) {
	r.Helper()
	must(r, sourcetest.Push(r.stream, position, changes...))
	synctest.Wait()
}

func outcome(rows string, err error) string {
	if err != nil {
		return sqlerr.From(err).Error()
	}
	return rows
}

// start reads an entry in the background.
func (r *rig) start(ctx context.Context, sql string) <-chan string {
	done := make(chan string, 1)
	go func() { done <- outcome(ask(ctx, r.db, sql, false)) }()
	synctest.Wait()
	return done
}

// script runs statements in the background.
func (r *rig) script(sql string) <-chan string {
	done := make(chan string, 1)
	go func() {
		s := r.db.NewSession()
		defer s.Close()
		result, err := s.Script(r.Context(), sql)
		done <- outcome(text(result), err)
	}()
	synctest.Wait()
	return done
}

func (r *rig) read(sql string) <-chan string { return r.start(r.Context(), sql) }

func nameOf(id int) string { return fmt.Sprint("SELECT name FROM people WHERE id = ", id) }

// shows requires a read to end at once.
func (r *rig) shows(sql, want string) {
	r.Helper()
	done := r.read(sql)
	equal(r, len(done), 1)
	equal(r, <-done, want)
}

// load makes a query resident.
func (r *rig) load(sql, request string, rows ...source.Row) {
	r.Helper()
	done := r.read(sql)
	r.asked(request).give(rows...)
	<-done
}

// watch returns a subscription's results and errors.
func (r *rig) watch(sql string) <-chan string {
	shown := make(chan string, 1000)
	go func() {
		for u := range updates(r.Context(), r, r.db, sql) {
			if u.Err != nil {
				shown <- u.Err.Code
			} else {
				shown <- text(u.Result)
			}
		}
	}()
	synctest.Wait()
	return shown
}

func (r *rig) stats() stats.Source { return r.db.Stats().Sources["far"] }

func mentions(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Fatalf("%q does not mention %q", got, want)
		}
	}
}

func answering(reply source.Reply, err error) func() (source.Reply, error) {
	return func() (source.Reply, error) { return reply, err }
}
