// Package socket carries one request and one reply at a time over TCP, as cheaply as the system allows.
//
// Go's poller suits many connections. For a few that each wait for a reply before asking again, it costs more than a
// hot read does: a request wakes the polling thread, which wakes another, on whatever core is idle. A thread that waits
// on its own socket is woken where its client has just gone to sleep. So on Linux, while only a few connections are
// busy, each gets a lane: it leaves the poller and waits in the kernel, keeping its scheduler processor meanwhile.
package socket

import (
	"io"
	"sync/atomic"
	"time"
)

// A Socket is read and written by one goroutine. Any may close it or set its deadlines.
type Socket interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
	SetReadDeadline(time.Time) error
}

// Lanes is what the sockets of one server share. The zero value has no lanes.
type Lanes struct {
	// Count is how many there are. GOMAXPROCS must be greater, or they could keep all other goroutines waiting.
	Count int

	taken atomic.Int64
	reads atomic.Int64 // by all sockets
}

const (
	// patience is how long a socket waits in its lane before it goes back to the poller. The kernel rounds it
	// up to its tick.
	patience = time.Millisecond
	// A socket deserves a lane after a window of reads that came this quickly, unless many others were reading too.
	window    = 64
	quickRead = patience
)

// A pace measures how busy a socket is, and how busy the others are.
type pace struct {
	reads     int
	started   time.Time
	allReads  int64
	deserving bool
}

// note counts a read, and reports whether it ended a window, and so renewed the verdict.
func (p *pace) note(l *Lanes) bool {
	all := l.reads.Add(1)
	if p.reads++; p.reads < window {
		return false
	}
	now := time.Now()
	*p = pace{started: now, allReads: all, deserving: now.Sub(p.started) < window*quickRead && all-p.allReads <= int64(2*l.Count*window)}
	return true
}

func (l *Lanes) take() bool {
	if l.taken.Add(1) <= int64(l.Count) {
		return true
	}
	l.taken.Add(-1)
	return false
}
