package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// An insertion is an INSERT while its rows are being bound.
type insertion struct {
	b        *binder
	scope    *scope
	target   *rel.Target
	n        *ast.InsertStmt
	columns  []int        // that the values go to
	defaults []*expr.Expr // for each column of the table
}

func (b *binder) insert(n *ast.InsertStmt) (*rel.Insert, []value.Field) {
	outer := b.with(nil, n.WithClause)
	in := insertion{b: b, scope: newScope(outer), target: b.writeTarget(n.Relation, "INSERT"), n: n}
	t := in.target.Table
	in.chooseColumns()
	for i := range t.Columns {
		in.defaults = append(in.defaults, defaultOf(in.target, i))
	}
	insert := &rel.Insert{Target: in.target}
	if rows := n.SelectStmt.GetSelectStmt(); rows == nil || isPlainValues(rows) {
		insert.Source = in.values(rows.GetValuesLists())
	} else {
		insert.Source = in.query(b.query(outer, rows))
	}
	if n.OnConflictClause != nil {
		insert.OnConflict = b.onConflict(newScope(outer), in.target, n.Relation.Alias, n.OnConflictClause)
	}
	if n.ReturningClause == nil {
		return insert, nil
	}
	s := newScope(outer)
	row := b.tableItem(s, t, n.Relation.Alias)
	s.items, s.entered = []*item{row}, []*item{row}
	var columns []value.Field
	insert.Returning, columns = b.returning(s, row, n.ReturningClause)
	return insert, columns
}

// isPlainValues reports whether each value can be cast to its column by itself, and may be DEFAULT.
func isPlainValues(n *ast.SelectStmt) bool {
	return n.ValuesLists != nil && n.SortClause == nil && n.LimitCount == nil && n.LimitOffset == nil &&
		n.LockingClause == nil && n.WithClause == nil
}

// defaultOf returns what DEFAULT stands for in a column.
func defaultOf(target *rel.Target, column int) *expr.Expr {
	if e := target.Defaults[column]; e != nil {
		return e
	}
	return nullConst(target.Table.Columns[column].Type)
}

func visibleColumns(t *catalog.Table) []int {
	columns := make([]int, 0, len(t.Columns))
	for i := range t.Columns {
		if !t.Columns[i].Hidden {
			columns = append(columns, i)
		}
	}
	return columns
}

func (in *insertion) chooseColumns() {
	if in.n.Cols == nil {
		in.columns = visibleColumns(in.target.Table)
	}
	in.b.requireFewColumns(len(in.n.Cols))
	for _, node := range in.n.Cols {
		target := node.GetResTarget()
		i := in.b.targetColumn(in.target.Table, target.Name, target.Location)
		if j := slices.Index(in.columns, i); j >= 0 && (target.Indirection == nil || in.subscripts(j) == nil) {
			in.b.fail(target.Location, sqlerr.DuplicateColumn, `column "%s" specified more than once`, target.Name)
		}
		in.columns = append(in.columns, i)
	}
}

// subscripts returns those that follow the name of the i'th column listed.
func (in *insertion) subscripts(i int) []*ast.Node {
	if in.n.Cols == nil {
		return nil
	}
	return in.n.Cols[i].GetResTarget().Indirection
}

func (in *insertion) values(lists []*ast.Node) *rel.Query {
	b, s := in.b, in.scope
	node := &rel.Values{Rows: make([][]*expr.Expr, len(lists))}
	if lists == nil {
		node.Rows = append(node.Rows, in.defaults)
	}
	s.enter(inValues)
	var values []output
	for i, list := range lists {
		width := len(values)
		values = b.valuesOrDefaults(s, list.GetList().Items, values[:0])
		if i > 0 {
			b.requireSameLength(len(values), width, list)
		}
		node.Rows[i] = in.row(values)
	}
	for i := range in.target.Table.Columns {
		node.Cols = append(node.Cols, b.newCol(nil, in.target.Table.Columns[i].Type))
	}
	return &rel.Query{Space: b.space, Root: node, Cols: node.Cols}
}

func (in *insertion) query(q *query) *rel.Query {
	row := in.row(q.outputs)
	q.outputs = make([]output, len(row))
	for i, e := range row {
		q.outputs[i].e = e
	}
	source := &rel.Query{Space: in.b.space, Cols: in.b.project(q)}
	if source.Root = q.root; q.sorted {
		source.Order = q.order
	}
	return source
}

// row returns a whole row of the table, given the values of some columns. A value with no expression is DEFAULT.
func (in *insertion) row(values []output) []*expr.Expr {
	b := in.b
	if len(values) > len(in.columns) {
		b.fail(location(values[len(in.columns)].node), sqlerr.SyntaxError, "INSERT has more expressions than target columns")
	} else if len(values) < len(in.n.Cols) {
		b.fail(location(in.n.Cols[len(values)]), sqlerr.SyntaxError, "INSERT has more target columns than expressions")
	}
	b.spend((len(in.defaults) - len(values)) / 32) // a default is only a pointer
	row := slices.Clone(in.defaults)
	for j, v := range values {
		i := in.columns[j]
		c := &in.target.Table.Columns[i]
		if in.subscripts(j) != nil {
			if row[i] == in.defaults[i] {
				row[i] = nullConst(c.Type)
			}
			row[i] = b.assignElement(in.scope, row[i], in.n.Cols[j].GetResTarget(), v)
		} else if v.e != nil {
			row[i] = b.assign(v.e, c.Name, c.Type, v.node)
		}
	}
	for _, i := range in.columns[:len(values)] {
		c := &in.target.Table.Columns[i]
		switch override := in.n.Override; {
		case row[i] == in.defaults[i]:
		case c.Identity != catalog.NoIdentity && override == ast.OverridingKind_OVERRIDING_USER_VALUE:
			row[i] = in.defaults[i]
		case c.Generated != "" || override != ast.OverridingKind_OVERRIDING_SYSTEM_VALUE:
			requireWritable(c, `cannot insert a non-DEFAULT value into column "%s"`)
		}
	}
	return row
}

func (b *binder) onConflict(s *scope, target *rel.Target, alias *ast.Alias, n *ast.OnConflictClause) *rel.OnConflict {
	updates := n.Action == ast.OnConflictAction_ONCONFLICT_UPDATE
	if updates && n.Infer == nil {
		b.check(n.Location, sqlerr.New(sqlerr.SyntaxError,
			"ON CONFLICT DO UPDATE requires inference specification or constraint name").
			WithHint("For example, ON CONFLICT (column_name)."))
	}
	stored := b.tableItem(s, target.Table, alias)
	s.items, s.entered = []*item{stored}, []*item{stored}
	conflict := &rel.OnConflict{Arbiters: b.arbiters(s, stored, n.Infer)}
	if updates {
		excluded := b.tableItem(s, target.Table, &ast.Alias{Aliasname: "excluded"})
		s.items = append(s.items, excluded)
		row := b.assignments(s, target, stored, n.TargetList)
		cond := b.clauseCondition(s, inWhere, n.WhereClause)
		conflict.Update = b.rowQuery(cond, row, slices.Concat(stored.cols, excluded.cols))
	}
	if conflict.Arbiters == nil && n.Infer != nil {
		b.fail(nowhere, sqlerr.InvalidColumnReference,
			"there is no unique or exclusion constraint matching the ON CONFLICT specification")
	}
	return conflict
}

// arbiters returns the unique indexes that an ON CONFLICT names, or all of them.
func (b *binder) arbiters(s *scope, table *item, n *ast.InferClause) (arbiters []*catalog.Index) {
	t, wanted := table.table, b.conflictColumns(s, table, n)
	for _, index := range t.Indexes {
		var columns []int
		for _, part := range index.Key[:index.Declared] {
			columns = append(columns, part.Column)
		}
		slices.Sort(columns)
		switch {
		case !index.Unique || len(columns) == 0 || t.Columns[columns[0]].Hidden:
		case n == nil, n.Conname == index.Name && index.Constraint, slices.Equal(slices.Compact(columns), wanted):
			arbiters = append(arbiters, index)
		}
	}
	if name := n.GetConname(); name != "" && arbiters == nil {
		if slices.ContainsFunc(t.Checks, func(c catalog.Check) bool { return c.Name == name }) ||
			slices.ContainsFunc(t.ForeignKeys, func(k catalog.ForeignKey) bool { return k.Name == name }) {
			b.fail(nowhere, sqlerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index")
		}
		b.fail(nowhere, sqlerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, name, t.Name.Object)
	}
	return arbiters
}

// conflictColumns returns the set of columns that an ON CONFLICT lists, with -1 for any other expression.
func (b *binder) conflictColumns(s *scope, table *item, n *ast.InferClause) (columns []int) {
	s.enter("index expressions")
	for _, node := range n.GetIndexElems() {
		var e *expr.Expr
		switch elem := node.GetIndexElem(); {
		case elem.Ordering != ast.SortByDir_SORTBY_DEFAULT || elem.NullsOrdering != ast.SortByNulls_SORTBY_NULLS_DEFAULT:
			b.fail(n.Location, sqlerr.InvalidColumnReference,
				"ASC/DESC and NULLS FIRST/LAST are not allowed in ON CONFLICT clause")
		case elem.Collation != nil || elem.Opclass != nil:
			b.unsupported(n.Location, "a collation or an operator class in ON CONFLICT")
		case elem.Expr != nil:
			e = b.expr(s, elem.Expr)
		default:
			e = b.unqualified(s, elem.Name, n.Location)
		}
		columns = append(columns, slices.IndexFunc(table.cols, func(col rel.Col) bool { return col.Expr().Equal(e) }))
	}
	b.clauseCondition(s, inWhere, n.GetWhereClause()) // every index is whole, so it satisfies any predicate
	slices.Sort(columns)
	return slices.Compact(columns)
}
