// Package sqlgen makes random histories for tests: a schema, writes, and SELECTs to follow while those happen.
//
// Unless it is asked for [Options.Unruly] queries, each has one right answer, so PostgreSQL can judge it. That takes
// a total order wherever order matters, no expression that can fail, only sums of floats that are exact, and one
// scale for all numerics that are grouped or shown.
package sqlgen

import (
	"fmt"
	"math/rand/v2"
)

// Options say what a history is to have.
type Options struct {
	Queries, Commits int
	// Unruly adds what only Freshet's own executor can judge: expressions that fail, the clock, and queries
	// with several right answers.
	Unruly bool
}

// A History is a script in the form of trees, which can be shrunk.
type History struct{ steps []*step }

type step struct {
	action Action
	tree   *node
	keys   int
	gone   bool
	// sorted is the ORDER BY of a query, if it leaves no ties.
	sorted *node
}

type generator struct {
	*rand.Rand
	Options
	tables []*table
	named  []*table // the views and CTEs in reach

	// Of the query being made.
	keys, names int
	params      map[kind][]*node
	ambiguous   bool // it may have several right answers
	fuel        int  // how many more subqueries and joins it may have
}

// Generate returns the history that a seed stands for.
func Generate(seed uint64, options Options) *History {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), Options: options}
	h := &History{}
	add := func(action Action, tree *node) { h.steps = append(h.steps, &step{action: action, tree: tree}) }
	g.Unruly = false // a view must suit every query
	add(Commit, g.schema())
	g.Unruly = options.Unruly
	if g.chance(95) {
		add(Commit, g.load())
	}
	// Most queries see the whole history, and the rest start on data that has changed.
	starts := make([]int, options.Commits+1)
	for range options.Queries {
		starts[g.IntN(len(starts))*g.weighted(4, 1)]++
	}
	for i, queries := range starts {
		for range queries {
			h.steps = append(h.steps, g.watch())
		}
		if g.chance(15) {
			add(Evict, nil)
		}
		if i < options.Commits {
			add(Commit, g.transaction())
		}
	}
	return h
}

func (g *generator) watch() *step {
	g.keys, g.names, g.params, g.fuel = 1+g.weighted(3, 3, 1), 0, map[kind][]*node{}, g.weighted(2, 4, 4, 3, 2, 1)
	g.ambiguous = g.Unruly && g.chance(50)
	q := g.query(scope{rows: 1}, request{top: true})
	if g.ambiguous {
		return &step{action: WatchAmbiguous, tree: q.node, keys: g.keys}
	}
	return &step{action: Watch, tree: q.node, keys: g.keys, sorted: q.sorted}
}

// Script returns the history as text.
func (h *History) Script() (script Script) {
	for _, s := range h.steps {
		if s.gone {
			continue
		}
		var p printer
		p.print(s.tree)
		out := Step{Action: s.action, SQL: p.String()}
		if !s.sorted.absent() {
			out.Action = WatchInOrder
		}
		for key := 0; key < s.keys && len(p.params) > 0; key++ {
			var args []*string
			for _, values := range p.params {
				args = append(args, (*values)[key])
			}
			out.Keys = append(out.Keys, args)
		}
		script = append(script, out)
	}
	return script
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// weighted returns the position of one of the weights.
func (g *generator) weighted(weights ...int) int {
	total := 0
	for _, w := range weights {
		total += w
	}
	i := 0
	for n := g.IntN(total); n >= weights[i]; i++ {
		n -= weights[i]
	}
	return i
}

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

func (g *generator) oneOf(choices ...string) string { return pick(g, choices) }

// some returns up to n different items.
func some[T any](g *generator, from []T, n int) (picked []T) {
	for _, i := range g.Perm(len(from))[:min(n, len(from))] {
		picked = append(picked, from[i])
	}
	return picked
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// spend reports whether the query may grow by a join or a subquery, and with the given chance decides that it does.
func (g *generator) spend(percent int) bool {
	if g.fuel == 0 || !g.chance(percent) {
		return false
	}
	g.fuel--
	return true
}
