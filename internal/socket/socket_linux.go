package socket

import (
	"cmp"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A polled socket is one that Go's poller watches.
type polled interface {
	Socket
	syscall.Conn
}

type tcpSocket struct {
	lanes *Lanes
	pace  pace

	// mu guards the next fields, and is held during I/O in a lane. Whatever needs the poller leaves the lane first.
	mu       sync.Mutex
	polled   polled // nil in a lane
	raw      syscall.RawConn
	fd       int  // in a lane
	deadline bool // one may be set, which only the poller keeps

	// attempt is try, bound once, and the rest are its arguments and results, so that no call allocates.
	attempt func(fd uintptr) bool
	call    uintptr
	data    []byte
	n       int
	err     error
}

// New takes over a connection.
func New(conn net.Conn, lanes *Lanes) Socket {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	s := &tcpSocket{lanes: lanes}
	s.attempt = s.try
	s.poll(tcp)
	return s
}

func (s *tcpSocket) poll(p polled) {
	s.polled = p
	s.raw, _ = p.SyscallConn() // which fails only for a nil socket
}

// try makes the call, and reports false if the poller must wait for the socket. It does not tell the scheduler, which
// would wake the monitor thread at nearly every request. Only a read in a lane blocks. That has a timeout, so the
// signal by which the runtime preempts a goroutine ends it, and a collection is not held up.
func (s *tcpSocket) try(fd uintptr) bool {
	var flags uintptr
	if s.call == unix.SYS_SENDTO {
		flags = unix.MSG_DONTWAIT | unix.MSG_NOSIGNAL
	}
	for interrupted := false; ; interrupted = true {
		n, _, errno := syscall.RawSyscall6(s.call, fd, uintptr(unsafe.Pointer(&s.data[0])), uintptr(len(s.data)), flags, 0, 0)
		switch errno {
		case 0:
			s.n = int(n)
			return true
		case syscall.EAGAIN:
			return false
		case syscall.EINTR:
			// Each signal restarts the timeout, so a second ends the stay in the lane. A polled socket gets none.
			if interrupted {
				return false
			}
			runtime.Gosched()
		default:
			s.err = errno
			return true
		}
	}
}

func (s *tcpSocket) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if s.lanes.Count > 0 && s.pace.note(s.lanes) {
		s.changeLanes()
	}
	if err := s.do(unix.SYS_RECVFROM, p, syscall.RawConn.Read); s.n == 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return s.n, nil
}

func (s *tcpSocket) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		err = s.do(unix.SYS_SENDTO, p[written:], syscall.RawConn.Write)
		written += s.n
	}
	return written, err
}

// do makes one call, in the lane if it can, and otherwise through the poller.
func (s *tcpSocket) do(call uintptr, p []byte, wait func(syscall.RawConn, func(uintptr) bool) error) (err error) {
	s.call, s.data, s.n, s.err = call, p, 0, nil
	s.mu.Lock()
	done := s.polled == nil && s.try(uintptr(s.fd))
	if !done {
		s.leaveLane()
	}
	raw := s.raw
	s.mu.Unlock()
	if !done {
		err = wait(raw, s.attempt)
	}
	s.data = nil
	return cmp.Or(err, s.err)
}

func (s *tcpSocket) changeLanes() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.pace.deserving {
		s.leaveLane()
		return
	}
	if s.polled == nil || s.deadline || !s.lanes.take() {
		return
	}
	// The poller forgets a descriptor only when it is closed, so the lane gets a copy.
	var failed error
	if err := s.raw.Control(func(fd uintptr) { s.fd, failed = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); err != nil || failed != nil {
		s.lanes.taken.Add(-1)
		return
	}
	s.polled.Close()
	s.polled = nil
	timeout := unix.NsecToTimeval(int64(patience))
	if unix.SetsockoptTimeval(s.fd, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &timeout) != nil || unix.SetNonblock(s.fd, false) != nil {
		s.leaveLane()
	}
}

func (s *tcpSocket) leaveLane() {
	if s.polled == nil {
		_ = unix.SetNonblock(s.fd, true) // which cannot fail for a socket that is open
		s.poll(os.NewFile(uintptr(s.fd), "socket"))
		s.lanes.taken.Add(-1)
	}
}

func (s *tcpSocket) withPoller(f func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaveLane()
	return f()
}

func (s *tcpSocket) Close() error { return s.withPoller(func() error { return s.polled.Close() }) }

func (s *tcpSocket) SetDeadline(t time.Time) error {
	return s.withPoller(func() error {
		s.deadline = !t.IsZero()
		return s.polled.SetDeadline(t)
	})
}

func (s *tcpSocket) SetReadDeadline(t time.Time) error {
	return s.withPoller(func() error {
		s.deadline = s.deadline || !t.IsZero()
		return s.polled.SetReadDeadline(t)
	})
}

// CloseWrite tells the peer that no more will be sent.
func (s *tcpSocket) CloseWrite() error {
	return s.withPoller(func() (failed error) {
		err := s.raw.Control(func(fd uintptr) { failed = syscall.Shutdown(int(fd), syscall.SHUT_WR) })
		return cmp.Or(err, failed)
	})
}
