package access

import (
	"crypto/sha256"
	"net/netip"
	"sync"
	"time"
)

type role uint8

const (
	anonymous role = iota
	user
	operator
	stranger // has yet to authenticate
)

// A client is what limits count by: a token's subject, or else an address.
type client struct {
	role  role
	named bool
	id    [16]byte
}

// clientAt counts an IPv6 address by its /64, all of which one machine may have.
func clientAt(r role, address netip.Addr) client {
	c := client{role: r, id: address.As16()}
	if address.Unmap().Is6() {
		clear(c.id[8:])
	}
	return c
}

func clientNamed(subject string) client {
	sum := sha256.Sum256([]byte(subject))
	return client{role: user, named: true, id: [16]byte(sum[:16])}
}

type resource uint8

const (
	connections resource = iota
	subscriptions
)

type holding struct {
	client
	resource
}

const (
	// burst is how far ahead of its rate a client may be.
	burst = 2 * time.Second
	// mostRated bounds each generation of a ledger's rates.
	mostRated = 50_000
)

// A ledger keeps what each client uses. A count lasts only while something is held, and rates are kept in two
// generations, of which the older is dropped when the newer is full or a burst old. Memory is therefore bounded, and a
// client is forgiven early only if a whole generation of others came since its last request.
type ledger struct {
	mu   sync.Mutex
	held map[holding]int
	// The time by which each client's requests so far would have been due at its rate.
	due, older map[client]time.Time
	turned     time.Time
}

func (l *ledger) hold(c client, r resource, limit int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit > 0 && l.held[holding{c, r}] >= limit {
		return false
	} else if l.held == nil {
		l.held = map[holding]int{}
	}
	l.held[holding{c, r}]++
	return true
}

func (l *ledger) release(c client, r resource) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := holding{c, r}
	if l.held[h]--; l.held[h] <= 0 {
		delete(l.held, h)
	}
}

// spend counts so many requests and returns 0, or else returns how long it is until there is room for one.
func (l *ledger) spend(c client, rate, requests int) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, interval := time.Now(), time.Second/time.Duration(rate)
	if l.due == nil || len(l.due) >= mostRated || now.Sub(l.turned) > burst {
		l.due, l.older, l.turned = map[client]time.Time{}, l.due, now
	}
	due, ok := l.due[c]
	if !ok {
		due = l.older[c]
	}
	if due.Before(now) {
		due = now
	}
	wait := max(0, due.Sub(now)+interval-burst)
	if wait == 0 {
		due = due.Add(time.Duration(requests) * interval)
	}
	l.due[c] = due
	return wait
}
