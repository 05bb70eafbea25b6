//go:build !linux

package pgwire

import (
	"io"
	"net"
)

func newStream(socket net.Conn) io.ReadWriter { return socket }
