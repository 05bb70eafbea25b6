package pgwire

import (
	"crypto/tls"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/socket"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

const msgPassword = 'p'

var errPlaintext = sqlerr.New(sqlerr.InvalidAuthorization, "this server takes only TLS connections").
	WithHint("Connect with sslmode=verify-full or sslmode=require.")

// encrypt accepts an SSLRequest.
func (c *conn) encrypt() error {
	if len(c.in.unread()) > 0 { // anyone on the path could have written it, and it would pass for the client's
		return violation("received unencrypted data after SSL request")
	}
	c.out.write("S")
	if c.flush(); c.ended != nil {
		return c.ended
	}
	config := c.server.TLS.Config()
	secure := tls.Server(socketConn{c.socket}, config)
	if err := secure.Handshake(); err != nil {
		c.server.logger.Debug("a TLS handshake failed", "address", c.address, "error", err)
		return io.EOF
	}
	c.server.mu.Lock() // under which Shutdown reaches the socket
	defer c.server.mu.Unlock()
	c.socket, c.certificate = secure, config.Certificates[0].Leaf
	return nil
}

// A socketConn is as much of a net.Conn as TLS needs.
type socketConn struct{ socket.Socket }

func (socketConn) LocalAddr() net.Addr                  { return &net.TCPAddr{} }
func (socketConn) RemoteAddr() net.Addr                 { return &net.TCPAddr{} }
func (s socketConn) SetWriteDeadline(t time.Time) error { return s.SetDeadline(t) }

// authenticate makes the connection the operator's, or refuses it.
func (c *conn) authenticate(user string) error {
	s := c.server
	if s.TLS != nil && !s.TLS.AllowPlaintext && c.certificate == nil {
		return errPlaintext
	}
	if !s.Gate.IsOpen() {
		if err := c.checkPassword(user); err != nil {
			return err
		}
	}
	c.caller = s.Gate.Operator(c.address)
	return c.seat.Take(c.caller)
}

func (c *conn) checkPassword(user string) error {
	login, err := c.server.Gate.Login(user, c.address, c.certificate)
	if err != nil {
		return err
	}
	body, err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: login.Mechanisms()})
	if err != nil {
		return err
	}
	mechanism := string(body.text())
	first, _ := body.cell()
	if err := body.finish(); err != nil {
		return err
	}
	challenge, err := login.Challenge(mechanism, string(first))
	if err != nil {
		return err
	}
	if body, err = c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}); err != nil {
		return err
	}
	proof, err := login.Verify(string(body.rest))
	if err == nil {
		c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(proof)})
	}
	return err
}

// ask sends a step of the exchange, and returns the client's answer.
func (c *conn) ask(question pgproto3.BackendMessage) (fields, error) {
	c.send(question)
	c.flush()
	header := fields{rest: c.take(headerSize)}
	kind, size := header.unsigned(1), header.int32()-lengthSize
	switch {
	case c.ended != nil:
		return fields{}, c.ended
	case kind != msgPassword:
		return fields{}, violation("expected SASL response, got message type %d", kind)
	case size < 0 || size > smallMessage:
		return fields{}, violation("invalid message length")
	}
	body := fields{rest: c.take(size)}
	return body, c.ended
}

// serveWithinRate is the loop of a client whose rate is limited. It is apart so that others pay nothing for it.
func (c *conn) serveWithinRate() {
	for c.ended == nil {
		if !c.midRequest && c.server.closing.Load() {
			c.end(errShutdown)
		} else if kind, body := c.receive(); c.ended == nil && c.withinRate(kind) {
			c.handle(kind, body)
		}
	}
}

// withinRate counts a message that runs statements, or else refuses it. Within BEGIN it waits instead, so that a
// client can always end its transaction.
func (c *conn) withinRate(kind byte) bool {
	if kind != msgQuery && kind != msgExecute || c.skipping {
		return true
	}
	var err error
	if status := c.session.Status(); status == engine.InBlock || status == engine.Failed {
		err = c.caller.Await(c.ctx)
	} else {
		err = c.caller.Allow()
	}
	if err == nil {
		return true
	}
	if c.report(err); kind == msgQuery {
		c.ready()
	} else {
		c.midRequest, c.skipping = true, true
		c.flush()
	}
	return false
}

// takeSeat counts a new connection among those that have yet to authenticate.
func (c *conn) takeSeat(accepted net.Conn) (err error) {
	c.address = access.PeerAddress(accepted.RemoteAddr().String())
	c.seat, err = c.server.Gate.Seat(c.address)
	return err
}
