package copydata

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/freshetdb/freshet/internal/value"
)

const signature = "PGCOPY\n\xff\r\n\x00"

var errUnexpectedEnd = badFormat("unexpected EOF in COPY data")

// nextTuple reads a row in binary.
func (d *Decoder) nextTuple(row value.Row) error {
	if !d.started {
		if err := d.readFileHeader(); err != nil {
			return err
		}
		d.started = true
	}
	d.number++
	header, err := d.read(2, ErrDone)
	if err != nil {
		return err
	}
	switch count := int(int16(binary.BigEndian.Uint16(header))); {
	case count == -1:
		if _, err := d.read(1, ErrDone); err != nil {
			return err
		}
		return badFormat("received copy data after EOF marker")
	case count != len(d.columns):
		return badFormat("row field count is %d, expected %d", count, len(d.columns))
	}
	room := d.maxRow
	for i := range d.columns {
		size, err := d.readField(&d.columns[i], row, room)
		if err != nil {
			return d.locate(err, ", column "+d.columns[i].Name)
		}
		room -= size
	}
	return nil
}

func (d *Decoder) readFileHeader() error {
	unrecognized := badFormat("COPY file signature not recognized")
	if start, err := d.read(len(signature), unrecognized); err != nil {
		return err
	} else if string(start) != signature {
		return unrecognized
	}
	const withOIDs = 1 << 16
	switch flags, err := d.readInt(badFormat("invalid COPY file header (missing flags)")); {
	case err != nil:
		return err
	case flags&withOIDs != 0:
		return badFormat("invalid COPY file header (WITH OIDS)")
	case flags>>16 != 0:
		return badFormat("unrecognized critical flags in COPY file header")
	}
	noLength := badFormat("invalid COPY file header (missing length)")
	size, err := d.readInt(noLength)
	if err != nil {
		return err
	} else if size < 0 {
		return noLength
	}
	_, err = d.in.Discard(size)
	return d.ifEnded(err, badFormat("invalid COPY file header (wrong length)"))
}

func (d *Decoder) readField(c *column, row value.Row, room int) (size int, err error) {
	switch size, err = d.readInt(errUnexpectedEnd); {
	case err != nil:
		return 0, err
	case size == -1:
		row[c.position] = value.Null
		return 0, nil
	case size < 0:
		return 0, badFormat("invalid field size")
	case size > room:
		return 0, d.tooLong()
	}
	data, err := d.read(size, errUnexpectedEnd)
	if err != nil {
		return 0, err
	}
	v, err := c.Type.ParseBinary(data)
	if err != nil {
		return 0, err
	}
	return size, d.set(c, row, v)
}

func (d *Decoder) readInt(short error) (int, error) {
	data, err := d.read(4, short)
	if err != nil {
		return 0, err
	}
	return int(int32(binary.BigEndian.Uint32(data))), nil
}

// read returns the next n bytes, or short if there are fewer. Memory follows the bytes that come, and not n.
func (d *Decoder) read(n int, short error) ([]byte, error) {
	for d.buf = d.buf[:0]; len(d.buf) < n; {
		have := len(d.buf)
		more := min(n-have, max(have, 4096))
		d.buf = slices.Grow(d.buf, more)[:have+more]
		if _, err := io.ReadFull(d.in, d.buf[have:]); err != nil {
			return nil, d.ifEnded(err, short)
		}
	}
	return d.buf, nil
}

// ifEnded returns short in place of an error that only says that the data came to its proper end.
func (d *Decoder) ifEnded(err, short error) error {
	if err == nil {
		return nil
	}
	if _, err = d.in.Peek(1); errors.Is(err, io.EOF) {
		return short
	}
	return err
}
