package server

import (
	"errors"
	"net"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/httpapi"
)

// The addresses that clients expect.
const (
	DefaultPG   Address = "127.0.0.1:5433"
	DefaultHTTP Address = "127.0.0.1:7433"
)

// An Address is a host and a port. Port 0 is any that is free.
type Address string

// ParseAddress takes an empty host for every interface.
func ParseAddress(text string) (Address, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		return "", errors.New("want a host and a port, such as " + string(DefaultPG))
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("the port must be a number up to 65535")
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1" // whatever a resolver would say
	}
	return Address(net.JoinHostPort(host, port)), nil
}

// ParseLoopbackAddress is for a server that can have no credentials.
func ParseLoopbackAddress(text string) (Address, error) {
	a, err := ParseAddress(text)
	if err == nil && !a.IsLoopback() {
		return "", errors.New("without credentials the server listens only on loopback: use 127.0.0.1 or [::1]")
	}
	return a, err
}

// IsLoopback reports whether no other machine could reach the address.
func (a Address) IsLoopback() bool {
	host, _, _ := net.SplitHostPort(string(a))
	return httpapi.IsLoopback(host)
}

// Listen binds the address.
func (a Address) Listen() (net.Listener, error) { return net.Listen("tcp", string(a)) }

// ListenOrPick binds the address or, if it cannot, a free port of the same host.
func (a Address) ListenOrPick() (net.Listener, error) {
	if l, err := a.Listen(); err == nil {
		return l, nil
	}
	host, _, err := net.SplitHostPort(string(a))
	if err != nil {
		return nil, err
	}
	return Address(net.JoinHostPort(host, "0")).Listen()
}
