package write

import (
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// A target is a table with its constraints compiled, under one catalog. It is immutable.
type target struct {
	*catalog.Table
	rowID     int // the hidden column, or -1
	defaults  []*expr.Expr
	generated []computed
	notNull   []int
	checks    []check // by name, the order in which PostgreSQL tries them
	parents   []*link // the table's foreign keys
	children  []*link // those that refer to it
}

// A computed column is set from an expression.
type computed struct {
	column int
	value  expr.Compiled
}

type check struct {
	name string
	test expr.Compiled
}

func compileTarget(bound *rel.Target, cat *catalog.Catalog) (*target, error) {
	t := &target{Table: bound.Table, rowID: -1, defaults: bound.Defaults}
	t.generated = compileColumns(bound.Generated, nil)
	for i, c := range t.Columns {
		if c.Hidden {
			t.rowID = i
		} else if c.NotNull {
			t.notNull = append(t.notNull, i)
		}
	}
	for i, e := range bound.Checks {
		t.checks = append(t.checks, check{t.Checks[i].Name, expr.Compile(e)})
	}
	slices.SortFunc(t.checks, func(a, b check) int { return strings.Compare(a.name, b.name) })
	for i := range t.ForeignKeys {
		l, err := newLink(t.Table, &t.ForeignKeys[i], cat.Tables[t.ForeignKeys[i].Parent])
		if err != nil {
			return nil, err
		}
		t.parents = append(t.parents, l)
	}
	for _, r := range cat.Referrers(t.ID) {
		l, err := newLink(r.Table, r.Key, t.Table)
		if err != nil {
			return nil, err
		}
		t.children = append(t.children, l)
	}
	return t, nil
}

// compileColumns compiles the columns that have an expression and, unless it is nil, satisfy wanted.
func compileColumns(exprs []*expr.Expr, wanted func(column int) bool) (columns []computed) {
	for i, e := range exprs {
		if e != nil && (wanted == nil || wanted(i)) {
			columns = append(columns, computed{i, expr.Compile(e)})
		}
	}
	return columns
}

func compute(env *expr.Env, columns []computed, row value.Row) (err error) {
	for _, c := range columns {
		if row[c.column], err = c.value(env, row); err != nil {
			return err
		}
	}
	return nil
}

// target returns a table of the transaction's catalog.
func (tx *Tx) target(id catalog.ID) (*target, error) {
	if t := tx.targets[id]; t != nil {
		return t, nil
	}
	if tx.catalog.Tables[id] == nil {
		return nil, errStalePlan
	}
	bound, err := tx.Planner.Target(tx.catalog, tx.catalog.Tables[id])
	if err != nil {
		return nil, err
	}
	t, err := compileTarget(bound, tx.catalog)
	if err != nil {
		return nil, err
	}
	if tx.targets == nil {
		tx.targets = map[catalog.ID]*target{}
	}
	tx.targets[id] = t
	return t, nil
}

// validate tests NOT NULL and CHECK. Existing says that the row was there before the constraint.
func (t *target) validate(env *expr.Env, row value.Row, existing bool) error {
	for _, c := range t.notNull {
		if row[c].IsNull() {
			return notNullViolation(env, t.Table, c, row, existing)
		}
	}
	for _, c := range t.checks {
		if v, err := c.test(env, row); err != nil {
			return err
		} else if !v.IsNull() && !v.Bool() {
			return checkViolation(env, t.Table, c.name, row, existing)
		}
	}
	return nil
}
