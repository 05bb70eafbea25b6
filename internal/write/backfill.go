package write

import (
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/value"
)

// AddIndex gives a table of the catalog an Automatic index that is Building, and returns its ID. Writes keep it
// current from here on; Backfill adds the older rows.
func (tx *Tx) AddIndex(id catalog.ID, name string, declared []value.KeyPart) catalog.ID {
	cat, t := tx.editTable(id)
	index := t.NewIndex(cat.NewID(), name, declared)
	index.Automatic, index.Building = true, true
	t.Indexes = append(t.Indexes, index)
	tx.setCatalog(cat.Seal())
	return index.ID
}

// Backfill adds some rows to an index that is Building. From is "" at first, and then the next of the last call
// that was committed. After the last row it marks the index as built. It is done, too, if the index is gone.
func (tx *Tx) Backfill(id, indexID catalog.ID, from string, rows int) (next string, done bool, err error) {
	t := tx.catalog.Tables[id]
	if t == nil || t.Index(indexID) == nil || !t.Index(indexID).Building {
		return "", true, nil
	}
	index := t.Index(indexID)
	chunk, next, err := tx.readChunk(t, from, max(1, rows))
	if err != nil {
		return "", false, err
	}
	w := writer{tx: tx, target: &target{Table: t, rowID: -1}, existing: true}
	if err := w.index(index, chunk); err != nil || next != "" {
		return next, false, err
	}
	built := *index
	built.Building = false
	cat, t := tx.editTable(id)
	t.Indexes[slices.Index(t.Indexes, index)] = &built
	tx.setCatalog(cat.Seal())
	return "", true, nil
}

func (tx *Tx) editTable(id catalog.ID) (*catalog.Catalog, *catalog.Table) {
	cat := tx.catalog.Clone()
	cat.Tables[id] = cat.Tables[id].Clone()
	return cat, cat.Tables[id]
}
