package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
)

// A view's SQL is not edited when its tables change. It is bound against the names that they had when it was made,
// which its Sources keep. That freezes *, NATURAL JOIN and lists of aliases, and a new column captures no name.

// pinnedSource returns what a name in the view that is being bound stands for, or nil outside a view.
func (b *binder) pinnedSource(n *ast.RangeVar) *catalog.Source {
	for i := range b.viewSources {
		s := &b.viewSources[i]
		if s.Written.Object == n.Relname && (s.Written.Schema == n.Schemaname || s.Bare && n.Schemaname == "") {
			return s
		}
	}
	return nil
}

// sourceRelation resolves a name in FROM.
func (b *binder) sourceRelation(n *ast.RangeVar) relation {
	if s := b.pinnedSource(n); s != nil {
		return relation{table: b.env.Catalog.Tables[s.ID], view: b.env.Catalog.Views[s.ID]}
	}
	return b.relation(n)
}

// pinSource gives the item of a table or view the names that the enclosing view knows it by. If that view is
// only now being made, it records them.
func (b *binder) pinSource(it *item, n *ast.RangeVar) {
	s := b.pinnedSource(n)
	if s == nil {
		if b.recorder != nil && len(b.views) == 0 {
			b.recorder.add(it, b.env.Catalog.Relation(it.object), n.Schemaname == "")
		}
		return
	}
	current := make(map[string]column, len(it.columns))
	for _, c := range it.columns {
		current[c.name] = c
	}
	it.name, it.object, it.columns = s.Written.Object, s.Written, make([]column, len(s.Columns))
	for i, c := range s.Columns {
		// A dropped column only holds its place in a list of aliases, since nothing uses it.
		it.columns[i] = column{name: c.Written, col: current[c.Current].col}
	}
}

// A sourceRecorder collects the Sources of a new view while its query is bound. A nil one does nothing.
type sourceRecorder struct {
	sources []catalog.Source
	items   map[*item]int // the position of each one's source
	used    map[int]bool  // by column number
}

func (r *sourceRecorder) add(it *item, id catalog.ID, bare bool) {
	i := slices.IndexFunc(r.sources, func(s catalog.Source) bool { return s.ID == id })
	if i < 0 {
		s := catalog.Source{Written: it.object, ID: id}
		for _, c := range it.columns {
			s.Columns = append(s.Columns, catalog.SourceColumn{Written: c.name, Current: c.name})
		}
		i, r.sources = len(r.sources), append(r.sources, s)
	}
	r.items[it], r.sources[i].Bare = i, r.sources[i].Bare || bare
}

func (r *sourceRecorder) noteWholeRow(it *item) {
	if r == nil {
		return
	}
	if i, ok := r.items[it]; ok {
		r.sources[i].WholeRow = true
	}
}

func (r *sourceRecorder) noteUse(e *expr.Expr) {
	if r != nil && e.Op == expr.Column {
		r.used[e.Index] = true
	}
}

// finish returns the Sources of the query that has been bound.
func (r *sourceRecorder) finish() []catalog.Source {
	for it, i := range r.items {
		for j, c := range it.columns {
			r.sources[i].Columns[j].Used = r.sources[i].Columns[j].Used || r.used[c.col.ID]
		}
	}
	return r.sources
}
