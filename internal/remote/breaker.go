package remote

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A breaker spares a source that keeps failing. It opens for a cooldown, and then lets one attempt through as a trial
// while the others wait to learn how that went.
type breaker struct {
	source *Source
	open   atomic.Bool // during a cooldown
	trips  atomic.Int64

	mu       sync.Mutex
	failures int
	refusal  error // set from a trip until a trial succeeds
	until    time.Time
	trial    chan struct{} // closed when the one in progress ends
}

// An outcome is what an attempt shows of its source.
type outcome int

const (
	abandoned outcome = iota // nothing
	answered
	unanswered
)

// admit returns an error if the breaker is open. Otherwise the caller must report.
func (b *breaker) admit(ctx context.Context) (isTrial bool, err error) {
	for {
		b.mu.Lock()
		trial, refusal, open := b.trial, b.refusal, time.Now().Before(b.until)
		if isTrial = refusal != nil && !open && trial == nil; isTrial {
			b.trial = make(chan struct{})
		}
		b.mu.Unlock()
		if open {
			return false, refusal
		} else if trial == nil {
			return isTrial, nil
		}
		select {
		case <-trial:
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

func (b *breaker) report(isTrial bool, o outcome, cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if isTrial {
		close(b.trial)
		b.trial = nil
	} else if b.refusal != nil {
		return // it began before the trip
	}
	switch o {
	case answered:
		b.failures, b.refusal = 0, nil
	case unanswered:
		if b.failures++; b.failures >= b.source.config.BreakerFailures {
			b.trip(cause)
		}
	}
}

func (b *breaker) trip(cause error) {
	s := b.source
	b.refusal = sqlerr.New(sqlerr.FDWUnableToEstablishConnection, "source %q is unavailable: its circuit breaker is open", s.name).
		WithDetail("The last failure was: %v", cause)
	b.until = time.Now().Add(s.config.BreakerCooldown)
	b.trips.Add(1)
	b.open.Store(true)
	s.host.StalenessChanged()
	s.logger.Warn("a source's circuit breaker has opened", "error", cause)
	time.AfterFunc(s.config.BreakerCooldown, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.open.Store(time.Now().Before(b.until))
		s.host.StalenessChanged()
	})
}

// remaining returns how long the breaker stays open, which is not positive if it is not.
func (b *breaker) remaining() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Until(b.until)
}
