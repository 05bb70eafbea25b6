package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// PostgreSQL's limits.
const (
	maxGroupingSets      = 4096
	maxCubeElements      = 12
	maxGroupingArguments = 31
)

// A keySet is a grouping set, as ascending positions in the selection's groupKeys.
type keySet []int

func (set keySet) has(key int) bool {
	_, found := slices.BinarySearch(set, key)
	return found
}

// groupBy binds GROUP BY, and expands it to a list of grouping sets.
func (sel *selection) groupBy(n *ast.SelectStmt) {
	sel.groupSets = sel.setProduct(n.GroupClause)
	if n.GroupDistinct {
		slices.SortFunc(sel.groupSets, slices.Compare)
		sel.groupSets = slices.CompactFunc(sel.groupSets, slices.Equal)
	}
}

// setProduct returns the sets of a list of items: every way to unite one set of each.
func (sel *selection) setProduct(nodes []*ast.Node) []keySet {
	sel.b.requireFewColumns(len(nodes))
	sets := []keySet{nil}
	for _, n := range nodes {
		sets = sel.unite(sets, sel.groupingSets(n))
	}
	return sets
}

func (sel *selection) unite(left, right []keySet) (sets []keySet) {
	sel.requireFewSets(len(left) * len(right))
	for _, l := range left {
		for _, r := range right {
			sel.b.search(len(l) + len(r))
			set := slices.Concat(l, r)
			slices.Sort(set)
			sets = append(sets, slices.Compact(set))
		}
	}
	return sets
}

func (sel *selection) requireFewSets(n int) {
	if n > maxGroupingSets {
		sel.b.fail(nowhere, sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
}

// groupingSets returns the sets of one item of GROUP BY.
func (sel *selection) groupingSets(n *ast.Node) []keySet {
	set := n.GetGroupingSet()
	if row := n.GetRowExpr(); row.GetRowFormat() == ast.CoercionForm_COERCE_IMPLICIT_CAST {
		return sel.setProduct(row.Args)
	} else if set == nil {
		return []keySet{{sel.groupKey(n)}}
	}
	if set.Kind == ast.GroupingSetKind_GROUPING_SET_CUBE && len(set.Content) > maxCubeElements {
		sel.b.fail(set.Location, sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
	}
	var sets []keySet
	if set.Kind != ast.GroupingSetKind_GROUPING_SET_SETS {
		sets = []keySet{nil}
	}
	for _, element := range set.Content {
		more := sel.groupingSets(element)
		switch set.Kind {
		case ast.GroupingSetKind_GROUPING_SET_ROLLUP:
			more = sel.unite(sets[len(sets)-1:], more)
		case ast.GroupingSetKind_GROUPING_SET_CUBE:
			more = sel.unite(sets, more)
		default:
		}
		sets = append(sets, more...)
		sel.requireFewSets(len(sets))
	}
	return sets
}

// A groupingCall is GROUPING(...), which tells which of its arguments a row's grouping set lacks.
type groupingCall struct {
	node *ast.GroupingFunc
	args []*expr.Expr
	col  rel.Col
}

// groupingCall hands GROUPING(...) to the query that it belongs to, as if it were an aggregate.
func (b *binder) groupingCall(s *scope, n *ast.GroupingFunc) *expr.Expr {
	if len(n.Args) > maxGroupingArguments {
		b.fail(n.Location, sqlerr.TooManyArguments, "GROUPING must have fewer than %d arguments", maxGroupingArguments+1)
	}
	mark := len(b.refs)
	args := b.exprs(s, n.Args)
	owner := b.innermostUsed(mark, s)
	if !owner.clause.takesAggregates() {
		b.fail(n.Location, sqlerr.GroupingError, "grouping operations are not allowed in %s", owner.clause)
	}
	b.refs = b.refs[:mark]
	b.search(len(owner.groupings))
	i := slices.IndexFunc(owner.groupings, func(c groupingCall) bool { return slices.EqualFunc(c.args, args, sameExpr) })
	if i < 0 {
		i = len(owner.groupings)
		b.requireFewCalls(i, n.Location)
		owner.groupings = append(owner.groupings, groupingCall{n, args, b.newCol(owner, value.Int4)})
	}
	return b.refer(owner.groupings[i].col.Expr(), n.Location, toAggregate)
}

// perSet adds a column to the table that has a row for each grouping set.
func (g *grouping) perSet(col rel.Col, cell func(keySet) *expr.Expr) *expr.Expr {
	if g.sets == nil {
		g.sets = &rel.Values{Rows: make([][]*expr.Expr, len(g.groupSets))}
	}
	g.b.spend(len(g.groupSets))
	g.sets.Cols = append(g.sets.Cols, col)
	for i, set := range g.groupSets {
		g.sets.Rows[i] = append(g.sets.Rows[i], cell(set))
	}
	return col.Expr()
}

// addKeys gives the Group every key. One that some sets lack is NULL for those.
func (g *grouping) addKeys() {
	for i, key := range g.groupKeys {
		e := key
		if slices.ContainsFunc(g.groupSets, func(set keySet) bool { return !set.has(i) }) {
			wanted := g.perSet(g.b.newCol(g.scope, value.Bool), func(set keySet) *expr.Expr { return expr.NewBool(set.has(i)) })
			e = choice(wanted, key, nullConst(key.Type))
		}
		col := g.computed.column(e)
		g.addKey(col)
		if e != key || key.Op != expr.Column || key.Index != col.ID {
			g.replaced = append(g.replaced, replacedKey{key, col, e != key})
		}
	}
}

func (g *grouping) addGroupingCalls() {
	for _, call := range g.scope.groupings {
		keys := make([]int, len(call.args))
		for i, arg := range call.args {
			g.b.search(len(g.groupKeys))
			if keys[i] = slices.IndexFunc(g.groupKeys, g.b.typed(arg).Equal); keys[i] < 0 {
				g.b.fail(location(call.node.Args[i]), sqlerr.GroupingError,
					"arguments to GROUPING must be grouping expressions of the associated query level")
			}
		}
		g.provided[call.col.ID] = true
		g.perSet(call.col, func(set keySet) *expr.Expr {
			var lacking int64
			for _, key := range keys {
				if lacking <<= 1; !set.has(key) {
					lacking++
				}
			}
			return intConst(lacking)
		})
	}
}

// forEachSet returns the UNION ALL of the Group over the grouping sets, as a lateral join:
//
//	sets LEFT JOIN LATERAL group WHERE the group was found OR the set is empty
//
// The join is outer because an empty set has its row even with no input. Then counts are 0, and the other
// aggregates NULL.
func (g *grouping) forEachSet() rel.Node {
	b := g.b
	if len(g.groupSets) > 1 && b.volatileCalls > g.volatileCallsBefore {
		b.unsupported(nowhere, "a volatile function in a query with several grouping sets")
	}
	empty := g.perSet(b.newCol(g.scope, value.Bool), func(set keySet) *expr.Expr { return expr.NewBool(len(set) == 0) })
	counts := g.projection()
	for i, call := range g.node.Aggregates {
		if call.Func.Name == "count" {
			zero, inner := intConst(0).As(value.Int8), b.newCol(g.scope, value.Int8)
			counts.cols = append(counts.cols, g.node.Cols[i])
			counts.exprs = append(counts.exprs, choice(isNull(inner.Expr()), zero, inner.Expr()))
			g.node.Cols[i] = inner
		}
	}
	marker := g.projection()
	found := not(isNull(marker.column(expr.NewBool(true)).Expr()))
	join := &rel.Join{Kind: rel.LeftJoin, Left: g.sets, Right: marker.over(g.node)}
	return counts.over(filtered(join, connect(expr.Or, found, empty)))
}
