package write

import (
	"slices"

	"github.com/freshetdb/freshet/internal/builtin"
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

// A link is a compiled foreign key. Rows on either side of it are matched by their reference: the declared
// key that the parent has, or would have, in its unique index.
type link struct {
	*catalog.ForeignKey
	child, parent *catalog.Table
	parentIndex   *catalog.Index
	pairs         []pair // one for each declared part of parentIndex

	childIndex *catalog.Index
	leading    []pair // one for each part of childIndex that narrows a search; none for a scan of the table
	children   *table.Reader
}

// A pair is a column of the child with the one that it refers to.
type pair struct {
	child, parent int
	childType     *value.Type
	// up and down convert the value in a row of one side to the other's form of key. They are nil if the forms
	// are the same.
	up, down expr.Compiled
	rounds   bool          // up may give a value that does not equal the child's
	seekable bool          // the children that equal a parent's value all have the key that down gives
	assign   expr.Compiled // casts a parent's value to be stored in the child
}

func newLink(child *catalog.Table, key *catalog.ForeignKey, parent *catalog.Table) (*link, error) {
	l := &link{ForeignKey: key, child: child, parent: parent, childIndex: child.Primary()}
	i := slices.IndexFunc(parent.Indexes, l.isParentIndex)
	if i < 0 {
		return nil, sqlerr.New(sqlerr.InternalError, "foreign key %q has no unique index to refer to", key.Name)
	}
	l.parentIndex = parent.Indexes[i]
	for _, part := range l.parentIndex.Key[:l.parentIndex.Declared] {
		c := key.Columns[slices.Index(key.ParentColumns, part.Column)]
		p, err := newPair(columnOf(child, c), columnOf(parent, part.Column))
		if err != nil {
			return nil, err
		}
		l.pairs = append(l.pairs, p)
	}
	for _, index := range child.Indexes {
		if leading := l.leadingPairs(index); !index.Building && len(leading) > len(l.leading) {
			l.childIndex, l.leading = index, leading
		}
	}
	columns := slices.Clone(key.Columns)
	for _, part := range child.Primary().Key {
		columns = append(columns, part.Column)
	}
	l.children = table.NewReader(child, l.childIndex, columns)
	return l, nil
}

func (l *link) isParentIndex(index *catalog.Index) bool {
	declared := index.Key[:index.Declared]
	lacks := func(c int) bool {
		return !slices.ContainsFunc(declared, func(p value.KeyPart) bool { return p.Column == c })
	}
	return index.Unique && !index.Building && len(declared) == len(l.ParentColumns) &&
		!slices.ContainsFunc(l.ParentColumns, lacks)
}

func (l *link) leadingPairs(index *catalog.Index) (leading []pair) {
	for _, part := range index.Key {
		i := slices.IndexFunc(l.pairs, func(p pair) bool { return p.child == part.Column && p.seekable })
		if i < 0 {
			break
		}
		leading = append(leading, l.pairs[i])
	}
	return leading
}

func columnOf(t *catalog.Table, c int) *expr.Expr { return expr.NewColumn(t.Columns[c].Type, c) }

func newPair(child, parent *expr.Expr) (p pair, err error) {
	p = pair{child: child.Index, parent: parent.Index, childType: child.Type, seekable: true}
	if p.assign, err = compileCast(parent, child.Type, builtin.Assignment); err != nil {
		return p, err
	}
	if keyForm(child.Type).Is(keyForm(parent.Type)) {
		return p, nil
	}
	if p.up, err = compileCast(child, parent.Type.WithModifier(-1), builtin.Explicit); err != nil {
		return p, err
	}
	p.down, err = compileCast(parent, child.Type.WithModifier(-1), builtin.Explicit)
	p.rounds = parent.Type.Category == value.CategoryDateTime || keyForm(parent.Type).Is(value.Int8)
	p.seekable = p.rounds || keyForm(child.Type).Is(value.Int8) && parent.Type.Is(value.Numeric)
	return p, err
}

func compileCast(e *expr.Expr, to *value.Type, context builtin.CastContext) (expr.Compiled, error) {
	cast, err := new(builtin.Resolver).Cast(e, to, context)
	if err != nil {
		return nil, err
	}
	return expr.Compile(cast), nil
}

// keyForm returns one type for all those whose values have the same keys.
func keyForm(t *value.Type) *value.Type {
	switch {
	case t.Is(value.Int2) || t.Is(value.Int4):
		return value.Int8
	case t.Is(value.Float4):
		return value.Float8
	case t.Is(value.Varchar):
		return value.Text
	}
	return t
}

func (l *link) countNulls(child value.Row) (n int) {
	for _, c := range l.Columns {
		if child[c].IsNull() {
			n++
		}
	}
	return n
}

// constrains reports whether a row of the child needs a parent.
func (l *link) constrains(child value.Row) bool {
	nulls := l.countNulls(child)
	return nulls == 0 || l.MatchFull && nulls < len(l.Columns)
}

// appendReference appends the reference of a row of the child. A value that no parent can equal is marked by
// a byte that starts no part of a key, so it is looked for, and not found, like any other.
func (l *link) appendReference(tx *Tx, dst []byte, child value.Row) []byte {
	dst = table.AppendPrefix(dst, l.parentIndex.ID)
	for i := range l.pairs {
		if v := l.pairs[i].parentValue(tx, child); v.IsNull() {
			dst = child[l.pairs[i].child].AppendPacked(append(dst, 0))
		} else {
			dst = l.parentIndex.Key[i].Append(dst, v)
		}
	}
	return dst
}

// parentValue returns the value of the parent's type that equals the child's, or NULL if there is none.
func (p *pair) parentValue(tx *Tx, child value.Row) value.Value {
	if p.up == nil || child[p.child].IsNull() {
		return child[p.child]
	}
	v, err := p.up(&tx.Env, child)
	if err != nil {
		return value.Null
	}
	if p.rounds {
		parent := tx.push(p.parent + 1)
		defer tx.pop(parent)
		parent[p.parent] = v
		if back := p.childValue(&tx.Env, parent); back.IsNull() || p.childType.Compare(back, child[p.child]) != 0 {
			return value.Null
		}
	}
	return v
}

// childValue returns the value of the child's type that is nearest to the parent's, or NULL if there is none.
func (p *pair) childValue(env *expr.Env, parent value.Row) value.Value {
	if p.down == nil {
		return parent[p.parent]
	}
	v, err := p.down(env, parent)
	if err != nil {
		return value.Null
	}
	return v
}

func identicalAt(columns []int, a, b value.Row) bool {
	for _, c := range columns {
		if !value.Identical(a[c], b[c]) {
			return false
		}
	}
	return true
}
