package table

import (
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/value"
)

// A Reader reads some columns of a table through one of its indexes. It is immutable.
type Reader struct {
	table   *catalog.Table
	index   *catalog.Index
	primary bool
	fetches bool // the index lacks a wanted column
	strings bool // a wanted column would share the memory of what the store lends
	last    int  // the last wanted column
}

// NewReader returns a reader of the given columns.
func NewReader(t *catalog.Table, index *catalog.Index, columns []int) *Reader {
	r := &Reader{table: t, index: index, primary: index.ID == t.Primary().ID, last: -1}
	for _, c := range columns {
		r.fetches = r.fetches || !r.primary && !Holds(index, c)
		r.strings = r.strings || !t.Columns[c].Type.Word
		r.last = max(r.last, c)
	}
	return r
}

// Holds reports whether a column is part of an index's key.
func Holds(index *catalog.Index, column int) bool {
	return slices.ContainsFunc(index.Key, func(p value.KeyPart) bool { return p.Column == column })
}

// Scan calls visit for each row in span until it returns false. Before each call row, which is as wide
// as the table, has the wanted columns set; their values may be kept, and the rest must not be looked at.
// The key is borrowed. If enter is not nil it sees each key first, and ends the scan by returning false.
func (r *Reader) Scan(from store.Reader, span store.Span, reverse bool, row value.Row,
	enter func(key string) bool, visit func() bool,
) error {
	var failed error
	clone := r.strings && !from.Stable()
	err := from.Scan(span, reverse, func(key, stored string) bool {
		if enter != nil && !enter(key) {
			return false
		}
		if clone && !r.fetches {
			stored = strings.Clone(stored)
		}
		failed = r.decode(from, value.Packed(stored), row)
		return failed == nil && visit()
	})
	if failed != nil {
		return failed
	}
	return err
}

// Get sets the wanted columns of row from the one row with a whole key of the index.
func (r *Reader) Get(from store.Reader, key string, row value.Row) (found bool, err error) {
	stored, found, err := from.Get(key)
	if !found || err != nil {
		return false, err
	}
	return true, r.decode(from, value.Packed(stored), row)
}

func (r *Reader) decode(from store.Reader, stored value.Packed, row value.Row) error {
	if !r.primary {
		for i := range r.index.Key {
			row[r.index.Key[i].Column], stored = stored.Next()
		}
		if !r.fetches {
			return nil
		}
		whole, found, err := from.Get(value.Borrow(AppendKey(make([]byte, 0, 32), r.table.Primary(), row)))
		if err != nil {
			return err
		} else if !found {
			return sqlerr.New(sqlerr.DataCorrupted, "index %q has an entry for a row that does not exist", r.index.Name)
		}
		stored = value.Packed(whole)
	}
	for i := 0; i <= r.last; i++ {
		row[i], stored = stored.Next()
	}
	return nil
}
