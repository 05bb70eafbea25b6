//go:build !linux

package socket

import "net"

// New returns conn as it is.
func New(conn net.Conn, _ *Lanes) Socket { return conn }
