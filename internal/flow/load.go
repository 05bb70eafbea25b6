package flow

import (
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
)

// A Loader does the I/O for remote tables. It is called within steps, so it must neither wait nor call the graph.
type Loader interface {
	// Start asks for a load, to be answered by Deliver or Fail. An error fails it for good.
	Start(l *Load) error
	// Cancel says that nothing waits for a load any more.
	Cancel(l *Load)
	// Behind counts the parts of a table that are readable although they were invalidated.
	Behind(t *catalog.Table, change int)
}

// A Load asks a source for rows. All but its Note is immutable.
type Load struct {
	Table  *catalog.Table
	Where  []plan.Condition
	Values value.Row // of Where
	// Point means that Values are a primary key.
	Point bool

	// If there is an Order, it asks for Limit rows after the row After, of which Offset are known to come before.
	Order         []value.KeyPart
	Limit, Offset int
	After         value.Packed

	// Failures counts the loads of the same rows that have just failed.
	Failures int
	// Note is the loader's own.
	Note any

	replica *replica
	subset  *subset // nil for a probe, which loads one invalidated row for all subsets
	key     string  // of a point
	since   uint64
	ended   bool
	again   bool // a probe's row has been invalidated once more
}

// A Reply has what a load found. It may have rows that fail the conditions.
type Reply struct {
	Load *Load
	Rows []RemoteRow // in the load's Order, if it has one
	// More means that rows may follow the last.
	More bool
	// Streaming means that changes are being pushed, and none has been missed since the last invalidation.
	Streaming bool
}

func (g *Graph) startLoad(l *Load) error {
	r := l.replica
	l.Table, l.since = r.table, r.tick()
	r.loads.push(l)
	err := g.options.Loader.Start(l)
	l.ended = err != nil
	return err
}

func (g *Graph) cancelLoad(l *Load) {
	if l != nil {
		l.ended = true
		g.options.Loader.Cancel(l)
	}
}

func (g *Graph) wanted(l *Load) bool {
	if l.subset != nil {
		return l.subset.load == l
	}
	return l.replica.probes[l.key] == l
}

// found returns a reply's rows. For a primary key it also says if there is none.
func (reply *Reply) found() []RemoteRow {
	if l := reply.Load; l.Point && len(reply.Rows) == 0 {
		return []RemoteRow{{Key: l.key}}
	}
	return reply.Rows
}

// Revises reports whether a reply may change a result that is published. It then needs a version of its own.
func (g *Graph) Revises(reply Reply) bool {
	l := reply.Load
	if !g.wanted(l) {
		return false
	} else if s := l.subset; s == nil || s.refreshing || s.failure != "" {
		return true
	}
	return slices.ContainsFunc(reply.found(), func(found RemoteRow) bool {
		m := l.replica.images[found.Key]
		return m != nil && m.refs > 0 && m.Row != found.Row && l.replica.yields(m, found, l, reply.Streaming)
	})
}

// Deliver takes in a reply. The caller goes on to Commit if it revises anything, and else to Work.
func (g *Graph) Deliver(reply Reply, revises bool) {
	if revises {
		g.noteRevised(reply.Load.Table)
	}
	switch l := reply.Load; {
	case !g.wanted(l):
		return
	case l.subset == nil:
		g.deliverProbe(reply)
	case l.since < l.replica.floor:
		l.subset.request(g)
	default:
		l.subset.deliver(g, reply)
	}
	reply.Load.ended = true
	reply.Load.replica.trimLog()
}

// resolve returns the image for a row that a load found, which is that row unless a newer one is known.
func (g *Graph) resolve(reply *Reply, found RemoteRow) *image {
	r := reply.Load.replica
	m := r.imageOf(found.Key)
	if !r.yields(m, found, reply.Load, reply.Streaming) || m.pushed && m.Row == "" && found.Row == "" {
		return m
	}
	if found.Row == "" {
		found.Version = m.Version
	}
	if m.pushed = false; m.refs > 0 && m.Row != found.Row {
		g.set(r, m, found)
	} else {
		r.tick()
		r.store(m, found)
	}
	return m
}

// Fail says that a load has been given up until Retry. Rows that waited for it become an error row, and rows that are
// resident stay. The caller goes on to Work.
func (g *Graph) Fail(l *Load, cause error) {
	if l.ended = true; g.wanted(l) && l.subset != nil {
		l.subset.failure = faultOf(cause)
		g.markDirty(l.subset.entry)
	}
	l.replica.trimLog()
}

// Retry starts a failed load anew. If it is an error that nobody watches, that is dropped instead, and the next read
// will load. The caller goes on to Work.
func (g *Graph) Retry(l *Load) {
	switch s := l.subset; {
	case !g.wanted(l):
	case s == nil:
		g.loadRow(l.replica, l.key, l.Values, l.Failures+1)
	case s.short && !s.entry.beneathPin(map[*Entry]bool{}):
		g.doom(s.entry, ErrStale)
	default:
		s.failures++
		s.request(g)
	}
}

// beneathPin reports whether the entry is pinned, or lies beneath one that is.
func (e *Entry) beneathPin(seen map[*Entry]bool) bool {
	if seen[e] {
		return false
	}
	seen[e] = true
	holds := 0
	for h := range e.allHolds() {
		if holds++; h.holder.entry.beneathPin(seen) {
			return true
		}
	}
	return e.refs > holds
}
