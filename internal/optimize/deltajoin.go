package optimize

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
)

// deltaJoin plans the leading joins of a pipeline as a delta join, if they are big joins of whole tables, and returns
// how many steps that took. Applies would keep a copy of every row, and an entry for every key.
//
// A join that depends on a parameter stays with applies, as each of its entries would be told of every change.
func (b *builder) deltaJoin(p *pipeline, after []colSet) (s stream, taken int) {
	if !b.Live || p.source != nil || p.sort != nil || len(p.thresholds) > 0 {
		return s, 0
	}
	const mostTables = 8 // each has a lookup into each other
	var own colSet
	var conds []*expr.Expr
	rows := 1.0
	for _, st := range p.steps[:min(len(p.steps), mostTables)] {
		if !st.item.required() || !isScan(st.item.rel) || isRemote(st.item.rel) || b.byKeys(st.item.rel, st.conds, false) != nil ||
			!colsOf(st.conds...).within(own.union(st.item.outputs)) ||
			slices.ContainsFunc(st.conds, (*expr.Expr).CanFail) {
			break
		}
		own, conds, taken = own.union(st.item.outputs), append(conds, st.conds...), taken+1
		rows = max(rows, b.tableRows(st.item.rel.op.(*rel.Scan).Table))
	}
	if taken < 2 || rows < float64(b.BigJoin) || len(pinned(p.steps[0].conds, own)) > 0 {
		return s, 0
	}
	j := deltaJoiner{builder: b, conds: conds, own: own, need: after[taken-1].union(colsOf(conds...))}
	n := &plan.DeltaJoin{}
	for _, st := range p.steps[:taken] {
		table := st.item.rel.op.(*rel.Scan)
		source := b.scan(table, b.bestAccess(table, j.condsAdding(st.item.outputs, nil), nil), j.need)
		n.Sources, n.Offsets = append(n.Sources, source.node.(*plan.Scan)), append(n.Offsets, len(j.cols))
		j.tables, j.cols = append(j.tables, table), append(j.cols, source.cols...)
	}
	for start := range j.tables {
		path := j.path(start)
		if path == nil {
			return s, 0
		}
		n.Paths = append(n.Paths, path)
	}
	chain := &pipeline{arrangement: arrangement{steps: p.steps[:taken]}}
	n.Output, n.Chain = b.output(j.cols), b.exactly(b.chain(chain, oneRow(), 0, chain.needs(j.need)), j.cols).node
	return stream{n, j.cols}, taken
}

func isScan(r *relation) bool {
	_, ok := r.op.(*rel.Scan)
	return ok
}

type deltaJoiner struct {
	*builder
	tables    []*rel.Scan
	conds     []*expr.Expr
	own, need colSet
	cols      []rel.Col
}

// condsAdding returns the conditions that a table completes. Those on no table at all go with each.
func (j *deltaJoiner) condsAdding(table, have colSet) []*expr.Expr {
	return slices.DeleteFunc(slices.Clone(j.conds), func(c *expr.Expr) bool {
		used := colsOf(c).intersect(j.own)
		return !used.within(have.union(table)) || !used.meets(table) && !used.empty()
	})
}

// path orders the lookups that start from one table, the narrowest first. It returns nil if some table is not tied
// to the rest by an equality on its columns.
func (j *deltaJoiner) path(start int) (path []plan.Lookup) {
	have := setOf(j.tables[start].Cols...)
	for len(path) < len(j.tables)-1 {
		next, best := -1, access{}
		for i, t := range j.tables {
			own := setOf(t.Cols...)
			keys, rest := partition(j.condsAdding(own, have), func(cond *expr.Expr) bool {
				c, ok := compare(cond, own)
				return ok && c.op == expr.Eq && columnOf(t, c.own) >= 0 && colsOf(c.fixed).meets(have)
			})
			if own.meets(have) || len(keys) == 0 {
				continue
			}
			if a := j.bestAccess(t, keys, nil); next < 0 || a.rows < best.rows {
				next, best = i, a
				best.filter = append(best.filter, rest...)
			}
		}
		if next < 0 {
			return nil
		}
		path, have = append(path, j.lookup(next, best)), have.union(setOf(j.tables[next].Cols...))
	}
	return path
}

func (j *deltaJoiner) lookup(source int, a access) plan.Lookup {
	cond := j.compile(allOf(a.filter), j.cols)
	a.filter = nil
	// The scan is built apart, lest the joined row's columns be taken for parameters.
	scan := (&builder{optimizer: j.optimizer}).scan(j.tables[source], a, j.need).node.(*plan.Scan)
	for i, c := range a.equal {
		scan.Equal[i].Value = j.compile(c.fixed, j.cols)
	}
	return plan.Lookup{Source: source, Scan: scan, Cond: cond}
}
