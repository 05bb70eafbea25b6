package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// joined returns the join of two sources, with no condition yet.
func joined(kind rel.JoinKind, left, right source) source {
	src := source{node: &rel.Join{Kind: kind, Left: left.node, Right: right.node}}
	src.items = slices.Concat(left.items, right.items)
	if kind == rel.FullJoin {
		return src
	}
	if left.identity != nil && right.identity != nil {
		src.identity = slices.Concat(left.identity, right.identity)
	}
	if _, function := right.node.(*rel.Function); function {
		src.order, src.sorted = thenBy(thenBy(left.order, left.identity...), right.order...), left.sorted
	} else if kind == rel.LeftJoin {
		src.order, src.sorted = left.order, left.sorted
	}
	return src
}

func (b *binder) join(s *scope, n *ast.JoinExpr, lateral []*item) source {
	full := n.Jointype == ast.JoinType_JOIN_FULL
	extendsLeft, extendsRight := full || n.Jointype == ast.JoinType_JOIN_RIGHT, full || n.Jointype == ast.JoinType_JOIN_LEFT
	side := func(n *ast.Node, lateral []*item, extended bool) source {
		defer b.barrier(extended, "an outer join")()
		return b.fromItem(s, n, lateral)
	}
	left := side(n.Larg, lateral, extendsLeft)
	forbid(left.items, extendsLeft)
	right := side(n.Rarg, slices.Concat(lateral, left.items), extendsRight)
	forbid(left.items, false)
	b.requireDistinctNames(left.items, right.items)

	it, on := b.mergeColumns(n, left.items[len(left.items)-1].columns, right.items[len(right.items)-1].columns)
	items := slices.Concat(left.items, right.items)
	if n.Quals != nil {
		s.items = items
		s.enter(inJoin)
		on = b.condition(s, n.Quals, "JOIN/ON")
	}
	kind := rel.InnerJoin
	switch {
	case full:
		kind = rel.FullJoin
	case extendsLeft:
		kind, left, right = rel.LeftJoin, right, left
	case extendsRight:
		kind = rel.LeftJoin
	}
	src := joined(kind, left, right)
	node := src.node.(*rel.Join)
	if node.On = on; kind != rel.InnerJoin {
		extend(right.items, &node.Right)
	}
	if full {
		extend(left.items, &node.Left)
	}
	src.items = b.joinNames(s, n, it, items)
	return src
}

func forbid(items []*item, forbidden bool) {
	for _, it := range items {
		it.forbidden = forbidden
	}
}

func extend(items []*item, side *rel.Node) {
	for _, it := range items {
		if it.extended == nil {
			it.extended = side
		}
	}
}

// joinNames returns the names that a join provides, given its own item and those of its sides.
func (b *binder) joinNames(s *scope, n *ast.JoinExpr, it *item, sides []*item) []*item {
	if n.Alias != nil {
		b.alias(it, n.Alias)
		s.entered = append(s.entered, it)
		return []*item{it}
	}
	sides = slices.DeleteFunc(sides, func(side *item) bool { return side.name == "" })
	for _, side := range sides {
		side.qualifiedOnly = true
	}
	if n.JoinUsingAlias != nil {
		using := &item{name: n.JoinUsingAlias.Aliasname, aliased: true, qualifiedOnly: true}
		using.columns = it.columns[:len(n.UsingClause)]
		b.requireDistinctNames(sides, []*item{using})
		sides = append(sides, using)
	}
	return append(sides, it)
}

// mergeColumns returns the columns of a join, and the condition that USING or NATURAL stands for, if any.
func (b *binder) mergeColumns(n *ast.JoinExpr, left, right []column) (*item, *expr.Expr) {
	names := identifiers(n.UsingClause)
	if n.IsNatural {
		b.search(len(left) * len(right))
		for _, l := range left {
			if slices.ContainsFunc(right, func(r column) bool { return r.name == l.name }) {
				names = append(names, l.name)
			}
		}
	}
	b.spend((len(left) + len(right)) / 16)
	b.search(len(names) * (len(left) + len(right)))
	it := &item{columns: make([]column, 0, len(left)+len(right))}
	var tests []*expr.Expr
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			b.fail(nowhere, sqlerr.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name)
		}
		l, r := b.usingColumn(left, name, "left"), b.usingColumn(right, name, "right")
		it.columns = append(it.columns, column{name: name, merged: b.merged(n.Jointype, l, r)})
		tests = append(tests, b.test("=", l, r, nowhere))
	}
	for _, side := range [][]column{left, right} {
		for _, c := range side {
			if !slices.Contains(names, c.name) {
				it.columns = append(it.columns, c)
			}
		}
	}
	if tests == nil {
		return it, nil
	}
	return it, connect(expr.And, tests...)
}

func (b *binder) usingColumn(columns []column, name, side string) *expr.Expr {
	named := func(c column) bool { return c.name == name }
	i := slices.IndexFunc(columns, named)
	if i < 0 {
		b.fail(nowhere, sqlerr.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side)
	} else if slices.ContainsFunc(columns[i+1:], named) {
		b.fail(nowhere, sqlerr.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side)
	}
	b.recorder.noteUse(columns[i].expr())
	return columns[i].expr()
}

// merged returns the value of a column that both sides of a join have.
func (b *binder) merged(kind ast.JoinType, left, right *expr.Expr) *expr.Expr {
	both := []*expr.Expr{left, right}
	t := b.unify("JOIN/USING", both, make([]*ast.Node, 2))
	exact := func(other *value.Type) bool { return sameType(other, t) }
	switch {
	case kind == ast.JoinType_JOIN_FULL:
		return &expr.Expr{Op: expr.Coalesce, Type: t, Args: both}
	case kind == ast.JoinType_JOIN_RIGHT, kind == ast.JoinType_JOIN_INNER && !exact(left.Type) && exact(right.Type):
		return both[1]
	}
	return both[0]
}
