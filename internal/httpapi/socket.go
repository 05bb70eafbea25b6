package httpapi

import (
	"bufio"
	"cmp"
	"context"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A socket is one WebSocket connection. docs/websocket.md has its protocol.
//
// One goroutine reads. All others last only while they have work, so that an idle socket costs little. Nothing is
// queued for the client: whoever has a message waits for its turn to write, and the subscriptions meanwhile just fall
// behind. No one waits for that turn while holding up a commit.
type socket struct {
	server *Server
	conn   *websocket.Conn
	raw    net.Conn
	seat   *access.Seat
	caller atomic.Pointer[access.Caller]
	ctx    context.Context // ends when the connection is lost
	lose   context.CancelFunc

	writing sync.Mutex // held for a whole message
	closing atomic.Bool
	heard   atomic.Bool // from the client, since the last heartbeat
	silent  int         // heartbeats since it was
	beat    *time.Timer

	mu           sync.Mutex // guards what follows, and is never held for I/O
	calls        map[int64]*call
	pending      load
	lane         lane
	transactions map[int64]*transaction
	commits      []chan struct{} // each is closed once a commit in progress has been answered
	expiry       *time.Timer
	work         sync.WaitGroup // is added to only while the socket is not closing

	live liveState
	pins *engine.Pins // guarded by mu; nil until it is needed
}

// closeTimeout is how long a socket that is closing waits for its client.
const closeTimeout = time.Second

var errNotUpgrade = protocolError(http.StatusUpgradeRequired, "/v1/socket takes only a WebSocket")

// socket leaves the handler at once, which frees net/http's buffers and its deep stack.
func (s *Server) socket(w http.ResponseWriter, r *http.Request) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		w.Header().Set("Upgrade", "websocket")
		return errNotUpgrade
	}
	if err := s.streams.add(s.options.MaxStreams); err != nil {
		return err
	}
	k := &socket{server: s, seat: seatOf(r), calls: map[int64]*call{}}
	conn, err := websocket.Accept(upgrader{w, k}, r, &websocket.AcceptOptions{
		InsecureSkipVerify: true, // checkSite has seen the Origin
		OnPongReceived:     func(context.Context, []byte) { k.heard.Store(true) },
	})
	if err != nil {
		s.streams.done()
		return nil //nolint:nilerr // Accept has answered
	}
	k.conn = conn
	k.ctx, k.lose = context.WithCancel(context.Background())
	k.become(callerOf(r))
	go k.run()
	return nil
}

// An upgrader gives the connection small buffers. Large messages pass them by.
type upgrader struct {
	http.ResponseWriter
	socket *socket
}

func (u upgrader) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	const readBuffer, writeBuffer = 256, 1024
	conn, buffers, err := http.NewResponseController(u.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	u.socket.raw = conn
	reader := buffers.Reader
	if reader.Buffered() == 0 {
		reader = bufio.NewReaderSize(conn, readBuffer)
	}
	return conn, bufio.NewReadWriter(reader, bufio.NewWriterSize(u.socket, writeBuffer)), nil
}

// Write is what frames are written to.
func (k *socket) Write(data []byte) (int, error) {
	timeout := k.server.options.WriteTimeout
	if k.closing.Load() {
		timeout = closeTimeout
	}
	n, err := timedWriter{k.raw, k.raw, timeout}.Write(data)
	if err != nil {
		k.drop()
	}
	return n, err
}

func (k *socket) run() {
	defer k.server.streams.done()
	defer context.AfterFunc(k.server.life, func() { k.close(errStopping) })()
	defer context.AfterFunc(k.server.grace, k.drop)()
	k.mu.Lock()
	k.beat = time.AfterFunc(k.server.options.Heartbeat, k.heartbeat)
	k.mu.Unlock()

	k.read()

	k.drop()
	k.mu.Lock()
	k.closing.Store(true)
	k.beat.Stop()
	if k.expiry != nil {
		k.expiry.Stop()
	}
	k.mu.Unlock()
	k.windDown()
	k.releaseAll()
	_ = k.conn.CloseNow() // it may be closed already
}

// drop ends the connection without a word, and cancels all that it asked for.
func (k *socket) drop() {
	k.lose()
	_ = k.raw.Close() // it may be closed already
}

// close ends the connection in order: it lets the statements that are running answer, cancels the rest, and says why.
func (k *socket) close(cause error) {
	k.mu.Lock()
	first := !k.closing.Swap(true)
	for _, c := range k.calls {
		if c.member == nil && !c.finishes {
			c.cancel(cause)
		}
	}
	k.mu.Unlock()
	if !first {
		return
	}
	_ = k.raw.SetWriteDeadline(time.Now().Add(closeTimeout)) // for a write that is stalled
	k.windDown()
	k.refuse(noID, cause)
	defer time.AfterFunc(closeTimeout, k.drop).Stop()
	code := sqlerr.From(cause).Code
	_ = k.conn.Close(cmp.Or(closeStatuses[code[:2]], websocket.StatusInternalError), code) // the connection ends either way
	k.drop()
}

// closeStatuses is by the class of the SQLSTATE.
var closeStatuses = map[string]websocket.StatusCode{
	"28": websocket.StatusPolicyViolation, "53": websocket.StatusTryAgainLater, "57": websocket.StatusGoingAway,
}

// windDown waits for the work of a socket that is closing.
func (k *socket) windDown() {
	k.abandonTransactions()
	if set := k.live.set.Load(); set != nil {
		set.Close()
	}
	k.work.Wait()
}

// releaseAll gives back what the socket's streams and pins hold, once nothing else runs.
func (k *socket) releaseAll() {
	k.live.turn.Lock()
	defer k.live.turn.Unlock()
	k.mu.Lock()
	calls := k.calls
	k.calls = nil
	k.mu.Unlock()
	for _, c := range calls {
		if c.member != nil {
			c.member.release()
		}
	}
	if k.pins != nil {
		k.pins.Close()
	}
}

// spawn runs f on a goroutine that the socket's end waits for, unless the socket is closing. The caller holds k.mu.
func (k *socket) spawn(f func()) bool {
	if k.closing.Load() {
		return false
	}
	k.work.Go(func() {
		defer k.survive()
		f()
	})
	return true
}

// survive keeps a bug in one socket from ending the process.
func (k *socket) survive() {
	if r := recover(); r != nil {
		k.server.options.Logger.Error("socket panicked", "panic", r, "stack", string(debug.Stack()))
		k.drop()
	}
}

// heartbeat sends a message, as a browser shows a page no pings, and a ping, which it answers without the page.
func (k *socket) heartbeat() {
	options := &k.server.options
	if k.silent++; k.heard.Swap(false) {
		k.silent = 0
	} else if time.Duration(k.silent-2)*options.Heartbeat >= options.WriteTimeout {
		k.drop()
		return
	}
	_ = k.send(format{}, func(out *encoder) { out.raw(`{"type":"heartbeat"}`) }) // a failed write drops the socket
	ctx, cancel := context.WithTimeout(k.ctx, options.Heartbeat+options.WriteTimeout)
	go func() {
		defer cancel()
		_ = k.conn.Ping(ctx) // the pong is noted as it is read
	}()
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.closing.Load() {
		k.beat.Reset(options.Heartbeat)
	}
}
