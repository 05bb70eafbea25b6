package flow

import (
	"github.com/freshetdb/freshet/internal/value"
)

// request starts the load that the subset needs, in place of any that is under way.
func (s *subset) request(g *Graph) {
	s.cancel(g)
	l := &Load{
		Where: s.Where, Values: s.values, Point: s.point, Order: s.Order, Failures: s.failures,
		replica: s.replica, subset: s, key: s.key,
	}
	if s.Order != nil {
		// A page is at least as long as all before it, in case filters and joins drop most of its rows.
		const leastPage, longestPage = 4, 10_000
		l.Limit = int(min(max(s.wanted+s.spare, int64(len(s.held)), s.Page+1, leastPage), longestPage))
		if s.refreshing {
			l.Limit = max(l.Limit, len(s.held))
		} else {
			l.After, l.Offset = s.after, len(s.held)
		}
	}
	if s.load = l; g.options.Loader == nil {
		s.failure, l.ended = faultOf(NoSource(s.Table.Remote.Source)), true
	} else if err := g.startLoad(l); err != nil {
		s.failure = faultOf(err)
	}
}

func (s *subset) cancel(g *Graph) {
	if g.options.Loader != nil {
		g.cancelLoad(s.load)
	}
	s.load = nil
}

// refresh loads the subset anew. What it holds stays until the reply comes.
func (s *subset) refresh(g *Graph) {
	if s.loaded || s.load != nil {
		s.refreshing = s.loaded
		s.request(g)
	}
}

func (s *subset) deliver(g *Graph, reply Reply) {
	r, since := s.replica, reply.Load.since
	var found []*image
	for _, row := range reply.found() {
		found = append(found, g.resolve(&reply, row))
	}
	r.eachSince(since, func(m *image) { found = append(found, m) })

	if s.refreshing {
		s.next = ""
	}
	if s.whole = !reply.More; reply.More {
		s.after = reply.Rows[len(reply.Rows)-1].Row
		s.next = max(s.next, value.PrefixEnd(s.position(g, s.rowOf(g, s.after))))
	}
	for _, m := range found {
		if m.Row == "" || s.held[m.Key] != nil {
			continue
		}
		if row := s.rowOf(g, m.Row); s.admits(g, row) {
			s.hold(g, m, row)
		}
	}
	if s.refreshing {
		s.dropUnconfirmed(g, found, since)
	}
	for _, m := range found {
		if m.logs == 0 || m.at > since && !m.pushed {
			r.settle(m)
		}
	}
	s.load, s.failure, s.failures, s.loaded, s.short, s.refreshing = nil, "", 0, true, false, false
	s.setBehind(g, false)
	s.wake(g)
}

// dropUnconfirmed ends a refresh, whose frontier may lie before the old one.
func (s *subset) dropUnconfirmed(g *Graph, found []*image, since uint64) {
	confirmed := make(map[*image]bool, len(found))
	for _, m := range found {
		confirmed[m] = true
	}
	for _, m := range s.held {
		if !confirmed[m] && m.at <= since || !s.admits(g, s.rowOf(g, m.Row)) {
			s.drop(g, m)
		}
	}
}

// narrow gives up the rows from the retreat on, which the limit has to spare.
func (s *subset) narrow(g *Graph) {
	var last string
	s.next, s.retreat, s.whole, s.short, s.after = s.retreat, "", false, false, ""
	for _, m := range s.held {
		if position := s.position(g, s.rowOf(g, m.Row)); position >= s.next {
			s.drop(g, m)
		} else if position > last {
			last, s.after = string([]byte(position)), m.Row
		}
	}
	if !s.refreshing {
		s.cancel(g)
		s.failure = ""
	}
	s.replica.trimLog()
}
