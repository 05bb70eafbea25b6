package httpapi

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// checkCaller keeps web pages away from a server that asks for no credentials. A page's request has its Origin, or,
// if it has pointed its own name at this machine, that name as its Host.
func checkCaller(r *http.Request) error {
	if host := (&url.URL{Host: r.Host}).Hostname(); !IsLoopback(host) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "Host %.100q is not this machine", r.Host).
			WithHint("Use localhost or a loopback address.")
	}
	for _, origin := range r.Header["Origin"] {
		if !strings.EqualFold(origin, "http://"+r.Host) {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "requests from Origin %.100q are not allowed", origin)
		}
	}
	return nil
}

// IsLoopback reports whether a host is localhost or a loopback address. It looks up no name.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}
