package optimize

import (
	"cmp"
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// Nobody knows a remote table's size. Taking it to be big, and its rows dear, has local tables drive the joins.
const remoteRows, remoteRowCost = 1e6, 20

func isRemote(r *relation) bool {
	s, ok := r.op.(*rel.Scan)
	return ok && s.Table.Remote != nil
}

// remoteAccess reads as if through an index made for the query: every comparison of a column goes to the source, and
// so does the goal's order. A primary key goes alone, so that it can be batched.
func (o *optimizer) remoteAccess(s *rel.Scan, conds []*expr.Expr, g *goal) (a access) {
	a.index = &catalog.Index{}
	type pushable struct {
		comparison
		cond *expr.Expr
	}
	var all, key []pushable
	for _, cond := range conds {
		if c, ok := remoteComparison(s, cond); ok {
			all = append(all, pushable{c, cond})
		}
	}
	slices.SortStableFunc(all, func(x, y pushable) int {
		return cmp.Or(cmp.Compare(columnOf(s, x.own), columnOf(s, y.own)), cmp.Compare(x.op, y.op))
	})
	for _, part := range s.Table.Primary().Key {
		if i := slices.IndexFunc(all, func(c pushable) bool { return c.op == expr.Eq && columnOf(s, c.own) == part.Column }); i >= 0 {
			key = append(key, all[i])
		}
	}
	if len(key) == len(s.Table.Primary().Key) {
		all = key
	}
	for _, c := range all {
		if a.pushed = append(a.pushed, c.comparison); c.equates() {
			a.equal = append(a.equal, c.comparison)
			a.index.Key = append(a.index.Key, value.KeyPart{Column: columnOf(s, c.own)})
		}
	}
	_, a.filter = partition(conds, func(cond *expr.Expr) bool {
		return slices.ContainsFunc(all, func(c pushable) bool { return c.cond == cond })
	})
	a.prefix, a.indexedRange = len(a.equal), len(a.pushed) > len(a.equal)
	a.estimate = o.scanEstimate(s, a.equal, len(a.pushed)-len(a.equal))
	if a.cost = a.rows * remoteRowCost; a.single {
		a.prefix += len(s.Cols) // better than any other equalities
		return a
	}
	if a.estimate = a.filtered(len(a.filter)); g != nil {
		a.sortRemotely(s, g)
	}
	return a
}

// remoteComparison returns cond as a comparison that a source can be asked for.
func remoteComparison(s *rel.Scan, cond *expr.Expr) (c comparison, ok bool) {
	switch {
	case cond.Op == expr.Column:
		c, ok = comparison{expr.Eq, cond, expr.NewBool(true)}, true
	case cond.Op == expr.Not && cond.Args[0].Op == expr.IsNull:
		column := cond.Args[0].Args[0]
		c, ok = comparison{plan.NotNull, column, null(column.Type)}, true
	case cond.Op == expr.Not:
		c, ok = comparison{expr.Eq, cond.Args[0], expr.NewBool(false)}, true
	default:
		c, ok = compare(cond, setOf(s.Cols...))
	}
	return c, ok && columnOf(s, c.own) >= 0 && c.own.Type.AppendKey != nil
}

// sortRemotely orders the made-up index by as much of the goal as is the table's columns, and then by the primary key.
func (a *access) sortRemotely(s *rel.Scan, g *goal) {
	add := func(part value.KeyPart) {
		if !slices.ContainsFunc(a.index.Key, func(p value.KeyPart) bool { return p.Column == part.Column }) {
			a.index.Key = append(a.index.Key, part)
		}
	}
	for _, by := range g.order {
		column := indexOf(s.Cols, by.Col.ID)
		if column < 0 {
			break
		}
		add(value.KeyPart{Column: column, Type: s.Cols[column].Type, Desc: by.Desc, NullsFirst: by.NullsFirst})
	}
	for _, part := range s.Table.Primary().Key {
		add(part)
	}
	if a.matchOrder(s, a.index.Key[a.prefix:], g.order); a.ordered {
		a.cost *= min(0.9, g.rows/a.rows)
		a.page = int64(min(g.rows, remoteRows))
	}
}

// remoteScan plans a subset and what is left to do here. One without an order becomes an inner query keyed by its
// values alone, so that all queries share it.
func (b *builder) remoteScan(s *rel.Scan, a access, need colSet) stream {
	if name := s.Table.Remote.Source; !slices.Contains(b.sources, name) {
		b.sources = append(b.sources, name)
	}
	gates, filter := partition(a.filter, func(c *expr.Expr) bool { return isGate(c, setOf(s.Cols...)) })
	var values []*expr.Expr
	for _, c := range a.pushed {
		values = append(values, a.gated(s, c.fixed).As(s.Cols[columnOf(s, c.own)].Type))
	}
	subset := func(in *builder, values []*expr.Expr) *plan.Subset {
		n := &plan.Subset{Output: in.output(s.Cols), Table: s.Table}
		for i, c := range a.pushed {
			part := value.KeyPart{Column: columnOf(s, c.own), Type: values[i].Type}
			n.Where = append(n.Where, plan.Condition{Part: part, Op: c.op, Value: in.compile(values[i], nil)})
		}
		return n
	}
	var rows stream
	if a.ordered {
		n := subset(b, values)
		n.When, n.Order, n.Sorted, n.Page = b.compile(allOf(gates), nil), a.index.Key[a.prefix:], a.sorted, a.page
		rows = stream{n.Seal(), s.Cols}
	} else {
		var key []rel.Col
		for _, v := range values {
			key = append(key, b.newCol(v.Type, b.describe(v)))
		}
		rows = b.apply(b.project(b.filter(oneRow(), gates), key, values), plan.Apply{}, func(in *builder) (stream, []value.KeyPart, int) {
			return stream{subset(in, rel.Exprs(key)).Seal(), s.Cols}, nil, len(s.Cols)
		})
	}
	// As in a scan, a clock bound that the source does not get is left to its Threshold.
	filter = slices.DeleteFunc(filter, func(c *expr.Expr) bool { return b.Live && c.Volatility() == expr.ReadsClock })
	return b.exactly(b.filter(rows, filter), need.pick(s.Cols))
}
