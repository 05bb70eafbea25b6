package flow

import (
	"time"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

type subsetNode struct {
	*plan.Subset
	shape shape
	point bool
}

// pointShape names the interests in one primary key.
const pointShape = "key"

func newSubsetNode(s *plan.Subset) *subsetNode {
	n := &subsetNode{Subset: s, shape: shape{table: s.Table.ID, name: pointShape, zone: time.UTC}, point: s.Point()}
	for _, c := range s.Where {
		if equates(c) {
			n.shape.equal = append(n.shape.equal, plan.Match{Of: plan.Compile(expr.NewColumn(c.Part.Type, c.Part.Column)), Part: c.Part})
		}
	}
	if !n.point {
		n.shape.name = plan.KeySignature(n.shape.equal, nil)
	}
	return n
}

func equates(c plan.Condition) bool { return c.Op == expr.Eq || c.Op == expr.NotDistinct }

func (n *subsetNode) open(p *pass) operator { return counted(p, &subset{subsetNode: n}) }

// A subset is a leaf over a remote table. It holds the images of the rows that it covers: all that meet its
// conditions, or beneath a limit those before a frontier, which each load moves on by a page.
type subset struct {
	*subsetNode
	entry   *Entry   // nil until it is first pulled
	replica *replica // nil if no row can meet the conditions
	values  value.Row
	interest
	frontier

	held  map[string]*image
	whole bool         // it covers every position; complete is also set while it shows an error
	after value.Packed // a row before the frontier, such that it covers all before that row
	inbox delta
	grown int // bytes not yet charged

	load     *Load // under way, or failed and to be retried
	failures int
	// failure is why the last load failed, and shown is the error row that has been emitted for it.
	failure, shown fault

	loaded     bool // a reply has come
	short      bool // it lacks rows that are wanted
	refreshing bool // the next reply replaces all that it holds
	behind     bool
}

func (s *subset) source() *frontier { return &s.frontier }
func (s *subset) owner() *Entry     { return s.entry }

func (s *subset) close(g *Graph) {
	r := s.replica
	if r == nil {
		return
	}
	g.unregister(&s.interest)
	s.cancel(g)
	s.setBehind(g, false)
	for _, m := range s.held {
		m.refs--
		r.settle(m)
	}
	if r.subsets--; r.subsets == 0 {
		g.setOutdated(r, false)
	}
	r.trimLog()
}

func (s *subset) setBehind(g *Graph, behind bool) { g.setBehind(s.replica, &s.behind, behind) }

func (s *subset) pull(p *pass) (out delta, ready bool) {
	if s.entry == nil {
		if err := s.start(p); err != nil {
			return delta{{weight: 1, fault: faultOf(err)}}, true
		}
	}
	if s.retreat != "" {
		s.narrow(p.Graph)
	}
	if s.short = !s.whole && (s.short || s.wanted > 0 || s.Order == nil); s.short && s.load == nil {
		s.request(p.Graph)
	}
	out, s.inbox, s.wanted, s.spare = s.inbox, nil, 0, 0
	p.charge(s.grown)
	p.budget, p.fills.rowsRead, s.grown = p.budget-len(out), p.fills.rowsRead+int64(len(out)), 0

	var show fault
	if s.short {
		show = s.failure
	}
	for _, c := range []change{{fault: s.shown, weight: -1}, {fault: show, weight: 1}} {
		if c.fault != "" && show != s.shown {
			out = p.add(out, c)
		}
	}
	s.shown, s.complete = show, s.whole || show != "" // so that a limit does not ask again
	return out, !s.short || show != ""
}

func (s *subset) start(p *pass) error {
	t := p.data.Catalog.Tables[s.Table.ID]
	if t == nil || t.Primary().ID != s.Table.Primary().ID {
		panic(abort{ErrStale})
	}
	values, ok, err := s.Values(&p.env)
	if s.entry, s.whole, s.complete = p.entry, !ok, !ok; !ok {
		return err
	}
	packed := values.Pack()
	s.values, s.replica, s.held = packed.Unpack(nil), p.replicaOf(t), map[string]*image{}
	s.replica.subsets++
	var key []byte
	for i, c := range s.Where {
		if equates(c) {
			key = c.Part.Append(key, values[i])
		}
	}
	const maps = 300 // its own, and a slot among the interests
	s.grown += len(packed) + len(values)*valueSize + len(key) + maps
	p.register(&s.interest, &s.shape, string(key), everything, s)
	return nil
}

func (s *subset) receive(g *Graph, row value.Row, weight int64) {
	m := s.replica.routing
	if held := s.held[m.Key] != nil; held && weight < 0 {
		s.drop(g, m)
	} else if !held && weight > 0 && s.admits(g, row) {
		s.hold(g, m, row)
	}
}

func (s *subset) admits(g *Graph, row value.Row) bool {
	for i := range s.Where {
		if !s.Where[i].Holds(row, s.values[i]) {
			return false
		}
	}
	return s.whole || s.next != "" && s.position(g, row) < s.next
}

// position is borrowed.
func (s *subset) position(g *Graph, row value.Row) string {
	g.scratch = value.AppendKey(g.scratch[:0], row, s.Order)
	return value.Borrow(g.scratch)
}

func (s *subset) rowOf(g *Graph, row value.Packed) value.Row {
	return row.Unpack(g.arena.values.take(len(s.Names))[:0])
}

func (s *subset) hold(g *Graph, m *image, row value.Row) {
	s.held[m.Key], s.grown, s.inbox = m, s.grown+m.size(), g.add(s.inbox, change{row: row, weight: 1})
	m.refs++
	s.wake(g)
}

func (s *subset) drop(g *Graph, m *image) {
	delete(s.held, m.Key)
	s.grown, s.inbox = s.grown-m.size(), g.add(s.inbox, change{row: s.rowOf(g, m.Row), weight: -1})
	m.refs--
	s.replica.settle(m)
	s.wake(g)
}

// wake has the entry run, unless it is running.
func (s *subset) wake(g *Graph) {
	if g.depth == 0 {
		g.markDirty(s.entry)
	}
}

// NoSource is the error for a table whose source is not attached.
func NoSource(name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, `source "%s" is not attached`, name).
		WithHint(`Attach it with freshet.WithSource, or under "sources" in the server's --config.`)
}
