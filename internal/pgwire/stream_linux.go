package pgwire

import (
	"cmp"
	"io"
	"net"
	"syscall"
	"unsafe"
)

// A rawStream reads and writes a socket without telling the scheduler. The socket never blocks, so there is no need
// to; and telling it wakes its monitor thread whenever the process has been idle, which is at nearly every request.
// Waits and deadlines are still the poller's.
type rawStream struct {
	socket syscall.RawConn
	// attempt is try, bound once, and the rest are its arguments and results, so that no call allocates.
	attempt func(fd uintptr) bool
	call    uintptr
	data    []byte
	n       int
	err     error
}

func newStream(socket net.Conn) io.ReadWriter {
	if tcp, ok := socket.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			s := &rawStream{socket: raw}
			s.attempt = s.try
			return s
		}
	}
	return socket
}

// try reports false if the socket must be waited for.
func (s *rawStream) try(fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall(s.call, fd, uintptr(unsafe.Pointer(&s.data[0])), uintptr(len(s.data)))
		switch errno {
		case 0:
			s.n = int(n)
			return true
		case syscall.EAGAIN:
			return false
		case syscall.EINTR:
		default:
			s.err = errno
			return true
		}
	}
}

func (s *rawStream) Read(p []byte) (int, error) {
	s.call, s.data, s.n, s.err = syscall.SYS_READ, p, 0, nil
	err := s.socket.Read(s.attempt)
	if s.data = nil; s.n == 0 {
		return 0, cmp.Or(err, s.err, io.EOF)
	}
	return s.n, nil
}

func (s *rawStream) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		s.call, s.data, s.n, s.err = syscall.SYS_WRITE, p[written:], 0, nil
		err = s.socket.Write(s.attempt)
		written, err, s.data = written+s.n, cmp.Or(err, s.err), nil
	}
	return written, err
}
