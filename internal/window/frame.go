package window

import (
	"sort"

	"github.com/freshetdb/freshet/internal/agg"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A run is the rows from start up to but not including end.
type run struct{ start, end int }

func (r run) len() int { return max(r.end-r.start, 0) }

func (r run) within(outer run) run { return run{max(r.start, outer.start), min(r.end, outer.end)} }

type bound struct {
	expr.FrameBound
	offset, edge, key expr.Compiled
	part              value.KeyPart // orders edges and keys as the window orders its rows
}

func compileBound(b expr.FrameBound, order []value.KeyPart) bound {
	compiled := bound{FrameBound: b, offset: expr.Compile(b.Offset), edge: expr.Compile(b.Edge), key: expr.Compile(b.Key)}
	if b.Edge != nil {
		compiled.part = order[0]
		compiled.part.Type = b.Edge.Type
	}
	return compiled
}

// frame returns the rows in a row's frame: those before what is excluded, the row itself if it is spared
// from that, and those after.
func (p *partition) frame(c *call, i int) (runs [3]run, err error) {
	var whole run
	if whole.start, err = p.locate(c, &c.start, i, 0); err != nil {
		return runs, err
	}
	if whole.end, err = p.locate(c, &c.end, i, 1); err != nil {
		return runs, err
	}
	excluded := run{p.starts[p.set[i]], p.starts[p.set[i]+1]}
	switch c.Frame.Exclude {
	case expr.ExcludeNothing:
		return [3]run{whole}, nil
	case expr.ExcludeCurrentRow:
		excluded = run{i, i + 1}
	case expr.ExcludeTies:
		runs[1] = run{i, i + 1}.within(whole)
	}
	runs[0], runs[2] = run{0, excluded.start}.within(whole), run{excluded.end, len(p.rows)}.within(whole)
	return runs, nil
}

// locate returns the first row that a bound names if past is 0, and the one after the last if it is 1.
func (p *partition) locate(c *call, b *bound, i, past int) (int, error) {
	var shift int
	switch b.Kind {
	case expr.UnboundedPreceding:
		return 0, nil
	case expr.UnboundedFollowing:
		return len(p.rows), nil
	case expr.Preceding, expr.Following:
		offset, err := b.evalOffset(p.env)
		if err != nil {
			return 0, err
		}
		if c.Frame.Unit == expr.FrameRange {
			return p.locateEdge(b, i, past)
		}
		if shift = int(min(offset.Int(), int64(len(p.rows)))); b.Kind == expr.Preceding {
			shift = -shift
		}
	}
	if c.Frame.Unit == expr.FrameRows {
		return min(max(i+shift+past, 0), len(p.rows)), nil
	}
	return p.starts[min(max(p.set[i]+shift+past, 0), len(p.starts)-1)], nil
}

func (b *bound) evalOffset(env *expr.Env) (value.Value, error) {
	offset, err := b.offset(env, nil)
	if err != nil {
		return offset, err
	}
	if offset.IsNull() {
		return offset, sqlerr.New(sqlerr.NullValueNotAllowed, "frame offset must not be null")
	}
	t := b.Offset.Type
	if zero, err := t.ParseText("0", env.Zone); err == nil && t.Compare(offset, zero) < 0 {
		return offset, sqlerr.New(sqlerr.InvalidFrameOffset, "invalid preceding or following size in window function")
	}
	return offset, nil
}

// locateEdge searches for a RANGE bound. A NULL's edge is NULL, so its frame is its peers.
func (p *partition) locateEdge(b *bound, i, past int) (int, error) {
	edge, err := b.edge(p.env, p.rows[i])
	if sqlerr.Is(err, sqlerr.NumericValueOutOfRange) {
		return p.beyondAllValues(b), nil
	} else if err != nil {
		return 0, err
	}
	want := string(b.part.Append(nil, edge))
	var key []byte
	found := sort.Search(len(p.rows), func(r int) bool {
		v, failed := b.key(p.env, p.rows[r])
		if failed != nil {
			err = failed
		}
		key = b.part.Append(key[:0], v)
		return string(key) > want || past == 0 && string(key) == want
	})
	return found, err
}

// beyondAllValues locates an edge that overflowed: past every row in its direction, but short of the NULLs.
func (p *partition) beyondAllValues(b *bound) int {
	isNull := func(r int) bool { return p.rows[r][b.part.Column].IsNull() }
	switch last := len(p.rows) - 1; {
	case b.Kind == expr.Preceding && isNull(0):
		return p.starts[1]
	case b.Kind == expr.Preceding:
		return 0
	case isNull(last):
		return p.starts[p.set[last]]
	}
	return len(p.rows)
}

// A slider moves an aggregate along a partition. Where frames only move forward, it adds and takes back
// each row once.
type slider struct {
	*partition
	call   *call
	group  agg.Group
	held   run
	result value.Row
	inputs value.Row
}

func (s *slider) at(i int) (value.Value, error) {
	runs, err := s.frame(s.call, i)
	if err != nil {
		return value.Null, err
	}
	want := run{runs[0].start, runs[0].start + runs[0].len()}
	slides := s.group != nil && s.call.Frame.Exclude == expr.ExcludeNothing &&
		s.held.start <= want.start && want.start <= s.held.end && s.held.end <= want.end
	switch {
	case slides && want == s.held:
		return s.result[0], nil
	case slides && (want.start == s.held.start || s.call.Aggregate.Func.Kind != expr.Folded):
		if err = s.add(run{s.held.end, want.end}, 1); err == nil {
			err = s.add(run{s.held.start, want.start}, -1)
		}
	default:
		s.group = s.newGroup()
		for r := 0; r < len(runs) && err == nil; r++ {
			err = s.add(runs[r], 1)
		}
	}
	if err == nil {
		s.result, err = s.group.AppendResults(s.result[:0], s.env)
	}
	if err != nil {
		return value.Null, err
	}
	s.held = want
	return s.result[0], nil
}

// newGroup gives a folded aggregate its bare accumulator, so that it sees rows in the window's order.
func (s *slider) newGroup() agg.Group {
	if f := s.call.Aggregate.Func; f.Kind == expr.Folded {
		return agg.Group{f.New()}
	}
	return s.call.aggregate.NewGroup(s.call.Frame.Start.Kind != expr.UnboundedPreceding)
}

func (s *slider) add(r run, weight int64) (err error) {
	for i := r.start; i < r.end; i++ {
		if s.inputs, err = s.call.aggregate.AppendInputs(s.inputs[:0], s.env, s.rows[i]); err != nil {
			return err
		}
		s.call.aggregate.Add(s.group, s.inputs, weight)
	}
	return nil
}
