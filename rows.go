package freshet

import (
	"reflect"
	"time"

	"github.com/freshetdb/freshet/internal/client"
	"github.com/freshetdb/freshet/internal/convert"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// Rows are a query's complete result, for one goroutine to step through. They hold no lock and no transaction, so
// they need no closing, and later commits do not change them.
type Rows struct {
	columns []value.Field
	version uint64
	zone    *time.Location
	cursor  client.Cursor

	row      value.Packed
	onRow    bool
	scanners []columnScanner
}

// A columnScanner keeps the decoder for the type that a column was last scanned into.
type columnScanner struct {
	into   reflect.Type
	decode convert.Decoder
}

// A Column describes one column of a result.
type Column struct {
	Name string
	// Type is as SQL spells it, such as "bigint" or "numeric(10,2)".
	Type string
}

func newRows(r engine.Result, zone *time.Location) *Rows {
	return &Rows{
		columns: r.Columns, version: r.Version, zone: zone,
		cursor: client.NewCursor(r.Rows), scanners: make([]columnScanner, len(r.Columns)),
	}
}

// Columns describes the columns.
func (r *Rows) Columns() []Column {
	columns := make([]Column, len(r.columns))
	for i, c := range r.columns {
		columns[i] = Column{Name: c.Name, Type: c.Type.String()}
	}
	return columns
}

// Version is like [Result.Version].
func (r *Rows) Version() uint64 { return r.version }

// Next moves to the first row or the next, and reports whether there is one.
func (r *Rows) Next() bool {
	r.row, r.onRow = r.cursor.Next()
	return r.onRow
}

// Scan stores the row's values through pointers, one for each column.
func (r *Rows) Scan(dest ...any) error {
	if !r.onRow {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "Scan has no row: Next must return true first")
	} else if len(dest) != len(r.columns) {
		return errInvalid("Scan was given %d destinations for %d columns", len(dest), len(r.columns))
	}
	rest := r.row
	for i, d := range dest {
		var v value.Value
		v, rest = rest.Next()
		if err := r.scanColumn(i, v, reflect.ValueOf(d)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rows) scanColumn(i int, v value.Value, pointer reflect.Value) error {
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return errInvalid("column %q: Scan needs a pointer that is not nil", r.columns[i].Name)
	}
	s, dst := &r.scanners[i], pointer.Elem()
	if s.into != dst.Type() {
		decode, err := convert.NewDecoder(r.columns[i], dst.Type(), r.zone)
		if err != nil {
			return err
		}
		*s = columnScanner{dst.Type(), decode}
	}
	return s.decode(v, dst)
}
