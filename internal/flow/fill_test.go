package flow_test

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/exec"
	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func fillLimits(seed uint64) flow.FillLimits {
	limits := flow.FillLimits{Concurrent: []int{0, 1, 2, 0}[seed%60/5%4]}
	if seed%12 == 7 {
		limits.Rows, limits.Width, limits.Depth = 25, 12, 3
	}
	return limits
}

var errAborted = errors.New("aborted by the schedule")

// A witness rebuilds, from what an observer is told, which entries are filling and which have a result.
type witness struct {
	filling, resident map[*flow.Entry]bool
	limits            flow.FillLimits
}

func newWitness(limits flow.FillLimits) *witness {
	return &witness{map[*flow.Entry]bool{}, map[*flow.Entry]bool{}, limits}
}

func (w *witness) Admit(*flow.Fill, *flow.View, value.Packed) error { return nil }

func (w *witness) FillStarted(f *flow.Fill) {
	if w.filling[f.Entry] {
		fail("a fill that starts twice", "")
	}
	w.filling[f.Entry] = true
	delete(w.resident, f.Entry)
}

func (w *witness) FillEnded(f *flow.Fill) {
	if !w.filling[f.Entry] {
		fail("a fill that ends without a start", "")
	}
	if delete(w.filling, f.Entry); f.Entry.Err() != nil {
		return
	}
	w.resident[f.Entry] = true
	if l := w.limits; l.Rows > 0 && (f.Rows > l.Rows || f.Width > l.Width || f.Depth > l.Depth) {
		fail("a fill past its limits", "%+v", f.Cost)
	}
}

func (w *witness) ErrorChanged(e *flow.Entry) {
	if !w.resident[e] {
		fail("a change to an entry with no result", "")
	}
}

func (w *witness) Dropped(e *flow.Entry) {
	if !w.resident[e] {
		fail("an entry dropped with no result", "")
	}
	delete(w.resident, e)
}

// stoppedByGuardrail reports whether an error is one that the schedule or its limits ask for.
func (s *simulation) stoppedByGuardrail(err error) bool {
	return errors.Is(err, errAborted) || s.options.Fills.Rows > 0 && sqlerr.Is(err, sqlerr.ProgramLimitExceeded)
}

// steer does to a key what a view's handle can.
func (s *simulation) steer(r *reader) {
	switch s.IntN(4) {
	case 0:
		s.graph.EvictKey(r.view, r.fullKey())
	case 1:
		if f := s.graph.FillOf(r.view.Find(r.fullKey())); f != nil {
			s.graph.Abort(f, errAborted)
		}
	default:
		s.graph.Detach(s.graph.Pin(r.view, r.fullKey()))
	}
}

// checkFill holds a key to what the observer was told, and the rows that it may show so far to the executor's.
func (s *simulation) checkFill(r *reader) {
	w, e := s.options.Observer.(*witness), r.view.Find(r.fullKey())
	if e == nil {
		return
	} else if w.filling[e] != e.Pending() || w.resident[e] == e.Pending() || (s.graph.FillOf(e) != nil) != e.Pending() {
		fail("an entry that was not reported", "%s", r.sql)
	}
	if !e.Pending() || !e.HasSubset() || e.RowsSoFar().Empty() {
		return
	}
	s.subsets++
	all, err := exec.Collect(s.input(s.store, r.fullKey().Unpack(nil), s.now), r.plan.Query)
	left := map[value.Packed]int{}
	for row := range all.Rows() {
		left[row]++
	}
	for row := range e.RowsSoFar().Rows() {
		left[row]--
	}
	if err == nil && slices.Min(slices.Collect(maps.Values(left))) < 0 {
		fail("rows so far that are not in the answer", "%s\nso far:   %s\nexecutor: %s\n%s", r.sql,
			describe(e.RowsSoFar(), nil), describe(all, nil), strings.Join(plan.Explain(r.plan.Query, s.catalog), "\n"))
	}
}

func (s *simulation) checkAllReported() {
	if w := s.options.Observer.(*witness); len(w.filling)+len(w.resident)+s.graph.QueuedFills() > 0 {
		fail("an end that was not reported", "%d filling, %d resident", len(w.filling), len(w.resident))
	}
}
