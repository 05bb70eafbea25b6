package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// groupKey binds one key of GROUP BY, adding it to the outputs if it is not among them, and returns its position
// among the keys.
func (sel *selection) groupKey(n *ast.Node) int {
	b := sel.b
	key := sel.outputs[sel.findOutput(n, inGroupBy)].e
	b.readsColumn(key, func(column *expr.Expr) bool {
		origin := b.origins[column.Index]
		if origin.scope == sel.scope && (origin.kind == toAggregate || origin.kind == toWindow) {
			b.refuseCall(origin.kind, sel.whereUsed(column), inGroupBy)
		}
		return false
	})
	b.requireOrder(key.Type, "equality", n)
	if i := slices.IndexFunc(sel.groupKeys, key.Equal); i >= 0 {
		return i
	}
	sel.groupKeys = append(sel.groupKeys, key)
	return len(sel.groupKeys) - 1
}

func (b *binder) refuseCall(kind referenceKind, at int32, c clause) {
	if kind == toAggregate {
		b.fail(at, sqlerr.GroupingError, "aggregate functions are not allowed in %s", c)
	}
	b.fail(at, sqlerr.WindowingError, "window functions are not allowed in %s", c)
}

// readsColumn reports whether e uses a column that matches, other than within the query of a subquery.
func (b *binder) readsColumn(e *expr.Expr, match func(*expr.Expr) bool) bool {
	return e.Contains(func(x *expr.Expr) bool {
		if b.search(1); x.Op == expr.Subquery {
			test := b.space.Subqueries[x.Index].Expr
			return test != nil && b.readsColumn(test, match)
		}
		return x.Op == expr.Column && match(x)
	})
}

// A grouping restates expressions over the input of a Group as expressions over its output.
type grouping struct {
	*selection
	node     *rel.Group
	computed projection   // the keys that are not columns of the input
	provided map[int]bool // columns that exist above the Group
	replaced []replacedKey
	sets     *rel.Values // a row for each grouping set; nil for a plain GROUP BY
}

// A replacedKey is a key that has another column above the Group.
type replacedKey struct {
	e        *expr.Expr
	col      rel.Col
	optional bool // some grouping sets lack it
}

// group adds the Group, and restates all that is computed above it.
func (sel *selection) group() {
	sel.expandSets(func(call setCall) bool { return sel.b.feeds(call, sel.groupKeys) })
	g := grouping{selection: sel, node: &rel.Group{Scalar: sel.groupKeys == nil}, computed: sel.projection()}
	g.provided = map[int]bool{}
	g.addKeys()
	g.addGroupingCalls()
	for _, a := range sel.scope.aggregates {
		if a.call.Func.Kind == expr.Folded && len(a.call.Order) == 0 && !a.call.Distinct {
			a.call.Order = sortKeys(sel.order)
		}
		g.node.Cols, g.node.Aggregates = append(g.node.Cols, a.col), append(g.node.Aggregates, a.call)
		g.provided[a.col.ID] = true
	}
	g.restateAll()
	g.node.Input = g.computed.over(sel.root)
	sel.root, sel.order, sel.identity = g.node, nil, rel.Ascending(g.node.Keys)
	if g.sets != nil || len(sel.groupSets) > 1 {
		sel.root = g.forEachSet()
	}
}

func (g *grouping) addKey(col rel.Col) {
	if !g.provided[col.ID] {
		g.provided[col.ID], g.node.Keys = true, append(g.node.Keys, col)
	}
}

func (g *grouping) restateAll() {
	s := g.scope
	for _, w := range s.windows {
		g.provided[w.col.ID] = true
	}
	for _, call := range s.setCalls {
		for _, col := range call.cols {
			g.provided[col.ID] = true
		}
	}
	for _, a := range s.aggregates {
		for i, arg := range a.call.Args[:a.direct] {
			a.call.Args[i] = g.restate(arg) // the keys exist beneath the Group too
		}
	}
	for i := range g.outputs {
		g.outputs[i].e = g.restate(g.outputs[i].e)
	}
	for i := range s.setCalls {
		s.setCalls[i].args = expr.MapAll(s.setCalls[i].args, g.restate)
	}
	for i, w := range s.windows {
		s.windows[i].call = w.call.Map(g.restate)
		s.windows[i].partition = expr.MapAll(w.partition, g.restate)
		s.windows[i].order = expr.MapOrder(w.order, g.restate)
	}
	if g.having != nil {
		g.having = g.restate(g.having)
	}
}

func (g *grouping) restate(e *expr.Expr) *expr.Expr {
	return e.Replace(func(x *expr.Expr) *expr.Expr {
		if key := g.computedKey(x); key != nil {
			return key
		}
		switch x.Op {
		case expr.Column:
			if !g.available(x.Index) {
				g.b.fail(g.whereUsed(x), sqlerr.GroupingError,
					`column "%s" must appear in the GROUP BY clause or be used in an aggregate function`,
					g.scope.columnName(x.Index))
			}
		case expr.Subquery:
			g.restateSubquery(x.Index)
		case expr.Call:
			if len(g.replaced) > 0 {
				return g.b.rewriteClosure(x, g.restate)
			}
		default:
		}
		return nil
	})
}

// computedKey returns the key that holds the value of e, or nil. A context may have relabelled e's type.
func (g *grouping) computedKey(e *expr.Expr) *expr.Expr {
	g.b.search(len(g.replaced))
	for _, replaced := range g.replaced {
		key := replaced.e
		if key == e && replaced.optional { // even a constant
			return replaced.col.Expr()
		}
		if key.Op != e.Op || e.Op == expr.Const || e.Op == expr.Call && !sameType(e.Func.Result, key.Func.Result) {
			continue
		}
		relabelled := *e
		relabelled.Type = key.Type
		if g.b.alike(&relabelled, key) {
			return expr.NewColumn(e.Type, replaced.col.ID)
		}
	}
	return nil
}

func (g *grouping) restateSubquery(index int) {
	if q := &g.b.space.Subqueries[index]; q.Expr != nil {
		q.Expr = g.restate(q.Expr)
	}
	for _, ref := range g.b.correlations[index] {
		if slices.ContainsFunc(g.replaced, func(key replacedKey) bool { return key.optional && key.e.Equal(ref.e) }) {
			g.b.unsupported(ref.at, "a subquery that uses a column which only some grouping sets have")
		} else if !g.available(ref.e.Index) {
			g.b.fail(ref.at, sqlerr.GroupingError, `subquery uses ungrouped column "%s" from outer query`,
				g.scope.columnName(ref.e.Index))
		}
	}
}

// available reports whether a column can be used above the Group. If the keys include the primary key of its
// table, it is made a key too, which splits no group.
func (g *grouping) available(id int) bool {
	origin := g.b.origins[id]
	if g.provided[id] || origin.scope != g.scope {
		return true
	}
	for _, it := range g.scope.entered {
		missing := func(p value.KeyPart) bool { return !g.provided[it.cols[p.Column].ID] }
		if it.table != nil && it.cols[0].ID <= id && id <= it.cols[len(it.cols)-1].ID &&
			!slices.ContainsFunc(it.table.Primary().Key, missing) {
			g.addKey(rel.Col{ID: id, Type: origin.typ})
			return true
		}
	}
	return false
}

// whereUsed returns the location of a use of a column: that very one, unless a cast has copied it.
func (sel *selection) whereUsed(column *expr.Expr) int32 {
	at := nowhere
	for _, ref := range slices.Backward(sel.b.refs[sel.firstOutputRef:]) {
		if ref.e == column {
			return ref.at
		} else if ref.e.Index == column.Index {
			at = ref.at
		}
	}
	return at
}
