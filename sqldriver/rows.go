package sqldriver

import (
	"database/sql/driver"
	"io"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/client"
	"github.com/freshetdb/freshet/internal/convert"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/value"
)

// rows are a complete result, so the connection is free while they are read.
type rows struct {
	columns []value.Field
	cursor  client.Cursor
	zone    *time.Location
}

var _ interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeScanType
} = (*rows)(nil)

func (c *conn) rows(result engine.Result, err error) (driver.Rows, error) {
	if err != nil {
		return nil, err
	}
	return &rows{result.Columns, client.NewCursor(result.Rows), c.session.Zone()}, nil
}

func (*rows) Close() error { return nil }

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name
	}
	return names
}

func (r *rows) Next(dest []driver.Value) (err error) {
	row, ok := r.cursor.Next()
	if !ok {
		return io.EOF
	}
	for i := 0; i < len(dest) && err == nil; i++ {
		var v value.Value
		v, row = row.Next()
		dest[i], err = convert.Natural(r.columns[i].Type, v, r.zone)
	}
	return err
}

// ColumnTypeDatabaseTypeName gives names such as INT8 and _TEXT, as PostgreSQL's drivers do.
func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	return strings.ToUpper(r.columns[i].Type.Name)
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type { return convert.NaturalType(r.columns[i].Type) }

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	t := r.columns[i].Type
	switch limited := t.Is(value.Varchar) || t.Is(value.Bpchar); {
	case limited && t.Modifier >= 0:
		return int64(t.Modifier - value.LengthOffset), true
	case limited, t.Is(value.Text), t.Is(value.Bytea):
		return math.MaxInt64, true
	}
	return 0, false
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.columns[i].Type
	if !t.Is(value.Numeric) || t.Modifier < 0 {
		return 0, 0, false
	}
	p, s := value.PrecisionAndScale(t.Modifier)
	return int64(p), int64(s), true
}
