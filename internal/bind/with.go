package bind

import (
	"slices"
	"strconv"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A cte is one query of a WITH. It is bound again for each reference, so that each has its own columns.
type cte struct {
	node      *ast.CommonTableExpr
	scope     *scope // in which its query is bound
	recursive bool   // it is in a WITH RECURSIVE
	name      string // unique in the statement
	checked   bool
	unused    *query     // from checking it, for the first reference to take
	binding   *recursion // while its query is being bound
}

// A recursion is the state of binding a query that may refer to itself.
type recursion struct {
	union    bool
	base     *query // once it is bound
	barriers int    // how many were outside it
	previous *rel.Previous
}

// with binds a WITH clause, and returns the scope that holds its names.
func (b *binder) with(outer *scope, n *ast.WithClause) *scope {
	if n == nil {
		return outer
	} else if len(n.Ctes) > MaxTables {
		b.fail(n.Location, sqlerr.StatementTooComplex, "WITH has more than %d queries", MaxTables)
	}
	s := newScope(outer)
	for _, node := range n.Ctes {
		b.ctes++
		c := &cte{node: node.GetCommonTableExpr(), scope: s, recursive: n.Recursive}
		c.name = c.node.Ctename + "#" + strconv.Itoa(b.ctes)
		switch at := c.node.Location; {
		case slices.ContainsFunc(s.ctes, func(other *cte) bool { return other.node.Ctename == c.node.Ctename }):
			b.fail(at, sqlerr.DuplicateAlias, `WITH query name "%s" specified more than once`, c.node.Ctename)
		case c.node.Ctequery.GetSelectStmt() == nil:
			b.unsupported(at, "%s in WITH", constructOf(c.node.Ctequery))
		case c.node.SearchClause != nil || c.node.CycleClause != nil:
			b.unsupported(at, "SEARCH or CYCLE")
		case !n.Recursive: // it sees only those before it
			c.scope = newScope(outer)
			c.scope.ctes = s.ctes
		}
		s.ctes = append(s.ctes, c)
	}
	for _, c := range s.ctes {
		if !c.checked {
			c.unused = b.cteQuery(c)
		}
	}
	return s
}

func (s *scope) findCTE(n *ast.RangeVar) *cte {
	for ; s != nil && n.Schemaname == ""; s = s.outer {
		for _, c := range s.ctes {
			if c.node.Ctename == n.Relname {
				return c
			}
		}
	}
	return nil
}

// barrier notes, if asked to, that a construct is being entered in which no recursive reference may stand. The
// function that it returns leaves it.
func (b *binder) barrier(applies bool, construct string) (leave func()) {
	n := len(b.barriers)
	if applies {
		b.barriers = append(b.barriers, construct)
	}
	return func() { b.barriers = b.barriers[:n] }
}

func (b *binder) cteReference(s *scope, c *cte, at int32) *query {
	if c.binding != nil {
		return b.recursiveReference(s, c, at)
	} else if q := c.unused; q != nil {
		c.unused = nil
		return q
	}
	return b.cteQuery(c)
}

// evaluateOnce makes all references with a name share one result of q.
func (b *binder) evaluateOnce(q *query, name string) {
	once := &rel.Once{Name: name, Branch: b.branch(q)}
	for i, col := range once.Cols {
		q.outputs[i].e = col.Expr()
	}
	for _, o := range q.order {
		once.Cols = addNew(once.Cols, o.Col)
	}
	q.root = once
}

func (b *binder) cteQuery(c *cte) *query {
	calls, n := b.volatileCalls, c.node.Ctequery.GetSelectStmt()
	c.checked = true
	var q *query
	if c.recursive {
		q = b.recursiveQuery(c, n)
	} else {
		q = b.query(c.scope, n)
	}
	b.settle(q)
	b.nameOutputs(c, q)
	if b.volatileCalls > calls {
		b.evaluateOnce(q, c.name)
	}
	return q
}

func (b *binder) nameOutputs(c *cte, q *query) {
	names := identifiers(c.node.Aliascolnames)
	if len(names) > len(q.outputs) {
		b.fail(c.node.Location, sqlerr.InvalidColumnReference,
			`WITH query "%s" has %d columns available but %d columns specified`, c.node.Ctename, len(q.outputs), len(names))
	}
	for i, name := range names {
		q.outputs[i].name = name
	}
}

// recursiveQuery binds a query of WITH RECURSIVE, which need not refer to itself.
func (b *binder) recursiveQuery(c *cte, n *ast.SelectStmt) *query {
	r := &recursion{union: n.Op == ast.SetOperation_SETOP_UNION, barriers: len(b.barriers)}
	c.binding, c.scope.open = r, append(c.scope.open, c)
	defer func() { c.binding, c.scope.open = nil, c.scope.open[:len(c.scope.open)-1] }()
	if !r.union {
		return b.query(c.scope, n)
	}
	sel := selection{b: b, query: &query{scope: newScope(b.with(c.scope, n.WithClause))}}
	r.base = b.query(sel.scope, n.Larg)
	b.nameOutputs(c, r.base)
	node := sel.combine(n, r.base, b.query(sel.scope, n.Rarg))
	if r.previous != nil {
		b.checkRecursion(c, n, node)
		sel.root = &rel.Recursive{Base: node.Left, Step: node.Right, Previous: r.previous, All: n.All, Cols: node.Cols}
	}
	sel.finishList(n, "")
	sel.scope.closed = true
	return sel.query
}

func (b *binder) checkRecursion(c *cte, n *ast.SelectStmt, union *rel.SetOp) {
	switch {
	case n.SortClause != nil:
		b.fail(location(n.SortClause[0]), sqlerr.FeatureNotSupported, "ORDER BY in a recursive query is not implemented")
	case n.LimitOffset != nil:
		b.fail(location(n.LimitOffset), sqlerr.FeatureNotSupported, "OFFSET in a recursive query is not implemented")
	case n.LimitCount != nil:
		b.fail(location(n.LimitCount), sqlerr.FeatureNotSupported, "LIMIT in a recursive query is not implemented")
	}
	for i, col := range c.binding.previous.Cols {
		if overall := union.Cols[i].Type; !sameType(col.Type, overall) {
			b.check(location(c.binding.base.outputs[i].node), sqlerr.New(sqlerr.DatatypeMismatch,
				`recursive query "%s" column %d has type %v in non-recursive term but type %v overall`,
				c.node.Ctename, i+1, col.Type, overall).
				WithHint("Cast the output of the non-recursive term to the correct type."))
		}
	}
}

func (b *binder) recursiveReference(s *scope, c *cte, at int32) *query {
	const misplaced = `recursive reference to query "%s" must not appear %s`
	r, name := c.binding, c.node.Ctename
	switch {
	case c.scope.open[len(c.scope.open)-1] != c:
		b.fail(c.node.Location, sqlerr.FeatureNotSupported, "mutual recursion between WITH items is not implemented")
	case !r.union:
		b.fail(c.node.Location, sqlerr.InvalidRecursion,
			`recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, name)
	case len(b.barriers) > r.barriers:
		b.fail(at, sqlerr.InvalidRecursion, misplaced, name, "within "+b.barriers[len(b.barriers)-1])
	case r.base == nil:
		b.fail(at, sqlerr.InvalidRecursion, misplaced, name, "within its non-recursive term")
	case r.previous != nil:
		b.fail(at, sqlerr.InvalidRecursion, misplaced, name, "more than once")
	}
	b.settle(r.base)
	r.previous, s.recursive = &rel.Previous{}, true
	q := &query{scope: s, root: r.previous}
	for _, o := range r.base.outputs {
		col := b.newCol(s, o.e.Type)
		r.previous.Cols, q.outputs = append(r.previous.Cols, col), append(q.outputs, output{name: o.name, e: col.Expr()})
	}
	return q
}
