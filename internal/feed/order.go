package feed

import (
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/value"
)

// An ordering is a query's order with its ties broken.
type ordering struct {
	root  rel.Node
	order []rel.Order
	// unique means that no two rows tie. Otherwise those that do are copies of one row.
	unique bool
	// leading is how many parts at the start of the order are columns of one table.
	leading int
	names   map[int]string
}

// totalOrder breaks ties by what identifies a row, so that a row keeps its place when it is updated. It adds as few
// columns as it can, in the order of an index, since the planner serves only such orders cheaply.
func totalOrder(q *rel.Query) ordering {
	f := facts{names: map[int]string{}, known: map[int]bool{}}
	f.gather(q.Root)
	o := ordering{root: q.Root, order: slices.Clone(q.Order), unique: !f.opaque, names: f.names}
	f.learn()
	for _, by := range q.Order {
		f.learn(by.Col)
	}
	first := slices.IndexFunc(q.Order, func(by rel.Order) bool { return !f.constant[by.Col.ID] })
	lead := slices.IndexFunc(f.sources, func(s source) bool { return s.table != nil && s.has(q.Order[max(first, 0)].Col) })
	if lead >= 0 {
		f.sources[0], f.sources[lead] = f.sources[lead], f.sources[0]
		o.extend(&f, f.sources[0].restOfIndex(&f, q.Order))
	}
	desc := q.Order[len(q.Order)-1].Desc
	for _, s := range f.sources {
		for _, c := range s.keys[0] {
			o.extend(&f, []rel.Order{{Col: c, Desc: desc, NullsFirst: desc}})
		}
	}
	if f.opaque {
		whole := q.Space.NewCol(value.Bytea)
		o.root = &rel.Map{Input: q.Root, Cols: []rel.Col{whole}, Exprs: []*expr.Expr{expr.NewCall(packRow, rel.Exprs(q.Cols)...)}}
		o.order = append(o.order, rel.Order{Col: whole})
	}
	for lead >= 0 && o.leading < len(o.order) && f.sources[0].has(o.order[o.leading].Col) {
		o.leading++
	}
	return o
}

// extend adds the columns that may still tell rows apart.
func (o *ordering) extend(f *facts, more []rel.Order) {
	for _, by := range more {
		if !f.known[by.Col.ID] {
			o.order = append(o.order, by)
			f.learn(by.Col)
		}
	}
}

// packRow orders rows of any types, and tells 1.0 from 1.00.
var packRow = &expr.Func{
	Name: "pack_row", Result: value.Bytea, TakesNulls: true, Infallible: true,
	Variadic: func(_ *expr.Env, row value.Row) (value.Value, error) { return value.String(string(row.Pack())), nil },
}

// A source is a relation of which each row of the query has one row at most.
type source struct {
	table *catalog.Table // or nil
	cols  []rel.Col
	keys  [][]rel.Col // each identifies a row
}

func (s source) has(c rel.Col) bool {
	return slices.ContainsFunc(s.cols, func(own rel.Col) bool { return own.ID == c.ID })
}

// restOfIndex finds an index that has an order, forwards or backwards, and returns how its key goes on. It passes over
// leading columns that an equality holds, and prefers the index that has the most of them, and then the shortest.
func (s source) restOfIndex(f *facts, order []rel.Order) (rest []rel.Order) {
	order = slices.DeleteFunc(slices.Clone(order), func(by rel.Order) bool { return f.constant[by.Col.ID] })
	best := -1
	for _, index := range s.table.Indexes {
		if index.Building || index.Automatic || len(order) == 0 {
			continue
		}
		held := slices.IndexFunc(index.Key, func(p value.KeyPart) bool {
			return s.cols[p.Column].ID == order[0].Col.ID || !f.equated(s.cols[p.Column])
		})
		if held < max(best, 0) || len(index.Key)-held < len(order) {
			continue
		}
		var key []rel.Order
		for _, part := range index.Key[held:] {
			if index.Key[held].Desc != order[0].Desc {
				part = part.Reversed()
			}
			key = append(key, rel.Order{Col: s.cols[part.Column], Desc: part.Desc, NullsFirst: part.NullsFirst})
		}
		if slices.EqualFunc(key[:len(order)], order, func(a, b rel.Order) bool { return a.Col.ID == b.Col.ID && a.Desc == b.Desc }) &&
			(held > best || len(key)-len(order) < len(rest)) {
			best, rest = held, key[len(order):]
		}
	}
	return rest
}
