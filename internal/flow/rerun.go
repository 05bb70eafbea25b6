package flow

import (
	"context"
	"strings"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/exec"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

type rerunNode struct {
	query   plan.Query
	scans   []*plan.Scan
	shapes  map[catalog.ID]*shape
	subsets map[*plan.Query]*View
	clocked bool
}

func newRerunNode(r *plan.Rerun, subsets map[*plan.Query]*View) *rerunNode {
	n := &rerunNode{query: plan.Query{Root: r.Input, Width: len(r.Names)}, shapes: map[catalog.ID]*shape{}, subsets: subsets}
	plan.Walk(r.Input, func(node plan.Node) {
		switch node := node.(type) {
		case *plan.Scan:
			n.scans, n.shapes[node.Table.ID] = append(n.scans, node), &shape{table: node.Table.ID}
		case *plan.Clock:
			n.clocked = true
		}
	})
	return n
}

// rerun runs the executor whenever a table that it reads changes, and emits the difference.
type rerun struct {
	*rerunNode
	entry     *Entry
	interests []interest
	remote    remoteInputs
	fresh     bool
	rows      bag.Snapshot
	fault     fault
}

func (n *rerunNode) open(p *pass) operator { return counted(p, &rerun{rerunNode: n}) }

func (r *rerun) owner() *Entry { return r.entry }

func (r *rerun) receive(g *Graph, _ value.Row, _ int64) {
	r.fresh = false
	g.markDirty(r.entry)
}

func (r *rerun) close(g *Graph) {
	for i := range r.interests {
		g.unregister(&r.interests[i])
	}
	r.remote.dropAll(g)
	delete(g.clocks, r.entry)
}

func (r *rerun) pull(p *pass) (out delta, ready bool) {
	if r.entry == nil {
		r.start(p)
	}
	if r.fresh = !r.remote.changed() && r.fresh; r.fresh && !r.clocked || r.remote.waiting > 0 {
		return nil, r.remote.waiting == 0
	}
	rows, err := exec.Collect(exec.Input{
		Context: context.Background(), Store: p.data.Store, Env: p.env, Rows: p.options.Rows, Memory: int(p.stepMemory()),
		MostRows: 8 * mostAtOnce,
		Subsets: func(q *plan.Query, key value.Packed) (bag.Snapshot, error) {
			return r.remote.read(p, r.subsets[q], key)
		},
	}, &r.query)
	if r.remote.waiting > 0 {
		return nil, false
	}
	r.remote.dropUnused(p)
	if r.fault != "" {
		out = append(out, change{weight: -1, fault: r.fault})
	}
	if r.fault = ""; err != nil {
		if code := sqlerr.From(err).Code; code == sqlerr.IOError || code == sqlerr.OutOfMemory || strings.HasPrefix(code, "XX") {
			panic(abort{err})
		}
		rows, r.fault = bag.Snapshot{}, faultOf(err)
		out = append(out, change{weight: 1, fault: r.fault})
	}
	bag.Diff(r.rows, rows, func(_ int64, it bag.Item) {
		out = append(out, change{row: p.unpack(it.Row(), r.query.Width), weight: it.Weight})
	})
	p.charge(rows.Size() - r.rows.Size())
	r.rows, r.fresh = rows, true
	return out, true
}

func (r *rerun) start(p *pass) {
	for _, s := range r.scans {
		p.mustExist(s)
	}
	r.entry, r.interests = p.entry, make([]interest, 0, len(r.shapes))
	for _, s := range r.shapes {
		r.interests = append(r.interests, interest{})
		p.register(&r.interests[len(r.interests)-1], s, "", everything, r)
	}
	if r.clocked {
		p.followClock()
	}
}
