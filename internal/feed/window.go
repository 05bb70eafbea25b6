package feed

import (
	"fmt"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A Side is one end of a window, or of the query's rows.
type Side uint8

// The sides, in the query's order.
const (
	Before Side = iota
	After
)

func (s Side) other() Side { return After - s }

// A Window is the rows of a query between two cursors. Which rows those are follows from the query's whole result and
// from the loads alone: a buffer either shows that answer, or is found to be too short.
type Window struct {
	layout  *Layout
	options Options
	edges   [2]cursor
	// open says which edges were at an end of the result, where new rows come in while there is room.
	open [2]bool
	// focus is the side that the reader is nearer to. Rows are evicted from the other.
	focus  Side
	room   int64 // the most rows
	wanted int64 // to load on the side of the focus
}

// A Start is values for the first columns of a query's ORDER BY.
type Start struct {
	Values  int
	Convert func(i int, t *value.Type) (value.Value, error)
}

// New returns a window at the first or the last rows, or at a start among them. The options must have their defaults.
func New(layout *Layout, options Options, at Start) (*Window, error) {
	if at.Values > layout.Declared {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "a feed's start has %d values, and its ORDER BY only %d", at.Values, layout.Declared).AsSafe()
	}
	start := make(value.Row, at.Values)
	for i := range start {
		var err error
		if start[i], err = at.Convert(i, layout.Order[i].Type); err != nil {
			located := *sqlerr.From(err)
			located.Where = fmt.Sprintf("value %d of the feed's start", i+1)
			return nil, &located
		}
	}
	w := &Window{layout: layout, options: options, room: int64(options.Keep)}
	if options.Keep == All {
		w.room = int64(options.Initial + 3*options.Batch)
	}
	w.focus = w.home()
	edge := beside(w.focus, layout.keys(start)...)
	w.edges = [2]cursor{edge, edge}
	return w, nil
}

// home is the end that the window starts at, and sticks to.
func (w *Window) home() Side {
	if w.options.FromEnd {
		return After
	}
	return Before
}

// Load has the next page take in up to n more rows on one side, or a batch if n is 0. It replaces a load that no page has
// served yet, and takes no more than the window has room for, so no row is passed over unseen.
func (w *Window) Load(s Side, n int) {
	if n <= 0 {
		n = w.options.Batch
	}
	if w.focus, w.wanted = s, int64(min(n, mostRows)); w.options.Keep != All {
		w.wanted = min(w.wanted, w.room)
	}
}

// Room returns the most rows that the next page may have.
func (w *Window) Room() int64 {
	if w.options.Keep == All {
		return w.room + w.wanted
	}
	return w.room
}

// edge returns one of the window's edges. One that sticks to the end of the rows goes with it.
func (w *Window) edge(s Side) cursor {
	if s == w.focus && s == w.home() && w.open[s] {
		return beside(s)
	}
	return w.edges[s]
}

// A Reach says which rows a buffer has: up to so many on each side of an anchor.
type Reach struct {
	anchor cursor
	rows   [2]int64
}

// Params returns the last parameters of the buffer's query.
func (r Reach) Params() value.Row {
	return value.Row{value.String(string(r.anchor.pack())), value.Int(r.rows[Before]), value.Int(r.rows[After])}
}

// Reach returns a buffer that has the next page, whatever is committed meanwhile.
func (w *Window) Reach() Reach {
	edge := w.edge(w.focus)
	r := Reach{anchor: cursor{keys: edge.keys}}
	ahead := max(w.wanted, int64(w.options.Initial))
	if w.open[w.focus] {
		ahead = w.Room()
	}
	// One row more on each side tells whether there are more.
	r.rows[w.focus] = ahead + w.prefetch() + 1
	r.rows[w.focus.other()] = max(w.Room(), int64(w.options.Initial)+w.prefetch()) + 1
	r.rows[After] += edge.copies
	return r
}

func (w *Window) prefetch() int64 { return int64(max(w.options.Prefetch, 0)) }

// A Page is a window's rows at one version.
type Page struct {
	Rows bag.Snapshot
	// More says on which sides the query has further rows.
	More [2]bool
	// Low means that the buffer should move, as it has fewer rows ahead than are to be prefetched.
	Low bool
}

// Cut returns the window's rows from a buffer, and moves its edges to them. If the buffer is too short to tell, it
// changes nothing and reports false.
func (w *Window) Cut(buffer bag.Snapshot, r Reach) (Page, bool) {
	total, anchor := buffer.Len(), r.anchor.rank(buffer)
	partial := [2]bool{anchor >= r.rows[Before], total-anchor >= r.rows[After]}
	was := span{w.edge(Before).rank(buffer), w.edge(After).rank(buffer)}
	was[After] = max(was[After], was[Before])

	now, room, away := was, w.Room(), w.focus.other()
	now.grow(w.focus, w.wanted, total)
	for _, s := range []Side{w.home().other(), w.home()} {
		now.grow(s, int64(w.options.Initial)-now.len(), total)
	}
	now.evict(away, now.len()-room)
	for _, s := range []Side{w.focus, away} {
		if w.open[s] {
			now.grow(s, room-now.len(), total)
		}
	}
	beyond := [2]int64{now[Before], total - now[After]}
	if partial[Before] && beyond[Before] == 0 || partial[After] && beyond[After] == 0 {
		return Page{}, false
	}

	page := Page{Rows: w.show(buffer, now), Low: w.wanted > 0 && partial[w.focus] && beyond[w.focus] <= w.prefetch() && w.prefetch() > 0}
	for s, last := range [2]int64{now[Before], now[After] - 1} {
		// An edge that has not moved keeps its cursor, so that a row which leaves and comes back is not lost.
		if now.len() > 0 && (now[s] != was[s] || w.open[s] || !w.edges[s].atRow()) {
			w.edges[s] = w.layout.next(Side(s), buffer, last)
		}
		page.More[s] = beyond[s] > 0
		w.open[s] = !page.More[s] && !w.options.Hold
	}
	if w.options.Keep == All {
		w.room = min(max(w.room, now.len()+int64(3*w.options.Batch)*min(w.wanted, 1)), mostRows)
	}
	w.wanted = 0
	return page, true
}

// show returns some rows of a buffer without their hidden columns, which it counts as part of the sort key.
func (w *Window) show(buffer bag.Snapshot, s span) bag.Snapshot {
	var rows bag.Bag
	for it := range buffer.Between(s[Before], s[After]) {
		shown := it.Row()
		for range w.layout.Order {
			_, shown = shown.Next()
		}
		it.Split = len(it.Key) - len(shown)
		rows.Add(it)
	}
	return rows.Snapshot
}

// A span is the positions from one up to another.
type span [2]int64

func (s *span) len() int64 { return s[After] - s[Before] }

func (s *span) grow(side Side, rows, total int64) {
	if rows = max(rows, 0); side == Before {
		s[Before] = max(s[Before]-rows, 0)
	} else {
		s[After] = min(s[After]+rows, total)
	}
}

func (s *span) evict(side Side, rows int64) {
	if rows = max(rows, 0); side == Before {
		s[Before] += rows
	} else {
		s[After] -= rows
	}
}
