package pgwire

import (
	"bytes"
	"encoding/binary"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// The messages of a client.
const (
	msgBind         = 'B'
	msgClose        = 'C'
	msgCopyData     = 'd'
	msgCopyDone     = 'c'
	msgCopyFail     = 'f'
	msgDescribe     = 'D'
	msgExecute      = 'E'
	msgFlush        = 'H'
	msgFunctionCall = 'F'
	msgParse        = 'P'
	msgQuery        = 'Q'
	msgSync         = 'S'
	msgTerminate    = 'X'
)

const (
	lengthSize = 4
	headerSize = 1 + lengthSize
	// smallMessage bounds the startup message, and those that carry neither SQL nor data.
	smallMessage = 10_000

	// The input buffer starts small, doubles while reads fill it, and is dropped between requests if it has grown large.
	firstInput, idleInput, streamingInput = 512, 8 << 10, 64 << 10
)

// input holds what has been read, of which buf[next:] is not yet handled.
type input struct {
	buf  []byte
	next int
}

func (in *input) unread() []byte { return in.buf[in.next:] }

// makeRoom prepares for a read towards so many unread bytes. The buffer grows with what has come, not with what a
// length claims.
func (in *input) makeRoom(want int) {
	unread, size := in.unread(), cap(in.buf)
	if len(in.buf) == size && (size < streamingInput || len(unread) == size) {
		in.buf = make([]byte, 0, max(firstInput, min(2*size, max(want, streamingInput))))
	} else if in.next == 0 {
		return
	}
	in.buf, in.next = append(in.buf[:0], unread...), 0
}

// peek returns the next n bytes, or nil if the connection has ended.
func (c *conn) peek(n int) []byte {
	for len(c.in.unread()) < n {
		if c.fill(n); c.ended != nil {
			return nil
		}
	}
	return c.in.unread()[:n]
}

func (c *conn) take(n int) []byte {
	data := c.peek(n)
	c.in.next += len(data)
	return data
}

// fill reads once.
func (c *conn) fill(want int) {
	in, idle := &c.in, !c.midRequest
	if idle {
		if len(in.unread()) == 0 && cap(in.buf) > idleInput {
			*in = input{}
		}
		if c.waiting.Store(true); c.server.closing.Load() {
			c.end(errShutdown)
			return
		}
	}
	in.makeRoom(want)
	n, err := c.socket.Read(in.buf[len(in.buf):cap(in.buf)])
	in.buf = in.buf[:len(in.buf)+n]
	switch {
	case idle && !c.waiting.Swap(false), err != nil && c.server.life.Err() != nil:
		c.end(errShutdown)
	case err != nil && n == 0:
		c.end(err)
	case idle:
		c.forgetCancel()
	}
}

// receive returns the next message, unless the connection has ended.
func (c *conn) receive() (kind byte, body fields) {
	header := c.take(headerSize)
	if header == nil {
		return 0, body
	}
	kind, limit := header[0], smallMessage
	size := int64(binary.BigEndian.Uint32(header[1:])) - lengthSize
	switch kind {
	case msgQuery, msgParse, msgBind, msgCopyData, msgFunctionCall:
		limit = c.server.Limits.MessageSize
	case msgClose, msgCopyDone, msgCopyFail, msgDescribe, msgExecute, msgFlush, msgSync, msgTerminate:
	default:
		c.end(violation("invalid frontend message type %d", kind))
		return 0, body
	}
	if size < 0 || size > int64(limit) {
		c.end(violation("invalid message length").WithDetail("A message of this type may have at most %d bytes.", limit))
		return 0, body
	}
	return kind, fields{rest: c.take(int(size))}
}

func violation(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProtocolViolation, format, args...)
}

// fields takes a message's body apart without copying it. Past the end it gives zeros, and finish says so.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) bytes(n int) []byte {
	if n < 0 || n > len(f.rest) {
		f.rest, f.short = nil, true
		return nil
	}
	data := f.rest[:n]
	f.rest = f.rest[n:]
	return data
}

func (f *fields) unsigned(size int) (n uint32) {
	for _, b := range f.bytes(size) {
		n = n<<8 | uint32(b)
	}
	return n
}

func (f *fields) int32() int { return int(int32(f.unsigned(4))) }

// list returns the items, each of a size, that follow their count.
func (f *fields) list(size int) []byte { return f.bytes(int(f.unsigned(2)) * size) }

func (f *fields) text() []byte {
	text := f.bytes(bytes.IndexByte(f.rest, 0))
	f.bytes(1)
	return text
}

// cell returns a value that follows its length.
func (f *fields) cell() (data []byte, null bool) {
	if n := f.int32(); n != -1 {
		return f.bytes(n), false
	}
	return nil, true
}

// finish returns an error unless the fields that were taken are exactly the body.
func (f *fields) finish() error {
	if f.short {
		return violation("insufficient data left in message")
	} else if len(f.rest) > 0 {
		return violation("invalid message format")
	}
	return nil
}
