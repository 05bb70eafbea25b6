package pgwire

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

const (
	// largestMemo is the most bytes of encoded rows that are kept with an entry's result.
	largestMemo = 256 << 10
	// largestRow is PostgreSQL's own limit on a message.
	largestRow = 1<<30 - 1
)

// A rowFormat is how a client wants the rows of a statement.
type rowFormat struct {
	columns     []value.Field
	codes       formatCodes
	description string // RowDescription or NoData, encoded

	zone     *time.Location // that encoding is for
	encoding engine.Form[byte]
}

func newRowFormat(columns []value.Field, codes formatCodes) (*rowFormat, error) {
	f := &rowFormat{columns: columns, codes: slices.Clone(codes)}
	if columns == nil {
		f.description = string([]byte{msgNoData, 0, 0, 0, lengthSize})
		return f, nil
	}
	if n := codes.count(); n > 1 && n != len(columns) {
		return nil, violation("bind message has %d result formats but query has %d columns", n, len(columns))
	}
	described := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		t := column.Type
		described[i] = pgproto3.FieldDescription{
			Name: []byte(column.Name), DataTypeOID: t.OID, DataTypeSize: t.Size, TypeModifier: t.Modifier,
		}
		if codes.binary(i) {
			described[i].Format = pgproto3.BinaryFormat
		}
	}
	encoded, err := (&pgproto3.RowDescription{Fields: described}).Encode(nil)
	f.description = string(encoded)
	return f, cmp.Or(codes.check(), err)
}

// form names all that encoded rows depend on besides their values. That includes the types, since statements with
// equal plans share results.
func (f *rowFormat) form(zone *time.Location) engine.Form[byte] {
	if f.zone != zone {
		key := value.AppendStringKey(nil, zone.String())
		for i, column := range f.columns {
			if f.codes.binary(i) {
				key = append(key, 'b')
			}
			key = appendTypeKey(key, column.Type)
		}
		f.zone, f.encoding = zone, engine.NewForm[byte](string(key))
	}
	return f.encoding
}

func appendTypeKey(key []byte, t *value.Type) []byte {
	if key = binary.BigEndian.AppendUint32(append(key, '('), t.OID); t.Elem != nil {
		key = appendTypeKey(key, t.Elem)
	}
	for _, field := range t.Fields {
		key = appendTypeKey(key, field.Type)
	}
	return append(key, ')')
}

// appendRow appends a DataRow, or nothing if it fails.
func (f *rowFormat) appendRow(dst []byte, row value.Packed, zone *time.Location) ([]byte, error) {
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(append(dst, msgDataRow, 0, 0, 0, 0), uint16(len(f.columns)))
	for i, column := range f.columns {
		var v value.Value
		dst = binary.BigEndian.AppendUint32(dst, math.MaxUint32) // NULL's length
		cell := len(dst)
		switch v, row = row.Next(); {
		case v.IsNull():
			continue
		case f.codes.binary(i):
			dst = column.Type.AppendBinary(dst, v)
		default:
			dst = column.Type.AppendText(dst, v, zone)
		}
		if err := value.CheckSize(len(dst) - cell); err != nil {
			return dst[:start], err
		} else if len(dst)-start > largestRow {
			return dst[:start], sqlerr.New(sqlerr.ProgramLimitExceeded, "row is too large to send")
		}
		binary.BigEndian.PutUint32(dst[cell-lengthSize:], uint32(len(dst)-cell))
	}
	setLength(dst[start:])
	return dst, nil
}

// sendRows sends the rows at positions from start up to end.
func (c *conn) sendRows(f *rowFormat, result *engine.Result, start, end int64) error {
	if start == end {
		return nil
	}
	if result.Entry == nil || end-start < result.Rows.Len() {
		_, err := c.streamRows(f, result, start, end, fullOutput)
		return err
	}
	form := f.form(c.session.Zone())
	if encoded, ok := form.Recall(result.Entry); ok {
		c.out.write(value.Borrow(encoded))
		return nil
	}
	first := len(c.out.open())
	flushed, err := c.streamRows(f, result, start, end, first+largestMemo)
	if err == nil && !flushed {
		encoded := slices.Clone(c.out.buf[first:])
		engine.Remember(c.server.engine, result.Entry, form, encoded, len(encoded))
	}
	return err
}

// streamRows encodes rows, and writes whenever the buffer has grown to a size.
func (c *conn) streamRows(f *rowFormat, result *engine.Result, start, end int64, size int) (flushed bool, err error) {
	zone := c.session.Zone()
	for item := range result.Rows.Between(start, end) {
		for range item.Weight {
			if c.out.buf, err = f.appendRow(c.out.open(), item.Row(), zone); err == nil && len(c.out.buf) >= size {
				c.flush()
				flushed, err = true, cmp.Or(c.ended, context.Cause(c.ctx))
			}
			if err != nil {
				return flushed, err
			}
		}
	}
	return flushed, nil
}
