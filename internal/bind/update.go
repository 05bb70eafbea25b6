package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/builtin"
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// writeTarget resolves the table that a statement writes.
func (b *binder) writeTarget(n *ast.RangeVar, verb string) *rel.Target {
	switch r := b.relation(n); {
	case r.sequence != nil:
		b.fail(nowhere, sqlerr.WrongObjectType, `cannot change sequence "%s"`, n.Relname)
	case r.view != nil && r.view.Materialized:
		b.fail(nowhere, sqlerr.WrongObjectType, `cannot change materialized view "%s"`, n.Relname)
	case r.view != nil:
		b.unsupported(n.Location, "%s on a view", verb)
	case r.table.Remote != nil:
		panic(sqlerr.New(sqlerr.WrongObjectType, `cannot change foreign table "%s"`, n.Relname).
			WithHint(`Change the rows at source "%s".`, r.table.Remote.Source))
	default:
		return bindTarget(b.env, r.table)
	}
	return nil
}

// targetColumn returns the position of a column that is to be written.
func (b *binder) targetColumn(t *catalog.Table, name string, at int32) int {
	for i := range t.Columns {
		if t.Columns[i].Name == name && !t.Columns[i].Hidden {
			return i
		}
	}
	b.fail(at, sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, t.Name.Object)
	return 0
}

// requireWritable refuses a value for a column that is GENERATED ALWAYS.
func requireWritable(c *catalog.Column, message string) {
	if c.Generated != "" {
		panic(sqlerr.New(sqlerr.GeneratedAlways, message, c.Name).WithDetail(`Column "%s" is a generated column.`, c.Name))
	} else if c.Identity == catalog.IdentityAlways {
		panic(sqlerr.New(sqlerr.GeneratedAlways, message, c.Name).
			WithDetail(`Column "%s" is an identity column defined as GENERATED ALWAYS.`, c.Name))
	}
}

// A modification is what UPDATE and DELETE have in common: the stored rows that they pick.
type modification struct {
	scope     *scope
	root      rel.Node
	stored    *item
	returning *rel.Query
	columns   []value.Field
	further   []rel.Col // of other tables, that RETURNING uses
}

func (b *binder) modification(s *scope, t *catalog.Table, alias *ast.Alias, from []*ast.Node, where *ast.Node,
	returning *ast.ReturningClause,
) modification {
	src := b.scan(s, t, alias)
	m := modification{scope: s, stored: src.items[0]}
	s.entered, m.stored.forbidden = append(s.entered, m.stored), true
	src = b.from(s, src, from)
	m.stored.forbidden = false
	m.root = filtered(src.node, b.clauseCondition(s, inWhere, where))
	if returning != nil {
		m.returning, m.columns = b.returning(s, m.stored, returning)
		m.further = m.returning.Given[len(m.stored.cols):]
	}
	return m
}

func (b *binder) update(n *ast.UpdateStmt) (*rel.Update, []value.Field) {
	s, target := newScope(b.with(nil, n.WithClause)), b.writeTarget(n.Relation, "UPDATE")
	m := b.modification(s, target.Table, n.Relation.Alias, n.FromClause, n.WhereClause, n.ReturningClause)
	row := b.assignments(s, target, m.stored, n.TargetList)
	root, cols := b.computeRow(s, m.root, row)
	source := &rel.Query{Space: b.space, Root: root, Cols: slices.Concat(m.stored.cols, cols, m.further)}
	return &rel.Update{Target: target, Source: source, Returning: m.returning}, m.columns
}

func (b *binder) delete(n *ast.DeleteStmt) (*rel.Delete, []value.Field) {
	s, target := newScope(b.with(nil, n.WithClause)), b.writeTarget(n.Relation, "DELETE")
	m := b.modification(s, target.Table, n.Relation.Alias, n.UsingClause, n.WhereClause, n.ReturningClause)
	source := &rel.Query{Space: b.space, Root: m.root, Cols: slices.Concat(m.stored.cols, m.further)}
	return &rel.Delete{Target: target, Source: source, Returning: m.returning}, m.columns
}

// returning binds RETURNING. It is given the columns of row, and then any others of s that it uses.
func (b *binder) returning(s *scope, row *item, n *ast.ReturningClause) (*rel.Query, []value.Field) {
	if n.Options != nil {
		b.unsupported(location(n.Options[0]), "RETURNING WITH")
	}
	mark := len(b.refs)
	s.enter(inReturning)
	q := &query{outputs: b.selectList(s, n.Exprs)}
	b.settle(q)
	given := slices.Clone(row.cols)
	for _, ref := range b.refs[mark:] {
		if ref.scope == s {
			given = addNew(given, rel.Col{ID: ref.e.Index, Type: b.origins[ref.e.Index].typ})
		}
	}
	var result newRow
	for _, o := range q.outputs {
		result.values = append(result.values, o.e)
	}
	return b.rowQuery(nil, result, given), fieldsOf(q.outputs)
}

// A newRow is some values, and the results of subqueries that several of them read.
type newRow struct {
	values []*expr.Expr
	shared projection
}

// computeRow adds the values of a row to an input whose columns are those of s.
func (b *binder) computeRow(s *scope, input rel.Node, row newRow) (rel.Node, []rel.Col) {
	p := projection{b: b, scope: s}
	cols := make([]rel.Col, len(row.values))
	for i, e := range row.values {
		cols[i] = p.column(e)
	}
	return p.over(row.shared.over(input)), cols
}

// rowQuery returns a query that computes one row from given columns, if cond is nil or true.
func (b *binder) rowQuery(cond *expr.Expr, row newRow, given []rel.Col) *rel.Query {
	root, cols := b.computeRow(&scope{}, filtered(rel.OneRow(), cond), row)
	return &rel.Query{Space: b.space, Root: root, Cols: cols, Given: given}
}

// assignments binds SET, and returns the whole new row.
func (b *binder) assignments(s *scope, target *rel.Target, stored *item, nodes []*ast.Node) newRow {
	s.enter(inUpdate)
	t := target.Table
	row := newRow{values: rel.Exprs(stored.cols), shared: projection{b: b}}
	values := b.assignedValues(s, nodes, &row.shared)
	assigned := make([]*ast.ResTarget, len(t.Columns))
	for j, n := range nodes {
		set, v := n.GetResTarget(), values[j]
		i := b.targetColumn(t, set.Name, set.Location)
		c := &t.Columns[i]
		switch {
		case assigned[i] != nil && (assigned[i].Indirection == nil || set.Indirection == nil):
			b.fail(nowhere, sqlerr.SyntaxError, `multiple assignments to same column "%s"`, c.Name)
		case set.Indirection != nil:
			row.values[i] = b.assignElement(s, row.values[i], set, v)
		case v.e == nil:
			row.values[i] = defaultOf(target, i)
		default:
			row.values[i] = b.assign(v.e, c.Name, c.Type, v.node)
		}
		if assigned[i] = set; v.e != nil {
			requireWritable(c, `column "%s" can only be updated to DEFAULT`)
		}
	}
	return row
}

// assignedValues binds the value of each assignment. One with no expression is DEFAULT.
func (b *binder) assignedValues(s *scope, nodes []*ast.Node, shared *projection) (values []output) {
	b.requireFewColumns(len(nodes))
	for len(values) < len(nodes) {
		n := nodes[len(values)].GetResTarget().Val
		multi, before := n.GetMultiAssignRef(), len(values)
		switch link := multi.GetSource().GetSubLink(); {
		case n.GetSetToDefault() != nil:
			values = append(values, output{node: n})
		case multi == nil:
			values = append(values, output{e: b.expr(s, n), node: n})
		case multi.Source.GetRowExpr() != nil:
			values = b.valuesOrDefaults(s, multi.Source.GetRowExpr().Args, values)
		case link.GetSubLinkType() == ast.SubLinkType_EXPR_SUBLINK:
			q := b.subquery(s, link)
			fields := operand{rel.Exprs(b.project(q.query)), true}
			record := shared.column(b.standFor(q, rel.Scalar, b.whole(fields)))
			for i := range q.outputs {
				values = append(values, output{e: builtin.FieldOf(record.Expr(), i), node: multi.Source})
			}
		default:
			b.fail(location(multi.Source), sqlerr.FeatureNotSupported,
				"source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
		}
		if multi != nil && len(values)-before != int(multi.Ncolumns) {
			b.fail(location(multi.Source), sqlerr.SyntaxError, "number of columns does not match number of values")
		}
	}
	return values
}

// valuesOrDefaults appends a list of values, in which one with no expression is DEFAULT.
func (b *binder) valuesOrDefaults(s *scope, nodes []*ast.Node, values []output) []output {
	for _, n := range nodes {
		if n.GetSetToDefault() != nil {
			values = append(values, output{node: n})
		} else {
			values = b.expand(s, n, values)
		}
	}
	return values
}

// assignElement returns an array or a jsonb with one element replaced.
func (b *binder) assignElement(s *scope, container *expr.Expr, set *ast.ResTarget, v output) *expr.Expr {
	if v.e == nil {
		b.fail(set.Location, sqlerr.FeatureNotSupported, "cannot set an array element to DEFAULT")
	}
	args := []*expr.Expr{container}
	for _, step := range set.Indirection {
		switch index := step.GetAIndices(); {
		case index == nil:
			b.fail(set.Location, sqlerr.DatatypeMismatch,
				`cannot assign to field "%s" of column "%s" because its type %v is not a composite type`,
				step.GetString_().GetSval(), set.Name, plain(container.Type))
		case index.IsSlice:
			b.unsupported(set.Location, "assignment to a slice")
		default:
			args = append(args, b.expr(s, index.Uidx))
		}
	}
	return b.function("array_set", set.Location, append(args, v.e)...)
}
