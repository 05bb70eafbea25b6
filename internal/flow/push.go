package flow

import (
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/source"
)

// The methods here take a remote table of the graph's catalog, and their caller goes on to Commit.

// Push takes in a change from the table's source.
func (g *Graph) Push(t *catalog.Table, change RemoteRow) {
	r := g.replicaOf(t)
	g.noteRevised(t)
	m := r.imageOf(change.Key)
	if r.accepts(m, change) {
		m.pushed = true
	} else {
		change = m.RemoteRow // a load ran ahead of the stream, and only its own subset may have the row
	}
	g.set(r, m, change)
	r.trimLog()
}

// Invalidate says that the row with a primary key may have changed, or any row if the key is nil.
func (g *Graph) Invalidate(t *catalog.Table, key value.Row, how source.Reconstruction) {
	r := g.replicaOf(t)
	g.noteRevised(t)
	var encoded string
	if key == nil {
		r.reset = r.tick()
	} else {
		encoded = pointKey(t, key)
	}
	switch {
	case how == source.Lazy:
		g.setOutdated(r, r.outdated || g.concerns(r, encoded))
	case how == source.Reload:
		g.eachSubset(r, encoded, func(s *subset) { g.doom(s.entry, ErrStale) })
		g.freeDoomed()
	case key == nil:
		g.setOutdated(r, false)
		for key, l := range r.probes { // their replies would pass for newer than those of the refresh
			g.cancelLoad(l)
			g.endProbe(r, key)
		}
		g.eachSubset(r, "", func(s *subset) {
			s.setBehind(g, s.loaded)
			s.refresh(g)
		})
	case r.probes[encoded] != nil:
		r.probes[encoded].again = true
	default:
		g.loadRow(r, encoded, key, 0)
	}
}

// Refresh loads again the subsets of a table that are not loading now. They do not count as behind, unless the table
// was waiting to be asked. It changes no result, so its caller may go on to Work.
func (g *Graph) Refresh(t *catalog.Table) {
	r := g.replicaOf(t)
	if r.outdated {
		g.Invalidate(t, nil, source.Upquery)
		return
	}
	r.reset = r.tick()
	g.eachSubset(r, "", func(s *subset) {
		if s.load == nil {
			s.refresh(g)
		}
	})
}

func (g *Graph) noteRevised(t *catalog.Table) {
	if !slices.Contains(g.remote.revised, t.ID) {
		g.remote.revised = append(g.remote.revised, t.ID)
	}
}

// TakeRevised returns the remote tables whose rows may have changed since it was last called.
func (g *Graph) TakeRevised() (ids []catalog.ID) {
	ids, g.remote.revised = g.remote.revised, nil
	return ids
}

func (g *Graph) setOutdated(r *replica, outdated bool) {
	g.setBehind(r, &r.outdated, outdated)
}

func (g *Graph) setBehind(r *replica, flag *bool, behind bool) {
	if *flag != behind {
		*flag = behind
		g.options.Loader.Behind(r.table, 2*int(value.Boolean(behind).Int())-1)
	}
}

func pointKey(t *catalog.Table, values value.Row) string {
	var key []byte
	for i, part := range t.Primary().Key {
		key = part.Append(key, values[i])
	}
	return string(key)
}

// eachSubset visits the subsets that may hold the row with a key, or all if it is empty.
func (g *Graph) eachSubset(r *replica, key string, visit func(*subset)) {
	each := func(in *interest) { visit(in.receiver.(*subset)) }
	for _, set := range g.interests[r.table.ID] {
		if set.name == pointShape && key != "" {
			set.tree(key).each(each)
		} else {
			set.each(each)
		}
	}
}

// concerns reports whether eachSubset would visit any.
func (g *Graph) concerns(r *replica, key string) bool {
	for _, set := range g.interests[r.table.ID] {
		if set.name != pointShape || key == "" || set.tree(key) != nil {
			return true
		}
	}
	return false
}

// loadRow starts a probe, whose row is taken in as if it had been pushed.
func (g *Graph) loadRow(r *replica, key string, values value.Row, failures int) {
	g.endProbe(r, key)
	if !g.serves(r) || !g.concerns(r, key) {
		return
	}
	l := &Load{Values: values, Point: true, Failures: failures, replica: r, key: key}
	for _, part := range r.table.Primary().Key {
		l.Where = append(l.Where, plan.Condition{Part: part, Op: expr.Eq})
	}
	if g.startLoad(l) == nil {
		r.probes[key] = l
		g.options.Loader.Behind(r.table, 1)
	}
}

func (g *Graph) endProbe(r *replica, key string) {
	if r.probes[key] != nil {
		delete(r.probes, key)
		g.options.Loader.Behind(r.table, -1)
	}
}

func (g *Graph) deliverProbe(reply Reply) {
	l, found := reply.Load, reply.found()[0]
	r, again := l.replica, l.again || l.since < l.replica.floor
	if g.serves(r) && l.since >= r.floor {
		m := r.imageOf(l.key)
		// Another load that has set the image meanwhile may have read before the change, or after the next.
		again = again || m.at > l.since && !m.pushed
		if !r.yields(m, found, l, false) {
			found = m.RemoteRow
		} else if m.pushed = false; found.Row == "" {
			found.Version = m.Version
		}
		g.set(r, m, found)
	}
	if again {
		g.loadRow(r, l.key, l.Values, 0)
	} else {
		g.endProbe(r, l.key)
	}
}
