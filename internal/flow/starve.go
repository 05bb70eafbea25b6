package flow

import (
	"maps"
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/plan"
)

// An entry has no result until all its loads are in. If commits ask for new ones faster than a source answers, that
// never happens. Such an entry is starved, and its readers turn to the executor, which finishes one version.

// hunger follows a fill through generations of loads: those in flight at one moment, until the last of them ends.
type hunger struct {
	tables      []catalog.ID
	mark        uint64 // the generation's loads began before it
	version     uint64
	generations int // that commits have come during
}

const starvedAfter = 2

// FindStarved is to be called at intervals. It returns the entries that are starved.
func (g *Graph) FindStarved() (starved []*Entry) {
	if g.remote.hungry == nil {
		return nil
	}
	maps.DeleteFunc(g.remote.hungry, func(f *Fill, _ *hunger) bool { return g.FillOf(f.Entry) != f })
	for f := range g.Fills() {
		h := g.remote.hungry[f]
		switch {
		case f.Queued:
			continue
		case h == nil:
			h = &hunger{tables: remoteTables(f.Entry.view.query), mark: g.remote.clock, version: g.Version()}
			g.remote.hungry[f] = h
		case h.version != g.Version() && h.tables != nil && g.loadsEnded(h):
			h.mark, h.version = g.remote.clock, g.Version()
			h.generations++
		}
		if h.generations >= starvedAfter {
			starved = append(starved, f.Entry)
		}
	}
	return starved
}

// Starved reports whether FindStarved has found an entry so, and it is still pending.
func (g *Graph) Starved(e *Entry) bool {
	h := g.remote.hungry[g.FillOf(e)]
	return h != nil && h.generations >= starvedAfter
}

// loadsEnded reports whether a generation has ended, and another is under way.
func (g *Graph) loadsEnded(h *hunger) bool {
	oldest := noLoad
	for _, id := range h.tables {
		if r := g.remote.replicas[id]; r != nil {
			oldest = min(oldest, r.oldestLoad())
		}
	}
	return oldest > h.mark && oldest != noLoad
}

func remoteTables(q *plan.Query) (ids []catalog.ID) {
	plan.Walk(q.Root, func(n plan.Node) {
		if s, ok := n.(*plan.Subset); ok && !slices.Contains(ids, s.Table.ID) {
			ids = append(ids, s.Table.ID)
		}
	})
	return ids
}
