package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A sortItem sorts a query by one of its outputs.
type sortItem struct {
	output           int
	desc, nullsFirst bool
}

// findOutput returns the output that an item of ORDER BY, GROUP BY or DISTINCT ON names, numbers or repeats,
// and adds one if there is none.
func (sel *selection) findOutput(n *ast.Node, c clause) int {
	b := sel.b
	i := sel.namedOutput(n, c)
	if i < 0 {
		sel.scope.enter(c)
		e := b.expr(sel.scope, n)
		opaque := e.Contains(func(x *expr.Expr) bool { return x.Op == expr.Subquery })
		if i = slices.IndexFunc(sel.outputs, func(o output) bool {
			return o.e.Equal(e) || opaque && o.node != nil && sameSyntax(o.node.ProtoReflect(), n.ProtoReflect())
		}); i < 0 {
			i, sel.outputs = len(sel.outputs), append(sel.outputs, output{e: e, node: n})
			b.requireFewColumns(len(sel.outputs))
		}
	}
	sel.outputs[i].e = b.typed(sel.outputs[i].e)
	return i
}

func (sel *selection) namedOutput(n *ast.Node, c clause) int {
	b := sel.b
	if constant := n.GetAConst(); constant != nil {
		if constant.GetIval() == nil {
			b.fail(constant.Location, sqlerr.SyntaxError, "non-integer constant in %s", c)
		}
		i := int(constant.GetIval().Ival)
		if i < 1 || i > sel.shown {
			b.fail(constant.Location, sqlerr.InvalidColumnReference, "%s position %d is not in select list", c, i)
		}
		return i - 1
	}
	found, ref := -1, n.GetColumnRef()
	if len(ref.GetFields()) != 1 {
		return found
	}
	name := lastName(ref.Fields)
	if c == inGroupBy && b.findColumn(sel.scope, name, ref.Location) != nil {
		return found
	}
	for i, o := range sel.outputs[:sel.shown] {
		if o.name == name && found < 0 {
			found = i
		} else if o.name == name && !o.e.Equal(sel.outputs[found].e) {
			b.fail(ref.Location, sqlerr.AmbiguousColumn, `%s "%s" is ambiguous`, c, name)
		}
	}
	return found
}

// direction reads how to sort values of type t.
func (b *binder) direction(n *ast.SortBy, t *value.Type) (desc, nullsFirst bool) {
	b.requireOrder(t, "ordering", n.Node)
	desc = n.SortbyDir == ast.SortByDir_SORTBY_DESC
	if n.UseOp != nil {
		op := b.builtinName("operator", n.UseOp, n.Location)
		if op != "<" && op != ">" {
			b.fail(n.Location, sqlerr.WrongObjectType, "operator %s is not a valid ordering operator", op)
		}
		desc = op == ">"
	}
	if n.SortbyNulls == ast.SortByNulls_SORTBY_NULLS_DEFAULT {
		return desc, desc
	}
	return desc, n.SortbyNulls == ast.SortByNulls_SORTBY_NULLS_FIRST
}

// sortKeys binds the ORDER BY of an aggregate or a window, in which a number is only a constant.
func (b *binder) sortKeys(s *scope, nodes []*ast.Node) (keys []expr.SortKey) {
	b.requireFewColumns(len(nodes))
	for _, n := range nodes {
		key := expr.SortKey{Expr: b.typed(b.expr(s, n.GetSortBy().Node))}
		key.Desc, key.NullsFirst = b.direction(n.GetSortBy(), key.Expr.Type)
		keys = append(keys, key)
	}
	return keys
}

func (sel *selection) orderBy(nodes []*ast.Node) {
	sel.b.requireFewColumns(len(nodes))
	for _, n := range nodes {
		item := sortItem{output: sel.findOutput(n.GetSortBy().Node, inOrderBy)}
		item.desc, item.nullsFirst = sel.b.direction(n.GetSortBy(), sel.outputs[item.output].e.Type)
		if !sel.sortsBy(item.output, len(sel.sorts)) {
			sel.sorts = append(sel.sorts, item)
		}
	}
}

// sortsBy reports whether one of the first n items of ORDER BY is an output.
func (sel *selection) sortsBy(output, n int) bool {
	return slices.ContainsFunc(sel.sorts[:n], func(item sortItem) bool { return item.output == output })
}

// distinctClause binds DISTINCT or DISTINCT ON, and reports whether it is the former.
func (sel *selection) distinctClause(nodes []*ast.Node) bool {
	b := sel.b
	if len(nodes) == 1 && nodes[0].GetNode() == nil {
		for _, item := range sel.sorts {
			if item.output >= sel.shown {
				b.fail(location(sel.outputs[item.output].node), sqlerr.InvalidColumnReference,
					"for SELECT DISTINCT, ORDER BY expressions must appear in select list")
			}
		}
		b.settle(sel.query)
		for _, o := range sel.outputs[:sel.shown] {
			b.requireOrder(o.e.Type, "equality", o.node)
		}
		return true
	}
	b.requireFewColumns(len(nodes))
	for _, n := range nodes {
		i := sel.findOutput(n, inDistinct)
		b.requireOrder(sel.outputs[i].e.Type, "equality", n)
		sel.distinctOn = append(sel.distinctOn, i)
	}
	other := slices.IndexFunc(sel.sorts, func(item sortItem) bool { return !slices.Contains(sel.distinctOn, item.output) })
	for i, output := range sel.distinctOn {
		if other >= 0 && !sel.sortsBy(output, other) {
			b.fail(location(nodes[i]), sqlerr.InvalidColumnReference,
				"SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		}
	}
	return false
}

// limitClause returns a Limit with no input or order, or nil.
func (sel *selection) limitClause(n *ast.SelectStmt) *rel.Limit {
	b, s := sel.b, sel.scope
	limit := rel.Limit{WithTies: n.LimitOption == ast.LimitOption_LIMIT_OPTION_WITH_TIES}
	if n.LimitOffset != nil {
		limit.Offset = b.fixedArgument(s, n.LimitOffset, value.Int8, "OFFSET")
	}
	if all := n.LimitCount.GetAConst().GetIsnull(); all && limit.WithTies {
		b.fail(nowhere, sqlerr.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause")
	} else if n.LimitCount != nil && !all {
		limit.Count = b.fixedArgument(s, n.LimitCount, value.Int8, "LIMIT")
	}
	if limit.Count == nil && limit.Offset == nil {
		return nil
	}
	return new(limit)
}

// fixedArgument binds an expression that must be the same for all the rows of s. A nil type leaves it as it is.
func (b *binder) fixedArgument(s *scope, n *ast.Node, t *value.Type, construct string) *expr.Expr {
	mark := len(b.refs)
	defer s.enter(s.enter(clause(construct)))
	e := b.expr(s, n)
	if t != nil {
		e = b.argument(e, t, construct, n)
	}
	b.refuseWithin(b.refs[mark:], s, toColumn, sqlerr.InvalidColumnReference,
		"argument of "+construct+" must not contain variables")
	return e
}

// compute makes an output a column.
func (sel *selection) compute(p *projection, output int) rel.Col {
	col := p.column(sel.outputs[output].e)
	sel.outputs[output].e = col.Expr()
	return col
}

// addNew appends a column that is not yet in cols.
func addNew(cols []rel.Col, col rel.Col) []rel.Col {
	if slices.ContainsFunc(cols, func(c rel.Col) bool { return c.ID == col.ID }) {
		return cols
	}
	return append(cols, col)
}

func (sel *selection) distinct() {
	p, node := sel.projection(), &rel.Group{}
	for i := range sel.shown {
		node.Keys = addNew(node.Keys, sel.compute(&p, i))
	}
	node.Input = p.over(sel.root)
	sel.root, sel.order, sel.sorted = node, nil, false
}

// sortAndLimit applies ORDER BY, DISTINCT ON and LIMIT. With no ORDER BY, the order of the input carries over.
// With one, it still breaks ties if asked, which keeps the rows of a set-returning output in sequence.
func (sel *selection) sortAndLimit(limit *rel.Limit, breakTies bool) {
	p := sel.projection()
	var order []rel.Order
	for _, item := range sel.sorts {
		order = thenBy(order, rel.Order{Col: sel.compute(&p, item.output), Desc: item.desc, NullsFirst: item.nullsFirst})
	}
	var partition []rel.Col
	for _, output := range sel.distinctOn {
		partition = addNew(partition, sel.compute(&p, output))
	}
	sel.root, sel.outputs = p.over(sel.root), sel.outputs[:sel.shown]
	if order != nil {
		if breakTies && (limit == nil || !limit.WithTies) {
			order = thenBy(order, sel.order...)
		}
		sel.order, sel.sorted = order, true
	}
	if partition != nil {
		within := thenBy(rel.Ascending(partition), sel.order...)[len(partition):]
		sel.root = &rel.Limit{Input: sel.root, Partition: partition, Order: within, Count: intConst(1).As(value.Int8)}
		sel.order = order
	}
	if limit != nil {
		limit.Input, limit.Order = sel.root, sel.order
		sel.root = limit
	}
}
