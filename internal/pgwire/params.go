package pgwire

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// formatCodes are as Bind has them, two bytes each: none for all text, one for all alike, or one for each.
type formatCodes []byte

func (f formatCodes) count() int { return len(f) / 2 }

func (f formatCodes) binary(i int) bool {
	if f.count() == 1 {
		i = 0
	}
	return len(f) > 0 && f[2*i+1] == 1
}

func (f formatCodes) check() error {
	for i := range f.count() {
		if code := binary.BigEndian.Uint16(f[2*i:]); code > 1 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", int16(code))
		}
	}
	return nil
}

// A bindMessage points into the input buffer.
type bindMessage struct {
	portal, statement       []byte
	paramCodes, resultCodes formatCodes
	count                   int
	cells                   fields
}

func (m *bindMessage) read(body fields) error {
	m.portal, m.statement, m.paramCodes = body.text(), body.text(), body.list(2)
	m.count = int(body.unsigned(2))
	m.cells = body
	for range m.count {
		body.cell()
	}
	m.resultCodes = body.list(2)
	if err := body.finish(); err != nil {
		return err
	}
	if n := m.paramCodes.count(); n > 1 && n != m.count {
		return violation("bind message has %d parameter formats but %d parameters", n, m.count)
	}
	return m.paramCodes.check()
}

// appendParams appends the message's parameters, which share no memory with it.
func (c *conn) appendParams(params value.Row, st *statement, m *bindMessage) (value.Row, error) {
	if m.count != len(st.Params) {
		return nil, violation("bind message supplies %d parameters, but prepared statement %q requires %d",
			m.count, m.statement, len(st.Params))
	}
	types, err := c.paramTypes(st)
	if err != nil {
		return nil, err
	}
	for i, t := range types {
		var v value.Value
		switch data, null := m.cells.cell(); {
		case null:
		case !m.paramCodes.binary(i):
			v, err = parseText(t, data, c.session.Zone())
		case st.declaredOtherwise(i):
			err = sqlerr.Unsupported("binary input of the type with OID %d", st.declared[i])
		default:
			v, err = t.ParseBinary(data)
		}
		if err != nil {
			return nil, inParameter(err, m.portal, i)
		}
		params = append(params, v)
	}
	return params, nil
}

// declaredOtherwise reports whether the client named a type that we lack. Its text may do for the one that was
// inferred, but its binary form would be misread.
func (st *statement) declaredOtherwise(i int) bool {
	if i >= len(st.declared) {
		return false
	}
	oid := st.declared[i]
	return oid != 0 && oid != value.Unknown.OID && oid != st.Params[i].OID
}

func parseText(t *value.Type, data []byte, zone *time.Location) (value.Value, error) {
	text := value.Borrow(data)
	if !t.Word || t.Category == value.CategoryDateTime { // a string keeps its text, and a time may keep its zone's name
		text = string(data)
	}
	if err := value.CheckText(text); err != nil {
		return value.Null, err
	}
	return t.ParseText(text, zone)
}

func inParameter(err error, portal []byte, i int) error {
	located := *sqlerr.From(err)
	if located.Where = fmt.Sprintf("unnamed portal parameter $%d", i+1); len(portal) > 0 {
		located.Where = fmt.Sprintf("portal %q parameter $%d", portal, i+1)
	}
	return &located
}
