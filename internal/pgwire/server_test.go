package pgwire

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/internal/engine"
)

const copyStarted = "CopyInResponse&{0 [0]}"

// holdLock returns a connection whose open transaction has written.
func holdLock(s *testServer) *client {
	c := s.connect()
	c.exec("CREATE TABLE t (id int)")
	c.exec("BEGIN; INSERT INTO t VALUES (1)")
	return c
}

// waitForLock returns a connection in the middle of an INSERT that cannot get the lock.
func waitForLock(s *testServer) *client {
	c := s.connect()
	c.send(parse("", "INSERT INTO t VALUES (2)"), bind("", ""), flush, run, syncUp)
	c.expect("ParseComplete", "BindComplete")
	return c
}

// startCopy returns a connection in the middle of a COPY.
func startCopy(s *testServer) *client {
	c := s.connect()
	c.exec("CREATE TABLE t (id int)")
	c.send(copyRows, copyData("1\n"))
	c.expect(copyStarted)
	return c
}

func (s *testServer) sendCancel(request pgproto3.CancelRequest) {
	c := s.dial()
	c.send(&request)
	c.expect("closed")
}

func TestCancel(t *testing.T) {
	s := serve(t, engine.Options{})
	holder := holdLock(s)
	canceled, spared := waitForLock(s), waitForLock(s)
	s.sendCancel(pgproto3.CancelRequest{ProcessID: spared.cancel.ProcessID, SecretKey: canceled.cancel.SecretKey})
	s.sendCancel(canceled.cancel)
	canceled.expect("ERROR 57014", "ready I")
	s.sendCancel(holder.cancel) // which runs nothing
	holder.exec("COMMIT")
	spared.expect("INSERT 0 1", "ready I")
	canceled.expectValue("SELECT count(*) FROM t", "2")
}

func TestPgxCancelsARunningQuery(t *testing.T) {
	conn := serve(t, engine.Options{}).pgx().PgConn()
	c := newClient(t, conn.Conn())
	c.send(parse("", "SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b WHERE a + b > random()"),
		bind("", ""), flush, run, syncUp)
	c.expect("ParseComplete", "BindComplete")
	check(t, conn.CancelRequest(t.Context()))
	c.expect("ERROR 57014", "ready I")
}

func TestDisconnectingRollsBack(t *testing.T) {
	for _, begin := range []func(*testServer) *client{holdLock, startCopy} {
		s := serve(t, engine.Options{})
		begin(s).socket.Close()
		c := s.connect()
		c.exec("INSERT INTO t VALUES (2)")
		c.expectValue("SELECT sum(id) FROM t", "2")
	}
}

func TestStalledCopyLosesTheLock(t *testing.T) {
	s := serve(t, engine.Options{IdleTimeout: 200 * time.Millisecond})
	startCopy(s).expect("FATAL 25P03", "closed")
	c := s.connect()
	c.exec("INSERT INTO t VALUES (2)")
	c.expectValue("SELECT sum(id) FROM t", "2")
}

func TestOtherMessagesEndACopy(t *testing.T) {
	c := startCopy(serve(t, engine.Options{}))
	c.send("SELECT 1")
	c.expect("FATAL 08P01", "closed")
}

// stopReading opens a connection that has written, and is being sent more than its socket holds.
func stopReading(s *testServer) {
	c := holdLock(s)
	c.send("SELECT repeat('x', 1000000) FROM generate_series(1, 32)")
	c.until("columns")
}

func TestClientThatStopsReadingLosesTheLock(t *testing.T) {
	s := serve(t, engine.Options{IdleTimeout: 200 * time.Millisecond})
	stopReading(s)
	c := s.connect()
	c.exec("INSERT INTO t VALUES (2)")
	c.expectValue("SELECT sum(id) FROM t", "2")
}

func TestMessageSizeLimit(t *testing.T) {
	s := serve(t, engine.Options{}, func(l *Limits) { l.MessageSize = 100 })
	s.connect().exec(strings.Repeat(" ", 99))
	for _, tooLong := range []step{header('Q', 101), header('Q', -1), header('S', smallMessage+1), strings.Repeat(" ", 8<<20)} {
		c := s.connect()
		c.send(tooLong)
		c.expect("FATAL 08P01", "closed")
	}
}

func TestClaimedLengthIsNotAllocated(t *testing.T) {
	s := serve(t, engine.Options{})
	c := s.connect()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c.send(header('Q', s.Limits.MessageSize), make([]byte, 100_000))
	check(t, c.socket.(*net.TCPConn).CloseWrite())
	c.expect("closed")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestStartupTimeout(t *testing.T) {
	c := serve(t, engine.Options{}, func(l *Limits) { l.StartupTimeout = time.Millisecond }).dial()
	c.expect("closed")
}

func TestConnectionLimit(t *testing.T) {
	s := serve(t, engine.Options{}, func(l *Limits) { l.Connections = 2 })
	holder := holdLock(s)
	waiter, third := waitForLock(s), s.dial()
	third.send(hello(protocolVersion, "user", "ann"))
	third.expect("FATAL 53300", "closed")
	s.sendCancel(waiter.cancel)
	waiter.expect("ERROR 57014", "ready I")
	holder.send(&pgproto3.Terminate{})
	holder.expect("closed")
	s.connect().expectValue("SELECT 1", "1")

	s.dial()
	s.dial()
	s.dial().expect("FATAL 53300", "closed")
}

func TestStatementAndPortalLimits(t *testing.T) {
	c := serve(t, engine.Options{}, func(l *Limits) { l.Statements, l.Portals = 1, 1 }).connect()
	c.send(parse("", ""), parse("a", ""), parse("b", ""), syncUp, closing('S', "a"), parse("b", ""), syncUp)
	c.expect("ParseComplete", "ParseComplete", "ERROR 54000", "ready I", "CloseComplete", "ParseComplete", "ready I")
	c.send(bind("p", "b"), bind("", "b"), bind("q", "b"), syncUp, bind("q", "b"), syncUp)
	c.expect("BindComplete", "BindComplete", "ERROR 54000", "ready I", "BindComplete", "ready I")
}

// A faultyListener's connections panic at reading a marked message.
type faultyListener struct{ net.Listener }

type faultyConn struct{ net.Conn }

func (l faultyListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	return faultyConn{socket}, err
}

func (c faultyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if strings.Contains(string(p[:n]), "-- fault") {
		panic("fault")
	}
	return n, err
}

func TestPanicEndsOneConnection(t *testing.T) {
	s := serveOn(t, faultyListener{must(net.Listen("tcp", "127.0.0.1:0"))}, engine.Options{})
	other, c := s.connect(), holdLock(s)
	c.send("-- fault")
	c.expect("FATAL XX000", "closed")
	other.exec("INSERT INTO t VALUES (2)")
	other.expectValue("SELECT sum(id) FROM t", "2")
}

func TestShutdownLetsStatementsFinish(t *testing.T) {
	s := serve(t, engine.Options{})
	silent, idle, copier := s.dial(), s.connect(), startCopy(s)
	waiter, done := waitForLock(s), make(chan error)
	go func() { done <- s.Shutdown(t.Context()) }()
	idle.expect("FATAL 57P01", "closed")
	silent.expect("FATAL 57P01", "closed")
	copier.send(copyData("3\n"), copyDone)
	copier.expect("COPY 2", "ready I", "FATAL 57P01", "closed")
	waiter.expect("INSERT 0 1", "ready I", "FATAL 57P01", "closed")
	check(t, <-done)
	if n := must(s.engine.NewSession().Script(t.Context(), "SELECT * FROM t")).Count; n != 3 {
		t.Errorf("%d rows were committed", n)
	}
}

func TestShutdownCancelsWhatIsLeft(t *testing.T) {
	s := serve(t, engine.Options{})
	copier := startCopy(s)
	waiter := waitForLock(s)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Shutdown(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Shutdown returned %v", err)
	}
	copier.expect("FATAL 57P01", "closed")
	if replies := waiter.until("closed"); !slices.Contains(replies, "FATAL 57P01") {
		t.Errorf("the waiter got %q", replies)
	}
}

func TestShutdownClosesAClientThatStopsReading(t *testing.T) {
	s := serve(t, engine.Options{})
	stopReading(s)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Shutdown(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Shutdown returned %v", err)
	}
	check(t, s.Shutdown(t.Context()))
}

// repeater returns a function that makes one round trip, whose reply has the size of the first, without allocating.
func repeater(t testing.TB, sql string) func() {
	c := serve(t, engine.Options{}).connect()
	check(t, c.socket.SetDeadline(time.Time{}))
	c.exec("CREATE TABLE t (id int, v text); CREATE INDEX ON t (id); INSERT INTO t VALUES (1, 'a'), (1, 'b')")
	c.send(parse("a", sql), syncUp)
	c.expect("ParseComplete", "ready I")
	request, reply := encode(bind("", "a", "1"), describe('P', ""), run, syncUp), make([]byte, 1000)
	c.send(request)
	reply = reply[:must(c.socket.Read(reply))]
	return func() {
		must(c.socket.Write(request))
		must(io.ReadFull(c.socket, reply))
	}
}

func TestHotReadAllocatesNothing(t *testing.T) {
	// Under the race detector a sync.Pool drops a share of its buffers, which this average rounds down.
	if n := testing.AllocsPerRun(500, repeater(t, oneRow)); n > 0 {
		t.Errorf("%v allocations a read", n)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	for name, sql := range map[string]string{"hot read": oneRow, "insert": "INSERT INTO t VALUES ($1, 'c')"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for roundTrip := repeater(b, sql); b.Loop(); {
				roundTrip()
			}
		})
	}
}
