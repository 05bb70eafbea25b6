package access

import (
	"net/netip"
	"sync"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// StrangerLimits bound the connections that have yet to authenticate. Zero is no limit.
type StrangerLimits struct{ Total, PerAddress int }

var (
	defaultStrangers = StrangerLimits{Total: 4096, PerAddress: 256}
	allStrangers     = client{role: stranger, named: true}
	errStrangers     = refusal(sqlerr.TooManyConnections, "too many connections have yet to authenticate")
	errLeft          = refusal(sqlerr.ConnectionDoesNotExist, "the connection is closed")
)

// A Seat counts one connection: as a stranger's at first, and then as its latest caller's. A nil one counts nothing.
type Seat struct {
	gate *Gate

	mu     sync.Mutex
	client client
	left   bool
}

// Seat admits a new connection. It returns nil if the gate has no limit that needs one.
func (g *Gate) Seat(from netip.Addr) (*Seat, error) {
	limits := g.config.Strangers
	if limits == (StrangerLimits{}) && g.config.Operator.Connections == 0 {
		return nil, nil
	} else if g.isProxy(from) {
		limits.PerAddress = 0
	}
	s := &Seat{gate: g, client: clientAt(stranger, from)}
	if !g.ledger.hold(s.client, connections, limits.PerAddress) {
		return nil, errStrangers
	} else if !g.ledger.hold(allStrangers, connections, limits.Total) {
		g.ledger.release(s.client, connections)
		return nil, errStrangers
	}
	return s, nil
}

// Take makes the connection a caller's, unless that has too many.
func (s *Seat) Take(c *Caller) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch limit := c.Limits().Connections; {
	case s.left:
		return errLeft
	case s.client == c.client:
		return nil
	case !s.gate.ledger.hold(c.client, connections, limit):
		return overLimit(sqlerr.TooManyConnections, "connections", limit)
	}
	s.vacate()
	s.client = c.client
	return nil
}

// IsStranger reports whether no caller has taken the seat.
func (s *Seat) IsStranger() bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client.role == stranger
}

// Leave may be called more than once.
func (s *Seat) Leave() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.left {
		s.left = true
		s.vacate()
	}
}

func (s *Seat) vacate() {
	if s.gate.ledger.release(s.client, connections); s.client.role == stranger {
		s.gate.ledger.release(allStrangers, connections)
	}
}
