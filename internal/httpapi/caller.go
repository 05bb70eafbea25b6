package httpapi

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// An audience is who may use a route.
type audience uint8

const (
	operatorOnly audience = iota
	// anyCaller routes get their statements from the caller's Resolve, and show nothing else.
	anyCaller
	// everyone is neither identified nor limited.
	everyone
)

type callerKey struct{}

// callerOf returns who made a request. It is nil if the route is for everyone.
func callerOf(r *http.Request) *access.Caller {
	caller, _ := r.Context().Value(callerKey{}).(*access.Caller)
	return caller
}

var errNotBearer = sqlerr.New(sqlerr.InvalidAuthorization, `Authorization must be "Bearer" and a token`).AsSafe()

// identify returns the request with its caller, if that may make it.
func (s *Server) identify(r *http.Request, to audience) (*http.Request, error) {
	if to == everyone {
		return r, nil
	}
	gate, header := s.options.Gate, r.Header.Get("Authorization")
	scheme, token, _ := strings.Cut(header, " ")
	if header != "" && !gate.IsOpen() && !strings.EqualFold(scheme, "Bearer") {
		return r, errNotBearer
	}
	from := gate.ClientAddress(access.PeerAddress(r.RemoteAddr), r.Header["X-Forwarded-For"])
	caller, err := gate.Authenticate(r.Context(), strings.TrimSpace(token), from)
	if err != nil {
		return r, err
	}
	r = r.WithContext(context.WithValue(r.Context(), callerKey{}, caller))
	if to == operatorOnly {
		if err := caller.RequireOperator(r.URL.Path); err != nil {
			return r, err
		}
	}
	if err := seatOf(r).Take(caller); err != nil {
		return r, err
	}
	return r, caller.Allow()
}

// checkSite keeps other sites' pages away, and tells a browser of those that are allowed. A page's request has its
// Origin, or, if it has pointed its own name at this machine, that name as its Host, which gains it nothing once
// there are credentials.
func (s *Server) checkSite(w http.ResponseWriter, r *http.Request) error {
	gate := s.options.Gate
	if gate.IsOpen() && !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "Host %.100q is not this machine", r.Host).
			WithHint("Use localhost or a loopback address.").AsSafe()
	}
	for _, origin := range r.Header["Origin"] {
		w.Header().Set("Vary", "Origin")
		mayBeSecure := s.options.TLS != nil || !gate.IsOpen() // a proxy may have ended the TLS
		if gate.AllowsOrigin(origin) {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
		} else if !strings.EqualFold(origin, "http://"+r.Host) && (!mayBeSecure || !strings.EqualFold(origin, "https://"+r.Host)) {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "requests from Origin %.100q are not allowed", origin).
				WithHint("The server allows an origin with --allow-origin.").AsSafe()
		}
	}
	return nil
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}

// preflight returns the route that tells a browser what it may send to another.
func preflight(target route) route {
	return route{http.MethodOptions, func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Access-Control-Allow-Methods", target.method)
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID")
		w.Header().Set("Access-Control-Max-Age", "7200")
		w.WriteHeader(http.StatusNoContent)
		return nil
	}, everyone}
}

// IsLoopback reports whether a host is localhost or a loopback address. It looks up no name.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}
