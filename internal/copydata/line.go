package copydata

import (
	"io"
	"strings"

	"github.com/freshetdb/freshet/internal/value"
)

// readLine reads the next line of text or CSV, without its newline.
func (d *Decoder) readLine() error {
	if d.ended {
		return d.drain()
	}
	d.number++
	d.buf, d.hasLine = d.buf[:0], false
	err := d.scanLine()
	if d.ended = err == io.EOF; d.ended && len(d.buf) == 0 { //nolint:errorlint // a reader's end is never wrapped
		return d.drain()
	} else if err != nil && !d.ended {
		return err
	}
	d.line = string(d.buf)
	if err := value.CheckText(d.line); err != nil {
		return err
	}
	d.hasLine = true
	return nil
}

// drain skips whatever follows the end marker, so that a failure of the sender is still seen.
func (d *Decoder) drain() error {
	if _, err := io.Copy(io.Discard, d.in); err != nil {
		return err
	}
	return ErrDone
}

// scanLine collects a line in buf. It returns io.EOF if the data or its end marker ended the line.
func (d *Decoder) scanLine() error {
	var q quoting
	for {
		before := len(d.buf)
		c, err := d.scanPlain()
		if err != nil {
			return err
		}
		if d.CSV {
			q.escaped = q.escaped && len(d.buf) == before
			q.see(c, d.Quote, d.Escape)
		}
		switch {
		case (c == '\n' || c == '\r') && !q.inside:
			return d.endLine(c)
		case c == '\n' && d.newline == "\n" || c == '\r' && d.newline != "\n":
			d.number++
		case c == '\\' && (!d.CSV || len(d.buf) == 0):
			if err := d.endMarker(); err != nil {
				return err
			}
			if !d.CSV && d.peek(0) >= 0 { // the escaped byte cannot end the line
				d.buf = append(d.buf, c)
				c, _ = d.in.ReadByte()
			}
		}
		d.buf = append(d.buf, c)
	}
}

// quoting follows whether CSV is within quotes, where a newline is data.
type quoting struct{ inside, escaped bool }

func (q *quoting) see(c, quote, escape byte) {
	if c == quote && !q.escaped {
		q.inside = !q.inside
	}
	q.escaped = q.inside && c == escape && escape != quote && !q.escaped
}

// scanPlain adds bytes to buf up to a special one, which it consumes and returns.
func (d *Decoder) scanPlain() (byte, error) {
	for {
		if _, err := d.in.Peek(1); err != nil {
			return 0, err
		}
		chunk, _ := d.in.Peek(d.in.Buffered())
		n := 0
		for n < len(chunk) && !d.special[chunk[n]] {
			n++
		}
		if len(d.buf)+n > d.maxRow {
			return 0, d.tooLong()
		}
		d.buf = append(d.buf, chunk[:n]...)
		if _, _ = d.in.Discard(n); n < len(chunk) {
			return d.in.ReadByte()
		}
	}
}

// peek returns the byte i places ahead, or -1. The source repeats its error at the next read.
func (d *Decoder) peek(i int) int {
	if ahead, err := d.in.Peek(i + 1); err == nil {
		return int(ahead[i])
	}
	return -1
}

// endLine consumes the rest of a newline that starts with c. All lines must end as the first did.
func (d *Decoder) endLine(c byte) error {
	newline, name, escape := "\n", "newline", `\n`
	if c == '\r' {
		newline, name, escape = "\r", "carriage return", `\r`
		if (d.newline == "" || d.newline == "\r\n") && d.peek(0) == '\n' {
			newline = "\r\n"
			_, _ = d.in.Discard(1)
		}
	}
	switch {
	case d.newline == "" || d.newline == newline:
		d.newline = newline
		return nil
	case d.CSV:
		return badFormat("unquoted %s found in data", name).WithHint("Use quoted CSV field to represent %s.", name)
	}
	return badFormat("literal %s found in data", name).WithHint(`Use "%s" to represent %s.`, escape, name)
}

// endMarker returns io.EOF if the backslash just read starts \. and a newline. In CSV, a near miss is data.
func (d *Decoder) endMarker() error {
	if d.peek(0) != '.' {
		return nil
	}
	wrongNewline := badFormat("end-of-copy marker does not match previous newline style")
	last := d.peek(1)
	if d.newline == "\r\n" {
		switch {
		case last == '\r':
			last = d.peek(2)
		case d.CSV:
			return nil
		case last == '\n':
			return wrongNewline
		}
	}
	switch {
	case last != '\r' && last != '\n' && d.CSV:
		return nil
	case last != '\r' && last != '\n':
		return badFormat("end-of-copy marker corrupt")
	case d.newline != "" && !strings.HasSuffix(d.newline, string(rune(last))):
		return wrongNewline
	}
	return io.EOF
}

// A stickyReader repeats its first error, which a look ahead would otherwise use up.
type stickyReader struct {
	source io.Reader
	err    error
}

func (r *stickyReader) Read(p []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.source.Read(p)
	}
	return n, r.err
}
