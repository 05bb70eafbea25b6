package flow

import (
	"iter"
	"maps"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A Fill is the record of a read entry that has no result yet, or none for now because a commit has made it pending.
// It answers for the inner entries that it fills. One that two fills wait for is charged to either.
type Fill struct {
	Entry *Entry
	Cost
	// Queued means that it waits for one of FillLimits.Concurrent, and has done nothing.
	Queued bool
	// Capped means that it passed one of the other limits.
	Capped bool
	// Began and Note are the observer's own.
	Began time.Time
	Note  any

	expected  int64 // rows, for Progress
	announced bool
	detached  bool // it holds a reference to its entry
}

// Cost is what a fill has done so far.
type Cost struct {
	Rows  int64 // read from tables
	Work  int64 // in the units of Options.Chunk: those rows, and the seeks, joins and entries that they led to
	Depth int   // the longest chain of entries that it filled, its own included
	Width int64 // the inner entries that it filled
}

// FillLimits bound fills. Zero is no limit. A fill past Concurrent waits its turn, and one past another limit fails.
type FillLimits struct {
	Concurrent, Depth int
	Width, Rows       int64
}

// An Observer is told what becomes of the entries that clients read, once the step has published. It must not change
// the graph.
type Observer interface {
	// Admit is asked before Pin fills a hole. An error ends the entry at once, and nothing more is told.
	Admit(f *Fill, v *View, key value.Packed) error
	FillStarted(f *Fill)
	// FillEnded follows each FillStarted. The entry's Err is nil if the fill is complete, and ErrStale if it was given up.
	FillEnded(f *Fill)
	// ErrorChanged says that a result has become an error, another error, or rows again.
	ErrorChanged(e *Entry)
	// Dropped says that an entry with a result is gone. Its Err is ErrStale, unless it failed.
	Dropped(e *Entry)
}

type unobserved struct{}

func (unobserved) Admit(*Fill, *View, value.Packed) error { return nil }
func (unobserved) FillStarted(*Fill)                      {}
func (unobserved) FillEnded(*Fill)                        {}
func (unobserved) ErrorChanged(*Entry)                    {}
func (unobserved) Dropped(*Entry)                         {}

// fills are those in flight.
type fills struct {
	byEntry map[*Entry]*Fill
	queue   queue[*Fill]
	queued  int
	longest map[int]int64 // by view: the most rows that a fill of several chunks has read

	// The read entries that this step has started, flipped between pending and not, or given another error, and those
	// that it has freed.
	turned, freed []*Entry

	// These only grow. A fill is charged what they gain while it runs.
	rowsRead, entriesMade int64
	deepest               int
}

// startFill is Pin for a key that no client has read. The entry may exist, as an inner one.
func (g *Graph) startFill(v *View, key value.Packed, exists bool) *Entry {
	f, limit := new(Fill), g.options.Fills.Concurrent
	if !exists {
		if err := g.options.Observer.Admit(f, v, key); err != nil {
			return &Entry{view: v, failure: err, refs: 1}
		}
		f.Queued = limit > 0 && len(g.fills.byEntry)-g.fills.queued >= limit
	}
	if f.Queued {
		f.Entry = g.newEntry(v, string(key))
		f.Entry.pending = true
		g.fills.queue.push(f)
		g.fills.queued++
	} else {
		g.meter(f, 0, func() { f.Entry = g.acquire(v, string(key)) })
	}
	e := f.Entry
	g.watch(v)
	if e.read = true; e.refs == 1 {
		g.started = e
	}
	g.publishLater(e)
	// An entry that failed at once is reported when it is freed.
	g.fills.byEntry[e], g.fills.turned = f, append(g.fills.turned, e)
	return e
}

// meter charges a fill for running an entry that has so many others above it.
func (g *Graph) meter(f *Fill, above int, run func()) {
	rows, entries, budget := g.fills.rowsRead, g.fills.entriesMade, g.budget
	g.fills.deepest = 1
	run()
	f.Rows += g.fills.rowsRead - rows
	f.Width += g.fills.entriesMade - entries
	f.Work += int64(budget - g.budget)
	f.Depth = max(f.Depth, above+g.fills.deepest)
	if err := g.options.Fills.refusal(f.Cost); err != nil && f.Entry.failure == nil {
		f.Capped = true
		g.doom(f.Entry, err)
	}
}

func (l *FillLimits) refusal(c Cost) error {
	const hint = "Narrow the query, or raise the limit."
	switch {
	case l.Rows > 0 && c.Rows > l.Rows:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a fill read more rows than the limit of %d", l.Rows).WithHint(hint)
	case l.Width > 0 && c.Width > l.Width:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a fill is wider than the limit of %d inner keys", l.Width).WithHint(hint)
	case l.Depth > 0 && c.Depth > l.Depth:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a fill is deeper than the limit of %d levels", l.Depth).WithHint(hint)
	}
	return nil
}

// runPending is run for an entry whose work a fill answers for.
func (g *Graph) runPending(e *Entry) {
	if f, above := g.fillOver(e); f != nil {
		g.meter(f, above, func() { g.run(e) })
	} else {
		g.run(e)
	}
}

// fillOver finds a fill that waits for an entry, and how many entries lie above it there.
func (g *Graph) fillOver(e *Entry) (f *Fill, above int) {
	if f = g.fills.byEntry[e]; f != nil {
		return f, 0
	}
	for h := range e.allHolds() {
		if f, above = g.fillOver(h.holder.entry); f != nil {
			return f, above + 1
		}
	}
	return nil, 0
}

func (g *Graph) dequeue(f *Fill) {
	if f.Queued {
		f.Queued = false
		g.fills.queued--
	}
}

// runQueued starts an entry out of turn, since a fill that has its turn needs it and would never give that up.
func (g *Graph) runQueued(e *Entry) {
	if f := g.fills.byEntry[e]; f != nil && f.Queued {
		g.dequeue(f)
		g.run(e)
	}
}

// reportFills ends a step that started, ended or freed a read entry. It reports whether it released any.
func (g *Graph) reportFills() (released bool) {
	for _, e := range g.fills.turned {
		f := g.fills.byEntry[e]
		switch {
		case e.failure != nil:
		case e.pending:
			if f == nil {
				f = &Fill{Entry: e}
				g.fills.byEntry[e] = f
			}
			g.announce(f)
		case f != nil:
			g.noteLength(f)
			if g.endFill(f); f.detached {
				g.release(e)
				released = true
			}
		default:
			g.options.Observer.ErrorChanged(e)
		}
	}
	for _, e := range g.fills.freed {
		if f := g.fills.byEntry[e]; f != nil {
			g.endFill(f)
		} else {
			g.options.Observer.Dropped(e)
		}
	}
	g.fills.turned, g.fills.freed = reuse(g.fills.turned), reuse(g.fills.freed)
	g.admitQueued()
	return released
}

func (g *Graph) announce(f *Fill) {
	if !f.announced {
		f.announced = true
		g.options.Observer.FillStarted(f)
	}
}

func (g *Graph) endFill(f *Fill) {
	g.announce(f)
	g.dequeue(f)
	delete(g.fills.byEntry, f.Entry)
	f.Entry.cost = max(f.Entry.cost, saturated(f.Work))
	g.options.Observer.FillEnded(f)
}

func (g *Graph) admitQueued() {
	for q := &g.fills.queue; q.len() > 0; {
		if g.fills.queued > 0 && len(g.fills.byEntry)-g.fills.queued >= g.options.Fills.Concurrent {
			return
		}
		if f := q.pop(); f.Queued {
			g.dequeue(f)
			f.Entry.postponed = true
			g.postponed.push(f.Entry)
		}
	}
}

// FillOf returns an entry's fill, if one is in flight.
func (g *Graph) FillOf(e *Entry) *Fill { return g.fills.byEntry[e] }

// Fills yields the fills in flight, queued ones too.
func (g *Graph) Fills() iter.Seq[*Fill] { return maps.Values(g.fills.byEntry) }

// QueuedFills counts those that wait their turn.
func (g *Graph) QueuedFills() int { return g.fills.queued }

// Detach is Unpin, but a fill goes on to its end with nobody waiting.
func (g *Graph) Detach(e *Entry) {
	if f := g.fills.byEntry[e]; f != nil && !f.detached {
		f.detached = true
	} else {
		g.Unpin(e)
	}
}

// Abort fails a fill, if it is still in flight.
func (g *Graph) Abort(f *Fill, cause error) {
	if g.fills.byEntry[f.Entry] == f {
		g.begin()
		g.doom(f.Entry, cause)
		g.finish(g.Version())
	}
}

// View returns the view that the entry belongs to.
func (e *Entry) View() *View { return e.view }

// Key returns the entry's key.
func (e *Entry) Key() value.Packed { return e.key }
