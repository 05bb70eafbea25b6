package flow

import (
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

// An IndexRequest asks for an index of a table, in the form that the table has with the given primary index.
type IndexRequest struct {
	Table, Primary catalog.ID
	Key            []value.KeyPart
	Equalities     int // how many leading parts of Key the fills look up
}

// lacking follows a scan whose index does not serve all its equalities. The index that would has the same order
// within each key, so a leaf can change over in the middle of a fill.
type lacking struct {
	wantedKey []value.KeyPart
	wasted    int64

	checked *catalog.Catalog // in which index was looked up
	index   *catalog.Index
	reader  *table.Reader
}

func (l *lacking) servingIndex(cat *catalog.Catalog, s *plan.Scan) *catalog.Index {
	if l.wantedKey != nil && l.checked != cat && !s.Point() {
		l.checked, l.index = cat, nil
		t := cat.Tables[s.Table.ID]
		if index := plan.ServingIndex(t, l.wantedKey); index != nil && !index.Building {
			l.index, l.reader = index, table.NewReader(t, index, s.Reads)
		}
	}
	return l.index
}

// noteWaste asks for the index once fills have skipped more rows than the table has. So one fill never causes
// an index, and many never cost much more than building it.
func (l *lacking) noteWaste(p *pass, s *plan.Scan, read, matched int) {
	const leastWaste, leastSelectivity = 4096, 4
	if l.wantedKey == nil || read < min(firstRead, p.options.Chunk) || read < leastSelectivity*matched {
		return
	}
	if l.wasted += int64(read - matched); l.wasted > max(p.options.Rows(s.Table.ID)*3/2, leastWaste) {
		l.wasted = 0
		l.request(p, s)
	}
}

func (l *lacking) request(p *pass, s *plan.Scan) {
	p.options.WantIndex(IndexRequest{s.Table.ID, s.Table.Primary().ID, l.wantedKey, len(s.Equal)})
}
