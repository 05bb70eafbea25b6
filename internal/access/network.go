package access

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// AnyOrigin allows every site. Only a server with credentials honours it.
const AnyOrigin = "*"

// ParseOrigin returns an origin as a browser writes it.
func ParseOrigin(text string) (string, error) {
	if text == AnyOrigin {
		return text, nil
	}
	text = strings.TrimSuffix(strings.ToLower(text), "/")
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || text != u.Scheme+"://"+u.Host || strings.Contains(text, "*") {
		return "", errors.New("want a scheme and a host, such as https://app.example.com or http://localhost:5173")
	}
	if port := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]; port != "" {
		text = strings.TrimSuffix(text, port)
	}
	return text, nil
}

// AllowsOrigin reports whether another site's pages may call the server.
func (g *Gate) AllowsOrigin(origin string) bool {
	return slices.ContainsFunc(g.config.Origins, func(allowed string) bool {
		if allowed == AnyOrigin {
			return !g.open
		}
		return strings.EqualFold(allowed, origin)
	})
}

// PeerAddress returns the address in a host and port, or the zero one.
func PeerAddress(remote string) netip.Addr {
	peer, _ := netip.ParseAddrPort(remote)
	return peer.Addr().Unmap().WithZone("")
}

func (g *Gate) isProxy(address netip.Addr) bool {
	return slices.ContainsFunc(g.config.Proxies, func(p netip.Prefix) bool { return p.Contains(address) })
}

// ClientAddress follows X-Forwarded-For back from a peer, for as long as it is a trusted proxy that speaks.
func (g *Gate) ClientAddress(peer netip.Addr, forwardedFor []string) netip.Addr {
	if !g.isProxy(peer) {
		return peer
	}
	for _, hop := range slices.Backward(strings.Split(strings.Join(forwardedFor, ","), ",")) {
		address, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil {
			if address = PeerAddress(strings.TrimSpace(hop)); !address.IsValid() {
				break
			}
		}
		if peer = address.Unmap().WithZone(""); !g.isProxy(peer) {
			break
		}
	}
	return peer
}
