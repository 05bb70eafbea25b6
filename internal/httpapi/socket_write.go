package httpapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/coder/websocket"
)

// An outgoing message takes the socket's turn to write at its first chunk, so that one which is still being computed
// holds up no other.
type outgoing struct {
	socket *socket
	frames io.WriteCloser
	last   bool // the next write is
	locked bool
}

func (o *outgoing) Write(chunk []byte) (n int, err error) {
	k := o.socket
	if !o.locked {
		k.writing.Lock()
		if o.locked = true; o.last {
			return len(chunk), k.conn.Write(context.Background(), websocket.MessageText, chunk)
		} else if o.frames, err = k.conn.Writer(context.Background(), websocket.MessageText); err != nil {
			return 0, err
		}
	}
	return o.frames.Write(chunk)
}

// send writes one message, of any length. It returns an error only if nothing was sent; half a message drops the socket.
func (k *socket) send(f format, encode func(*encoder)) error {
	o := &outgoing{socket: k}
	out := newEncoder(f, o)
	defer func() {
		if out.release(); o.locked {
			k.writing.Unlock()
		}
	}()
	encode(out)
	o.last = true
	err := out.flush()
	if err == nil && o.frames != nil {
		err = o.frames.Close()
	}
	if err != nil && o.locked {
		k.drop()
		return nil
	}
	return err
}

// result is the last message of a call that has succeeded. Encode writes an object.
func (k *socket) result(id int64, f format, encode func(*encoder)) {
	if err := k.send(f, func(out *encoder) {
		out.number(`{"type":"result","id":`, id)
		out.raw(`,"result":`)
		encode(out)
		out.raw("}")
	}); err != nil {
		k.refuse(id, err)
	}
}

// refuse is the last message of a call that has failed.
func (k *socket) refuse(id int64, cause error) {
	status := statusOf(cause)
	if status == http.StatusInternalServerError {
		k.server.options.Logger.Error("request failed", "error", cause)
	}
	k.server.metrics.refused(status)
	_ = k.send(format{}, func(out *encoder) { // it has no value that could be too large
		if out.raw(`{"type":"error"`); id != noID {
			out.number(`,"id":`, id)
		}
		k.problem(out, cause)
		out.raw("}")
	})
}

func (k *socket) problem(out *encoder, cause error) {
	data, _ := json.Marshal(problemOf(k.caller.Load().Redact(cause))) // it has only strings and numbers
	out.raw(`,"error":` + string(data))
}

// ended is the last message of a stream: an end if its client asked for that, or else an error.
func (k *socket) ended(id int64, cause error) {
	if !isCancel(cause) {
		k.refuse(id, cause)
		return
	}
	_ = k.send(format{}, func(out *encoder) { // it has no value that could be too large
		out.number(`{"type":"end","id":`, id)
		out.raw("}")
	})
}
