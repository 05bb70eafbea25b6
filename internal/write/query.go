package write

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// planQuery returns nil for nil.
func planQuery(q *rel.Query, p Planner) (Query, error) {
	if q == nil {
		return nil, nil
	}
	if l := compileList(q); l != nil {
		return l.run, nil
	}
	return p.Query(q)
}

// A list is a query that only evaluates expressions over VALUES, as most INSERTs, RETURNINGs and ON CONFLICTs
// do. It needs no plan: it works in one row, in which each column's number is its position.
type list struct {
	width         int
	given, output []rel.Col
	rows          [][]computed
	steps         []listStep
}

// A listStep is a Map or a Filter.
type listStep struct {
	columns []computed
	cond    expr.Compiled
}

// compileList returns nil if q is not a list.
func compileList(q *rel.Query) *list {
	if len(q.Space.Subqueries) > 0 || len(q.Order) > 0 {
		return nil
	}
	l := &list{width: q.Space.Columns, given: q.Given, output: q.Cols}
	for node := q.Root; ; {
		switch n := node.(type) {
		case *rel.Map:
			l.steps, node = append(l.steps, listStep{columns: compileCols(n.Cols, n.Exprs)}), n.Input
		case *rel.Filter:
			l.steps, node = append(l.steps, listStep{cond: expr.Compile(n.Cond)}), n.Input
		case *rel.Values:
			slices.Reverse(l.steps)
			for _, row := range n.Rows {
				l.rows = append(l.rows, compileCols(n.Cols, row))
			}
			return l
		default:
			return nil
		}
	}
}

func compileCols(cols []rel.Col, exprs []*expr.Expr) []computed {
	columns := make([]computed, len(cols))
	for i, c := range cols {
		columns[i] = computed{c.ID, expr.Compile(exprs[i])}
	}
	return columns
}

func (l *list) run(tx *Tx, params value.Row, emit func(value.Row) error) error {
	space := tx.push(l.width + len(l.output))
	defer tx.pop(space)
	work, out := space[:l.width], space[l.width:]
	for i, v := range params[len(params)-len(l.given):] {
		work[l.given[i].ID] = v
	}
	for _, row := range l.rows {
		if kept, err := l.evaluate(&tx.Env, params, row, work); err != nil {
			return err
		} else if !kept {
			continue
		}
		for i, c := range l.output {
			out[i] = work[c.ID]
		}
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}

func (l *list) evaluate(env *expr.Env, params value.Row, row []computed, work value.Row) (kept bool, err error) {
	outer := env.Params // of a query whose emit is running this one
	env.Params = params
	kept, err = true, compute(env, row, work)
	for i := 0; kept && err == nil && i < len(l.steps); i++ {
		if err = compute(env, l.steps[i].columns, work); err == nil {
			kept, err = env.Holds(l.steps[i].cond, work)
		}
	}
	env.Params = outer
	return kept, err
}

// origin returns the relation that node only filters, extends or cuts short.
func origin(node rel.Node) rel.Node {
	for {
		switch n := node.(type) {
		case *rel.Map:
			node = n.Input
		case *rel.Filter:
			node = n.Input
		case *rel.Limit:
			node = n.Input
		default:
			return node
		}
	}
}

func mayReadTables(q *rel.Query) bool {
	if q == nil {
		return false
	}
	switch origin(q.Root).(type) {
	case *rel.Values, *rel.Function:
		return len(q.Space.Subqueries) > 0
	default:
		return true
	}
}

func mayRepeatRows(q *rel.Query) bool {
	_, oneTable := origin(q.Root).(*rel.Scan)
	return !oneTable
}
