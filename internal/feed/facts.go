package feed

import (
	"maps"
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// facts say which columns of a query decide which others.
type facts struct {
	sources []source
	// opaque means that some relation's rows have nothing to identify them.
	opaque     bool
	equalities []equality
	names      map[int]string
	// known are the columns that those learnt so far decide, and constant those that an equality leaves one value.
	known, constant map[int]bool
}

// An equality decides a column from another, or from nothing.
type equality struct{ column, from int }

const nothing = -1

func (f *facts) gather(n rel.Node) {
	switch n := n.(type) {
	case *rel.Scan:
		f.addTable(n)
	case *rel.Filter:
		f.gather(n.Input)
		f.equate(n.Cond, rel.Columns(n.Input))
	case *rel.Map:
		f.gather(n.Input)
	case *rel.Window:
		f.gather(n.Input)
	case *rel.Limit:
		f.gather(n.Input)
	case *rel.Join:
		if n.Kind == rel.FullJoin {
			f.opaque = true
			return
		}
		f.gather(n.Left)
		f.gather(n.Right)
		if n.Kind == rel.InnerJoin {
			f.equate(n.On, rel.Columns(n))
		} else {
			f.equate(n.On, rel.Columns(n.Right))
		}
	case *rel.Group:
		f.sources = append(f.sources, source{cols: rel.Columns(n), keys: [][]rel.Col{n.Keys}})
		// The planner may group by a column that has no order, to carry it along.
		f.opaque = f.opaque || slices.ContainsFunc(n.Keys, func(c rel.Col) bool { return c.Type.AppendKey == nil })
	case *rel.Function:
		if f.opaque = f.opaque || !n.Ordinality; n.Ordinality {
			f.sources = append(f.sources, source{cols: n.Cols, keys: [][]rel.Col{n.Cols[len(n.Cols)-1:]}})
		}
	case *rel.Values:
		f.opaque = f.opaque || len(n.Rows) > 1
	default:
		f.opaque = true
	}
}

func (f *facts) addTable(n *rel.Scan) {
	s := source{table: n.Table, cols: n.Cols}
	for i, c := range n.Cols {
		f.names[c.ID] = n.Table.Columns[i].Name
	}
	for i, index := range n.Table.Indexes {
		parts := index.Key[:index.Declared]
		nullable := slices.ContainsFunc(parts, func(p value.KeyPart) bool { return !n.Table.Columns[p.Column].NotNull })
		if i == 0 {
			parts = index.Key
		} else if !index.Unique || index.Building || nullable {
			continue
		}
		key := make([]rel.Col, len(parts))
		for j, part := range parts {
			key[j] = n.Cols[part.Column]
		}
		s.keys = append(s.keys, key)
	}
	f.sources = append(f.sources, s)
}

// equate notes the equalities of a condition. They decide only the columns of the rows that it drops: ON says nothing
// of the left side of a left join.
func (f *facts) equate(cond *expr.Expr, dropped []rel.Col) {
	switch {
	case cond == nil:
	case cond.Op == expr.And:
		for _, arg := range cond.Args {
			f.equate(arg, dropped)
		}
	case cond.Op == expr.Eq:
		for i, own := range cond.Args {
			if own.Op != expr.Column || !slices.ContainsFunc(dropped, func(c rel.Col) bool { return c.ID == own.Index }) {
				continue
			}
			if other := cond.Args[1-i]; other.Op == expr.Column {
				f.equalities = append(f.equalities, equality{own.Index, other.Index})
			} else if !other.Contains(func(e *expr.Expr) bool { return e.Op == expr.Column || e.Op == expr.Subquery }) {
				f.equalities = append(f.equalities, equality{own.Index, nothing})
			}
		}
	}
}

func (f *facts) equated(c rel.Col) bool {
	return slices.ContainsFunc(f.equalities, func(e equality) bool { return e.column == c.ID })
}

// learn takes some columns as known, and all that follows. What follows at the first call is constant.
func (f *facts) learn(cols ...rel.Col) {
	for _, c := range cols {
		f.known[c.ID] = true
	}
	unknown := func(c rel.Col) bool { return !f.known[c.ID] }
	for before := -1; before != len(f.known); {
		before = len(f.known)
		for _, e := range f.equalities {
			if e.from == nothing || f.known[e.from] {
				f.known[e.column] = true
			}
		}
		for _, s := range f.sources {
			if slices.ContainsFunc(s.keys, func(key []rel.Col) bool { return !slices.ContainsFunc(key, unknown) }) {
				for _, c := range s.cols {
					f.known[c.ID] = true
				}
			}
		}
	}
	if f.constant == nil {
		f.constant = maps.Clone(f.known)
	}
}
