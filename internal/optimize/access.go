package optimize

import (
	"math"
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// A goal is what a LIMIT wants of its input: about so many first rows in an order.
type goal struct {
	order []rel.Order
	rows  float64
}

// An access is a way to read a table under some conditions.
type access struct {
	estimate
	index  *catalog.Index
	equal  []comparison // those that fix the index's leading columns come first
	prefix int
	// ranged is the column that first and last bound, in the order of the index if indexedRange.
	ranged       value.KeyPart
	first, last  *comparison
	indexedRange bool
	seek         *plan.Seek
	filter       []*expr.Expr

	// ordered means that reading the index, backwards if reverse, serves the goal; sorted is how many columns
	// of the goal's order it gives.
	ordered, reverse bool
	sorted           int

	// For a remote table: what its source is asked for, and about how many rows the goal wants.
	pushed []comparison
	page   int64
}

// tableRows never reports a small table. Plans outlive the empty tables that they are made for, and on a
// table that stays small any plan will do.
func (o *optimizer) tableRows(t *catalog.Table) float64 {
	const assumed = 1000
	if t.Remote != nil {
		return remoteRows
	} else if o.Rows == nil {
		return assumed
	}
	return max(float64(o.Rows(t.ID)), assumed)
}

// bestAccess picks the cheapest index.
func (o *optimizer) bestAccess(s *rel.Scan, conds []*expr.Expr, g *goal) (best access) {
	const mostEqualities = 32
	if o.spend(len(conds)); s.Table.Remote != nil {
		return o.remoteAccess(s, conds, g)
	}
	own := setOf(s.Cols...)
	var equal, ranges []comparison
	for _, cond := range conds {
		if c, ok := compare(cond, own); ok && c.equates() {
			if len(equal) < mostEqualities && !c.own.CanFail() {
				equal = append(equal, c)
			}
		} else if ok && c.op != expr.Ne && columnOf(s, c.own) >= 0 {
			ranges = append(ranges, c)
		}
	}
	// A column is matched once. A second equality on it stays a filter.
	var distinct []comparison
	for _, c := range equal {
		if !slices.ContainsFunc(distinct, func(d comparison) bool { return d.own.Equal(c.own) }) {
			distinct = append(distinct, c)
		}
	}
	out := o.scanEstimate(s, distinct, len(conds)-len(equal))
	for _, index := range s.Table.Indexes {
		// A live plan leaves automatic indexes to its fills, so that building one does not change the view.
		if index.Building || index.Automatic && o.Live {
			continue
		}
		if a := o.accessBy(s, index, distinct, ranges, out, g); best.index == nil || a.total() < best.total() ||
			a.total() == best.total() && a.sorted > best.sorted {
			best = a
		}
	}
	best.filter = slices.DeleteFunc(slices.Clone(conds), func(cond *expr.Expr) bool {
		c, ok := compare(cond, own)
		return ok && (slices.ContainsFunc(best.equal, c.same) || best.first != nil && c.same(*best.first) ||
			best.last != nil && c.same(*best.last))
	})
	return best
}

func (c comparison) same(d comparison) bool {
	return c.op == d.op && c.own.Equal(d.own) && c.fixed.Equal(d.fixed)
}

// columnOf returns which of the table's columns e is, or -1 if it is none or is compared under other keys.
func columnOf(s *rel.Scan, e *expr.Expr) int {
	if e.Op == expr.Column {
		if i := indexOf(s.Cols, e.Index); i >= 0 && sameKeys(e.Type, s.Cols[i].Type) {
			return i
		}
	}
	return -1
}

// scanEstimate guesses how many rows meet some equalities and other conditions. With no statistics beyond
// row counts, it takes an index as a sign that its column is selective.
func (o *optimizer) scanEstimate(s *rel.Scan, equal []comparison, others int) estimate {
	for _, index := range s.Table.Indexes {
		if index.Unique && !slices.ContainsFunc(index.Key[:index.Declared], func(p value.KeyPart) bool {
			return !slices.ContainsFunc(equal, func(c comparison) bool { return c.op == expr.Eq && columnOf(s, c.own) == p.Column })
		}) {
			return estimate{rows: 1, single: true}
		}
	}
	rows := o.tableRows(s.Table)
	for _, c := range equal {
		column, least := columnOf(s, c.own), 0.0
		// Joined to a table of m rows, each of those has at least its share.
		if other := o.tableOf[c.fixed.Index]; c.fixed.Op == expr.Column && other != nil {
			least = rows / o.tableRows(other)
		}
		switch {
		case c.own.Type.Is(value.Bool) || c.fixed.Op == expr.Const && c.op == expr.NotDistinct:
			rows /= 2
		case slices.ContainsFunc(s.Table.Indexes, func(i *catalog.Index) bool { return i.Key[0].Column == column && !i.Automatic }):
			rows = math.Pow(rows, 0.3)
		default:
			rows = math.Pow(rows, 0.5)
		}
		rows = max(rows, least)
	}
	return estimate{rows: rows}.filtered(others)
}

func (o *optimizer) accessBy(s *rel.Scan, index *catalog.Index, equal, ranges []comparison, out estimate, g *goal) access {
	a := access{estimate: out, index: index, equal: slices.Clone(equal)}
	for ; a.prefix < len(index.Key); a.prefix++ {
		i := slices.IndexFunc(a.equal[a.prefix:], func(c comparison) bool { return columnOf(s, c.own) == index.Key[a.prefix].Column })
		if i < 0 {
			break
		}
		c := a.equal[a.prefix+i]
		a.equal = slices.Insert(slices.Delete(a.equal, a.prefix+i, a.prefix+i+1), a.prefix, c)
	}
	rest := index.Key[a.prefix:]
	if len(rest) > 0 {
		a.indexedRange = a.bound(s, rest[0], ranges)
	}
	// A range that no index serves still tells which entries a changed row concerns.
	for i := 0; i < len(ranges) && a.first == nil && a.last == nil; i++ {
		if column := columnOf(s, ranges[i].own); ranges[i].fixed.Op != expr.Const {
			a.bound(s, value.KeyPart{Column: column, Type: s.Cols[column].Type}, ranges)
		}
	}

	read := o.scanEstimate(s, a.equal[:a.prefix], 0).rows
	if a.indexedRange {
		read /= 4
	}
	if g != nil && !out.single {
		if a.matchOrder(s, rest, g.order); a.ordered {
			read *= min(0.9, g.rows/out.rows)
		}
	}
	a.cost = read
	if index != s.Table.Primary() {
		a.cost *= 2 // it may have to fetch each row
	}
	// Equalities that the index lacks get a hash table or an index of their own, once.
	if a.prefix == 0 && len(equal) > 0 {
		a.setup, a.cost = a.cost, 2*out.rows
	}
	return a
}

// bound takes one comparison for each end of a column's range, and reports whether there is any.
func (a *access) bound(s *rel.Scan, part value.KeyPart, ranges []comparison) bool {
	for i, c := range ranges {
		end := &a.last
		if (c.op == expr.Gt || c.op == expr.Ge) != part.Desc {
			end = &a.first
		}
		if columnOf(s, c.own) == part.Column && *end == nil {
			a.ranged, *end = part, &ranges[i]
		}
	}
	return a.first != nil || a.last != nil
}

// gated keeps a key, which is computed before any row is read, from failing when the conditions on parameters alone
// rule out every row, as in $1 <> 0 AND id > 6 / $1.
func (a *access) gated(s *rel.Scan, key *expr.Expr) *expr.Expr {
	own := setOf(s.Cols...)
	gates, _ := partition(a.filter, func(c *expr.Expr) bool { return !colsOf(c).meets(own) && !isVolatile(c) })
	if len(gates) == 0 || !key.CanFail() {
		return key
	}
	return caseOf(allOf(gates), key, null(key.Type))
}

// matchOrder finds how much of an order the rest of the index's key gives, forwards or backwards.
func (a *access) matchOrder(s *rel.Scan, rest []value.KeyPart, order []rel.Order) {
	a.reverse = len(order) > 0 && len(rest) > 0 && order[0].Desc != rest[0].Desc
	for ; a.sorted < min(len(order), len(rest)); a.sorted++ {
		part, by := rest[a.sorted], order[a.sorted]
		if a.reverse {
			part = part.Reversed()
		}
		if s.Cols[part.Column].ID != by.Col.ID || part.Desc != by.Desc ||
			part.NullsFirst != by.NullsFirst && !s.Table.Columns[part.Column].NotNull {
			break
		}
	}
	a.ordered = len(rest) > 0 && (a.sorted > 0 || len(order) == 0)
	a.reverse = a.reverse && a.ordered
}
